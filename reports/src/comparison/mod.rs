//! What a lock costs under contention, and how fairly it serves.

#[cfg(feature = "html")]
mod charts;
#[cfg(feature = "html")]
pub(crate) mod page;
#[cfg(feature = "tables")]
pub(crate) mod table;

use serde::Serialize;
use std::time::Duration;
use zksim_models::{
    Map,
    history::{ClientId, Traffic},
};

/// Where a measurement was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// On a simulated ensemble.
    Simulated,
    /// On a real one.
    Real,
}

/// One acquire that succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// Who made it.
    pub client: ClientId,
    /// Any number that rises with the order in which the ensemble committed each acquire's first create.
    pub arrival: u64,
    /// How long it took.
    pub wait: Duration,
}

/// One lock at one number of contenders.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measurement {
    /// The lock's name.
    pub lock: String,
    /// Its place among the locks that there are, which decides its colour in a chart.
    #[serde(skip)]
    pub series: usize,
    /// How many contended.
    pub clients: usize,
    /// How often the lock was taken and released.
    pub acquires: usize,
    /// Requests from clients, the release included.
    pub requests_per_acquire: f64,
    /// Watch events to clients.
    pub notifications_per_acquire: f64,
    /// The wire size of the replies and events.
    pub reply_bytes_per_acquire: f64,
    /// Messages between servers, where they can be seen.
    pub server_messages_per_acquire: Option<f64>,
    /// The median wait.
    pub wait_p50_ms: f64,
    /// The least wait that 99 in 100 did not exceed.
    pub wait_p99_ms: f64,
    /// The longest wait.
    pub wait_max_ms: f64,
    /// Grants that were made while an earlier arrival still waited.
    pub out_of_order_grants: usize,
    /// Jain's index of the clients' total waits: 1 if all are equal, and `1 / clients` if one did all the waiting.
    pub jain_index: f64,
    /// Where it was measured.
    pub source: Source,
    /// For each grant in turn, its place in the order of arrival, from 0.
    #[serde(skip)]
    pub arrival_places: Vec<usize>,
}

impl Measurement {
    /// Sums up `turns`, which are in the order of their grants.
    ///
    /// # Panics
    ///
    /// If there are none.
    pub fn new(lock: String, series: usize, turns: &[Turn], traffic: Traffic) -> Self {
        let per_acquire = |count: u64| count as f64 / turns.len() as f64;
        let mut waits: Vec<_> = turns.iter().map(|turn| turn.wait).collect();
        waits.sort_unstable();
        let percentile = |percent: usize| waits[(percent * waits.len()).div_ceil(100) - 1].as_micros() as f64 / 1e3;
        let mut totals: Map<ClientId, f64> = Map::default();
        turns.iter().for_each(|turn| *totals.entry(turn.client).or_default() += turn.wait.as_secs_f64());
        Self {
            lock,
            series,
            clients: totals.len(),
            acquires: turns.len(),
            requests_per_acquire: per_acquire(traffic.requests),
            notifications_per_acquire: per_acquire(traffic.notifications),
            reply_bytes_per_acquire: per_acquire(traffic.reply_bytes),
            server_messages_per_acquire: Some(per_acquire(traffic.server_messages)),
            wait_p50_ms: percentile(50),
            wait_p99_ms: percentile(99),
            wait_max_ms: percentile(100),
            out_of_order_grants: out_of_order(turns),
            jain_index: jain_index(&totals),
            source: Source::Simulated,
            arrival_places: arrival_places(turns),
        }
    }
}

fn out_of_order(turns: &[Turn]) -> usize {
    let mut earliest_waiting = u64::MAX;
    let jumps = turns.iter().rev().filter(|turn| {
        earliest_waiting = earliest_waiting.min(turn.arrival);
        turn.arrival > earliest_waiting
    });
    jumps.count()
}

fn jain_index(shares: &Map<ClientId, f64>) -> f64 {
    let (sum, squares) = (shares.values().sum::<f64>(), shares.values().map(|share| share * share).sum::<f64>());
    if squares == 0.0 { 1.0 } else { sum * sum / (shares.len() as f64 * squares) }
}

fn arrival_places(turns: &[Turn]) -> Vec<usize> {
    let mut arrivals: Vec<_> = turns.iter().map(|turn| turn.arrival).collect();
    arrivals.sort_unstable();
    turns.iter().map(|turn| arrivals.partition_point(|arrival| *arrival < turn.arrival)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_a_worked_example() {
        let turns = [(0, 10, 10), (1, 40, 20), (2, 20, 30), (0, 30, 40)].map(|(client, arrival, wait)| Turn {
            client: ClientId(client),
            arrival,
            wait: Duration::from_millis(wait),
        });
        let traffic = Traffic { requests: 10, notifications: 2, reply_bytes: 400, server_messages: 28 };
        let row = Measurement::new("spin".into(), 0, &turns, traffic);
        assert_eq!((row.clients, row.acquires, row.out_of_order_grants), (3, 4, 1));
        assert_eq!((row.requests_per_acquire, row.notifications_per_acquire), (2.5, 0.5));
        assert_eq!((row.reply_bytes_per_acquire, row.server_messages_per_acquire), (100.0, Some(7.0)));
        assert_eq!((row.wait_p50_ms, row.wait_p99_ms, row.wait_max_ms), (20.0, 40.0, 40.0));
        assert_eq!(row.arrival_places, [0, 3, 1, 2]);
        // The clients wait 50, 20 and 30 ms in all.
        assert!((row.jain_index - 10_000.0 / (3.0 * 3_800.0)).abs() < 1e-9);
    }
}
