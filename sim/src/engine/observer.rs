//! What is kept of a run, and how another thread can tell that it is still going.

use crate::Recording;
use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

/// Looks on at a run without changing it.
#[derive(Clone, Debug)]
pub struct Observer {
    /// How much of the run is kept. It is never less than the checkers need.
    pub recording: Recording,
    /// Beats while the run gets on.
    pub pulse: Pulse,
}

impl From<Recording> for Observer {
    fn from(recording: Recording) -> Self {
        Self { recording, pulse: Pulse::default() }
    }
}

/// A count that stands still only while client code fails to return from a poll.
#[derive(Clone, Debug, Default)]
pub struct Pulse(Arc<Beats>);

/// A cache line of its own, so that workers do not slow each other.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Beats(AtomicU64);

impl Pulse {
    /// The count so far, or `None` between runs.
    pub fn read(&self) -> Option<u64> {
        Some(self.0.0.load(Relaxed)).filter(|count| count % 2 == 1)
    }

    #[inline]
    pub(super) fn beat(&self) {
        self.0.0.store((self.0.0.load(Relaxed) | 1) + 2, Relaxed);
    }

    pub(super) fn rest(&self) {
        self.0.0.store((self.0.0.load(Relaxed) | 1) + 1, Relaxed);
    }
}
