//! Nodes that stay while their owner lives, and run out after that.

use crate::Catalogue;

mod check;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod workload;

pub use workload::{TTL_PATH, TtlNodeRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
