//! The settings that a comparison can sweep, and their words.

use super::{Comparison, point::Point};
use crate::{ClusterConfig, Rate};
use humantime::format_duration;
use std::{fmt, time::Duration};
use zksim_reports::Swept;
use zksim_sim::{Zone, servers_in};

/// One value of a field of [`Comparison`] or of its ensemble.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields of those names explain them")]
pub enum Setting {
    Rate(Rate),
    Think(Duration),
    Hold(Duration),
    HoldSpread(u32),
    Backoff(Duration),
    Poll(Duration),
    Jitter(u32),
    Rounds(u32),
    /// The one-way delay of every link. Each message is within 5% of it.
    Latency(Duration),
    Fsync(Duration),
    Servers(usize),
    /// It sets the number of servers too.
    Zones(Vec<Zone>),
}

impl Setting {
    pub(super) fn apply(&self, Point { load, cluster, .. }: &mut Point) {
        match *self {
            Self::Rate(rate) => load.rate = Some(rate),
            Self::Think(time) => load.think = time,
            Self::Hold(time) => load.hold = time,
            Self::HoldSpread(percent) => load.hold_spread = percent,
            Self::Backoff(time) => load.backoff = time,
            Self::Poll(time) => load.poll = time,
            Self::Jitter(percent) => load.jitter = percent,
            Self::Rounds(rounds) => load.rounds = rounds,
            Self::Latency(time) => (cluster.min_latency, cluster.max_latency) = ClusterConfig::latency_range(time),
            Self::Fsync(time) => cluster.fsync = time,
            Self::Servers(servers) => cluster.servers = servers,
            Self::Zones(ref zones) => {
                (cluster.servers, cluster.zones) = (servers_in(zones).unwrap_or(cluster.servers), zones.clone());
            }
        }
    }

    /// As the value at `place` of its sweep.
    pub(super) fn swept(&self, place: usize) -> Swept {
        let (label, value) = match *self {
            Self::Rate(rate) => (format!("{rate}/s"), rate.per_second()),
            Self::Think(time)
            | Self::Hold(time)
            | Self::Backoff(time)
            | Self::Poll(time)
            | Self::Latency(time)
            | Self::Fsync(time) => (short(time), time.as_secs_f64()),
            Self::HoldSpread(percent) | Self::Jitter(percent) => (format!("{percent}%"), percent.into()),
            Self::Rounds(rounds) => (rounds.to_string(), rounds.into()),
            Self::Servers(servers) => (servers.to_string(), servers as f64),
            Self::Zones(ref zones) => (layout(zones), place as f64),
        };
        Swept { name: self.into(), label, value }
    }
}

/// In one unit where it can be.
fn short(time: Duration) -> String {
    if time < Duration::from_secs(60) {
        format!("{time:?}").replace('µ', "u")
    } else {
        format_duration(time).to_string()
    }
}

/// As the command line takes them.
pub(super) fn layout(zones: &[Zone]) -> String {
    let zone = |zone: &Zone| format!("{}/{}@{}ms", zone.servers, zone.clients, zone.delay.as_micros() as f64 / 1e3);
    zones.iter().map(zone).collect::<Vec<_>>().join("+")
}

/// The load in a few sentences.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points = self.points(Duration::MAX);
        let each = |words: &dyn Fn(&Point) -> String| {
            let distinct: zksim_models::Set<_> = points.iter().map(words).collect();
            Vec::from_iter(distinct).join(" or ")
        };
        let any = |test: fn(&Point) -> bool| points.iter().any(test);
        if any(|it| it.load.rate.is_some()) {
            let rates = each(&|it| it.load.rate.map(|rate| rate.to_string()).unwrap_or_default());
            write!(f, "Requests come at random, {rates} a second.")?;
        } else {
            write!(f, "All clients ask together, and again after each release.")?;
        }
        if any(|it| !it.load.think.is_zero()) {
            write!(f, " They think for {} first.", each(&|it| short(it.load.think)))?;
        }
        write!(f, " A hold takes {}", each(&|it| short(it.load.hold)))?;
        if any(|it| it.load.hold_spread > 0) {
            write!(f, ", with a spread of {}", each(&|it| format!("{}%", it.load.hold_spread)))?;
        }
        if self.locks.contains(&super::LockKind::Spin) {
            let pauses = each(&|Point { load, .. }| match load.backoff.is_zero() || load.backoff >= load.poll {
                true => format!("{} ±{}%", short(load.poll), load.jitter),
                false => format!("{} up to {} ±{}%", short(load.backoff), short(load.poll), load.jitter),
            });
            write!(f, ". Spin pauses for {pauses}")?;
        }
        let (servers, links) = (each(&|it| it.cluster.servers.to_string()), each(&|it| short(it.latency())));
        write!(
            f,
            ".\nThe ensemble has {servers} server{}, on links of {links}",
            if servers == "1" { "" } else { "s" }
        )?;
        if any(|it| !it.cluster.zones.is_empty()) {
            write!(f, ", in the zones {}", each(&|it| layout(&it.cluster.zones)))?;
        }
        match self.seeds {
            1 => write!(f, ". Figures are of one seed."),
            seeds => write!(f, ". Figures are the median of {seeds} seeds, ± half their range."),
        }
    }
}
