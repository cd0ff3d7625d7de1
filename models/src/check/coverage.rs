use crate::history::FaultKind;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap};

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
}

impl Coverage {
    /// Adds the counts of `other`.
    pub fn add(&mut self, other: &Self) {
        fn add<K: Ord + Clone>(total: &mut BTreeMap<K, u64>, part: &BTreeMap<K, u64>) {
            part.iter().for_each(|(key, count)| *total.entry(key.clone()).or_default() += count);
        }
        add(&mut self.faults_fired, &other.faults_fired);
        add(&mut self.stale_holds, &other.stale_holds);
        add(&mut self.sometimes, &other.sometimes);
    }
}
