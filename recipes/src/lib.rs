//! ZooKeeper locks, queues, barriers, elections and caches, tested under simulated faults.

mod error;
mod lock;
mod parts;
mod queue;

pub use error::{Error, Result};
pub use lock::*;
pub use parts::{MAX_PATH_BYTES, MAX_PAYLOAD_BYTES, Wait};
pub use queue::*;
pub use zksim_models::{Client, Op, history::Token};
mod chroot;
#[cfg(feature = "zookeeper")]
pub mod real;

pub use chroot::Chroot;
