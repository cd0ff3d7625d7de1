//! ZooKeeper locks, queues, barriers, elections and caches, tested under simulated faults.
//!
//! Each recipe is generic over [`Client`], so the same code runs on a real ensemble (ZooKeeper 3.6 or later, with the
//! `zookeeper` feature) and in the simulator.
//!
//! | For | Use |
//! |---|---|
//! | One holder | [`FairLock`]; [`HandoffLock`] under heavy contention; [`HerdLock`], [`SpinLock`]; [`Reentrant`] over any |
//! | Several holders | [`ReadWriteLock`], [`Semaphore`] |
//! | Several locks | [`MultiLock`]; [`Partitioner`] to share them out |
//! | A holder that need not stay connected | [`Lease`] |
//! | A leader | [`Election`], [`MasterElection`] |
//! | Keeping in step | [`Barrier`], [`DoubleBarrier`], [`TreeBarrier`], [`ManualBarrier`] |
//! | Queues | [`FifoQueue`], [`PriorityQueue`], [`DelayQueue`], [`SegmentedQueue`], [`WorkQueue`] |
//! | Shared state | [`Config`], [`Counter`], [`IdGenerator`], [`TreeCache`] |
//! | Who is alive | [`Group`], [`Registry`], [`TtlNode`] |
//! | A protocol of your own | [`retry`], [`create_once`], [`Signal`], [`Habits`] |
//!
//! All of them behave alike in these ways:
//!
//! - A call waits out a dropped connection, and finds out what became of a write whose reply was lost.
//! - Any call may be dropped at any await. Its nodes and watches are removed in the background.
//! - Missing parents are created. Every new node gets its parent's ACL, or the one given to [`WithAcl`].
//! - Locks, queues, barriers and counters belong to one session, and fail with [`Error::SessionEnded`] after it. The
//!   rest open another; see [`Sessions`].

mod barrier;
mod chroot;
mod counter;
mod create_once;
mod election;
mod error;
mod habits;
mod lease;
mod lock;
mod partitioner;
mod parts;
mod queue;
#[cfg(feature = "zookeeper")]
pub mod real;
mod signal;
mod view;
mod with_acl;

pub use barrier::*;
pub use chroot::Chroot;
pub use counter::{Counter, IdGenerator};
pub use create_once::create_once;
pub use election::*;
pub use error::{Error, Result};
pub use habits::{Habits, Habitual};
pub use lease::Lease;
pub use lock::*;
pub use partitioner::{Partitioner, Share};
pub use parts::{MAX_PATH_BYTES, MAX_PAYLOAD_BYTES, Sessions, Wait, retry};
pub use queue::*;
pub use signal::Signal;
pub use view::*;
pub use with_acl::WithAcl;
pub use zksim_models::{Client, Op, Token};
