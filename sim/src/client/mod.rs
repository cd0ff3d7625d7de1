//! The client processes as the world sees them: their clocks, timers and connections.

mod calls;
mod chains;
mod clock;
mod connection;
mod handle;
mod hosts;
mod watches;

pub(crate) use chains::Chains;
pub use handle::SimClient;

use crate::{
    Rng, Stream,
    net::{Alarm, Due, Payload, Port},
    protocol::ToClient,
    world::Env,
};
use clock::Clock;
use connection::{Connection, Local};
use hosts::Hosts;
use std::{collections::BTreeMap, task::Waker, time::Duration};
use zksim_models::{
    NodePath, SessionState,
    history::{AnyNote, ClientId, EventKind, Pending, ProcessChange, ServerId, Time},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ConnectionId(usize);

/// What an engine must do about a process's tasks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Signal {
    /// The process has started and has a session.
    Ready(ClientId),
    Kill(ClientId),
    Pause(ClientId),
    Resume(ClientId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Liveness {
    Starting,
    Running,
    Dead,
}

#[derive(Debug)]
pub(crate) struct Process {
    pub liveness: Liveness,
    pub is_paused: bool,
    pub clock: Clock,
    /// The latest of its connections to have got a session. [`Clients::newest`] passes over one that was closed.
    newest: ConnectionId,
    /// When it last made a request, and about which node.
    pub asked_at: Time,
    pub asked_about: Option<NodePath>,
    /// How often its connections that are over had lost their server.
    earlier_disconnects: u64,
    /// Those of its connections that are not over.
    connections: Vec<ConnectionId>,
    /// Each timer's length and waker, keyed by its end on the process's clock and a number that keeps ties apart.
    sleepers: BTreeMap<(Time, u64), (Duration, Waker)>,
    sleeps_begun: u64,
    alarm: Alarm,
    connection_rng: Rng,
    workload_rng: Rng,
}

#[derive(Debug)]
pub(crate) struct Clients {
    pub processes: Vec<Process>,
    pub signals: Vec<Signal>,
    connections: Vec<Connection>,
    seed: u64,
}

impl std::ops::Index<ConnectionId> for Clients {
    type Output = Connection;

    fn index(&self, id: ConnectionId) -> &Connection {
        &self.connections[id.0]
    }
}

impl Clients {
    pub fn new(seed: u64) -> Self {
        Self { processes: Vec::new(), signals: Vec::new(), connections: Vec::new(), seed }
    }

    /// Starts a process, which first tries a server that `prefer` accepts.
    pub fn add_process(&mut self, prefer: impl Fn(ServerId) -> bool, env: &mut Env) -> ClientId {
        let client = ClientId(self.processes.len() as u32);
        self.processes.push(Process {
            liveness: Liveness::Starting,
            is_paused: false,
            clock: Clock::TRUE,
            newest: ConnectionId(self.connections.len()),
            asked_at: Time(0),
            asked_about: None,
            earlier_disconnects: 0,
            connections: Vec::new(),
            sleepers: BTreeMap::new(),
            sleeps_begun: 0,
            alarm: Alarm::new(Due::Client(client)),
            connection_rng: Stream::Connection(client.0).of(self.seed),
            workload_rng: Stream::Workload(client.0).of(self.seed),
        });
        self.connect(client, prefer, env);
        client
    }

    fn connect(&mut self, client: ClientId, prefer: impl Fn(ServerId) -> bool, env: &mut Env) -> ConnectionId {
        let (id, process) = (ConnectionId(self.connections.len()), &mut self.processes[client.index()]);
        let hosts = Hosts::shuffled(env.config.servers, prefer, &mut process.connection_rng);
        let mut local = Local { now: process.clock.read(env.now()), rng: &mut process.connection_rng, env };
        self.connections.push(Connection::open(client, hosts, &mut local));
        process.connections.push(id);
        self.set_alarm(client, env);
        id
    }

    /// Opens another session for the process of `earlier`, with the same logins.
    fn connect_like(&mut self, earlier: ConnectionId, env: &mut Env) -> ConnectionId {
        let (logins, id) = (self[earlier].lasting_logins(), self.connect(self[earlier].client, |_| true, env));
        self.connections[id.0].inherit_logins(logins);
        id
    }

    /// Lends a connection what it needs of its process.
    #[inline]
    fn with<T>(&mut self, id: ConnectionId, env: &mut Env, act: impl FnOnce(&mut Connection, &mut Local) -> T) -> T {
        let connection = &mut self.connections[id.0];
        let process = &mut self.processes[connection.client.index()];
        act(connection, &mut Local { now: process.clock.read(env.now()), rng: &mut process.connection_rng, env })
    }

    #[inline]
    pub fn handle_message(&mut self, client: ClientId, port: Port, payload: Payload, env: &mut Env) {
        let own = &self.processes[client.index()].connections;
        let Some(&id) = own.iter().find(|id| self.connections[id.0].port() == Some(port)) else { return };
        let is_routine = matches!(&payload, Payload::ToClient(message) if matches!(**message, ToClient::Reply(..)));
        self.with(id, env, |connection, local| connection.handle_message(payload, local));
        // A reply that was accepted only pushes deadlines back, which needs no new alarm.
        if is_routine && self[id].session.state != SessionState::Disconnected {
            return;
        }
        let process = &mut self.processes[client.index()];
        if self.connections[id.0].session.changes == 1
            && self.connections[id.0].session.state == SessionState::Connected
        {
            process.newest = ConnectionId(id.0.max(process.newest.0));
            if process.liveness == Liveness::Starting {
                process.liveness = Liveness::Running;
                self.signals.push(Signal::Ready(client));
            }
        }
        self.set_alarm(client, env);
    }

    pub fn handle_timeout(&mut self, client: ClientId, env: &mut Env) {
        let process = &mut self.processes[client.index()];
        if !process.alarm.rings(env.now()) || process.is_paused {
            return;
        }
        let now = process.clock.read(env.now());
        while let Some(sleeper) = process.sleepers.first_entry().filter(|sleeper| sleeper.key().0 <= now) {
            env.wake(Some(sleeper.remove().1));
        }
        let mut local = Local { now, rng: &mut process.connection_rng, env };
        process.connections.retain(|id| {
            let connection = &mut self.connections[id.0];
            connection.handle_timeout(&mut local);
            let is_over = connection.session.state.is_terminal();
            process.earlier_disconnects += if is_over { connection.disconnects } else { 0 };
            !is_over
        });
        self.set_alarm(client, env);
    }

    fn set_alarm(&mut self, client: ClientId, env: &mut Env) {
        let process = &mut self.processes[client.index()];
        let sleeper = process.sleepers.keys().next().map(|(until, _)| *until);
        let deadlines = process.connections.iter().map(|id| self.connections[id.0].deadline());
        if let Some(deadline) = deadlines.chain(sleeper).min() {
            process.alarm.set(process.clock.when(deadline).max(env.now()), &mut env.net.agenda);
        }
    }

    /// The process's latest session. One that it has closed gives way to an earlier one that is still open.
    #[inline]
    pub fn newest(&self, client: ClientId) -> ConnectionId {
        let newest = &self.processes[client.index()].newest;
        let is_closed = |id: &ConnectionId| {
            self[*id].is_over() && !matches!(self[*id].session.state, SessionState::Expired | SessionState::AuthFailed)
        };
        is_closed(newest).then(|| self.latest_open(client)).flatten().unwrap_or(*newest)
    }

    /// Makes the latest session that is still open the newest. False if there is none.
    pub fn fall_back(&mut self, client: ClientId) -> bool {
        self.latest_open(client).map(|open| self.processes[client.index()].newest = open).is_some()
    }

    fn latest_open(&self, client: ClientId) -> Option<ConnectionId> {
        let own = self.processes[client.index()].connections.iter().copied();
        own.rev().find(|id| self[*id].has_begun() && !self[*id].is_over())
    }

    /// How often the process has lost a connection, or `None` while it lacks one.
    pub fn disconnects(&self, client: ClientId) -> Option<u64> {
        let process = &self.processes[client.index()];
        let own = || process.connections.iter().map(|id| &self[*id]);
        let is_sound = self[self.newest(client)].session.state == SessionState::Connected
            && own().all(|open| !open.has_begun() || open.session.state != SessionState::Disconnected);
        is_sound.then(|| process.earlier_disconnects + own().map(|open| open.disconnects).sum::<u64>())
    }

    pub fn note(&self, client: ClientId, note: AnyNote, env: &mut Env) {
        let newest = &self[self.newest(client)];
        env.record(EventKind::Note { client, session: newest.session.id, next_xid: newest.calls.next_xid, note });
    }

    pub fn set_paused(&mut self, client: ClientId, is_paused: bool, env: &mut Env) {
        if std::mem::replace(&mut self.processes[client.index()].is_paused, is_paused) != is_paused {
            self.signals.push(if is_paused { Signal::Pause(client) } else { Signal::Resume(client) });
            let change = if is_paused { ProcessChange::Paused } else { ProcessChange::Resumed };
            env.record(EventKind::Process { client, change });
            self.set_alarm(client, env);
            // Tasks that were woken before the pause have yet to run, so the world is not at rest.
            env.last_wake = env.now();
        }
    }

    pub fn set_clock_rate(&mut self, client: ClientId, percent: u32, env: &mut Env) {
        self.processes[client.index()].clock.set_rate(env.now(), percent);
        self.set_alarm(client, env);
    }

    /// Kills a process. What it sent from `time_of_death` on is taken back.
    pub fn crash(&mut self, client: ClientId, time_of_death: Time, env: &mut Env) {
        let process = &mut self.processes[client.index()];
        (process.liveness, process.is_paused) = (Liveness::Dead, false);
        process.sleepers.clear();
        process.connections.clear();
        for connection in self.connections.iter_mut().filter(|connection| connection.client == client) {
            connection.die(time_of_death, env);
        }
        self.signals.push(Signal::Kill(client));
        env.record(EventKind::Process { client, change: ProcessChange::Crashed });
    }

    pub fn restart(&mut self, client: ClientId, env: &mut Env) {
        self.processes[client.index()].liveness = Liveness::Starting;
        env.record(EventKind::Process { client, change: ProcessChange::Restarted });
        self.connect(client, |_| true, env);
    }

    /// Makes every handle inert, so that dropping the tasks of a finished run does nothing.
    pub fn shut_down(&mut self) {
        for connection in &mut self.connections {
            (connection.is_dead, connection.session.state) = (true, SessionState::Closed);
        }
    }

    pub fn live_connections(&self, client: ClientId) -> impl Iterator<Item = &Connection> {
        let own = self.processes[client.index()].connections.iter().map(|id| &self[*id]);
        own.filter(|connection| !connection.session.state.is_terminal())
    }

    pub fn watched_by(&self, client: ClientId) -> Vec<NodePath> {
        self.live_connections(client).flat_map(|connection| connection.watches.paths()).cloned().collect()
    }

    /// What the process waits for, besides watches.
    pub fn pending(&self, client: ClientId) -> Option<Pending> {
        let has = |test: fn(&Connection) -> bool| self.live_connections(client).any(test);
        match () {
            _ if has(|open| open.session.state != SessionState::Connected) => Some(Pending::Connection),
            _ if has(|open| !open.calls.is_idle()) => Some(Pending::Reply),
            _ => (!self.processes[client.index()].sleepers.is_empty()).then_some(Pending::Timer),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ClientId> + use<> {
        (0..self.processes.len() as u32).map(ClientId)
    }

    /// When the first of the process's timers that are at least `length` long ends.
    pub fn long_sleep_ends(&self, client: ClientId, length: Duration) -> Option<Time> {
        let process = &self.processes[client.index()];
        let ((until, _), _) = process.sleepers.iter().find(|(_, (lasts, _))| *lasts >= length)?;
        Some(process.clock.when(*until))
    }

    pub fn has_timers(&self) -> bool {
        self.processes.iter().any(|process| !process.sleepers.is_empty())
    }

    /// How many sessions are open, if all are connected and none waits for a reply.
    pub fn idle_sessions(&self) -> Option<usize> {
        let live = || self.ids().flat_map(|client| self.live_connections(client));
        let is_idle = |open: &Connection| open.session.state == SessionState::Connected && open.calls.is_idle();
        live().all(is_idle).then(|| live().count())
    }
}
