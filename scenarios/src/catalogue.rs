//! The built-in scenarios, by name.

pub use crate::harness::catalogue::Entry;

use crate::{Catalogue, Error, Scenario};
use std::path::Path;

/// Every built-in scenario, family by family.
pub fn all() -> Vec<Entry> {
    Catalogue::built_in().entries().to_vec()
}

/// The built-in scenario with this name.
pub fn find(name: &str) -> Result<Entry, Error> {
    Catalogue::built_in().find(name)
}

/// The built-in scenario with this name, or all of a family, which is written `lock`, `lock/` or `lock/*`.
pub fn select(name: &str) -> Result<Vec<Entry>, Error> {
    Catalogue::built_in().select(name)
}

impl Scenario {
    /// Reads a scenario file whose `recipe` is built in. For any other, use [`Catalogue::load`].
    pub fn load(path: &Path) -> Result<Self, Error> {
        Catalogue::built_in().load(path)
    }
}
