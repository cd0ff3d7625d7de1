//! Leader elections. Leadership is judged as a lock is.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
mod scenarios;
mod workload;

pub use workload::ElectionRecipe;

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue().with_pitfalls(pitfalls::PITFALLS)
}
