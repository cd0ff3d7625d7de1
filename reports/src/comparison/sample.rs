//! The figures of one run.

use super::Measurement;
use std::time::Duration;
use zksim_models::{
    Map,
    history::{ClientId, Traffic},
};

/// A lock is overloaded if, as the last request falls due, more than one in this many still wait, and more than
/// [`SMALL_BACKLOG`].
const OVERLOAD_SHARE: usize = 20;
const SMALL_BACKLOG: usize = 10;

/// One acquire that succeeded. Its times count from the start of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// Who made it.
    pub client: ClientId,
    /// Any number that rises with the order in which the ensemble committed each acquire's first create.
    pub arrival: u64,
    /// When it was to be made.
    pub due: Duration,
    /// When it returned.
    pub granted: Duration,
    /// When its hold ended.
    pub released: Duration,
}

/// A crash of the leader, and the requests around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failover {
    /// When the leader crashed.
    pub crash_at: Duration,
    /// When the first interval began.
    pub counted_from: Duration,
    /// How many were sent in each interval.
    pub requests: Vec<u64>,
}

impl Failover {
    /// How long an interval is.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// The middle of each interval in seconds after the crash, and its requests a second.
    fn rates(&self) -> Vec<(f64, f64)> {
        let (first, step) = (-(self.crash_at - self.counted_from).as_secs_f64(), Self::INTERVAL.as_secs_f64());
        (0..)
            .zip(&self.requests)
            .map(|(at, sent)| (first + (f64::from(at) + 0.5) * step, *sent as f64 / step))
            .collect()
    }
}

/// What one run showed.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// In the order of their grants. There is at least one.
    pub turns: Vec<Turn>,
    /// Whether they fell due at a rate, whatever became of those before.
    pub has_rate: bool,
    /// From the start until the last release had returned.
    pub duration: Duration,
    /// That of the contenders.
    pub traffic: Traffic,
    /// How long each read of a bystander took.
    pub reads: Vec<Duration>,
    /// For how long the leader was busy, if that can be seen.
    pub leaders_work: Option<Duration>,
    /// The crash, if there was one.
    pub failover: Option<Failover>,
}

fn millis(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}

/// By nearest rank, in milliseconds.
fn percentiles<const N: usize>(mut times: Vec<Duration>, percents: [usize; N]) -> Option<[f64; N]> {
    times.sort_unstable();
    (!times.is_empty()).then(|| percents.map(|percent| millis(times[(percent * times.len()).div_ceil(100) - 1])))
}

impl Sample {
    pub(super) fn figures(&self) -> Measurement {
        let Self { turns, traffic, .. } = self;
        let per_acquire = |count: u64| count as f64 / turns.len() as f64;
        let seconds = self.duration.as_secs_f64().max(1e-6);
        let waits = turns.iter().map(Turn::wait).collect();
        let [wait_p50_ms, wait_p99_ms, wait_max_ms] = percentiles(waits, [50, 99, 100]).unwrap_or_default();
        let (arrival_places, around_failover) = (self.arrival_places(), self.failover.as_ref().map(Failover::rates));
        let after_crash = around_failover.iter().flatten().filter(|(time, _)| *time > 0.0);
        Measurement {
            acquires: turns.len(),
            requests_per_acquire: per_acquire(traffic.requests),
            notifications_per_acquire: per_acquire(traffic.notifications),
            reply_bytes_per_acquire: per_acquire(traffic.reply_bytes),
            server_messages_per_acquire: Some(per_acquire(traffic.server_messages)),
            wait_p50_ms,
            wait_p99_ms,
            wait_max_ms,
            out_of_order_grants: self.out_of_order(),
            jain_index: self.jain_index(),
            most_overtaken: self.most_overtaken(),
            overloaded: self.is_overloaded(),
            grants_per_second: turns.len() as f64 / seconds,
            max_grants_per_second: self.early_grants_per_second().unwrap_or(turns.len() as f64 / seconds),
            requests_per_second: traffic.requests as f64 / seconds,
            leader_utilisation: self.leaders_work.map(|work| (work.as_secs_f64() / seconds).min(1.0)),
            read_p99_ms: percentiles(self.reads.clone(), [99]).map(|[p99]| p99),
            stall_ms: self.failover.as_ref().map(|failover| millis(self.longest_stall(failover.crash_at))),
            burst_requests_per_second: after_crash.map(|(_, rate)| *rate).reduce(f64::max),
            around_failover: around_failover.unwrap_or_default(),
            arrival_places,
            ..Measurement::default()
        }
    }

    /// Over the first half of the grants, since contenders leave as they finish.
    fn early_grants_per_second(&self) -> Option<f64> {
        let half = self.turns.len() / 2;
        let time = self.turns[half].granted.saturating_sub(self.turns[0].granted);
        (!self.has_rate && !time.is_zero()).then(|| half as f64 / time.as_secs_f64())
    }

