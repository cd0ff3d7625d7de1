//! What a campaign found.

use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, fmt, num::ParseIntError, path::PathBuf};
use zksim_models::{
    check::{Coverage, Property},
    history::{FaultKind, Traffic},
};

/// From this many runs on, a kind of fault that never took effect makes a campaign inconclusive.
const RUNS_TO_FIRE_ALL: u64 = 1000;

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
    /// What the runs sent, all told.
    pub traffic: Traffic,
    /// How many messages and timers they handled.
    pub steps: u64,
    /// The first run that was inconclusive.
    pub undecided: Option<Undecided>,
    /// The run that failed.
    pub failure: Option<Failure>,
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
    /// How many faults are left after shrinking.
    pub faults: usize,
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

/// The verdict on a campaign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// Every run passed.
    Pass,
    /// A run broke a property.
    Fail,
    /// None did, but for this reason that is not a pass.
    Inconclusive(String),
}

impl Summary {
    /// The verdict.
    pub fn conclusion(&self) -> Conclusion {
        let never_fired = self.fault_kinds.iter().filter(|kind| !self.coverage.faults_fired.contains_key(kind));
        let never_fired: Vec<_> = never_fired.map(FaultKind::to_string).collect();
        match &self.undecided {
            _ if self.failure.is_some() => Conclusion::Fail,
            Some(Undecided { seed, why }) => Conclusion::Inconclusive(format!("with seed {seed}, {why}")),
            None if self.runs == 0 => Conclusion::Inconclusive("no run was finished".into()),
            None if self.runs >= RUNS_TO_FIRE_ALL && !never_fired.is_empty() => {
                Conclusion::Inconclusive(format!("these kinds of fault never took effect: {}", never_fired.join(", ")))
            }
            None => Conclusion::Pass,
        }
    }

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

    /// The `sometimes` conditions that were tested and never met.
    pub fn unmet(&self) -> impl Iterator<Item = &str> {
        self.coverage.sometimes.iter().filter(|(_, count)| **count == 0).map(|(name, _)| &**name)
    }
}
