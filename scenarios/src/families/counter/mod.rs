//! Shared counters and id generators.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
mod scenarios;
mod workload;

pub use workload::{COUNTER_PATH, CounterRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue().with_pitfalls(pitfalls::PITFALLS)
}
