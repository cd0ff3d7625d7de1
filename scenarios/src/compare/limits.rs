//! Refuses a comparison that is impossible, or whose work would explode, before any of it runs.

use super::{Comparison, LockKind, point::Point, study::Entrant};
use std::time::Duration;
use zksim_sim::{ConfigError, MAX_CLIENTS};

/// The most virtual time that one run may need.
pub(super) const MAX_TIME: Duration = Duration::from_secs(14 * 24 * 3600);
/// The most work for one run, in requests. A run keeps its history, so this is about 1 GB.
pub(super) const MAX_WORK: f64 = 5e6;
/// A run that outgrows its estimate is stopped after this many messages and timers.
pub(super) const MAX_STEPS: u64 = 100_000_000;
/// The most work for all runs.
const MAX_TOTAL_WORK: f64 = 100.0 * MAX_WORK;
/// The most combinations of settings in one comparison.
const MAX_POINTS: usize = 100;
const MAX_SEEDS: u32 = 100;
/// What an acquire that does not wait, one name in a listing and one ping cost the simulator, in requests.
const ACQUIRE_COST: f64 = 10.0;
const NAME_COST: f64 = 0.3;
const PING_COST: f64 = 0.05;

impl Comparison {
    /// Checks that every setting is possible, and that no run would take more than about 5 million requests' work.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let (require, entrants) = (ConfigError::unless, self.entrants());
        require(!entrants.is_empty(), "locks", "must name at least one lock")?;
        require((1..=MAX_POINTS).contains(&self.clients.len()), "clients", "must list from 1 to 100 numbers")?;
        require(self.clients.iter().all(|it| (1..MAX_CLIENTS).contains(it)), "clients", "must be from 1 to 99999")?;
        require((1..=MAX_SEEDS).contains(&self.seeds), "seeds", "must be from 1 to 100")?;
        let combinations = self.sweeps.iter().map(Vec::len).fold(self.clients.len(), usize::saturating_mul);
        require((1..=MAX_POINTS).contains(&combinations), "sweeps", "must make from 1 to 100 combinations")?;
        let (points, mut total) = (self.points(Duration::MAX), 0.0);
        for point in &points {
            let (cluster, slowest) = (&point.cluster, point.cluster.tick / 4 * 20 / 21);
            let is_quick = cluster.max_latency <= cluster.tick / 4;
            require(is_quick, "latency", &format!("must be at most {}ms", slowest.as_millis()))?;
            point.case(self.seed).validate()?;
            for entrant in &entrants {
                total += entrant.bounded_work(point)? * f64::from(self.seeds);
            }
        }
        // Another lock may admit several holders.
        if self.other_locks.is_empty() && points.iter().all(|point| point.demand() > 1.0) {
            let (hold, most) = (points[0].load.hold, points[0].load.hold.as_secs_f64().recip());
            let problem = format!("overloads any lock: holds of {hold:?} allow at most {most:.3} grants a second");
            return require(false, "rate", &problem.replace(".000 ", " "));
        }
        for (place, entrant) in entrants.iter().enumerate() {
            let name = &entrant.scenario.name;
            require(Self::can_measure(&entrant.scenario), "locks", &format!("has {name}, which is not a lock"))?;
            let is_first = entrants[..place].iter().all(|other| other.scenario.name != *name);
            require(is_first, "locks", &format!("has two that are called {name}; give each its own name"))?;
        }
        require(total <= MAX_TOTAL_WORK, "seeds", "and sweeps would need the work of over 500 million requests in all")
    }
}

impl Entrant {
    /// The estimated work of one run, unless that is too much.
    pub fn bounded_work(&self, point: &Point) -> Result<f64, ConfigError> {
        let too_much = |need: String| ConfigError {
            key: "clients",
            problem: format!(
                "is too large: the {} lock at {} would need {need}; \
                 ask for fewer clients or rounds or a shorter hold, or leave it out of `locks`",
                self.scenario.name, point.clients
            ),
        };
        // Most locks are a line that each waiter lists.
        let kind = self.kind.unwrap_or(LockKind::Fair);
        match work(kind, point) {
            _ if seconds(kind, point) > MAX_TIME.as_secs_f64() => {
                Err(too_much("more than the limit of 14 days of virtual time".into()))
            }
            work if work > MAX_WORK => {
                Err(too_much(format!("the work of about {work:.0} requests, and the limit is {MAX_WORK}")))
            }
            work => Ok(work),
        }
    }
}

/// The longest that the lock takes to pass from one holder to the next.
fn seconds_per_turn(lock: LockKind, Point { load, cluster, .. }: &Point) -> f64 {
    let idle = if lock == LockKind::Spin { load.poll } else { Duration::ZERO };
    (load.hold + 2 * cluster.slow_round_trip() + idle).as_secs_f64()
}

fn seconds(lock: LockKind, point: &Point) -> f64 {
    point.acquires() * seconds_per_turn(lock, point).max(point.seconds_between_grants())
}

/// How many wait on average.
fn waiters(lock: LockKind, point: &Point) -> f64 {
    // In one round contenders leave one by one, so half as many wait as in many rounds.
    let all = point.acquires().min(2.0 * point.clients as f64) / 2.0;
    let Some(rate) = point.load.rate else { return all };
    let served = (rate.per_second() * seconds_per_turn(lock, point)).recip().min(1.0);
    all.min(2.0 + point.acquires() * (1.0 - served) / 2.0)
}

fn work(lock: LockKind, point: &Point) -> f64 {
    let (Point { load, cluster, clients, .. }, waiters) = (point, waiters(lock, point));
    let waiting = match lock {
        LockKind::Spin => waiters * seconds_per_turn(lock, point) / load.poll.as_secs_f64(),
        LockKind::Herd => 2.0 * waiters,
        LockKind::Fair => waiters * NAME_COST,
        LockKind::Handoff => 0.0,
    };
    // A client pings three times a session timeout, and the servers twice a tick.
    let pings_a_second = *clients as f64 * 3.0 / cluster.negotiate(cluster.session_timeout).as_secs_f64()
        + cluster.servers as f64 * 2.0 / cluster.tick.as_secs_f64();
    point.acquires() * (ACQUIRE_COST + waiting) + pings_a_second * seconds(lock, point) * PING_COST
}
