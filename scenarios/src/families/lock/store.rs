//! A resource outside ZooKeeper that holders write to.

use super::LockNote;
use crate::{Actor, history::Token};
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// The longest that a write takes to reach the store.
const LONGEST_DELAY: Duration = Duration::from_millis(20);

/// A store outside ZooKeeper that refuses a write whose token is lower than one that it has seen. It outlives every
/// crash, and clones share it. Its writes are told in stories, and judged by `fencing` if that is demanded.
#[derive(Debug)]
pub struct FencedStore<T>(Arc<Mutex<Option<(Token, T)>>>);

impl<T> Default for FencedStore<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for FencedStore<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> FencedStore<T> {
    fn last(&self) -> MutexGuard<'_, Option<(Token, T)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends a write that takes up to 20 ms to arrive, and says whether it was accepted.
    pub async fn write(&self, actor: &Actor, token: Token, value: T) -> bool {
        actor.sleep_up_to(LONGEST_DELAY).await;
        self.write_now(actor, token, value)
    }

    /// As [`FencedStore::write`], in no time.
    pub fn write_now(&self, actor: &Actor, token: Token, value: T) -> bool {
        let mut last = self.last();
        let accepted = actor.process().is_alive() && last.as_ref().is_none_or(|(highest, _)| token >= *highest);
        if accepted {
            *last = Some((token, value));
        }
        actor.note(LockNote::StoreWrite { accepted });
        if !accepted {
            actor.sometimes("fencing refuses a stale holder", true);
        }
        accepted
    }

    /// The last value that it accepted.
    pub fn value(&self) -> Option<T>
    where
        T: Clone,
    {
        self.last().as_ref().map(|(_, value)| value.clone())
    }
}
