//! Refuses a comparison that is impossible, or whose work would explode, before any of it runs.

use super::{Comparison, LockKind, SESSION_TIMEOUT};
use crate::{Case, Load};
use std::time::Duration;
use zksim_sim::{ConfigError, RunConfig};

/// The most virtual time that one lock may need at one number of clients.
pub(super) const MAX_TIME: Duration = Duration::from_secs(14 * 24 * 3600);
/// The most work for one lock at one number of clients, in requests. A run keeps its history, so this is about 1 GB.
const MAX_WORK: f64 = 5e6;
/// The most numbers of clients in one comparison.
const MAX_SIZES: usize = 100;
/// What an acquire that does not wait, one name in a listing and one ping cost the simulator, in requests.
const ACQUIRE_COST: f64 = 10.0;
const NAME_COST: f64 = 0.3;
const PING_COST: f64 = 0.05;
/// More than a release and the next grant take on a LAN.
const HANDOVER: Duration = Duration::from_millis(10);

impl Comparison {
    /// Checks that every setting is possible, and that no run would take more than about 5 million requests' work.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let require = ConfigError::unless;
        require(!self.locks.is_empty(), "locks", "must name at least one lock")?;
        require((1..=MAX_SIZES).contains(&self.clients.len()), "clients", "must list from 1 to 100 numbers")?;
        let load = Load { rounds: self.rounds, hold: self.hold, poll: self.poll, ..Load::default() };
        for (lock, clients) in self.runs() {
            Case { run: RunConfig::new(self.seed, clients), load, drawn_from: None }.validate()?;
            let too_much = |need: String| ConfigError {
                key: "clients",
                problem: format!(
                    "is too large: the {lock} lock at {clients} would need {need}; \
                     ask for fewer clients or rounds or a shorter hold, or leave it out of `locks`"
                ),
            };
            if self.seconds(lock, clients) > MAX_TIME.as_secs_f64() {
                return Err(too_much("more than the limit of 14 days of virtual time".into()));
            }
            let work = self.work(lock, clients);
            if work > MAX_WORK {
                return Err(too_much(format!("the work of about {work:.0} requests, and the limit is {MAX_WORK}")));
            }
        }
        Ok(())
    }

    /// The longest that the lock takes to pass from one holder to the next.
    fn seconds_per_turn(&self, lock: LockKind) -> f64 {
        (self.hold + HANDOVER + if lock == LockKind::Spin { self.poll } else { Duration::ZERO }).as_secs_f64()
    }

    fn seconds(&self, lock: LockKind, clients: usize) -> f64 {
        clients as f64 * f64::from(self.rounds) * self.seconds_per_turn(lock)
    }

    fn work(&self, lock: LockKind, clients: usize) -> f64 {
        let (rounds, contenders) = (f64::from(self.rounds), clients as f64);
        // In one round contenders leave one by one, so half as many wait on average as in many rounds.
        let waiters = contenders * rounds.min(2.0) / 2.0;
        let waiting = match lock {
            LockKind::Spin => waiters * self.seconds_per_turn(lock) / self.poll.as_secs_f64(),
            LockKind::Herd => 2.0 * waiters,
            LockKind::Fair => waiters * NAME_COST,
            LockKind::Handoff => 0.0,
        };
        // A client pings three times a session timeout, and the servers' own pings weigh as much as 30 clients'.
        let pings = (contenders + 30.0) * self.seconds(lock, clients) * 3.0 / SESSION_TIMEOUT.as_secs_f64();
        contenders * rounds * (ACQUIRE_COST + waiting) + pings * PING_COST
    }
}
