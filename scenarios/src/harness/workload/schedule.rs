//! When each client's operations are due, and how long it holds in each.

use crate::Load;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, LogNormal};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr, time::Duration};
use zksim_models::history::ClientId;
use zksim_sim::{Rng, Stream};

/// Arrivals a second.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Rate(f64);

/// It is never NaN.
impl Eq for Rate {}

impl Rate {
    const RANGE: &str = "a rate is a number of arrivals a second, from 0.001 to 1000000";

    /// The number.
    pub fn per_second(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Rate {
    type Error = &'static str;

    fn try_from(per_second: f64) -> Result<Self, Self::Error> {
        if (1e-3..=1e6).contains(&per_second) { Ok(Self(per_second)) } else { Err(Self::RANGE) }
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse::<f64>().map_err(|_| Self::RANGE)?.try_into()
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The arrivals and holds that a seed gives a load. They are the same whatever the recipe does.
#[derive(Debug)]
pub struct Schedule {
    /// They go to the clients in turn, so that the rate is steady to the end.
    arrivals: Vec<Duration>,
    clients: usize,
    hold: Duration,
    /// Of a hold's ratio to the mean, with a seed for it.
    spread: Option<(LogNormal<f64>, u64)>,
}

impl Schedule {
    /// For a load that is valid.
    pub fn new(load: &Load, clients: usize, seed: u64) -> Self {
        let (mut rng, mut time) = (Stream::Workload(u32::MAX).of(seed), Duration::ZERO);
        let spread = (load.hold_spread > 0).then(|| LogNormal::from_mean_cv(1.0, f64::from(load.hold_spread) / 100.0));
        let spread = spread.and_then(Result::ok).zip(Some(rng.random()));
        let mut arrive = |rate: Rate| {
            time += Duration::from_micros((1e6 * rng.sample::<f64, _>(Exp1) / rate.0).round() as u64);
            time
        };
        let arrivals = load.rate.map(|rate| (0..clients * load.rounds as usize).map(|_| arrive(rate)).collect());
        Self { arrivals: arrivals.unwrap_or_default(), clients, hold: load.hold, spread }
    }

    fn index(&self, client: ClientId, round: u32) -> usize {
        round as usize * self.clients + client.index()
    }

    /// How long after the start that operation is due, if the load has a rate.
    pub fn due(&self, client: ClientId, round: u32) -> Option<Duration> {
        self.arrivals.get(self.index(client, round)).copied()
    }

    /// How long the client holds in it.
    pub fn hold(&self, client: ClientId, round: u32) -> Duration {
        self.spread.map_or(self.hold, |(ratio, seed)| {
            self.hold.mul_f64(Rng::seed_from_u64(seed ^ self.index(client, round) as u64).sample(ratio))
        })
    }
}
