//! The messages between a client and a server, as typed values.

use std::time::Duration;
use zksim_models::{Request, Response, Result, SessionId, SessionState, WatchedEvent, Xid, Zxid};

/// Stands in a frame that has no zxid: a refusal that overtakes earlier requests, or an event found on reconnecting.
pub const NO_ZXID: Zxid = Zxid(-1);

/// The secret that lets a client resume its session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Password(pub [u8; 16]);

/// The first message on a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handshake {
    /// The highest zxid that the client has seen. A server that is behind it closes the connection.
    pub last_zxid_seen: Zxid,
    /// The session timeout that the client asks for.
    pub timeout: Duration,
    /// The session to resume, or `None` for a new one.
    pub resume: Option<(SessionId, Password)>,
    /// Whether a server that has no quorum may give it a new session for reading.
    pub allows_read_only: bool,
}

/// A server's answer to a [`Handshake`] that it accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Welcome {
    /// The session.
    pub session: SessionId,
    /// Its password.
    pub password: Password,
    /// The timeout that the server grants.
    pub timeout: Duration,
    /// Whether the server has no quorum. Only that server knows the session then.
    pub is_read_only: bool,
}

impl Welcome {
    /// The state in which it leaves the session.
    pub fn state(&self) -> SessionState {
        if self.is_read_only { SessionState::ReadOnly } else { SessionState::Connected }
    }
}

/// From a client to a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToServer {
    /// Opens or resumes a session.
    Handshake(Handshake),
    /// Any later message.
    Request(Xid, Request),
}

/// From a server to a client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToClient {
    /// The answer to the handshake. `None` says that the session has ended.
    Welcome(Option<Welcome>),
    /// The answer to a request, with the last zxid that the server had applied.
    Reply(Xid, Zxid, Result<Response>),
    /// A watch event, with the transaction that fired it unless it was found on reconnecting.
    Event(WatchedEvent, Option<Zxid>),
}