    fn is_overloaded(&self) -> bool {
        let last_due = self.turns.iter().map(|turn| turn.due).max().unwrap_or_default();
        let backlog = self.turns.iter().filter(|turn| turn.granted > last_due).count();
        self.has_rate && backlog > SMALL_BACKLOG.max(self.turns.len() / OVERLOAD_SHARE)
    }

    /// The longest time after `since` in which somebody waited and nobody held.
    fn longest_stall(&self, since: Duration) -> Duration {
        let mut earliest_due: Vec<_> = self.turns.iter().map(|turn| turn.due).collect();
        (1..earliest_due.len()).rev().for_each(|at| earliest_due[at - 1] = earliest_due[at - 1].min(earliest_due[at]));
        let mut free_from = since;
        let stall = |(turn, due): (&Turn, Duration)| {
            let stall = turn.granted.saturating_sub(free_from.max(due));
            free_from = free_from.max(turn.released);
            stall
        };
        self.turns.iter().zip(earliest_due).map(stall).max().unwrap_or_default()
    }

    fn out_of_order(&self) -> usize {
        let mut earliest_waiting = u64::MAX;
        let jumps = self.turns.iter().rev().filter(|turn| {
            earliest_waiting = earliest_waiting.min(turn.arrival);
            turn.arrival > earliest_waiting
        });
        jumps.count()
    }

    fn most_overtaken(&self) -> usize {
        // Grants are nearly in order, so each goes in near the end.
        let mut granted = Vec::new();
        let overtakers = |turn: &Turn| {
            let place = granted.partition_point(|arrival| *arrival <= turn.arrival);
            granted.insert(place, turn.arrival);
            granted.len() - 1 - place
        };
        self.turns.iter().map(overtakers).max().unwrap_or_default()
    }

    fn jain_index(&self) -> f64 {
        let mut shares: Map<ClientId, f64> = Map::default();
        self.turns.iter().for_each(|turn| *shares.entry(turn.client).or_default() += turn.wait().as_secs_f64());
        let (sum, squares) = (shares.values().sum::<f64>(), shares.values().map(|share| share * share).sum::<f64>());
        if squares == 0.0 { 1.0 } else { sum * sum / (shares.len() as f64 * squares) }
    }

    fn arrival_places(&self) -> Vec<usize> {
        let mut arrivals: Vec<_> = self.turns.iter().map(|turn| turn.arrival).collect();
        arrivals.sort_unstable();
        self.turns.iter().map(|turn| arrivals.partition_point(|arrival| *arrival < turn.arrival)).collect()
    }
}

impl Turn {
    fn wait(&self) -> Duration {
        self.granted.saturating_sub(self.due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_a_worked_example() {
        let ms = Duration::from_millis;
        let turns = [(0, 10, 0, 10), (1, 40, 10, 30), (2, 20, 20, 50), (0, 30, 60, 100)];
        let turn = |(client, arrival, due, granted)| Turn {
            client: ClientId(client),
            arrival,
            due: ms(due),
            granted: ms(granted),
            released: ms(granted + 5),
        };
        let sample = Sample {
            turns: turns.map(turn).into(),
            has_rate: false,
            duration: ms(200),
            traffic: Traffic { requests: 10, notifications: 2, reply_bytes: 400, server_messages: 28 },
            reads: vec![ms(1), ms(7)],
            leaders_work: Some(ms(50)),
            failover: Some(Failover { crash_at: ms(70), counted_from: ms(70), requests: vec![1, 6, 2] }),
        };
        let row = sample.figures();
        assert_eq!((row.acquires, row.out_of_order_grants, row.most_overtaken), (4, 1, 1));
        assert_eq!((row.requests_per_acquire, row.notifications_per_acquire), (2.5, 0.5));
        assert_eq!((row.reply_bytes_per_acquire, row.server_messages_per_acquire), (100.0, Some(7.0)));
        assert_eq!((row.wait_p50_ms, row.wait_p99_ms, row.wait_max_ms), (20.0, 40.0, 40.0));
        assert_eq!((row.grants_per_second, row.max_grants_per_second), (20.0, 50.0));
        assert_eq!((row.leader_utilisation, row.read_p99_ms), (Some(0.25), Some(7.0)));
        assert_eq!((row.stall_ms, row.burst_requests_per_second), (Some(30.0), Some(30.0)));
        assert_eq!(row.arrival_places, [0, 3, 1, 2]);
        // The clients wait 50, 20 and 30 ms in all.
        assert!((row.jain_index - 10_000.0 / (3.0 * 3_800.0)).abs() < 1e-9);
    }
}
