//! The servers, the network and the clients' connections, with one clock.

use crate::{
    ClusterConfig, ConfigError, MAX_SERVERS, Recording, ServerStatus, Stream,
    client::Clients,
    external::is_external,
    fault::{Active, AwaitedReply},
    net::{Due, LinkId, Network, Payload, Port},
    protocol::ToClient,
    recorder::Recorder,
    server::{Ballot, Server},
    tree::Tree,
};
use rand::Rng;
use std::collections::VecDeque;
use zksim_models::{
    Data, Map, NodePath,
    history::{EventKind, FaultId, History, NodeId, Role, ServerId, Time},
};

/// 2026-01-01, so that a `ctime` looks like one.
const DEFAULT_START_MILLIS: i64 = 1_767_225_600_000;

/// All that a state machine may touch besides itself.
pub(crate) struct Env {
    pub config: ClusterConfig,
    pub net: Network,
    pub recorder: Recorder,
    pub awaited_replies: Vec<AwaitedReply>,
    /// When a client's task was last woken, and whether its engine has yet to hear of that.
    pub last_wake: Time,
    pub has_woken: bool,
    start_millis: i64,
    ballot_ports: [[Option<Port>; MAX_SERVERS]; MAX_SERVERS],
}

impl Env {
    #[inline]
    pub fn now(&self) -> Time {
        self.net.now
    }

    #[inline]
    pub fn wall_millis(&self) -> i64 {
        self.start_millis + (self.now().0 / 1000) as i64
    }

    pub fn record(&mut self, kind: EventKind) {
        self.recorder.record(self.net.now, kind);
    }

    #[cold]
    pub fn record_oversized(&mut self, receiver: NodeId, what: String, bytes: usize) {
        let (bytes, limit) = (bytes as u32, self.config.max_frame_bytes as u32);
        self.record(EventKind::Oversized { receiver, what: what.into(), bytes, limit });
    }

    #[inline]
    pub fn wake(&mut self, waker: Option<std::task::Waker>) {
        if let Some(waker) = waker {
            (self.last_wake, self.has_woken) = (self.net.now, true);
            waker.wake();
        }
    }

    /// Ballots have links of their own that never close. A server that is down ignores what arrives on them.
    pub fn send_ballot(&mut self, to: ServerId, ballot: Ballot) {
        let from = ballot.from;
        let port = self.ballot_ports[from.index()][to.index()]
            .unwrap_or_else(|| self.net.open(NodeId::Server(from), NodeId::Server(to)));
        self.ballot_ports[from.index()][to.index()] = Some(port);
        self.ballot_ports[to.index()][from.index()] = Some(port.opposite());
        self.net.send(port, Payload::Ballot(ballot));
    }

    pub fn broadcast(&mut self, ballot: Ballot) {
        for to in (0..self.config.servers as u8).map(ServerId).filter(|to| *to != ballot.from) {
            self.send_ballot(to, ballot);
        }
    }

    pub fn is_ballot_link(&self, link: LinkId) -> bool {
        self.ballot_ports.iter().flatten().flatten().any(|port| port.link == link)
    }
}

/// A simulated ensemble. It does no I/O and reads no clock: a driver tells it how far time has come.
pub struct World {
    pub(crate) env: Env,
    pub(crate) servers: Vec<Server>,
    pub(crate) clients: Clients,
    pub(crate) active: Map<FaultId, Active>,
    pub(crate) faults_injected: usize,
    pub(crate) steps: u64,
    pub(crate) for_outside: VecDeque<(LinkId, Option<ToClient>)>,
}

impl World {
    /// An ensemble whose servers have just started.
    pub fn new(config: ClusterConfig, seed: u64, recording: Recording) -> Result<Self, ConfigError> {
        config.validate()?;
        let mut rng = Stream::Network.of(seed);
        let tree = Tree::new(&config.presets, rng.next_u64());
        let trees = std::iter::repeat_n(tree, config.servers);
        let mut servers: Vec<_> =
            (0..).zip(trees).map(|(id, tree)| Server::new(ServerId(id), tree, rng.next_u64())).collect();
        let mut env = Env {
            net: Network::new(&config, rng),
            config,
            recorder: Recorder::new(recording),
            awaited_replies: Vec::new(),
            last_wake: Time(0),
            has_woken: false,
            start_millis: DEFAULT_START_MILLIS,
            ballot_ports: Default::default(),
        };
        servers.iter_mut().for_each(|server| server.start(&mut env));
        let (clients, active, for_outside) = (Clients::new(seed), Map::default(), VecDeque::new());
        Ok(Self { env, servers, clients, active, faults_injected: 0, steps: 0, for_outside })
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.env.now()
    }

    /// Sets the leader's wall clock, in milliseconds since 1970, as of now.
    pub fn set_wall_clock(&mut self, millis: i64) {
        self.env.start_millis += millis - self.env.wall_millis();
    }

