//! Lets a test of its own protocol have leadership judged.

use crate::{
    Actor,
    families::lock::{LockNote, Resource::Leadership},
    history::Token,
};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

/// Records when a client believes that it leads. Stories tell that, timelines draw it, faults aim at the leader, and
/// `mutual-exclusion` and `fencing` can be demanded. Clones stand for the same candidate.
#[derive(Clone, Debug)]
pub struct Candidate {
    actor: Actor,
    leads: Arc<AtomicBool>,
}

impl Candidate {
    /// `actor` stands for election from now on.
    pub fn new(actor: &Actor) -> Self {
        actor.note(LockNote::Requested(Leadership));
        Self { actor: actor.clone(), leads: Arc::default() }
    }

    /// It leads, with this fencing token if it has one. Saying so again changes nothing.
    pub fn leads(&self, token: impl Into<Option<Token>>) {
        if !self.leads.swap(true, Relaxed) {
            self.actor.note(LockNote::Granted(Leadership, token.into()));
        }
    }

    /// It does not lead, and stands again.
    pub fn steps_down(&self) {
        if self.leads.swap(false, Relaxed) {
            self.actor.note(LockNote::Released(Leadership));
            self.actor.note(LockNote::Requested(Leadership));
        }
    }
}
