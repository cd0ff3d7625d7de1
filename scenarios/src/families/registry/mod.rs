//! Service registries, and lists of a group's members.

use crate::Catalogue;

mod check;
mod freshness;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod workload;

pub use workload::{REGISTRY_PATH, RegistryRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
