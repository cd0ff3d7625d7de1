//! Draws fault plans.

use super::{Generator, Technique};
use crate::Load;
use rand::{RngExt, seq::IndexedRandom};
use std::{collections::BTreeSet, time::Duration};
use strum::VariantArray;
use zksim_models::history::FaultKind;
use zksim_sim::{
    Action, ClientPick, ClusterConfig, Direction, Fault, FaultPlan, Moment, NodePick, ServerPick, Trigger, WriteKind,
};

const MILLISECOND: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3600);
/// Roughly how many requests, replies and events one operation takes.
pub(super) const STEPS_AN_OPERATION: u32 = 10;
/// The most faults in a storm.
const MOST_REPEATS: u32 = 12;

/// Whether an ensemble of this size can have such a fault.
pub(crate) fn can_strike(kind: FaultKind, servers: usize) -> bool {
    use FaultKind::{FollowerCrash, Lag, OneWayPartition, Partition};
    servers > 1 || !matches!(kind, Partition | OneWayPartition | FollowerCrash | Lag)
}

/// What a plan must know of the run that it is for.
pub(super) struct Target<'a> {
    pub cluster: &'a ClusterConfig,
    clients: u32,
    pub operations: u32,
    /// Roughly how long the workload takes without faults.
    length: Duration,
    /// Whether a hold can outlast a session.
    has_long_holds: bool,
    /// The node that the recipe is given, if that is known.
    root: Option<&'a str>,
}