    /// When something next happens by itself.
    #[inline]
    pub fn next_event_time(&self) -> Time {
        self.env.net.agenda.next_time()
    }

    /// Lets everything happen that is due by `time`, and moves the clock there.
    pub fn advance_to(&mut self, time: Time) {
        while self.next_event_time() <= time && self.next_event_time() != Time::NEVER {
            self.step();
        }
        self.env.net.now = self.now().max(time);
    }

    /// What each server would say about itself.
    pub fn status(&self) -> Vec<ServerStatus> {
        self.servers.iter().map(Server::status).collect()
    }

    /// Whether every server serves clients.
    pub fn is_serving(&self) -> bool {
        self.servers.iter().all(|server| matches!(server.role(), Role::Leading { .. } | Role::Following { .. }))
    }

    /// The server that leads the highest epoch, if any leads.
    pub fn leader(&self) -> Option<ServerId> {
        let leading = |(id, server): (u8, &Server)| match server.role() {
            Role::Leading { epoch } => Some((epoch, ServerId(id))),
            _ => None,
        };
        (0..).zip(&self.servers).filter_map(leading).max().map(|(_, server)| server)
    }

    /// Jumps to the next event and handles it.
    #[inline]
    pub(crate) fn step(&mut self) {
        let Some((at, due)) = self.env.net.agenda.pop() else { return };
        let env = &mut self.env;
        env.net.now = env.net.now.max(at);
        env.recorder.digest(at);
        self.steps += 1;
        match due {
            Due::Delivery(port) => self.deliver(port),
            Due::Server(server) => self.servers[server.index()].handle_timeout(env),
            Due::Client(client) => self.clients.handle_timeout(client, env),
            Due::Driver => env.recorder.has_news = true,
        }
        if !self.env.net.fired.is_empty() {
            self.count_fired();
        }
    }

    #[inline]
    fn deliver(&mut self, port: Port) {
        let env = &mut self.env;
        let Some((from, to)) = env.net.arrival(port) else { return };
        let packet = env.net.take(port);
        env.recorder.message(env.net.now, from, to, &packet);
        match (to, packet.payload) {
            (NodeId::Server(server), payload) => self.servers[server.index()].handle_message(port, payload, env),
            (NodeId::Client(client), payload) if is_external(client) => self.deliver_external(port, payload),
            (NodeId::Client(client), payload) => self.clients.handle_message(client, port, payload, env),
        }
    }

    /// Ends the run: hands over what was recorded, and makes every client's handle inert.
    pub(crate) fn take_history(&mut self) -> History {
        let mut history = History::default();
        (history.servers, history.clients, history.steps) =
            (self.servers.len(), self.clients.processes.len(), self.steps);
        let mut initial: Map<NodePath, Data> = Map::default();
        for preset in self.env.config.presets.iter().filter(|preset| !preset.on_first_use) {
            let path = NodePath::from(preset.path.as_str());
            for parent in path.ancestors().filter(|parent| *parent != "/") {
                initial.entry(parent.into()).or_default();
            }
            initial.insert(path, preset.data.as_bytes().into());
        }
        history.initial = initial.into_iter().collect();
        let recorder = &mut self.env.recorder;
        (history.traffic, history.trace_hash) = (recorder.traffic, recorder.trace_hash());
        history.events = std::mem::take(&mut recorder.events);
        history.assertions = std::mem::take(&mut recorder.assertions);
        let mut owners = None;
        for (session, path) in self.servers.iter().flat_map(Server::watched) {
            let owner = owners.get_or_insert_with(|| history.session_owners()).get(&session);
            history.watches_left.extend(owner.map(|client| (*client, path.clone())));
        }
        self.clients.shut_down();
        history
    }

    /// Whether nothing will happen but pings until a client's timer ends: all replicas agree on the tree and the
    /// leader, no session is waiting to expire, and no client has a request pending.
    pub(crate) fn is_idle(&self) -> bool {
        let length = self.servers[0].settled_length();
        let (leader, config) = (self.leader(), &self.env.config);
        let aftermath = config.negotiate(config.session_timeout) / 2 + config.tick;
        let agrees = |(id, server): (u8, &Server)| match server.role() {
            Role::Following { leader: followed } => Some(followed) == leader,
            _ => Some(ServerId(id)) == leader,
        };
        length.is_some()
            && (0..).zip(&self.servers).all(agrees)
            && self.servers.iter().all(|server| server.settled_length() == length)
            && self.clients.idle_sessions() == Some(self.servers[0].status().sessions)
            && self.env.net.is_quiet()
            // A timeout that a fault has brought near can still strike until the pings have gone round.
            && (!self.active.is_empty() || self.env.net.disturbed_until.is_none_or(|end| end + aftermath <= self.now()))
    }
}
