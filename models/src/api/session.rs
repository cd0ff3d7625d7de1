use std::{fmt, time::Duration};

/// A session's id. Its top byte is the id of the server that made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(pub i64);

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// The number that pairs a request with its reply. It rises within a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Xid(pub i32);

impl Xid {
    /// Marks a watch event.
    pub const EVENT: Self = Self(-1);
    /// Marks a ping.
    pub const PING: Self = Self(-2);
    /// Marks a login.
    pub const AUTH: Self = Self(-4);
    /// Marks the restoring of watches.
    pub const SET_WATCHES: Self = Self(-8);
}

/// What a client knows about its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SessionState {
    /// The connection looks sound. The session may still have ended without the client knowing.
    Connected,
    /// The client is connected to a server that has no quorum. Reads may be out of date by any time, and writes fail
    /// with [`Error::NotReadOnly`](crate::Error::NotReadOnly). The session gets another id with its next connection.
    ReadOnly,
    /// The client is looking for a server. The session may or may not be alive.
    Disconnected,
    /// A server said that the session has ended, or none could be reached for so long that the client gave it up.
    /// In that case the session and its nodes may last a while longer.
    Expired,
    /// A server refused a login.
    AuthFailed,
    /// The client closed the session or gave it up.
    Closed,
}

impl SessionState {
    /// Whether the session can never be used again.
    pub fn is_terminal(self) -> bool {
        !matches!(self, Self::Connected | Self::ReadOnly | Self::Disconnected)
    }
}

/// A client's view of its session at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Session {
    /// The session's id.
    pub id: SessionId,
    /// What the client knows of it.
    pub state: SessionState,
    /// The timeout that the server granted.
    pub timeout: Duration,
    /// How often the state has changed, so that a drop and a reconnect do not look like no change.
    pub changes: u64,
}
