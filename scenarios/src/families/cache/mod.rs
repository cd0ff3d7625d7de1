//! Local copies of part of the tree.

use crate::Catalogue;

mod pitfalls;
pub(super) mod remote;
mod scenarios;
mod workload;

pub use workload::{CACHE_PATH, CacheRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue().with_pitfalls(pitfalls::PITFALLS)
}
