use super::{AnyNote, ClientId, FaultId, Injected, NodeId, Note, ServerId, Time, Txn};
use crate::{
    Request, Response, Result, SessionId, SessionState, WatchedEvent, Xid, Zxid,
    check::{Identity, Property},
};
use std::sync::Arc;

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub at: Time,
    /// What.
    pub kind: EventKind,
}

impl Event {
    /// Its client and its note, if it is a note of this type.
    #[inline]
    pub fn note<N: Note>(&self) -> Option<(ClientId, &N)> {
        let EventKind::Note { client, note, .. } = &self.kind else { return None };
        Some((*client, note.get()?))
    }
}

/// What happened. `Call`, `Return` and `Message` are recorded only when a run asks for detail, as replays do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum EventKind {
    /// The workload noted something. `session` is the newest that its client has opened, and that session's
    /// later requests have an xid of at least `next_xid`.
    Note { client: ClientId, session: SessionId, next_xid: Xid, note: AnyNote },
    /// The ensemble committed a transaction. No server has shown it to a client yet.
    Commit(Arc<Txn>),
    /// A client learnt something about its session, from or while talking to `server`.
    Session { client: ClientId, session: SessionId, state: SessionState, server: ServerId },
    /// A server closed a session's connection.
    Dropped { server: ServerId, session: SessionId },
    /// A watch event woke a client. `cause` is the transaction, unless the event was found on reconnecting.
    Notified { client: ClientId, event: WatchedEvent, cause: Option<Zxid> },
    /// Something happened to a client process.
    Process { client: ClientId, change: ProcessChange },
    /// A server took a new role.
    Role { server: ServerId, role: Role },
    /// A fault was put in place.
    FaultBegan(FaultId, Box<Injected>),
    /// A fault made its first difference.
    FaultFired(FaultId),
    /// A fault was lifted.
    FaultEnded(FaultId),
    /// Set-up is over, and the workload and the fault plan start.
    Started,
    /// All faults are over.
    Healed,
    /// The run broke a property on the spot: a panic, an assertion, or one of the simulator's own invariants.
    Broken { property: Property, summary: Box<str>, identity: Box<Identity> },
    /// A client added a login that its session did not have.
    Login { client: ClientId, session: SessionId },
    /// A frame of `bytes` was over `limit`, so its receiver closed the connection.
    Oversized { receiver: NodeId, what: Box<str>, bytes: u32, limit: u32 },
    /// A client made a request.
    Call { client: ClientId, session: SessionId, xid: Xid, request: Box<Request> },
    /// A request was answered or given up.
    Return { client: ClientId, session: SessionId, xid: Xid, result: Box<Result<Response>> },
    /// A message arrived.
    Message(Box<Message>),
}

/// What happened to a client process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProcessChange {
    /// It stands still.
    Paused,
    /// It runs again.
    Resumed,
    /// It died without a word to the ensemble.
    Crashed,
    /// It starts afresh.
    Restarted,
    /// Its part of the workload is done.
    Finished,
}

/// What a server is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Role {
    /// It is not running.
    Down,
    /// It is electing or joining a leader, and serves no clients.
    Looking,
    /// It serves clients, following `leader`.
    Following { leader: ServerId },
    /// It serves clients, leading `epoch`.
    Leading { epoch: u32 },
}

/// A message that arrived, for pictures and logs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Who sent it.
    pub from: NodeId,
    /// Who got it.
    pub to: NodeId,
    /// When it was sent.
    pub sent: Time,
    /// What sort it is.
    pub kind: MessageKind,
    /// What it says, in a few words.
    pub label: String,
}

/// The sorts of message that a picture tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MessageKind {
    /// A ping or its answer, from a client or a server.
    Ping,
    /// A handshake, or the closing of a connection.
    Connection,
    /// A client's request.
    Request,
    /// The reply to one.
    Reply,
    /// A watch event.
    Notification,
    /// A vote, or a step in joining a leader.
    Election,
    /// A forward, proposal, ack or commit.
    Replication,
}
