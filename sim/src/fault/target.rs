//! Works out whom a fault strikes, and says so in words.

use super::{Action, ClientPick, Direction, NodePick, ServerPick};
use crate::{World, net::EVERY_CLIENT};
use humantime::format_duration;
use std::time::Duration;
use zksim_models::{
    NodePath,
    history::{ClientId, FaultKind, Injected, NodeId, Role, ServerId},
};

impl World {
    pub(super) fn is_running(&self, server: ServerId) -> bool {
        self.servers[server.index()].role() != Role::Down
    }

    pub(super) fn pick_client(&self, pick: ClientPick, subject: Option<ClientId>) -> ClientId {
        let holder = self.env.recorder.holders.last().copied().unwrap_or(ClientId(0));
        match pick {
            ClientPick::Subject => subject.unwrap_or(holder),
            ClientPick::Holder => holder,
            ClientPick::Number(number) => ClientId(number % self.env.processes.len().max(1) as u32),
        }
    }

    pub(super) fn pick_servers(&self, picks: &[ServerPick], subject: ClientId) -> Vec<ServerId> {
        let all = || (0..self.servers.len() as u8).map(ServerId);
        let running = || all().filter(|server| self.is_running(*server));
        let longest_log = || running().max_by_key(|server| self.servers[server.index()].status().last_logged);
        let leader = self.leader().or_else(longest_log);
        let host = self.env.tap.host(subject);
        let mut picked = Vec::new();
        for pick in picks {
            match pick {
                ServerPick::Leader => picked.extend(leader),
                ServerPick::Follower => {
                    let is_free = |server: &ServerId| {
                        Some(*server) != leader && !picked.contains(server) && self.is_running(*server)
                    };
                    picked.extend(host.into_iter().chain(all()).find(is_free));
                }
                ServerPick::Host => picked.extend(host),
                ServerPick::All => picked.extend(all()),
                ServerPick::Number(number) => picked.push(ServerId(number % self.servers.len() as u8)),
            }
        }
        picked.sort_unstable();
        picked.dedup();
        picked
    }

    pub(super) fn pick_node(&self, pick: &NodePick, client: ClientId) -> Option<NodePath> {
        let newest = || {
            self.env.processes.alive(client)?;
            let sessions = self.env.tap[client].sessions().map(|session| session.id);
            self.servers[self.leader()?.index()].tree().newest_ephemeral(sessions)
        };
        match pick {
            NodePick::Ephemeral => newest().cloned(),
            NodePick::Parent => newest().map(|node| node.parent().into()).filter(|parent: &NodePath| &**parent != "/"),
            NodePick::Path(path) => Some(path.as_str().into()),
        }
    }

    pub(super) fn describe(
        &self,
        action: &Action,
        id: ClientId,
        servers: &[ServerId],
        node: Option<&NodePath>,
    ) -> Injected {
        let client = if id == EVERY_CLIENT { "every client".into() } else { self.env.recorder.roles.name(id) };
        let leader = self.leader();
        let name =
            |server: &ServerId| format!("{server}{}", if Some(*server) == leader { " (the leader)" } else { "" });
        let names = servers.iter().map(name).collect::<Vec<_>>().join(" and ");
        let stall = |whom: &dyn std::fmt::Display, rest: &str, direction| match direction {
            Direction::Both => format!("nothing passes between {whom} and {rest}"),
            Direction::Inbound => format!("nothing from {rest} reaches {whom}"),
            Direction::Outbound => format!("nothing from {whom} reaches {rest}"),
        };
        let (kind, description) = match *action {
            Action::Partition { direction, .. } => {
                let kind = if direction == Direction::Both { FaultKind::Partition } else { FaultKind::OneWayPartition };
                (kind, stall(&names, "the other servers", direction))
            }
            Action::CutOff { direction, .. } => (FaultKind::CutOff, stall(&client, "the servers", direction)),
            Action::Reset { .. } => (FaultKind::Reset, format!("the connection of {client} is reset")),
            Action::LostReply { .. } => {
                (FaultKind::LostReply, format!("a write by {client} is applied, but its reply is lost"))
            }
            Action::Expiry { .. } => (FaultKind::Expiry, format!("the session of {client} is expired")),
            Action::Crash { server: ServerPick::All } => (FaultKind::EnsembleCrash, "every server crashes".into()),
            Action::Crash { server } if server == ServerPick::Leader || servers.first().copied() == leader => {
                (FaultKind::LeaderCrash, format!("{names} crashes"))
            }
            Action::Crash { .. } => (FaultKind::FollowerCrash, format!("{names} crashes")),
            Action::Lag { by, .. } => (FaultKind::Lag, format!("{names} lags by {}", format_duration(by))),
            Action::LatencySpike { by } => {
                (FaultKind::LatencySpike, format!("every message takes {} longer", format_duration(by)))
            }
            Action::ClientCrash { .. } => (FaultKind::ClientCrash, format!("{client} crashes")),
            Action::Pause { .. } => (FaultKind::Pause, format!("{client} is paused")),
            Action::ClockDrift { percent, .. } => {
                (FaultKind::ClockDrift, format!("the clock of {client} runs at {percent}%"))
            }
            Action::SlowTask { by, .. } => {
                (FaultKind::SlowTask, format!("some tasks of {client} run {} late", format_duration(by)))
            }
            Action::Delete { .. } => {
                let node = node.map_or(format!("a node of {client}"), ToString::to_string);
                (FaultKind::OperatorDelete, format!("an operator deletes {node}"))
            }
            Action::Wipe {} => (FaultKind::Wipe, "every server crashes, and loses all its data".into()),
            Action::Restore {} => {
                (FaultKind::Restore, format!("every server restarts from a backup taken at {}", self.now()))
            }
        };
        let targets = match action.client() {
            Some(_) => vec![NodeId::Client(id)],
            None => servers.iter().copied().map(NodeId::Server).collect(),
        };
        let delay =
            if let Action::Lag { by, .. } | Action::LatencySpike { by } = *action { by } else { Duration::ZERO };
        let clock_percent = if let Action::ClockDrift { percent, .. } = *action { percent } else { 100 };
        Injected { kind, targets, description, delay, clock_percent }
    }
}
