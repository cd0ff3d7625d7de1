//! Measures the shipped locks side by side as contenders grow, with no faults and on a LAN.
//!
//! ```
//! use zksim::compare::{Comparison, LockKind};
//!
//! let comparison = Comparison { locks: vec![LockKind::Spin, LockKind::Fair], clients: vec![20], ..Default::default() };
//! let [spin, fair] = &comparison.run()?[..] else { unreachable!() };
//! assert!(spin.out_of_order_grants > 0 && fair.out_of_order_grants == 0);
//! # Ok::<(), zksim::compare::CompareError>(())
//! ```

mod contender;
mod limits;
#[cfg(feature = "zookeeper")]
mod real;
#[cfg(feature = "zookeeper")]
mod relay;
mod simulated;

pub use zksim_reports::{Measurement, Source};
#[cfg(feature = "html")]
pub use zksim_reports::{comparison_csv, comparison_html, comparison_table};

use std::{fmt, time::Duration};
use strum::VariantArray;
use zksim_models::Set;
use zksim_models::check::Violation;
use zksim_sim::ConfigError;

/// The session timeout that contenders ask for.
const SESSION_TIMEOUT: Duration = Duration::from_secs(30);

/// The locks that a comparison can measure.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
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

/// Which locks to measure, and under what load. All contenders arrive together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The locks. The default is all of them.
    pub locks: Vec<LockKind>,
    /// The numbers of contenders: 2, 10 and 50 by default.
    pub clients: Vec<usize>,
    /// How long each holds the lock: 20 ms by default.
    pub hold: Duration,
    /// The spin lock's pause between polls: 100 ms by default.
    pub poll: Duration,
    /// How often each takes the lock, asking again as soon as it has released: once by default.
    pub rounds: u32,
    /// Decides the latencies and which server each client uses.
    pub seed: u64,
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
    Broken { lock: LockKind, clients: usize, violation: Violation },
    /// A run did not reach its end.
    #[error("the {lock} lock did not finish with {clients} clients: {why}")]
    Unfinished { lock: LockKind, clients: usize, why: String },
    /// A real ensemble could not be reached, or failed a call.
    #[error("cannot measure on {hosts}")]
    ZooKeeper { hosts: String, source: Box<dyn std::error::Error + Send + Sync> },
}

impl Default for Comparison {
    fn default() -> Self {
        let crate::Load { hold, poll, .. } = crate::Load::default();
        Self { locks: LockKind::VARIANTS.into(), clients: vec![2, 10, 50], hold, poll, rounds: 1, seed: 0 }
    }
}

impl Comparison {
    /// Measures each lock at each number of clients, on three simulated servers.
    pub fn run(&self) -> Result<Vec<Measurement>, CompareError> {
        self.validate()?;
        self.runs().map(|(lock, clients)| self.simulate(lock, clients)).collect()
    }

    /// Each lock at each number of clients, once.
    fn runs(&self) -> impl Iterator<Item = (LockKind, usize)> {
        let runs = self.clients.iter().flat_map(|clients| self.locks.iter().map(|lock| (*lock, *clients)));
        runs.collect::<Set<_>>().into_iter()
    }
}

/// The load in a sentence.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = if self.rounds == 1 { "once".into() } else { format!("{} times", self.rounds) };
        let hold = humantime::format_duration(self.hold);
        write!(f, "All clients arrive together. Each takes the lock {times} and holds it for {hold}.")?;
        if self.locks.contains(&LockKind::Spin) {
            write!(f, " Spin polls every {}.", humantime::format_duration(self.poll))?;
        }
        Ok(())
    }
}
