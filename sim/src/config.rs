//! The shape and timing of a simulated ensemble.

use crate::{Costs, Zone, longest_zone_delay, net::zones};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use zksim_models::{MAX_FRAME_BYTES, validate_path};

/// The most servers that an ensemble can have.
pub const MAX_SERVERS: usize = 7;
/// How many times longer than usual a hiccup can make a message take.
pub(crate) const HICCUP_FACTOR: u32 = 32;

/// What the Java client has for [`ClusterConfig::set_watches_bytes`].
const SET_WATCHES_BYTES: usize = 128 * 1024;

/// A simulated ensemble and its network. The default is three servers with ZooKeeper's sample settings, on a LAN.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterConfig {
    /// 1, 3, 5 or 7.
    pub servers: usize,
    /// ZooKeeper's `tickTime`.
    #[serde(with = "humantime_serde")]
    pub tick: Duration,
    /// ZooKeeper's `initLimit`: the ticks that a follower may take to join its leader.
    pub init_limit: u32,
    /// ZooKeeper's `syncLimit`: the ticks of silence after which leader and follower part.
    pub sync_limit: u32,
    /// The session timeout that clients ask for. Servers clamp it to 2 to 20 ticks.
    #[serde(with = "humantime_serde")]
    pub session_timeout: Duration,
    /// The least time that a message takes.
    #[serde(with = "humantime_serde")]
    pub min_latency: Duration,
    /// The most time that a message takes, before skew and hiccups.
    #[serde(with = "humantime_serde")]
    pub max_latency: Duration,
    /// About one link in three is slower than the rest by a factor of up to this. 1 makes all alike.
    pub skew: u32,
    /// The share of messages that take up to 32 times as long as usual.
    pub hiccup_percent: u32,
    /// How long a log write takes to reach the disk.
    #[serde(with = "humantime_serde")]
    pub fsync: Duration,
    /// How many transactions a leader keeps for DIFF. A follower that is further behind gets a snapshot.
    pub diff_window: usize,
    /// `jute.maxbuffer` on servers and clients. Whoever is sent a longer frame closes the connection.
    #[serde(skip_serializing_if = "is_default_frame_limit")]
    pub max_frame_bytes: usize,
    /// The length of paths at which a `SimClient` starts another frame when it restores its watches.
    #[serde(skip_serializing_if = "is_default_batch")]
    pub set_watches_bytes: usize,
    /// Whether a server that has no quorum gives new sessions for reading, and a `SimClient` takes one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// How often the leader reaps container and TTL nodes.
    #[serde(with = "humantime_serde")]
    pub reap_interval: Duration,
    /// Which servers clients try first.
    pub placement: Placement,
    /// Nodes that exist from the start.
    pub presets: Vec<Preset>,
    /// Where the servers and clients are. With none, all are in one place.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<Zone>,
    /// The processor time that servers spend.
    #[serde(skip_serializing_if = "Costs::is_free")]
    pub costs: Costs,
}

fn is_default_frame_limit(bytes: &usize) -> bool {
    *bytes == MAX_FRAME_BYTES
}

fn is_default_batch(bytes: &usize) -> bool {
    *bytes == SET_WATCHES_BYTES
}

/// Which servers clients try first. They fail over to any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Placement {
    /// One at random, as real clients do.
    Anywhere,
    /// A follower, if there is one.
    Followers,
}

/// A persistent node that exists from the start, with counters as a long life would have left them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// Where. Missing parents are made too.
    pub path: String,
    /// Its data.
    #[serde(default)]
    pub data: String,
    /// The counter that its next sequential child gets.
    #[serde(default)]
    pub sequence: i32,
    /// Its data version.
    #[serde(default)]
    pub version: i32,
    /// Makes no node. Instead the first sequential node to be created within `path` gets the number `sequence`,
    /// as if that many siblings had come and gone. This suits a recipe whose layout is not known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_first_use: bool,
}

impl Preset {
    /// From this number on, a sequence counter is near its limit.
    pub const NEAR_THE_LIMIT: i32 = i32::MAX - 1_000_000;

    /// Checks that such a node is possible.
    pub fn validate(&self) -> Result<(), ConfigError> {
        validate_path(&self.path).map_err(|why| ConfigError { key: "path", problem: format!("is illegal: {why}") })?;
        ConfigError::unless(self.sequence >= 0, "sequence", "must not be negative")
    }

    /// Whether its sequence counter is close enough to the 32-bit limit for a recipe to refuse to go on.
    pub fn is_near_the_limit(&self) -> bool {
        self.sequence >= Self::NEAR_THE_LIMIT
    }
}

