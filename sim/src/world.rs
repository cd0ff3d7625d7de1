//! The servers, the network and the client processes, with one clock.

use crate::{
    ClusterConfig, ConfigError, MAX_SERVERS, Recording, ServerStatus, Stream,
    client::Clients,
    fault::{Active, AwaitedReply, SlowTasks},
    net::{Due, LinkId, Network, Payload, Port, Trouble},
    process::Processes,
    processor::Processors,
    recorder::Recorder,
    server::{Availability, Ballot, Server},
    tap::{Reader, Tap},
    tree::Tree,
};
use rand::Rng;
use zksim_models::{
    Data, Map, NodePath, Xid,
    history::{
        AnyNote, ClientId, EventId, EventKind, FaultId, History, MessageKind, Mirror, MirrorNode, NodeId, Pending,
        Role, ServerId, Time,
    },
};

/// 2026-01-01, so that a `ctime` looks like one.
const DEFAULT_START_MILLIS: i64 = 1_767_225_600_000;

/// All that a state machine may touch besides itself.
pub(crate) struct Env {
    pub config: ClusterConfig,
    pub net: Network,
    pub recorder: Recorder,
    pub processes: Processes,
    /// `None` if servers take no time for their work.
    pub processors: Option<Box<Processors>>,
    pub tap: Tap,
    pub awaited_replies: Vec<AwaitedReply>,
    /// When a client's task was last woken, and whether its engine has yet to hear of that.
    pub last_wake: Time,
    pub has_woken: bool,
    pub availability: [Availability; MAX_SERVERS],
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

    /// What `client` would find if it opened a socket to `server` now. One that it cannot reach seems down.
    pub fn availability_to(&self, client: ClientId, server: ServerId) -> Availability {
        let is_stalled = |trouble: &Trouble| trouble.stalls_either_way(NodeId::Client(client), NodeId::Server(server));
        if self.net.troubles.iter().any(is_stalled) { Availability::Down } else { self.availability[server.index()] }
    }

    /// Ballots have links of their own that never close. A server that is down ignores what arrives on them.
    pub fn send_ballot(&mut self, to: ServerId, ballot: Ballot) {
        let from = ballot.from;
        let port = self.ballot_ports[from.index()][to.index()]
            .unwrap_or_else(|| self.net.open(NodeId::Server(from), NodeId::Server(to)));
        self.ballot_ports[from.index()][to.index()] = Some(port);
        self.ballot_ports[to.index()][from.index()] = Some(port.opposite());
        self.net.send(port, Payload::Ballot(Box::new(ballot)));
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
pub(crate) struct World {
    pub env: Env,
    pub servers: Vec<Server>,
    pub clients: Clients,
    pub active: Map<FaultId, Active>,
    pub slow_tasks: SlowTasks,
    pub faults_injected: usize,
    pub steps: u64,
    /// What has arrived on the links that stand for sockets. No message means that the link has closed.
    #[cfg(feature = "serve")]
    pub for_sockets: std::collections::VecDeque<(LinkId, Option<Box<crate::protocol::ToClient>>)>,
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
            processors: (!config.costs.is_free()).then(Box::default),
            config,
            recorder: Recorder::new(recording),
            processes: Processes::new(seed),
            tap: Tap::default(),
            awaited_replies: Vec::new(),
            last_wake: Time(0),
            has_woken: false,
            availability: Default::default(),
            start_millis: DEFAULT_START_MILLIS,
            ballot_ports: Default::default(),
        };
        servers.iter_mut().for_each(|server| server.start(&mut env));
        let (clients, active) = Default::default();
        Ok(Self {
            env,
            servers,
            clients,
            active,
            slow_tasks: SlowTasks::default(),
            faults_injected: 0,
            steps: 0,
            #[cfg(feature = "serve")]
            for_sockets: Default::default(),
        })
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.env.now()
    }

