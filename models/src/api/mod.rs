//! ZooKeeper's vocabulary, as typed values.

mod acl;
mod acl_cache;
mod error;
mod node;
mod path;
mod request;
mod response;
mod session;
mod watch;

pub use acl::{Acl, Acls, Permissions};
pub use acl_cache::AclCache;
pub use error::{Error, MultiError, Result};
pub use node::{CreateMode, Data, Stat, Token, Zxid};
pub use path::{NodePath, PathError, sequence_number, validate_path};
pub use request::{MAX_FRAME_BYTES, Op, Read, Request, SESSION_USER, WatchSet};
pub use response::Response;
pub use session::{Session, SessionId, SessionState, Xid};
pub use watch::{AddWatchMode, EventType, OneshotWatcher, PersistentWatcher, WatchKind, WatchedEvent, Watcher};
