//! Partitioners, which share a set out among the members of a group.

use crate::Catalogue;

mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod workload;

pub use workload::{PARTITIONER_PATH, PARTITIONS, PartitionerRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
