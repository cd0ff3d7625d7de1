//! Draws the ensemble and the load.

use super::{Generator, Technique};
use crate::harness::workload::OddStart;
use crate::{ClusterChoices, Load, LoadChoices};
use rand::RngExt;
use std::time::Duration;
use zksim_sim::{ClusterConfig, MAX_SERVERS, Preset, longest_zone_delay};

const fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

impl Generator<'_> {
    pub(super) fn cluster(&mut self, fixed: &ClusterChoices) -> ClusterConfig {
        let default = ClusterConfig::default();
        // A drawn tick must leave room for the delays that the scenario fixes.
        let slowest =
            [fixed.min_latency, fixed.max_latency, fixed.fsync].into_iter().flatten().max().unwrap_or_default();
        let ticks = if slowest.max(longest_zone_delay(&fixed.zones)) > millis(20) {
            [default.tick; 3]
        } else {
            [millis(2000), millis(2000), millis(1000)]
        };
        let tick = self.setting(fixed.tick, default.tick, &ticks);
        let timeouts = [2, 3, 5, 10].map(|ticks| tick.saturating_mul(ticks));
        let session_timeout = self.setting(fixed.session_timeout, default.session_timeout, &timeouts);
        // With no fault in place, no message may come near a timeout.
        // A new session's handshake, of six messages, gets a server's share of the timeout as it was asked for.
        let room = if session_timeout / 2 < tick { session_timeout / (6 * MAX_SERVERS as u32) } else { tick / 5 };
        let room = room.saturating_sub(longest_zone_delay(&fixed.zones)).max(room / 50);
        let latency = self.setting(
            fixed.max_latency,
            default.max_latency,
            &[default.max_latency, millis(2), millis(5), millis(10)],
        );
        let max_latency = fixed.max_latency.unwrap_or(latency.min(room / 4).max(fixed.min_latency.unwrap_or_default()));
        let is_skewed = self.uses(Technique::SkewedDelays);
        let allowed = |factor: u32| is_skewed && max_latency.saturating_mul(factor) <= room;
        let skew = self.setting(fixed.skew, 1, &[1, 4, 10].map(|skew| if allowed(2 * skew) { skew } else { 1 }));
        let hiccups = [0, 3, 10].map(|percent| if allowed(skew.saturating_mul(32)) { percent } else { 0 });
        let sizes: &[_] = if self.is_chained { &[3] } else { &[1, 1, 3, 3, 3, 3, 3, 5, 5, 7] };
        ClusterConfig {
            servers: self.setting(fixed.fixed_servers(), default.servers, sizes),
            tick,
            init_limit: self.setting(fixed.init_limit, default.init_limit, &[5, 10]),
            sync_limit: self.setting(fixed.sync_limit, default.sync_limit, &[2, 5, 5]),
            session_timeout,
            min_latency: fixed.min_latency.unwrap_or(default.min_latency.min(max_latency)),
            max_latency,
            skew,
            hiccup_percent: self.setting(fixed.hiccup_percent, 0, &hiccups),
            fsync: self.setting(
                fixed.fsync,
                default.fsync,
                &[default.fsync, millis(1), millis(8)].map(|fsync| fsync.min(room / 4)),
            ),
            diff_window: self.setting(fixed.diff_window, default.diff_window, &[default.diff_window, 4]),
            max_frame_bytes: fixed.max_frame_bytes.unwrap_or(default.max_frame_bytes),
            set_watches_bytes: default.set_watches_bytes,
            read_only: fixed.read_only.unwrap_or(default.read_only),
            reap_interval: self.setting(
                fixed.reap_interval,
                default.reap_interval,
                &[default.reap_interval, tick, tick / 4],
            ),
            placement: fixed.placement.unwrap_or(default.placement),
            presets: fixed.presets.clone().unwrap_or_default(),
            zones: fixed.zones.clone(),
            costs: fixed.costs.unwrap_or_default(),
        }
    }

    /// Starts a counter a few steps short of its limit.
    pub(super) fn odd_start(&mut self, start: OddStart) -> Preset {
        let near_limit = i32::MAX - self.rng.random_range(0..4);
        let preset = Preset { sequence: near_limit, ..Preset::default() };
        match start {
            OddStart::Sequence => Preset { path: "/".into(), on_first_use: true, ..preset },
            OddStart::OldNode(path) => {
                // A version that has wrapped round comes to -1, which ZooKeeper reads as "any".
                let version = if self.rng.random() { near_limit } else { near_limit.wrapping_add(i32::MAX) };
                Preset { path: path.into(), version, ..preset }
            }
        }
    }

    pub(super) fn load(&mut self, fixed: &LoadChoices, cluster: &ClusterConfig) -> Load {
        let default = Load::default();
        // Only a hold that outlasts a session shows what a holder does when its session ends.
        let long = cluster.session_timeout.saturating_mul(3);
        let holds = [millis(1), millis(20), millis(20), millis(300), millis(2000), long];
        let holds = holds.map(|hold| if self.is_chained { hold.min(millis(300)) } else { hold });
        Load {
            rounds: self.setting(fixed.rounds, default.rounds, &[1, 2, 3, 4]),
            hold: self.setting(fixed.hold, default.hold, &holds),
            think: self.setting(fixed.think, default.think, &[Duration::ZERO, millis(5), millis(50), millis(1000)]),
            poll: fixed.poll.unwrap_or(default.poll),
            varied: fixed.varied.unwrap_or(self.varies),
            rate: fixed.rate,
            hold_spread: fixed.hold_spread.unwrap_or(default.hold_spread),
            backoff: fixed.backoff.unwrap_or(default.backoff),
            jitter: fixed.jitter.unwrap_or(default.jitter),
            nodes: default.nodes,
        }
    }
}
