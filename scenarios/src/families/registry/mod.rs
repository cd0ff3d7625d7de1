//! Service registries, and lists of a group's members.

use crate::Catalogue;

mod check;
mod pitfalls;
pub(super) mod remote;
mod scenarios;
mod workload;

pub use workload::{REGISTRY_PATH, RegistryRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue().with_pitfalls(pitfalls::PITFALLS)
}
