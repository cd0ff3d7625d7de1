//! Locks. They differ in fairness and cost, and all hand out the same [`Guard`].

mod contenders;
mod deposal;
mod fair;
mod guard;
mod handoff;
mod login;
mod multi;
mod read_write;
mod reentrant;
mod semaphore;
mod single;

pub use contenders::Contender;
pub use fair::FairLock;
pub use guard::Guard;
pub use handoff::HandoffLock;
pub use multi::{MultiGuard, MultiLock};
pub use read_write::{ReadLock, ReadWriteLock};
pub use reentrant::{Reentrant, ReentrantGuard};
pub use semaphore::Semaphore;
pub use single::{HerdLock, SpinLock};
pub(crate) use {
    fair::{Access, take_turn},
    single::race,
};

use crate::{
    Result, Wait,
    parts::{checked_path, read_acl_ahead},
};
use std::time::Duration;
use zksim_models::{Client, NodePath};

/// A lock on a path, shared by all who name that path.
///
/// Each acquire is a contender of its own, even on one lock object, so a second acquire waits for the first guard.
/// An acquire outlasts dropped connections, and fails with [`Error::SessionEnded`](crate::Error::SessionEnded) if the
/// session does not. One that is refused, times out or is dropped leaves no node and no watch behind.
pub trait Lock: Send + Sync {
    /// The kind of client that it runs on.
    type Client: Client;

    /// The session that it runs on.
    fn client(&self) -> &Self::Client;

    /// Contends for the lock. `None` means that it is taken, and `wait` said not to wait.
    fn contend(&self, wait: Wait) -> impl Future<Output = Result<Option<Guard<Self::Client>>>> + Send;

    /// Waits for the lock.
    fn acquire(&self) -> impl Future<Output = Result<Guard<Self::Client>>> + Send {
        async { Ok(self.contend(Wait::Yes).await?.expect("a contender that waits is not refused")) }
    }

    /// Takes the lock if that needs no waiting for another client.
    fn try_acquire(&self) -> impl Future<Output = Result<Option<Guard<Self::Client>>>> + Send {
        self.contend(Wait::No)
    }

    /// Waits for the lock for at most `limit`, connected or not.
    fn acquire_timeout(&self, limit: Duration) -> impl Future<Output = Result<Option<Guard<Self::Client>>>> + Send {
        crate::parts::within(self.client(), limit, self.contend(Wait::Yes))
    }
}

/// Checks a lock's path, and prepares for the first acquire.
fn lock_path(client: &impl Client, path: &str) -> Result<NodePath> {
    checked_path(path).inspect(|path| read_acl_ahead(client, path))
}
