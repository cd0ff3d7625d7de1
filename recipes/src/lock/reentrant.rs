use super::{Guard, Lock};
use crate::{Error, Result, Wait, parts::within};
use futures_util::lock::Mutex as Turnstile;
use std::{
    ops::Deref,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Duration,
};
use zksim_models::Client;

/// Lets one owner take any [`Lock`] again while it holds it.
///
/// The owner is this value, with all who borrow it; another `Reentrant` on the same path is a rival. The lock is
/// released when the last [`ReentrantGuard`] goes. Only a guard can release, so no one else can, and none can twice.
/// Entering again costs no request, and fails with [`Error::LockLost`] if the hold has been lost.
///
/// ```
/// # use zksim_recipes::{Client, FairLock, Reentrant, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let lock = Reentrant::new(FairLock::new(&client, "/locks/ledger")?);
/// let outer = lock.acquire().await?;
/// let inner = lock.acquire().await?;
/// assert_eq!(inner.token(), outer.token());
/// inner.release().await?;
/// outer.release().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct Reentrant<L: Lock> {
    lock: L,
    held: Mutex<Weak<Guard<L::Client>>>,
    /// Lets one of the owner's tasks contend at a time, or the others would wait for their own lock.
    contending: Turnstile<()>,
}

impl<L: Lock> Reentrant<L> {
    /// A new owner of `lock`.
    pub fn new(lock: L) -> Self {
        Self { lock, held: Mutex::default(), contending: Turnstile::new(()) }
    }

    /// Waits for the lock, unless this owner holds it.
    pub async fn acquire(&self) -> Result<ReentrantGuard<L::Client>> {
        Ok(self.contend(Wait::Yes).await?.expect("a contender that waits is not refused"))
    }

    /// Takes the lock if that needs no waiting for another client.
    pub async fn try_acquire(&self) -> Result<Option<ReentrantGuard<L::Client>>> {
        self.contend(Wait::No).await
    }

    /// Waits for the lock for at most `limit`.
    pub async fn acquire_timeout(&self, limit: Duration) -> Result<Option<ReentrantGuard<L::Client>>> {
        within(self.lock.client(), limit, self.contend(Wait::Yes)).await
    }

    fn held(&self) -> std::sync::MutexGuard<'_, Weak<Guard<L::Client>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enter_again(&self) -> Result<Option<ReentrantGuard<L::Client>>> {
        match self.held().upgrade() {
            Some(guard) if guard.is_lost() => Err(Error::LockLost),
            guard => Ok(guard.map(ReentrantGuard)),
        }
    }

    async fn contend(&self, wait: Wait) -> Result<Option<ReentrantGuard<L::Client>>> {
        let turn = match wait {
            Wait::Yes => Some(self.contending.lock().await),
            Wait::No => self.contending.try_lock(),
        };
        let again = self.enter_again()?;
        if again.is_some() || turn.is_none() {
            return Ok(again);
        }
        let guard = self.lock.contend(wait).await?.map(Arc::new);
        Ok(guard.inspect(|guard| *self.held() = Arc::downgrade(guard)).map(ReentrantGuard))
    }
}

/// One entry into a [`Reentrant`] lock. It dereferences to the [`Guard`] that all entries share.
#[derive(Debug)]
#[must_use = "dropping the last guard releases the lock"]
pub struct ReentrantGuard<C: Client>(Arc<Guard<C>>);

impl<C: Client> ReentrantGuard<C> {
    /// Leaves the lock. If this was the last entry, it returns once the lock is released.
    pub async fn release(self) -> Result<()> {
        match Arc::into_inner(self.0) {
            Some(guard) => guard.release().await,
            None => Ok(()),
        }
    }
}

impl<C: Client> Deref for ReentrantGuard<C> {
    type Target = Guard<C>;

    fn deref(&self) -> &Guard<C> {
        &self.0
    }
}
