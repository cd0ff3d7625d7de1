//! Shared counters and id generators.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
pub(super) mod remote;
mod scenarios;
mod workload;

pub use workload::{COUNTER_PATH, CounterRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue().with_pitfalls(pitfalls::PITFALLS)
}
