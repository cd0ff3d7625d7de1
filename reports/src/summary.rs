//! What a campaign found.

use crate::Expected;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, fmt, num::ParseIntError, path::PathBuf};
use zksim_models::{
    check::{Coverage, Identity, Property},
    history::{FaultKind, Traffic},
};

/// A digest of one run or many, written as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TraceHash(pub u64);

impl fmt::Display for TraceHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<TraceHash> for String {
    fn from(hash: TraceHash) -> Self {
        hash.to_string()
    }
}

impl TryFrom<String> for TraceHash {
    type Error = ParseIntError;

    fn try_from(digits: String) -> Result<Self, ParseIntError> {
        u64::from_str_radix(&digits, 16).map(Self)
    }
}

/// The result of consecutive seeds of one scenario, as far as the first that failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The scenario's name.
    pub scenario: String,
    /// The lowest seed.
    pub first_seed: u64,
    /// How many seeds ran, the failing one included.
    pub runs: u64,
    /// The sum of the runs' hashes or, if one failed, the hash of the shrunk run that a replay gives.
    pub trace_hash: TraceHash,
    /// What the runs reached.
    pub coverage: Coverage,
    /// The kinds of fault that the runs drew from.
    pub fault_kinds: BTreeSet<FaultKind>,
    /// What the runs were to judge and to call.
    #[serde(default)]
    pub expected: Expected,
    /// What the runs sent, all told.
    pub traffic: Traffic,
    /// How many messages and timers they handled.
    pub steps: u64,
    /// The first run that was inconclusive.
    pub undecided: Option<Undecided>,
    /// The run that failed.
    pub failure: Option<Failure>,
    /// The other distinct failures of a campaign that went on past that one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_failures: Vec<Failure>,
}

/// A run that neither passed nor failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undecided {
    /// Its seed.
    pub seed: u64,
    /// Why.
    pub why: String,
}

/// A failing run, shrunk and explained.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The seed that found it.
    pub seed: u64,
    /// The promise that it broke.
    pub property: Property,
    /// What tells it from other failures of that property. A file from release 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
    /// The seed of the run that is told, if shrinking found the same failure in a smaller run of another seed.
    #[serde(default)]
    pub run_seed: Option<u64>,
    /// How many faults are left after shrinking, with those that a script injects.
    pub faults: usize,
    /// How many clients are, with those that a script connects.
    #[serde(default)]
    pub clients: usize,
    /// Where it is saved, if it is.
    pub file: Option<PathBuf>,
    /// What went wrong, in plain words.
    pub summary: String,
    /// The ensemble and clients of the shrunk run, in one line.
    pub setting: String,
    /// What happened, a line an event.
    pub story: Vec<String>,
    /// What else its reader must know, such as that it does not repeat.
    pub remarks: Vec<String>,
}

impl Summary {
    /// Adds the seeds that come next, unless one of these has failed.
    pub fn append(&mut self, next: Self) {
        if self.failure.is_some() {
            return;
        }
        self.runs += next.runs;
        self.trace_hash.0 = next.trace_hash.0.wrapping_add(if next.failure.is_some() { 0 } else { self.trace_hash.0 });
        self.coverage.add(&next.coverage);
        self.traffic += next.traffic;
        self.steps += next.steps;
        self.undecided = self.undecided.take().or(next.undecided);
        self.failure = next.failure;
    }

    /// Adds the seeds that come next, even if one of these has failed.
    pub fn go_on(&mut self, mut next: Self) {
        let Some(first) = self.failure.take() else { return self.append(next) };
        let hash = self.trace_hash;
        self.later_failures.extend(next.failure.take());
        self.append(next);
        (self.failure, self.trace_hash) = (Some(first), hash);
    }

    /// The `sometimes` conditions that were tested and never met.
    pub fn unmet(&self) -> impl Iterator<Item = &str> {
        self.coverage.sometimes.iter().filter(|(_, count)| **count == 0).map(|(name, _)| &**name)
    }
}
