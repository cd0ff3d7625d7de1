//! The built-in scenarios.

mod barriers;
mod bench;
mod counters;
mod elections;
mod locks;
mod queues;
mod views;

use crate::{Error, Scenario};
use zksim_models::check::Property;

/// One built-in scenario.
#[derive(Clone, Debug)]
pub struct Entry {
    /// `family/name`.
    pub name: &'static str,
    /// What it tests, in one line.
    pub about: &'static str,
    /// The property that it breaks on purpose, or `None` if it should pass.
    pub expect: Option<Property>,
    build: fn() -> Scenario,
}

impl Entry {
    pub(crate) const fn new(name: &'static str, about: &'static str, build: fn() -> Scenario) -> Self {
        Self { name, about, expect: None, build }
    }

    /// The scenario.
    pub fn scenario(&self) -> Scenario {
        let mut scenario = (self.build)().named(self.name);
        scenario.recipe = Some(self.name.into());
        scenario
    }
}

/// Every built-in scenario, family by family.
pub fn all() -> Vec<Entry> {
    let families = [
        locks::entries(),
        elections::entries(),
        barriers::entries(),
        queues::entries(),
        views::entries(),
        counters::entries(),
        bench::entries(),
    ];
    families.concat()
}

/// The built-in scenario with this name.
pub fn find(name: &str) -> Result<Entry, Error> {
    all()
        .into_iter()
        .find(|entry| entry.name.eq_ignore_ascii_case(name.trim()))
        .ok_or_else(|| Error::UnknownScenario(name.into()))
}

/// The built-in scenario with this name, or all of a family, which is written `lock`, `lock/` or `lock/*`.
pub fn select(name: &str) -> Result<Vec<Entry>, Error> {
    let family = name.trim().trim_end_matches("/*").trim_end_matches('/').to_lowercase() + "/";
    let members: Vec<_> = all().into_iter().filter(|entry| entry.name.starts_with(&family)).collect();
    if members.is_empty() { Ok(vec![find(name)?]) } else { Ok(members) }
}