    /// Sets the leader's wall clock, in milliseconds since 1970, as of now.
    #[cfg(feature = "serve")]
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
    pub fn step(&mut self) {
        let Some((at, due)) = self.env.net.agenda.pop() else { return };
        let env = &mut self.env;
        env.net.now = env.net.now.max(at);
        env.recorder.digest(at);
        self.steps += 1;
        match due {
            Due::Delivery(port) => self.deliver(port),
            Due::Server(server) => self.servers[server.index()].handle_timeout(env),
            Due::Client(client) => self.handle_process_timeout(client),
            Due::Driver => env.recorder.has_news = true,
            Due::Processor(server) => self.finish_work(server),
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
            (NodeId::Server(server), payload) if env.processors.is_some() => self.enqueue(server, port, payload),
            (NodeId::Server(server), payload) => self.servers[server.index()].handle_message(port, payload, env),
            (NodeId::Client(_), payload) => match env.receive(port.link, payload) {
                Some((Reader::SimClient(connection), message)) => self.clients.handle_message(connection, message, env),
                Some((Reader::Inbox(key), message)) => env.fill_inbox(key, message.map(|message| *message)),
                #[cfg(feature = "serve")]
                Some((Reader::Socket, message)) => self.for_sockets.push_back((port.link, message)),
                None => {}
            },
        }
    }

    /// Writes a workload's note into the history.
    pub fn note(&mut self, client: ClientId, note: AnyNote) {
        let newest = self.env.tap[client].newest();
        let next_xid = newest.map_or(Xid(0), |it| it.connection().map_or(it.next_xid, |id| self.clients.next_xid(id)));
        self.env.record(EventKind::Note {
            client,
            session: newest.map(|it| it.id).unwrap_or_default(),
            next_xid,
            note,
        });
    }

    /// The watches that the servers have, and whose they are.
    pub fn watches(&self) -> impl Iterator<Item = (ClientId, &NodePath)> {
        self.servers
            .iter()
            .flat_map(Server::watched)
            .filter_map(|(session, path)| Some((self.env.tap.owner(session)?, path)))
    }

    /// The nodes that the presets make.
    pub fn initial_tree(&self) -> Mirror {
        let (mut tree, node) = (Mirror::default(), |data| MirrorNode { data, owner: None, created: EventId(0) });
        for preset in self.env.config.presets.iter().filter(|preset| !preset.on_first_use) {
            let path = NodePath::from(preset.path.as_str());
            for parent in path.ancestors().filter(|parent| *parent != "/") {
                tree.nodes.entry(parent.into()).or_insert(node(Data::default()));
            }
            tree.nodes.insert(path, node(preset.data.as_bytes().into()));
        }
        tree
    }

    /// Ends the run: hands over what was recorded, and makes every client's handle inert.
    pub fn take_history(&mut self) -> History {
        let mut history = History::default();
        (history.servers, history.clients, history.steps) = (self.servers.len(), self.env.processes.len(), self.steps);
        (history.initial, history.client_steps) = (self.initial_tree(), self.env.tap.steps);
        history.watches_left = self.watches().map(|(client, path)| (client, path.clone())).collect();
        let recorder = &mut self.env.recorder;
        (history.traffic, history.trace_hash) = (recorder.traffic, recorder.trace_hash());
        history.events = std::mem::take(&mut recorder.events);
        history.assertions = std::mem::take(&mut recorder.assertions);
        history.roles = std::mem::take(&mut recorder.roles);
        self.env.processes.shut_down();
        self.clients.shut_down();
        history
    }

    /// Whether nothing will happen but pings until a client's timer ends: all replicas agree on the tree and the
    /// leader, no session is waiting to expire, and no client has a request pending.
    pub fn is_idle(&self) -> bool {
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
            && self.env.tap.connections() == self.servers[0].status().sessions && self.env.processes.ids().all(|client| matches!(self.pending(client), None | Some(Pending::Timer | Pending::LaterZxid)))
            && self.env.net.is_quiet()
            && self.env.processors.iter().flat_map(|it| it.queued()).all(|payload| payload.kind() == MessageKind::Ping)
            // A timeout that a fault has brought near can still strike until the pings have gone round.
            && (!self.active.is_empty() || self.env.net.disturbed_until.is_none_or(|end| end + aftermath <= self.now()))
    }
}
