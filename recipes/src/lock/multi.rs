use super::{FairLock, Guard, Lock};
use crate::{Error, Result, Token, Wait, parts::within};
use futures_util::future::{select_all, try_join_all};
use std::{collections::BTreeSet, time::Duration};
use zksim_models::{Client, Op, Response};

/// Several [`FairLock`]s, taken together.
///
/// They are taken in the order of their paths, whatever order they were given in, so sets that overlap cannot deadlock.
/// An acquire that is refused, times out or is dropped keeps none of them.
///
/// ```
/// # use zksim_recipes::{Client, MultiLock, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let transfer = MultiLock::new(&client, ["/locks/savings", "/locks/current"])?.acquire().await?;
/// assert!(MultiLock::new(&client, ["/locks/current"])?.try_acquire().await?.is_none());
/// transfer.release().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct MultiLock<C>(Vec<FairLock<C>>);

impl<C: Client> MultiLock<C> {
    /// The locks at `paths`, of which there must be at least one. A path that is given twice counts once.
    pub fn new<'a>(client: &C, paths: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let paths: BTreeSet<_> = paths.into_iter().collect();
        if paths.is_empty() {
            return Err(Error::InvalidArgument("a multi-lock needs at least one path"));
        }
        paths.into_iter().map(|path| FairLock::new(client, path)).collect::<Result<_>>().map(Self)
    }

    /// Waits for all of them.
    pub async fn acquire(&self) -> Result<MultiGuard<C>> {
        Ok(self.contend(Wait::Yes).await?.expect("a contender that waits is not refused"))
    }

    /// Takes all of them if that needs no waiting for another client.
    pub async fn try_acquire(&self) -> Result<Option<MultiGuard<C>>> {
        self.contend(Wait::No).await
    }

    /// Waits for all of them for at most `limit`.
    pub async fn acquire_timeout(&self, limit: Duration) -> Result<Option<MultiGuard<C>>> {
        within(self.0[0].client(), limit, self.contend(Wait::Yes)).await
    }

    async fn contend(&self, wait: Wait) -> Result<Option<MultiGuard<C>>> {
        loop {
            let mut held = MultiGuard(Vec::new());
            for lock in &self.0 {
                let Some(guard) = lock.contend(wait).await? else { return Ok(None) };
                held.0.push(guard);
            }
            // An early one may have been lost during the wait for a later one.
            if !held.is_lost() {
                return Ok(Some(held));
            }
        }
    }
}

/// A hold on all the locks of a [`MultiLock`]. Dropping it releases them in the background.
#[derive(Debug)]
#[must_use = "dropping a guard releases its locks"]
pub struct MultiGuard<C: Client>(Vec<Guard<C>>);

impl<C: Client> MultiGuard<C> {
    /// The [token](Guard::token) of the lock at `path`. Only the tokens of one lock can be compared.
    pub fn token(&self, path: &str) -> Option<Token> {
        self.0.iter().find(|guard| guard.path().parent() == path).map(Guard::token)
    }

    /// Whether any of the locks [is lost](Guard::is_lost).
    pub fn is_lost(&self) -> bool {
        self.0.iter().any(Guard::is_lost)
    }

    /// Waits until [`MultiGuard::is_lost`].
    pub async fn lost(&self) {
        _ = select_all(self.0.iter().map(|guard| Box::pin(guard.lost()))).await;
    }

    /// As [`Guard::multi`], if all the locks are still held.
    pub async fn multi(&self, ops: impl IntoIterator<Item = Op>) -> Result<Vec<Response>> {
        self.0[0].multi_with(&self.0[1..], ops).await
    }

    /// Releases the locks, and returns once their nodes are gone or the session has ended.
    pub async fn release(self) -> Result<()> {
        try_join_all(self.0.into_iter().map(Guard::release)).await.map(drop)
    }
}
