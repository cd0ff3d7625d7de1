//! Servers that take time for their work, and queue what arrives meanwhile.
//!
//! Each has one processor and one queue. A message is handled once its cost has been spent, and a reply or a watch event
//! leaves once its own has.

use crate::{
    ConfigError, MAX_SERVERS, World,
    net::{Due, Payload, Port},
    protocol::{ToClient, ToServer},
    server::{ToFollower, ToLeader},
    wire,
    world::Env,
};
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, time::Duration};
use zksim_models::history::{NodeId, Role, ServerId, Time};

/// The processor time that a server spends. By default it spends none, and has no queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Costs {
    /// On each request or ping of its clients, and as the leader on each that a follower forwards.
    #[serde(with = "humantime_serde")]
    pub request: Duration,
    /// On each transaction that it logs, besides the wait for the disk.
    #[serde(with = "humantime_serde")]
    pub write: Duration,
    /// On each watch event that it sends.
    #[serde(with = "humantime_serde")]
    pub notification: Duration,
    /// On each 1,024 bytes from or to its clients.
    #[serde(with = "humantime_serde")]
    pub kibibyte: Duration,
}

impl Costs {
    /// Whether servers take no time for anything.
    pub fn is_free(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let highest = self.request.max(self.write).max(self.notification).max(self.kibibyte);
        ConfigError::unless(highest <= Duration::from_millis(100), "costs", "must each be at most 100ms")
    }

    fn of_bytes(&self, bytes: usize) -> Duration {
        self.kibibyte * bytes as u32 / 1024
    }

    fn of_receiving(&self, payload: &Payload, leads: bool) -> Duration {
        match payload {
            Payload::ToServer(message) => match &**message {
                ToServer::Handshake(_) => self.request,
                ToServer::Request(_, request) => {
                    let write = if leads && request.is_write() { self.write } else { Duration::ZERO };
                    self.request + write + self.of_bytes(wire::request_size(request))
                }
            },
            Payload::ToLeader(ToLeader::Forward(forward)) if forward.is_logged() => self.request + self.write,
            Payload::ToLeader(ToLeader::Forward(_)) => self.request,
            Payload::ToFollower(ToFollower::Propose(..)) => self.write,
            _ => Duration::ZERO,
        }
    }

    fn of_sending(&self, message: &ToClient) -> Duration {
        match message {
            ToClient::Welcome(_) => Duration::ZERO,
            ToClient::Reply(_, _, result) => self.of_bytes(wire::reply_size(result, &wire::ReplyShape::default())),
            ToClient::Event(event, _) => self.notification + self.of_bytes(wire::event_size(event)),
        }
    }
}

#[derive(Debug, Default)]
struct Processor {
    /// With when each arrived. The first is being worked on.
    queue: VecDeque<(Time, Port, Payload)>,
    /// Since the run began. Costs are finer than the clock.
    free_at: Duration,
    busy: Duration,
}

impl Processor {
    /// Returns when that work is done.
    fn spend(&mut self, cost: Duration, now: Time) -> Time {
        self.free_at = self.free_at.max(now - Time(0)) + cost;
        self.busy += cost;
        Time(0) + self.free_at
    }
}

#[derive(Debug, Default)]
pub(crate) struct Processors {
    of_servers: [Processor; MAX_SERVERS],
    /// The longest that a message has taken from its arrival until it was handled.
    pub longest_wait: Duration,
}

impl Processors {
    /// For how long `server` has worked.
    pub fn busy(&self, server: ServerId) -> Duration {
        self.of_servers[server.index()].busy
    }

    pub fn queued(&self) -> impl Iterator<Item = &Payload> {
        self.of_servers.iter().flat_map(|processor| &processor.queue).map(|(.., payload)| payload)
    }
}

impl Env {
    /// Charges the server at `port` for sending `message`, and returns when that leaves.
    #[inline(never)]
    pub fn spend_on_sending(&mut self, port: Port, message: &ToClient) -> Time {
        let (Some(processors), Some(NodeId::Server(server))) = (&mut self.processors, self.net.node_at(port)) else {
            return self.now();
        };
        processors.of_servers[server.index()].spend(self.config.costs.of_sending(message), self.net.now)
    }
}

impl World {
    fn processors(&mut self) -> &mut Processors {
        self.env.processors.as_mut().expect("only servers with costs have a queue")
    }

    #[inline(never)]
    pub(crate) fn enqueue(&mut self, server: ServerId, port: Port, payload: Payload) {
        let now = self.now();
        let queue = &mut self.processors().of_servers[server.index()].queue;
        queue.push_back((now, port, payload));
        if queue.len() == 1 {
            self.begin_work(server);
        }
    }

    fn begin_work(&mut self, server: ServerId) {
        let Env { processors: Some(processors), net, config, .. } = &mut self.env else { return };
        let (processor, role) = (&mut processors.of_servers[server.index()], self.servers[server.index()].role());
        let Some((_, port, payload)) = processor.queue.front() else { return };
        let cost = match net.node_at(*port) {
            Some(_) if role != Role::Down => config.costs.of_receiving(payload, matches!(role, Role::Leading { .. })),
            _ => Duration::ZERO,
        };
        net.agenda.add(processor.spend(cost, net.now), Due::Processor(server));
    }

    #[inline(never)]
    pub(crate) fn finish_work(&mut self, server: ServerId) {
        let (now, processors) = (self.now(), self.processors());
        let Some((arrived, port, payload)) = processors.of_servers[server.index()].queue.pop_front() else { return };
        processors.longest_wait = processors.longest_wait.max(now - arrived);
        // What came on a link that the server has since closed, or lost in a crash, goes with the link.
        if self.env.net.node_at(port).is_some() {
            self.servers[server.index()].handle_message(port, payload, &mut self.env);
        }
        self.begin_work(server);
    }
}
