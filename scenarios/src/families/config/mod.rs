//! Stores of settings, with subscribers.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod spawned_reads;
mod workload;

pub use workload::{CONFIG_PATH, ConfigRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS).with_pitfalls(spawned_reads::PITFALLS)
}
