//! The verdict on a campaign. A pass needs evidence: faults that struck, and things that were judged.

use crate::{Summary, Undecided};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use zksim_models::{check::Property, history::FaultKind};

/// Fewer runs than this may, by chance, give a property nothing to judge.
const RUNS_TO_JUDGE: u64 = 10;
/// Fewer runs than this may, by chance, have no fault that takes effect.
const RUNS_TO_FIRE_ANY: u64 = 20;
/// With this many runs for each kind of fault, every kind should have taken effect.
const RUNS_TO_FIRE_EACH: u64 = 50;
/// A call that is made in this many runs should have succeeded in one.
const RUNS_TO_SUCCEED: u64 = 50;

/// The verdict on a campaign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every run passed.
    Pass,
    /// A run broke a property.
    Fail,
    /// None did, but for this reason that is not a pass.
    Inconclusive(String),
}

/// What a campaign is to judge and to call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expected {
    /// The properties that must judge something.
    pub demanded: BTreeSet<Property>,
    /// Those that are judged if the recipe allows.
    pub optional: BTreeSet<Property>,
    /// The recipe's optional methods.
    pub calls: Vec<String>,
    /// Why a demanded property may judge nothing: if it meets no candidate, and if it meets only unfit ones.
    #[serde(default)]
    pub why_no_evidence: BTreeMap<Property, [String; 2]>,
}

impl Summary {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match &self.undecided {
            _ if self.failure.is_some() => Verdict::Fail,
            Some(Undecided { seed, why }) => Verdict::Inconclusive(format!("with seed {seed}, {why}")),
            None if self.runs == 0 => Verdict::Inconclusive("no run was finished".into()),
            None => {
                let lack = self.futile_call().or_else(|| self.empty_property()).or_else(|| self.idle_faults());
                lack.map_or(Verdict::Pass, Verdict::Inconclusive)
            }
        }
    }

    /// The properties that judged nothing, and then the optional methods that were never called.
    pub fn untested(&self) -> Vec<String> {
        let Expected { demanded, optional, calls, .. } = &self.expected;
        let properties = demanded.union(optional).filter(|property| self.judged(property).unwrap_or(0) == 0);
        let calls = calls.iter().filter(|name| !self.coverage.calls.contains_key(name.as_str()));
        properties.map(Property::to_string).chain(calls.cloned()).collect()
    }

    /// The kinds of random fault that never took effect.
    pub fn never_fired(&self) -> Vec<String> {
        let idle = self.fault_kinds.iter().filter(|kind| !self.coverage.faults_fired.contains_key(kind));
        idle.map(FaultKind::to_string).collect()
    }

    fn judged(&self, property: &Property) -> Option<u64> {
        self.coverage.judged.get(property).copied()
    }

    fn futile_call(&self) -> Option<String> {
        let mut calls = self.coverage.calls.iter();
        let (name, calls) = calls.find(|(_, calls)| calls.succeeded == 0 && calls.runs >= RUNS_TO_SUCCEED)?;
        Some(format!("{name} never succeeded in {} calls", calls.made))
    }

    fn empty_property(&self) -> Option<String> {
        let is_empty =
            |property: &&Property| self.judged(property).map_or(self.runs >= RUNS_TO_JUDGE, |count| count == 0);
        let property = self.expected.demanded.iter().find(is_empty)?;
        let reasons = self.expected.why_no_evidence.get(property);
        let why = reasons
            .map_or("the runs had nothing of its kind", |why| &why[usize::from(self.judged(property).is_some())]);
        Some(format!("{property} is demanded and judged nothing: {why}"))
    }

    fn idle_faults(&self) -> Option<String> {
        let (idle, kinds) = (self.never_fired(), self.fault_kinds.len());
        let enough = if idle.len() == kinds { RUNS_TO_FIRE_ANY } else { RUNS_TO_FIRE_EACH * kinds as u64 };
        let is_lacking = !idle.is_empty() && self.runs >= enough;
        is_lacking.then(|| format!("these kinds of fault never took effect: {}", idle.join(", ")))
    }
}
