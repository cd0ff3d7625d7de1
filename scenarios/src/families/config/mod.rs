//! Stores of settings, with subscribers.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
pub(super) mod remote;
mod scenarios;
mod workload;

pub use workload::{CONFIG_PATH, ConfigRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue().with_pitfalls(pitfalls::PITFALLS)
}
