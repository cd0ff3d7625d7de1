//! One load on one ensemble.

use super::{Comparison, setting::layout};
use crate::{Case, ClusterConfig, Load};
use std::time::Duration;
use zksim_reports::{Measurement, Swept};
use zksim_sim::RunConfig;

/// The acquires that a run gets by default. Random arrivals need more for a steady 99th percentile.
const ACQUIRES: f64 = 200.0;
const ACQUIRES_AT_A_RATE: f64 = 1000.0;
/// Slow loads get fewer, down to this many, once a run would take more than an hour.
const FEWEST_ACQUIRES: f64 = 100.0;
const LONG_RUN: Duration = Duration::from_secs(3600);
/// More contenders than this would not raise a lock's greatest rate.
const MOST_CLIENTS_AT_SATURATION: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Point {
    pub clients: usize,
    pub load: Load,
    pub cluster: ClusterConfig,
    /// What tells it from the others.
    pub swept: Vec<Swept>,
}

impl Comparison {
    /// Every combination of the sweeps, once. Rounds that are left open keep a run to about `most_time`.
    pub(super) fn points(&self, most_time: Duration) -> Vec<Point> {
        let Self { rate, think, hold, hold_spread, backoff, poll, jitter, rounds, .. } = *self;
        let load = Load { rate, think, hold, hold_spread, backoff, poll, jitter, rounds, varied: false, nodes: 0 };
        let with_clients = |&clients: &usize| {
            let swept = vec![Swept { name: "clients", label: clients.to_string(), value: clients as f64 }];
            Point { clients, load, cluster: self.cluster.clone(), swept }
        };
        let mut points: Vec<_> = self.clients.iter().map(with_clients).collect();
        for values in &self.sweeps {
            let vary = |point: Point| {
                values.iter().map(move |value| {
                    let (mut point, place) = (point.clone(), values.iter().take_while(|it| *it != value).count());
                    value.apply(&mut point);
                    point.swept.extend((values.len() > 1).then(|| value.swept(place)));
                    point
                })
            };
            points = points.into_iter().flat_map(vary).collect();
        }
        points.iter_mut().filter(|point| point.load.rounds == 0).for_each(|point| point.choose_rounds(most_time));
        distinct(points)
    }
}

pub(super) fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    all.into_iter().fold(Vec::new(), |mut kept, item| {
        kept.extend(Some(item).filter(|item| !kept.contains(item)));
        kept
    })
}

impl Point {
    pub fn choose_rounds(&mut self, most_time: Duration) {
        let within = |time: Duration| time.as_secs_f64() / self.seconds_between_grants();
        // Far beyond what any lock can serve, more would only take longer.
        let wanted = if self.load.rate.is_some() && self.demand() < 2.0 { ACQUIRES_AT_A_RATE } else { ACQUIRES };
        let acquires = wanted.min(within(LONG_RUN).max(FEWEST_ACQUIRES)).min(within(most_time));
        self.load.rounds = ((acquires / self.clients.max(1) as f64).ceil() as u32).max(1);
    }

    pub fn acquires(&self) -> f64 {
        self.clients as f64 * f64::from(self.load.rounds)
    }

    /// The share of the time for which the arrivals would hold a lock.
    pub fn demand(&self) -> f64 {
        self.load.rate.map_or(0.0, |rate| rate.per_second() * self.load.hold.as_secs_f64())
    }

    /// About the least, with locks that pass from holder to holder in one write.
    pub fn seconds_between_grants(&self) -> f64 {
        let turn = self.load.hold.as_secs_f64() + self.cluster.max_latency.as_secs_f64() * 4.0 + 1e-3;
        let arrivals = self.load.rate.map_or(0.0, |rate| rate.per_second().recip());
        turn.max(arrivals).max(self.load.think.as_secs_f64() / self.clients.max(1) as f64)
    }

    pub fn latency(&self) -> Duration {
        self.cluster.min_latency / 2 + self.cluster.max_latency / 2
    }

    /// Whether every client always wants the lock.
    pub fn is_saturated(&self) -> bool {
        self.load.rate.is_none() && self.load.think.is_zero()
    }

    /// The load under which a lock's greatest rate for this one is measured.
    pub fn saturated(&self) -> Self {
        if self.is_saturated() {
            return self.clone();
        }
        let clients = self.clients.min(MOST_CLIENTS_AT_SATURATION);
        let load = Load { rate: None, think: Duration::ZERO, ..self.load };
        let mut point = Self { clients, load, cluster: self.cluster.clone(), swept: Vec::new() };
        point.choose_rounds(Duration::MAX);
        point
    }

    pub fn case(&self, seed: u64) -> Case {
        let run = RunConfig { cluster: self.cluster.clone(), ..RunConfig::new(seed, self.clients) };
        Case { run, load: self.load, drawn_from: None }
    }

    /// `figures`, with the settings that they were measured at.
    pub fn describe(&self, figures: Measurement) -> Measurement {
        let (load, millis) = (&self.load, |time: Duration| time.as_nanos() as f64 / 1e6);
        Measurement {
            clients: self.clients,
            rate: load.rate.map(|rate| rate.per_second()),
            think_ms: millis(load.think),
            hold_ms: millis(load.hold),
            hold_spread: load.hold_spread,
            backoff_ms: millis(load.backoff),
            poll_ms: millis(load.poll),
            jitter: load.jitter,
            latency_ms: millis(self.latency()),
            fsync_ms: millis(self.cluster.fsync),
            servers: self.cluster.servers,
            zones: layout(&self.cluster.zones),
            swept: self.swept.clone(),
            ..figures
        }
    }
}
