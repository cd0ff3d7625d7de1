//! Leader elections. Leadership is judged as a lock is.

use crate::Catalogue;

mod candidate;
mod check;
mod note;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod workload;

pub use candidate::Candidate;
pub use workload::ElectionRecipe;

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
