//! Links to clients that live outside the world. Faults tell such clients apart by their sessions.

use crate::{
    Action, World,
    net::{LinkId, Payload, Port, Side},
    protocol::{Handshake, ToClient, ToServer},
    wire,
};
use zksim_models::{
    SessionId,
    history::{ClientId, FaultId, NodeId, ServerId},
};

/// An external client that has no session yet. As a fault's target it stands for every external client.
pub(crate) const OUTSIDE: ClientId = ClientId(u32::MAX);

/// A large request takes as long as on a gigabit LAN. Real clients count on it not being answered at once.
const BYTES_PER_MICROSECOND: usize = 125;

const EXTERNAL_BIT: u32 = 1 << 31;

#[inline]
pub(crate) fn is_external(client: ClientId) -> bool {
    client.0 & EXTERNAL_BIT != 0
}

/// Whether a fault aimed at `target` strikes `node`.
#[inline]
pub(crate) fn covers(target: NodeId, node: NodeId) -> bool {
    target == node || target == NodeId::Client(OUTSIDE) && matches!(node, NodeId::Client(client) if is_external(client))
}

/// Keeps what makes a session's id unique: its server and the counter.
fn client_of(session: SessionId) -> ClientId {
    let (server, counter) = ((session.0 >> 56) as u32, session.0 as u32);
    ClientId(EXTERNAL_BIT | (server & 7) << 28 | counter & 0x07ff_ffff)
}

impl World {
    /// Opens a link to `server` for a client that lives outside the world.
    pub fn open_external(&mut self, server: ServerId) -> LinkId {
        self.env.net.open(NodeId::Client(OUTSIDE), NodeId::Server(server)).link
    }

    /// Sends a message on an external link.
    pub fn send_external(&mut self, link: LinkId, message: ToServer) {
        let mut sent = self.now();
        match &message {
            ToServer::Handshake(Handshake { resume: Some((session, _)), .. }) => {
                self.env.net.rename_caller(link, NodeId::Client(client_of(*session)));
            }
            ToServer::Handshake(_) => {}
            ToServer::Request(_, request) => sent.0 += (wire::request_size(request) / BYTES_PER_MICROSECOND) as u64,
        }
        self.env.net.send_at(sent, Port { link, side: Side::Caller }, Payload::ToServer(Box::new(message)));
    }

    /// Closes an external link from the outside.
    pub fn close_external(&mut self, link: LinkId) {
        self.env.net.close(Port { link, side: Side::Caller });
    }

    /// The next message that has arrived on an external link. `None` in its place means that the link is closed.
    pub fn poll_external(&mut self) -> Option<(LinkId, Option<ToClient>)> {
        self.for_outside.pop_front()
    }

    /// As [`World::inject`], where the subject is the external client with this session, or else all of them.
    pub fn inject_external(&mut self, action: &Action, session: Option<SessionId>) -> FaultId {
        let (id, _) = self.inject_about(action, session.map(client_of));
        if matches!(action, Action::Expiry { .. }) && session.is_some_and(|session| self.expire(session)) {
            self.fire(id);
        }
        id
    }

    pub(crate) fn external_host(&self, client: ClientId) -> Option<ServerId> {
        let port = is_external(client).then(|| self.env.net.ports_of(NodeId::Client(client)).pop())??;
        if let Some(NodeId::Server(server)) = self.env.net.callee(port.link) { Some(server) } else { None }
    }

    #[inline(never)]
    pub(crate) fn deliver_external(&mut self, port: Port, payload: Payload) {
        let message = if let Payload::ToClient(message) = payload { Some(*message) } else { None };
        match &message {
            Some(ToClient::Welcome(Some(welcome))) => {
                self.env.net.rename_caller(port.link, NodeId::Client(client_of(welcome.session)));
            }
            Some(_) => {}
            None => self.env.net.close(port),
        }
        self.for_outside.push_back((port.link, message));
    }
}
