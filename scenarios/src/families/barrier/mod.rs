//! Single, double and tree barriers.

use crate::Catalogue;

mod check;
mod fan_out;
mod manual;
mod note;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod workload;

pub use workload::{BARRIER_PATH, BarrierRecipe, Member};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
