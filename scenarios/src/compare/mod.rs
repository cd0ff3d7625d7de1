//! Measures locks side by side under a load of your choice, on servers that get busy.
//!
//! ```
//! use std::time::Duration;
//! use zksim::compare::{Comparison, LockKind, Setting};
//!
//! let comparison = Comparison { locks: vec![LockKind::Spin, LockKind::Fair], clients: vec![20], ..Default::default() };
//! let [spin, fair] = &comparison.run()?[..] else { unreachable!() };
//! assert!(spin.out_of_order_grants > 0 && fair.out_of_order_grants == 0);
//!
//! let links = [1, 30].map(|millis| Setting::Latency(Duration::from_millis(millis)));
//! let [_, near, _, far] = &comparison.sweep(links).run()?[..] else { unreachable!() };
//! assert!(near.max_grants_per_second > far.max_grants_per_second);
//! # Ok::<(), zksim::compare::CompareError>(())
//! ```

mod bystander;
mod limits;
mod observer;
mod point;
#[cfg(feature = "zookeeper")]
mod real;
mod setting;
mod simulated;
mod study;

pub use setting::Setting;
pub use zksim_reports::{Measurement, Source, comparison_conclusion};
#[cfg(feature = "html")]
pub use zksim_reports::{comparison_csv, comparison_html, comparison_table};

use crate::{ClusterConfig, Faults, Load, LoadChoices, Rate, Scenario};
use std::time::Duration;
use strum::VariantArray;
use zksim_models::check::Violation;
use zksim_sim::{ConfigError, Costs};

/// What work takes a ZooKeeper 3.8 server, as [measured](Comparison::calibrated_on) on a machine of two cores.
pub const TYPICAL_COSTS: Costs = Costs {
    request: Duration::from_micros(48),
    write: Duration::from_micros(19),
    notification: Duration::from_micros(7),
    kibibyte: Duration::from_micros(8),
};

/// The shipped locks that a comparison measures by default.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum LockKind {
    /// One ephemeral node, which waiters poll for.
    Spin,
    /// One ephemeral node, which all waiters watch.
    Herd,
    /// A line of sequential nodes, each watching the one before it.
    Fair,
    /// A line in which the holder hands the lock to the next.
    Handoff,
}

/// Which locks to measure, and under what load.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The shipped locks. The default is all of them.
    pub locks: Vec<LockKind>,
    /// Other locks, each as the scenario that tests it. It gives the lock's name, and what the lock must keep to.
    pub other_locks: Vec<Scenario>,
    /// The numbers of contenders: 2, 10 and 50 by default.
    pub clients: Vec<usize>,
    /// Arrivals a second, over all clients. With none, all ask at the start, and again once they have released and thought.
    pub rate: Option<Rate>,
    /// How long a client waits before each acquire: not at all by default.
    pub think: Duration,
    /// The mean hold: 20 ms by default.
    pub hold: Duration,
    /// The standard deviation of holds, in percent of their mean: 0 by default.
    pub hold_spread: u32,
    /// The spin lock's first pause, which it doubles up to `poll`: 5 ms by default.
    pub backoff: Duration,
    /// Its longest pause: 100 ms by default.
    pub poll: Duration,
    /// By how many percent it varies each pause: 50 by default.
    pub jitter: u32,
    /// How often each client takes the lock. The default, 0, stands for as often as it takes to get steady figures.
    pub rounds: u32,
    /// The ensemble: by default three servers on a LAN, with [`TYPICAL_COSTS`] and sessions of 30 s.
    pub cluster: ClusterConfig,
    /// Values that take the place of those above. Each combination of one from every list is measured.
    pub sweeps: Vec<Vec<Setting>>,
    /// Whether each measurement is repeated through a crash of the leader.
    pub failover: bool,
    /// Whether each lock's waits are also measured from a light load up to overload, for [`Measurement::load_curve`].
    pub load_curves: bool,
    /// The first seed. A seed decides arrivals, holds, latencies and which server each client uses.
    pub seed: u64,
    /// How many seeds each measurement has: 3 by default.
    pub seeds: u32,
}

/// Why a comparison has no figures.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum CompareError {
    /// A setting is impossible, or asks for too much.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A lock broke one of its promises.
    #[error("the {lock} lock broke {} with {clients} clients: {}", violation.property, violation.summary)]
    Broken { lock: String, clients: usize, violation: Box<Violation> },
    /// A run did not reach its end.
    #[error("the {lock} lock did not finish with {clients} clients: {why}")]
    Unfinished { lock: String, clients: usize, why: String },
    /// A real ensemble could not be reached, or failed a call.
    #[error("cannot measure on {hosts}")]
    ZooKeeper { hosts: String, source: Box<dyn std::error::Error + Send + Sync> },
}

impl Default for Comparison {
    fn default() -> Self {
        let Load { hold, poll, think, rate, hold_spread, .. } = Load::default();
        let session_timeout = Duration::from_secs(30);
        Self {
            locks: LockKind::VARIANTS.into(),
            other_locks: Vec::new(),
            clients: vec![2, 10, 50],
            rate,
            think,
            hold,
            hold_spread,
            backoff: Duration::from_millis(5),
            poll,
            jitter: 50,
            rounds: 0,
            cluster: ClusterConfig { session_timeout, costs: TYPICAL_COSTS, ..ClusterConfig::default() },
            sweeps: Vec::new(),
            failover: false,
            load_curves: false,
            seed: 0,
            seeds: 3,
        }
    }
}

impl Comparison {
    /// Adds the lock that `scenario` tests, such as one of [`Scenario::lock`] or of an adapter.
    pub fn with_lock(mut self, scenario: Scenario) -> Self {
        self.other_locks.push(scenario);
        self
    }

    /// Measures at each of these values of one setting.
    pub fn sweep(mut self, values: impl IntoIterator<Item = Setting>) -> Self {
        self.sweeps.push(values.into_iter().collect());
        self
    }

    /// Takes over the load and the ensemble as far as `scenario` fixes them, as one from a file does.
    pub fn with_settings_of(self, scenario: &Scenario) -> Result<Self, ConfigError> {
        let definition = &scenario.definition;
        let has_plan = matches!(&definition.faults, Faults::Scripted(plan) if !plan.is_empty());
        ConfigError::unless(!has_plan, "faults", "cannot be scripted in a comparison, whose one fault is `failover`")?;
        let LoadChoices { rounds, hold, think, poll, rate, hold_spread, backoff, jitter, varied: _ } = definition.load;
        Ok(Self {
            clients: definition.clients.map_or(self.clients, |clients| vec![clients]),
            rate: rate.or(self.rate),
            think: think.unwrap_or(self.think),
            hold: hold.unwrap_or(self.hold),
            hold_spread: hold_spread.unwrap_or(self.hold_spread),
            backoff: backoff.unwrap_or(self.backoff),
            poll: poll.unwrap_or(self.poll),
            jitter: jitter.unwrap_or(self.jitter),
            rounds: rounds.unwrap_or(self.rounds),
            cluster: definition.cluster.applied_to(self.cluster),
            ..self
        })
    }
}
