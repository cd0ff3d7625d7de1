//! A recipe that is wrong on purpose, with its mended twin.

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
    pub breaks: &'static [Property],
    /// Makes its scenario, with or without the flaw.
    pub build: fn(Version) -> Scenario,
}

/// Which of a pitfall's two recipes is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The one with the flaw.
    Flawed,
    /// The one without.
    Mended,
}

impl Version {
    /// `flaw`, if this is the flawed version.
    pub fn with<F>(self, flaw: F) -> Option<F> {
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
