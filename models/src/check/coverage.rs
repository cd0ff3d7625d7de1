use super::Property;
use crate::history::FaultKind;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, ops::AddAssign};

/// A test may build its properties' names from values. Only this many, the first in order, are counted.
const MAX_PROPERTIES: usize = 64;

/// Why a client still believed that it held a lock that another had been granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StaleCause {
    /// Its process was paused.
    Paused,
    /// Its server had not heard that the session was over, and kept the connection open.
    CutOffServer,
    /// Its server had closed the connection, and the news had not reached it.
    SilentLink,
    /// It had been told of the disconnect, and still had time to let go.
    SteppingDown,
    /// An operator had deleted its node, and it still had time to notice.
    NodeDeleted,
}

/// What runs reached. A pass means little without it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// How many faults of each kind took effect.
    pub faults_fired: BTreeMap<FaultKind, u64>,
    /// How many holders overlapped with a successor because they could not know, by cause.
    pub stale_holds: BTreeMap<StaleCause, u64>,
    /// How often each `sometimes` condition was met. Zero marks one that was tested and never met.
    pub sometimes: BTreeMap<Cow<'static, str>, u64>,
    /// How many things each property judged. Zero marks one whose every candidate was unfit to judge, such as holds
    /// that lasted no time; one that met no candidate is missing.
    #[serde(default)]
    pub judged: BTreeMap<Property, u64>,
    /// What came of each call that is optional or may refuse.
    #[serde(default)]
    pub calls: BTreeMap<Cow<'static, str>, Calls>,
    /// How often something that would fail a run was let pass, by reason.
    #[serde(default)]
    pub excuses: BTreeMap<Cow<'static, str>, u64>,
}

/// What came of the calls of one method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    /// How many returned.
    pub made: u64,
    /// How many of those did what was asked.
    pub succeeded: u64,
    /// How many runs made any.
    pub runs: u64,
}

impl AddAssign for Calls {
    fn add_assign(&mut self, other: Self) {
        self.made += other.made;
        self.succeeded += other.succeeded;
        self.runs += other.runs;
    }
}

impl Coverage {
    /// Adds the counts of `other`.
    pub fn add(&mut self, other: &Self) {
        fn add<K: Ord + Clone, V: AddAssign + Copy>(total: &mut BTreeMap<K, V>, part: &BTreeMap<K, V>) {
            for (key, count) in part {
                match total.get_mut(key) {
                    Some(so_far) => *so_far += *count,
                    None => _ = total.insert(key.clone(), *count),
                }
            }
        }
        add(&mut self.faults_fired, &other.faults_fired);
        add(&mut self.stale_holds, &other.stale_holds);
        add(&mut self.sometimes, &other.sometimes);
        add(&mut self.judged, &other.judged);
        add(&mut self.calls, &other.calls);
        add(&mut self.excuses, &other.excuses);
        while self.judged.len() > MAX_PROPERTIES {
            self.judged.pop_last();
        }
    }

    /// Counts the things that a checker of `property` judged.
    pub fn count_judged(&mut self, property: Property, count: usize) {
        if count > 0 {
            *self.judged.entry(property).or_default() += count as u64;
        }
    }

    /// Says that the run had what `property` is about, and none of it in a form that can be judged.
    pub fn count_unfit(&mut self, property: Property) {
        self.judged.entry(property).or_default();
    }

    /// Counts one call in the coverage of one run.
    pub fn count_call(&mut self, name: &'static str, succeeded: bool) {
        let calls = self.calls.entry(name.into()).or_insert(Calls { runs: 1, ..Calls::default() });
        *calls += Calls { made: 1, succeeded: succeeded.into(), runs: 0 };
    }

    /// Counts something that was let pass.
    pub fn count_excuse(&mut self, why: &'static str) {
        *self.excuses.entry(why.into()).or_default() += 1;
    }
}
