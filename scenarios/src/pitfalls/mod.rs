//! Recipes that are wrong on purpose: bugs that were reported against real libraries, and defects of the listings in
//! popular tutorials.
//!
//! Each file has one plain textbook recipe and a `Flaw` enum. A flaw is a branch that names it, and with no flaw the
//! recipe is right. They use nothing that code outside this crate could not, and get their family's ordinary workload
//! and faults.

mod barrier;
mod cache;
mod config;
mod counter;
mod election;
mod line;
mod line_lock;
mod one_node;
mod parts;
mod queue;
mod registry;
mod semaphore;

use crate::{Property, Scenario};

/// One known bug.
#[derive(Debug)]
pub struct Pitfall {
    /// `pitfall/name`.
    pub name: &'static str,
    /// What is wrong, in one line.
    pub about: &'static str,
    /// Its public report, or the kind of tutorial listing that has it.
    pub source: &'static str,
    /// The property that it breaks, and then any that break along with it.
    breaks: &'static [Property],
    build: fn(Version) -> Scenario,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Version {
    Flawed,
    Mended,
}

impl Version {
    fn with<F>(self, flaw: F) -> Option<F> {
        (self == Self::Flawed).then_some(flaw)
    }
}

impl Pitfall {
    /// The property that its campaign reports.
    pub fn property(&self) -> Property {
        self.breaks[0].clone()
    }

    /// The recipe with the flaw. Where the flaw breaks several properties, as a forgotten node is both an orphan and
    /// in everyone's way, only [`Pitfall::property`] is demanded of those, so that every seed reports the same one.
    pub fn flawed(&self) -> Scenario {
        let scenario = (self.build)(Version::Flawed).named(self.name);
        self.breaks[1..].iter().cloned().fold(scenario, Scenario::waive)
    }

    /// The same recipe and campaign without the flaw, and with nothing waived. It passes.
    pub fn mended(&self) -> Scenario {
        (self.build)(Version::Mended).named(format!("{} (mended)", self.name))
    }
}

/// Every pitfall, family by family.
pub fn all() -> impl Iterator<Item = &'static Pitfall> {
    let families = [
        line_lock::PITFALLS,
        one_node::PITFALLS,
        semaphore::PITFALLS,
        election::PITFALLS,
        barrier::PITFALLS,
        queue::PITFALLS,
        cache::PITFALLS,
        config::PITFALLS,
        registry::PITFALLS,
        counter::PITFALLS,
    ];
    families.into_iter().flatten()
}
