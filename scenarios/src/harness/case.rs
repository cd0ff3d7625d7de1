//! One run, fully decided.

use crate::Rate;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use zksim_models::history::History;
use zksim_sim::{ConfigError, FaultPlan, RunConfig};

/// The most nodes that a recipe may say that it can have.
pub(crate) const MAX_NODES: u32 = 1_000_000;

/// How much the clients do. Each workload reads the settings that mean something to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// How many operations each client makes.
    pub rounds: u32,
    /// How long a client holds what it has got.
    #[serde(with = "humantime_serde")]
    pub hold: Duration,
    /// How long it waits before each operation.
    #[serde(with = "humantime_serde")]
    pub think: Duration,
    /// How often a recipe that polls does so.
    #[serde(with = "humantime_serde")]
    pub poll: Duration,
    /// Whether clients use the recipe's whole interface, and wait for random times up to `hold` and `think`.
    /// If not, they make plain blocking calls and wait for exactly those times.
    pub varied: bool,
    /// If set, operations are due at random instants at this rate over all clients, whether or not earlier ones are done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// The standard deviation of holds, in percent of `hold`. They are log-normal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hold_spread: u32,
    /// The first pause of a recipe that polls, which doubles up to `poll`. If zero, each is `poll`.
    #[serde(default, with = "humantime_serde", skip_serializing_if = "is_default")]
    pub backoff: Duration,
    /// By how many percent each such pause may be shorter or longer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub jitter: u32,
    /// How many items a queue, or nodes a cache, is filled with first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nodes: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Load {
    fn default() -> Self {
        Self {
            rounds: 3,
            hold: Duration::from_millis(20),
            think: Duration::ZERO,
            poll: Duration::from_millis(100),
            varied: false,
            rate: None,
            hold_spread: 0,
            backoff: Duration::ZERO,
            jitter: 0,
            nodes: 0,
        }
    }
}

/// All that decides one run of a scenario: what a seed draws, what shrinking reduces, and what a failure file keeps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The seed, the ensemble, the clients and the faults.
    pub run: RunConfig,
    /// What the clients do.
    pub load: Load,
    /// The seed that drew it, if shrinking has since given it another for a smaller run with the same failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drawn_from: Option<u64>,
}

impl Case {
    /// The seed by which reports know it.
    pub fn seed(&self) -> u64 {
        self.drawn_from.unwrap_or(self.run.seed)
    }

    /// Checks that such a run is possible.
    pub fn validate(&self) -> Result<(), ConfigError> {
        // A drawn hold follows from the session timeout, so that is the one to blame first.
        self.run.validate()?;
        let (require, day) = (ConfigError::unless, Duration::from_secs(24 * 3600));
        require((1..=10_000_000).contains(&self.load.rounds), "rounds", "must be from 1 to 10000000")?;
        require(self.load.hold <= day, "hold", "must be at most 24h")?;
        require(self.load.think <= day, "think", "must be at most 24h")?;
        require(self.load.hold_spread <= 1000, "hold_spread", "must be at most 1000 percent")?;
        require(self.load.jitter <= 100, "jitter", "must be at most 100 percent")?;
        require(self.load.nodes <= MAX_NODES, "most_nodes", "must be from 1 to 1000000")?;
        let backoff = self.load.backoff;
        require(backoff.is_zero() || backoff >= Duration::from_micros(100), "backoff", "must be 0s or at least 100us")?;
        let arrivals = self.load.rate.map_or(0, |_| u64::from(self.load.rounds) * self.run.clients as u64);
        require(arrivals <= 10_000_000, "rate", "allows at most 10000000 `rounds` over all `clients`")?;
        require(
            (Duration::from_millis(1)..=Duration::from_secs(60)).contains(&self.load.poll),
            "poll",
            "must be from 1ms to 1m",
        )
    }

    /// Whether its plan has a fault that takes away what the ensemble has committed.
    pub fn may_lose_data(&self) -> bool {
        self.run.faults.iter().any(|fault| fault.action.destroys_data())
    }

    /// The same run under another plan.
    pub fn with_faults(mut self, plan: FaultPlan) -> Self {
        self.run.faults = plan;
        self
    }

    /// The ensemble, the clients and the faults in a few words.
    pub fn setting(&self) -> String {
        self.setting_with(self.run.faults.len(), self.run.clients)
    }

    /// How many faults and clients its run had, with those that its code added.
    pub(crate) fn counts_in(&self, history: &History) -> (usize, usize) {
        (self.run.faults.len() + history.faults_by_hand, history.clients.max(self.run.clients))
    }

    pub(crate) fn setting_with(&self, faults: usize, clients: usize) -> String {
        let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (cluster, roles) = (&self.run.cluster, &self.run.roles);
        let mut parts: Vec<_> = roles.0.iter().filter(|(_, of)| *of > 0).map(|(role, of)| count(*of, role)).collect();
        parts.extend((clients > roles.clients()).then(|| count(clients - roles.clients(), "client")));
        format!(
            "{}, {} and {} (session timeout {})",
            count(faults, "fault"),
            parts.join(", "),
            count(cluster.servers, "server"),
            humantime::format_duration(cluster.negotiate(cluster.session_timeout)),
        )
    }
}
