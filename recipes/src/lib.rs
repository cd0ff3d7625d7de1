//! ZooKeeper locks, queues, barriers, elections and caches, tested under simulated faults.

mod barrier;
mod counter;
mod election;
mod error;
mod lock;
mod parts;
mod queue;
mod view;

pub use barrier::*;
pub use counter::{Counter, IdGenerator};
pub use election::*;
pub use error::{Error, Result};
pub use lock::*;
pub use parts::{MAX_PATH_BYTES, MAX_PAYLOAD_BYTES, Sessions, Wait};
pub use queue::*;
pub use view::*;
pub use zksim_models::{Client, Op, history::Token};
mod chroot;
#[cfg(feature = "zookeeper")]
pub mod real;

pub use chroot::Chroot;
