//! What a lock implements to be tested.

use crate::Fallible;
use crate::history::Token;
use crate::recipes::{Guard, Lock};
use crate::workload::NotOffered;
use std::time::Duration;

/// A lock, as its workload uses it. The first three methods are enough; each of the others gets more of it tested.
///
/// A call may fail if the connection is down at any time during it. The workload then carries on, with a new lock on a
/// new session if the old session has ended.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait LockRecipe: 'static {
    /// What a holder has.
    type Guard;

    /// Whether dropping a pending acquire or a guard is a proper way to give it up. If so, the workload does both.
    const CLEANS_UP_ON_DROP: bool = false;
    /// Whether it has [`LockRecipe::acquire_shared`].
    const HAS_SHARED_ACCESS: bool = false;
    /// Whether it has [`LockRecipe::downgrade`].
    const HAS_DOWNGRADE: bool = false;
    /// Whether it has [`LockRecipe::acquire_several`].
    const HAS_SEVERAL_LEASES: bool = false;
    /// Whether it has [`LockRecipe::write`].
    const HAS_FENCED_WRITES: bool = false;
    /// Whether its holder may acquire it again. If so, the workload does, and releases that inner guard first.
    const IS_REENTRANT: bool = false;
    /// Whether it goes on serving when its node's sequence counter runs out. If not, it may fail then.
    const OUTLASTS_THE_COUNTER: bool = false;

    /// Waits for the lock.
    async fn acquire(&self) -> Fallible<Self::Guard>;

    /// Returns when the holder must stop, which is at the latest when its connection drops, and never without a cause.
    /// For a lock that never says so, use [`std::future::pending`].
    async fn lost(&self, guard: &Self::Guard);

    /// Lets go. It is called after a loss too.
    async fn release(&self, guard: Self::Guard) -> Fallible;

    /// The guard's fencing token.
    fn token(&self, _guard: &Self::Guard) -> Option<Token> {
        None
    }

    /// Takes the lock if it is free. It must sometimes succeed.
    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        Err(NotOffered.into())
    }

    /// Waits for the lock until `limit` is up, and no longer than it then takes to clean up.
    async fn acquire_timeout(&self, _limit: Duration) -> Fallible<Option<Self::Guard>> {
        Err(NotOffered.into())
    }

    /// Waits for the lock as a reader.
    async fn acquire_shared(&self) -> Fallible<Self::Guard> {
        self.acquire().await
    }

    /// Makes a writer's hold a reader's, with no other writer between.
    async fn downgrade(&self, _guard: &Self::Guard) -> Fallible {
        Err(NotOffered.into())
    }

    /// Waits for several of a semaphore's leases, which the guard releases together.
    async fn acquire_several(&self, _leases: usize) -> Fallible<Self::Guard> {
        Err(NotOffered.into())
    }

    /// Asks the holder to let go, and says whether there was one. It needs [`LockRecipe::revoked`].
    async fn revoke(&self) -> Fallible<bool> {
        Err(NotOffered.into())
    }

    /// Returns once this holder has been asked to let go. It may also do so when its hold is lost.
    async fn revoked(&self, _guard: &Self::Guard) {
        std::future::pending().await
    }

    /// Sets a node's data in a way that fails if the guard no longer holds.
    async fn write(&self, _guard: &Self::Guard, _path: &str, _data: &[u8]) -> Fallible {
        Ok(())
    }
}

/// The items of a [`LockRecipe`] whose `$lock` has the methods of [`Lock`].
macro_rules! shipped_lock {
    (|$this:ident| $lock:expr) => {
        const CLEANS_UP_ON_DROP: bool = true;
        const HAS_FENCED_WRITES: bool = true;
        const OUTLASTS_THE_COUNTER: bool = true;

        async fn acquire(&self) -> Fallible<Self::Guard> {
            let $this = self;
            Ok($lock.acquire().await?)
        }

        async fn lost(&self, guard: &Self::Guard) {
            guard.lost().await;
        }

        async fn release(&self, guard: Self::Guard) -> Fallible {
            Ok(guard.release().await?)
        }

        fn token(&self, guard: &Self::Guard) -> Option<$crate::history::Token> {
            Some(guard.token())
        }

        async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
            let $this = self;
            Ok($lock.try_acquire().await?)
        }

        async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<Self::Guard>> {
            let $this = self;
            Ok($lock.acquire_timeout(limit).await?)
        }

        async fn write(&self, guard: &Self::Guard, path: &str, data: &[u8]) -> Fallible {
            Ok(guard.multi([$crate::zk::Op::set_data(path, data, None)]).await.map(drop)?)
        }
    };
}
pub(crate) use shipped_lock;

/// Any [`Lock`] of `zksim-recipes` as a [`LockRecipe`].
#[derive(Debug)]
pub struct ShippedLock<L>(pub L);

impl<L: Lock + 'static> LockRecipe for ShippedLock<L> {
    type Guard = Guard<L::Client>;

    shipped_lock!(|lock| lock.0);
}
