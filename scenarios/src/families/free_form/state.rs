//! What each process has in memory, where a check can see it.

use crate::{Actor, history::ClientId};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

/// One value for each client process, which is gone when that process crashes. Clones share the values.
///
/// A check can thus ask what the live processes believe, without counting what a dead one did.
#[derive(Debug)]
pub struct ProcessState<T>(Arc<Mutex<Values<T>>>);

type Values<T> = BTreeMap<ClientId, (Actor, T)>;

impl<T> Default for ProcessState<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for ProcessState<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone> ProcessState<T> {
    fn values(&self) -> MutexGuard<'_, Values<T>> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Sets the value of `actor`'s process. What a crash drops on its way out sets nothing.
    pub fn set(&self, actor: &Actor, value: T) {
        if actor.process().is_alive() {
            self.values().insert(actor.id(), (actor.clone(), value));
        }
    }

    /// The value that `actor`'s process has set since it last started.
    pub fn get(&self, actor: &Actor) -> Option<T> {
        self.values().get(&actor.id()).filter(|(setter, _)| setter.process().is_alive()).map(|(_, value)| value.clone())
    }

    /// The values of the live processes, by their names.
    pub fn all(&self) -> BTreeMap<String, T> {
        let values = self.values();
        let alive = values.values().filter(|(setter, _)| setter.process().is_alive());
        alive.map(|(setter, value)| (setter.name(), value.clone())).collect()
    }
}