impl Generator<'_> {
    pub(super) fn plan(
        &mut self,
        kinds: &BTreeSet<FaultKind>,
        cluster: &ClusterConfig,
        clients: usize,
        load: &Load,
        root: Option<&str>,
    ) -> FaultPlan {
        let mut kinds: Vec<_> = kinds.iter().copied().filter(|kind| can_strike(*kind, cluster.servers)).collect();
        if kinds.is_empty() || cluster.validate().is_err() {
            return FaultPlan::new();
        }
        if self.uses(Technique::Swarm) {
            let kept = self.pick(&kinds);
            kinds.retain(|kind| *kind == kept || kind.destroys_data() || self.rng.random());
        }
        let clients = (clients as u32).max(1);
        let operations = clients.saturating_mul(load.rounds).clamp(1, 1_000_000);
        let turn = (load.hold / 2).saturating_add(6 * cluster.max_latency);
        let length = turn.saturating_mul(operations).saturating_add(load.think.saturating_mul(load.rounds)).min(HOUR);
        let has_long_holds = load.hold > cluster.negotiate(cluster.session_timeout);
        let target = Target { cluster, clients, operations, length, has_long_holds, root };
        if self.is_chained {
            return self.chains(&kinds, &target);
        }
        let mut plan = FaultPlan::new();
        if self.uses(Technique::Storms) && self.one_in(2) {
            let stormy = [self.kind(&kinds, &target), self.kind(&kinds, &target)];
            let stormy = &stormy[..self.rng.random_range(1..=2)];
            for _ in 0..self.rng.random_range(3..=MOST_REPEATS) {
                let when = self.at_a_step(&target);
                plan.push(self.fault(stormy, when, &target));
            }
        }
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8]) {
            let when = self.trigger(&target, !plan.is_empty());
            plan.push(self.fault(&kinds, when, &target));
        }
        plan
    }

    fn at_a_step(&mut self, target: &Target) -> Trigger {
        let nth = self.rng.random_range(1..=STEPS_AN_OPERATION * target.operations);
        Trigger::On { moment: Moment::Step, nth, delay: Duration::ZERO }
    }

    /// The kinds that cost a client its reply, connection or session at an exact step are drawn most often.
    /// So is a partition if holds are long, since only then can a holder on a cut-off server outlive its session.
    fn kind(&mut self, kinds: &[FaultKind], target: &Target) -> FaultKind {
        let is_aimed = self.uses(Technique::AimedFaults);
        let weight = |kind: &FaultKind| match kind {
            _ if kind.destroys_data() => 12,
            FaultKind::Partition if is_aimed && target.has_long_holds => 12,
            FaultKind::Reset | FaultKind::LostReply | FaultKind::Expiry if is_aimed => 4,
            FaultKind::ClockDrift | FaultKind::LatencySpike | FaultKind::FollowerCrash => 1,
            _ if is_aimed => 2,
            _ => 1,
        };
        *kinds.choose_weighted(&mut self.rng, weight).expect("there is a kind")
    }

    fn trigger(&mut self, target: &Target, follows_a_fault: bool) -> Trigger {
        if !self.uses(Technique::AimedFaults) || self.one_in(if target.has_long_holds { 2 } else { 5 }) {
            return Trigger::At(self.duration(target.length / 32, target.length));
        }
        let comes_unprompted = |moment: &Moment| {
            !matches!(moment, Moment::Disconnected | Moment::Reconnected | Moment::Election | Moment::Elected)
        };
        let moments = Moment::VARIANTS.iter().filter(|moment| follows_a_fault || comes_unprompted(moment));
        let moment = self.pick(&moments.copied().collect::<Vec<_>>());
        let most = match moment {
            Moment::Step => STEPS_AN_OPERATION * target.operations,
            Moment::Disconnected | Moment::Reconnected | Moment::Election => 2,
            Moment::Elected => 1,
            _ => self.pick(&[target.clients, target.operations]),
        };
        let delay =
            if self.one_in(4) { self.duration(MILLISECOND, 4 * target.cluster.max_latency) } else { Duration::ZERO };
        Trigger::On { moment, nth: self.rng.random_range(1..=most), delay }
    }

    pub(super) fn fault(&mut self, kinds: &[FaultKind], when: Trigger, target: &Target) -> Fault {
        let cluster = target.cluster;
        let timeout = cluster.negotiate(cluster.session_timeout);
        let anyone = ClientPick::Number(self.rng.random_range(0..target.clients));
        let client = match when {
            _ if !self.uses(Technique::AimedFaults) => anyone,
            Trigger::At(_) => self.pick(&[anyone, ClientPick::Holder]),
            _ => {
                self.pick(&[ClientPick::Subject, ClientPick::Subject, ClientPick::Subject, ClientPick::Holder, anyone])
            }
        };
        let action = match self.kind(kinds, target) {
            FaultKind::Partition => {
                Action::Partition { servers: self.side(cluster.servers), direction: Direction::Both }
            }
            FaultKind::OneWayPartition => Action::Partition {
                servers: self.side(cluster.servers),
                direction: self.pick(&[Direction::Inbound, Direction::Outbound]),
            },
            FaultKind::CutOff => {
                let direction = self.pick(&[Direction::Both, Direction::Both, Direction::Inbound, Direction::Outbound]);
                Action::CutOff { client, direction }
            }
            FaultKind::Reset => Action::Reset { client },
            FaultKind::LostReply => {
                Action::LostReply { client, write: self.pick(&[WriteKind::Any, WriteKind::Create, WriteKind::Delete]) }
            }
            FaultKind::Expiry => Action::Expiry { client },
            FaultKind::LeaderCrash => Action::Crash { server: ServerPick::Leader },
            FaultKind::FollowerCrash => Action::Crash { server: ServerPick::Follower },
            FaultKind::EnsembleCrash => Action::Crash { server: ServerPick::All },
            FaultKind::Lag => {
                Action::Lag { server: ServerPick::Follower, by: self.duration(10 * MILLISECOND, 2 * cluster.tick) }
            }
            FaultKind::LatencySpike => Action::LatencySpike { by: self.duration(10 * MILLISECOND, timeout / 2) },
            FaultKind::ClientCrash => Action::ClientCrash { client },
            FaultKind::Pause => Action::Pause { client },
            FaultKind::ClockDrift => Action::ClockDrift { client, percent: self.pick(&[25, 50, 90, 110, 200, 400]) },
            FaultKind::SlowTask => {
                let round_trip = cluster.slow_round_trip();
                Action::SlowTask { client, by: self.duration(round_trip / 2, 2 * round_trip).min(timeout / 16) }
            }
            FaultKind::OperatorDelete => {
                let node = match (self.rng.random_range(0..4), target.root) {
                    (0, _) => NodePick::Parent,
                    (1, Some(root)) => NodePick::Path(root.into()),
                    _ => NodePick::Ephemeral,
                };
                Action::Delete { client, node }
            }
            FaultKind::Wipe => Action::Wipe {},
            FaultKind::Restore => Action::Restore {},
        };
        // What matters is whether a fault outlasts the connection, the session, and the leader's patience.
        let lasts = match self.rng.random_range(0..5) {
            _ if action.is_instant() => Duration::ZERO,
            _ if matches!(action, Action::LostReply { .. }) => timeout,
            0 => self.duration(5 * MILLISECOND, timeout / 2),
            1 | 2 => self.duration(timeout / 2, timeout + cluster.tick),
            _ => self.duration(timeout + cluster.tick, 2 * timeout + (cluster.sync_limit + 2) * cluster.tick),
        };
        Fault { when, action, lasts }
    }

    /// The servers on one side of a partition: a minority.
    fn side(&mut self, servers: usize) -> Vec<ServerPick> {
        let first = self.pick(&[ServerPick::Leader, ServerPick::Follower, ServerPick::Host, ServerPick::Host]);
        let others = self.rng.random_range(0..servers as u32 / 2) as usize;
        std::iter::once(first).chain(std::iter::repeat_n(ServerPick::Follower, others)).collect()
    }
}
