//! The simulated client, which behaves as ZooKeeper's Java client does.

mod calls;
mod connection;
mod handle;
mod hosts;
mod watches;

pub use handle::SimClient;

use crate::{protocol::ToClient, world::Env};
use connection::{Connection, Local};
use hosts::Hosts;
use zksim_models::{
    SessionState, Xid,
    history::{ClientId, ServerId, Time},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ConnectionId(usize);

/// The connections of all `SimClient`s.
#[derive(Debug, Default)]
pub(crate) struct Clients {
    connections: Vec<Connection>,
    /// Each process's connections that are not over.
    by_process: Vec<Vec<ConnectionId>>,
    /// What a process that has no `SimClient` is given in place of one.
    closed: Option<ConnectionId>,
}

impl std::ops::Index<ConnectionId> for Clients {
    type Output = Connection;

    fn index(&self, id: ConnectionId) -> &Connection {
        &self.connections[id.0]
    }
}

impl Clients {
    fn add(&mut self, client: ClientId, prefer: impl Fn(ServerId) -> bool, env: &mut Env) -> ConnectionId {
        let id = ConnectionId(self.connections.len());
        let hosts = Hosts::shuffled(env.config.servers, prefer, &mut env.processes[client].connection_rng);
        self.connections.push(Connection::new(id, client, hosts, env.config.session_timeout));
        id
    }

    /// Opens a session, first trying a server that `prefer` accepts.
    pub fn connect(&mut self, client: ClientId, prefer: impl Fn(ServerId) -> bool, env: &mut Env) -> ConnectionId {
        let id = self.add(client, prefer, env);
        self.by_process.resize_with(env.processes.len(), Vec::new);
        self.by_process[client.index()].push(id);
        self.with(id, env, Connection::dial);
        self.set_alarm(id, env);
        id
    }

    /// Opens another session, with the logins of `earlier`.
    fn connect_like(&mut self, client: ClientId, earlier: ConnectionId, env: &mut Env) -> ConnectionId {
        let (logins, id) = (self[earlier].lasting_logins(), self.connect(client, |_| true, env));
        self.connections[id.0].inherit_logins(logins);
        id
    }

    /// The connection of the process's newest session, or one that is closed if that is no `SimClient`'s.
    fn newest(&mut self, client: ClientId, env: &mut Env) -> ConnectionId {
        env.tap[client].newest().and_then(|session| session.connection()).or(self.closed).unwrap_or_else(|| {
            let id = self.add(client, |_| true, env);
            self.connections[id.0].die();
            *self.closed.insert(id)
        })
    }

    /// Lends a connection what it needs of its process.
    #[inline(always)]
    fn with<T>(&mut self, id: ConnectionId, env: &mut Env, act: impl FnOnce(&mut Connection, &mut Local) -> T) -> T {
        let connection = &mut self.connections[id.0];
        act(connection, &mut Local { now: env.processes[connection.client].clock.read(env.now()), env })
    }

    /// No message means that the connection's link has closed.
    #[inline]
    pub fn handle_message(&mut self, id: ConnectionId, message: Option<Box<ToClient>>, env: &mut Env) {
        // A reply only pushes deadlines back, which needs no new alarm.
        let is_routine = matches!(message.as_deref(), Some(ToClient::Reply(..)));
        self.with(id, env, |connection, local| connection.handle_message(message, local));
        if !is_routine {
            self.set_alarm(id, env);
        }
    }

    pub fn handle_timeout(&mut self, client: ClientId, env: &mut Env) {
        let mut local = Local { now: env.processes[client].clock.read(env.now()), env };
        if let Some(own) = self.by_process.get_mut(client.index()) {
            own.retain(|id| {
                let connection = &mut self.connections[id.0];
                connection.handle_timeout(&mut local);
                !connection.session.state.is_terminal()
            });
        }
    }

    fn set_alarm(&self, id: ConnectionId, env: &mut Env) {
        env.processes[self[id].client].wake_at(self[id].deadline(), env.net.now, &mut env.net.agenda);
    }

    fn of(&self, client: ClientId) -> impl Iterator<Item = &Connection> {
        self.by_process.get(client.index()).into_iter().flatten().map(|id| &self[*id])
    }

    /// When, by its own clock, one of the process's connections next has something to do.
    pub fn deadline(&self, client: ClientId) -> Time {
        self.of(client).map(Connection::deadline).min().unwrap_or(Time::NEVER)
    }

    /// Whether one of the process's connections is looking for a server.
    pub fn is_connecting(&self, client: ClientId) -> bool {
        self.of(client).any(|connection| connection.session.state == SessionState::Disconnected)
    }

    /// The xid of the connection's next call. Those before it may not have been sent yet.
    pub fn next_xid(&self, id: ConnectionId) -> Xid {
        self[id].calls.next_xid
    }

    pub fn kill(&mut self, client: ClientId) {
        for id in self.by_process.get_mut(client.index()).map(std::mem::take).unwrap_or_default() {
            self.connections[id.0].die();
        }
    }

    /// Ends every session, so that dropping the tasks of a finished run does nothing.
    pub fn shut_down(&mut self) {
        self.connections.iter_mut().for_each(Connection::die);
    }
}
