//! A scenario's settings, as plain data.

use crate::{Rate, harness::search::Technique};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};
use strum::VariantArray;
use zksim_models::check::Property;
use zksim_models::history::FaultKind;
use zksim_sim::{ClusterConfig, Costs, FaultPlan, Limits, Placement, Preset, Zone, servers_in};

/// All that makes a scenario, besides its workload's code.
///
/// A setting that is `None` is drawn from each seed if the faults are random, and has its default if they are scripted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// How many clients there are.
    pub clients: Option<usize>,
    /// How many play each role, if the workload has roles.
    #[serde(default)]
    pub roles: BTreeMap<String, usize>,
    /// The ensemble.
    pub cluster: ClusterChoices,
    /// How much the clients do.
    pub load: LoadChoices,
    /// What must hold.
    pub demands: Demands,
    /// What goes wrong.
    pub faults: Faults,
    /// How long a run may go on.
    pub limits: Limits,
    /// The ways of searching that are on.
    pub techniques: BTreeSet<Technique>,
}

impl Definition {
    /// Everything drawn from the seed, under the default kinds of fault.
    pub fn demanding(properties: impl IntoIterator<Item = Property>) -> Self {
        Self {
            clients: None,
            roles: BTreeMap::new(),
            cluster: ClusterChoices::default(),
            load: LoadChoices::default(),
            demands: Demands {
                properties: properties.into_iter().collect(),
                max_overtakes: 0,
                max_wakeups: 1,
                step_down_within: StepDown::default(),
                most_nodes: None,
            },
            faults: Faults::Random(FaultKind::defaults().collect()),
            limits: Limits::default(),
            techniques: Technique::VARIANTS.iter().copied().collect(),
        }
    }
}

/// What goes wrong in a scenario's runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Faults {
    /// Each seed draws a plan from these kinds.
    Random(BTreeSet<FaultKind>),
    /// Every run has this plan, and is inconclusive if one of its faults takes no effect.
    Scripted(FaultPlan),
}

/// The properties that a scenario demands. Every run must also make progress, not panic, and keep the simulator sound.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Demands {
    /// Which.
    pub properties: BTreeSet<Property>,
    /// For `fairness`: how often a waiter may be overtaken.
    pub max_overtakes: usize,
    /// For `herd`: how many clients one release may wake.
    pub max_wakeups: usize,
    /// For `mutual-exclusion`: how long a running holder may take to let go once its client has lost its connection.
    #[serde(default)]
    pub step_down_within: StepDown,
    /// How many waiters, items or members the recipe says that it can have. Some runs are then as near the frame limit
    /// as that many would bring them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub most_nodes: Option<u32>,
}

/// How soon a holder must let go. A file has a duration for it, or `"session-timeout"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "expected \"session-timeout\" or a duration such as \"2s\"")]
pub enum StepDown {
    /// Within the timeout of its session.
    SessionTimeout,
    /// Within this time.
    #[serde(untagged, with = "humantime_serde")]
    Within(Duration),
}

/// 5 ms, which is enough for code that waits for the news.
impl Default for StepDown {
    fn default() -> Self {
        Self::Within(Duration::from_millis(5))
    }
}

impl From<Duration> for StepDown {
    fn from(time: Duration) -> Self {
        Self::Within(time)
    }
}

/// The settings of a [`ClusterConfig`] that a scenario fixes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "`ClusterConfig` explains each")]
pub struct ClusterChoices {
    pub servers: Option<usize>,
    #[serde(with = "humantime_serde")]
    pub tick: Option<Duration>,
    pub init_limit: Option<u32>,
    pub sync_limit: Option<u32>,
    #[serde(with = "humantime_serde")]
    pub session_timeout: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub min_latency: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub max_latency: Option<Duration>,
    pub skew: Option<u32>,
    pub hiccup_percent: Option<u32>,
    #[serde(with = "humantime_serde")]
    pub fsync: Option<Duration>,
    pub diff_window: Option<usize>,
    pub max_frame_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only: Option<bool>,
    #[serde(with = "humantime_serde")]
    pub reap_interval: Option<Duration>,
    pub placement: Option<Placement>,
    pub presets: Option<Vec<Preset>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<Zone>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub costs: Option<Costs>,
}

impl ClusterChoices {
    /// `base`, with the settings that are fixed here.
    pub(crate) fn applied_to(&self, base: ClusterConfig) -> ClusterConfig {
        let max_latency = self.max_latency.unwrap_or(base.max_latency.max(self.min_latency.unwrap_or_default()));
        ClusterConfig {
            servers: self.fixed_servers().unwrap_or(base.servers),
            tick: self.tick.unwrap_or(base.tick),
            init_limit: self.init_limit.unwrap_or(base.init_limit),
            sync_limit: self.sync_limit.unwrap_or(base.sync_limit),
            session_timeout: self.session_timeout.unwrap_or(base.session_timeout),
            min_latency: self.min_latency.unwrap_or(base.min_latency.min(max_latency)),
            max_latency,
            skew: self.skew.unwrap_or(base.skew),
            hiccup_percent: self.hiccup_percent.unwrap_or(base.hiccup_percent),
            fsync: self.fsync.unwrap_or(base.fsync),
            diff_window: self.diff_window.unwrap_or(base.diff_window),
            max_frame_bytes: self.max_frame_bytes.unwrap_or(base.max_frame_bytes),
            set_watches_bytes: base.set_watches_bytes,
            read_only: self.read_only.unwrap_or(base.read_only),
            reap_interval: self.reap_interval.unwrap_or(base.reap_interval),
            placement: self.placement.unwrap_or(base.placement),
            presets: self.presets.clone().unwrap_or(base.presets),
            zones: if self.zones.is_empty() { base.zones } else { self.zones.clone() },
            costs: self.costs.unwrap_or(base.costs),
        }
    }

    /// The number of servers, if that is fixed or follows from the zones.
    pub(crate) fn fixed_servers(&self) -> Option<usize> {
        self.servers.or(servers_in(&self.zones))
    }
}

impl From<ClusterConfig> for ClusterChoices {
    fn from(config: ClusterConfig) -> Self {
        Self {
            servers: Some(config.servers),
            tick: Some(config.tick),
            init_limit: Some(config.init_limit),
            sync_limit: Some(config.sync_limit),
            session_timeout: Some(config.session_timeout),
            min_latency: Some(config.min_latency),
            max_latency: Some(config.max_latency),
            skew: Some(config.skew),
            hiccup_percent: Some(config.hiccup_percent),
            fsync: Some(config.fsync),
            diff_window: Some(config.diff_window),
            max_frame_bytes: Some(config.max_frame_bytes).filter(|bytes| *bytes != zksim_models::MAX_FRAME_BYTES),
            read_only: config.read_only.then_some(true),
            reap_interval: Some(config.reap_interval),
            placement: Some(config.placement),
            presets: Some(config.presets),
            zones: config.zones,
            costs: Some(config.costs).filter(|costs| !costs.is_free()),
        }
    }
}

/// The settings of a [`Load`](crate::Load) that a scenario fixes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "`Load` explains each")]
pub struct LoadChoices {
    pub rounds: Option<u32>,
    #[serde(with = "humantime_serde")]
    pub hold: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub think: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub poll: Option<Duration>,
    pub varied: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold_spread: Option<u32>,
    #[serde(with = "humantime_serde", skip_serializing_if = "Option::is_none")]
    pub backoff: Option<Duration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jitter: Option<u32>,
}