/// A setting that cannot be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
pub struct ConfigError {
    /// The setting's name.
    pub key: &'static str,
    /// What is wrong with it, as the rest of a sentence.
    pub problem: String,
}

impl ConfigError {
    /// An error about `key` unless `holds`.
    pub fn unless(holds: bool, key: &'static str, problem: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { key, problem: problem.into() }) }
    }
}

impl Default for ClusterConfig {
    fn default() -> Self {
        Self {
            servers: 3,
            tick: Duration::from_secs(2),
            init_limit: 10,
            sync_limit: 5,
            session_timeout: Duration::from_secs(10),
            min_latency: Duration::from_micros(100),
            max_latency: Duration::from_micros(500),
            skew: 1,
            hiccup_percent: 0,
            fsync: Duration::from_micros(200),
            diff_window: 500,
            max_frame_bytes: MAX_FRAME_BYTES,
            set_watches_bytes: SET_WATCHES_BYTES,
            read_only: false,
            reap_interval: Duration::from_secs(60),
            placement: Placement::Anywhere,
            presets: Vec::new(),
            zones: Vec::new(),
            costs: Costs::default(),
        }
    }
}

impl ClusterConfig {
    /// Checks that an ensemble with these settings can work.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let require = ConfigError::unless;
        let (milli, hour) = (Duration::from_millis(1), Duration::from_secs(3600));
        zones::validate(&self.zones, self.servers)?;
        self.costs.validate()?;
        require(matches!(self.servers, 1 | 3 | 5 | 7), "servers", "must be 1, 3, 5 or 7")?;
        require((10 * milli..=hour / 60).contains(&self.tick), "tick", "must be from 10ms to 1m")?;
        require((1..=100).contains(&self.init_limit), "init_limit", "must be from 1 to 100")?;
        require((1..=100).contains(&self.sync_limit), "sync_limit", "must be from 1 to 100")?;
        require((milli..=hour).contains(&self.session_timeout), "session_timeout", "must be from 1ms to 1h")?;
        require(self.min_latency <= self.max_latency, "min_latency", "must not exceed `max_latency`")?;
        require(self.max_latency <= self.tick / 4, "max_latency", "must be at most a quarter of `tick`")?;
        let is_near = longest_zone_delay(&self.zones) <= self.tick / 4 - self.max_latency;
        require(is_near, "zones", "must be at most a quarter of `tick` apart, with the latency")?;
        require((1..=100).contains(&self.skew), "skew", "must be from 1 to 100")?;
        require(self.hiccup_percent <= 100, "hiccup_percent", "must be at most 100")?;
        require(self.fsync <= self.tick / 4, "fsync", "must be at most a quarter of `tick`")?;
        require((milli..=24 * hour).contains(&self.reap_interval), "reap_interval", "must be from 1ms to 24h")?;
        require((1024..=64 << 20).contains(&self.max_frame_bytes), "max_frame_bytes", "must be from 1024 to 67108864")?;
        self.presets.iter().try_for_each(Preset::validate)
    }

    /// The least and the most that a message takes on links of this one-way delay: within 5% of it.
    pub fn latency_range(latency: Duration) -> (Duration, Duration) {
        (latency - latency / 20, latency.saturating_add(latency / 20))
    }

    /// The timeout that a server grants to a client that asks for `asked`.
    pub fn negotiate(&self, asked: Duration) -> Duration {
        asked.clamp(2 * self.tick, 20 * self.tick)
    }

    /// The longest that a message can take with no fault in place.
    pub(crate) fn longest_delay(&self) -> Duration {
        let hiccup = if self.hiccup_percent > 0 { HICCUP_FACTOR } else { 1 };
        self.max_latency * self.skew * hiccup + longest_zone_delay(&self.zones)
    }

    /// The longest that a write can take with no fault in place: six messages, and a log write or two.
    pub(crate) fn longest_round_trip(&self) -> Duration {
        6 * self.longest_delay() + 2 * self.fsync
    }

    /// What a write takes on slow links, with the usual share of hiccups.
    pub fn slow_round_trip(&self) -> Duration {
        let links = 6 * self.max_latency * self.skew * (100 + self.hiccup_percent * HICCUP_FACTOR / 2) / 100;
        links + 6 * longest_zone_delay(&self.zones) + 2 * (self.fsync + self.costs.request + self.costs.write)
    }

    pub(crate) fn quorum(&self) -> usize {
        self.servers / 2 + 1
    }

    pub(crate) fn init_timeout(&self) -> Duration {
        self.init_limit * self.tick
    }

    pub(crate) fn sync_timeout(&self) -> Duration {
        self.sync_limit * self.tick
    }
}
