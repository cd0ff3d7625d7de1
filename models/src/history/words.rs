//! Events in plain words, for logs, stories and pictures.

use super::{Change, EventKind, NodeId, ProcessChange, Role, Txn, TxnBody};
use crate::{EventType, SessionState};
use std::fmt;

impl EventKind {
    /// Whom the event happened to. Its words follow that node's name.
    pub fn node(&self) -> Option<NodeId> {
        match self {
            Self::Note { client, .. }
            | Self::Session { client, .. }
            | Self::Notified { client, .. }
            | Self::Process { client, .. }
            | Self::Login { client, .. }
            | Self::Call { client, .. }
            | Self::Return { client, .. } => Some(NodeId::Client(*client)),
            Self::Dropped { server, .. } | Self::Role { server, .. } => Some(NodeId::Server(*server)),
            Self::Oversized { receiver, .. } => Some(*receiver),
            Self::Message(message) => Some(message.to),
            _ => None,
        }
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Note { note, .. } => fmt::Display::fmt(&**note, f),
            Self::Commit(txn) => write!(f, "commit {}: {txn}", txn.zxid),
            Self::Session { state: SessionState::Connected, server, .. } => write!(f, "connects to {server}"),
            Self::Session { state: SessionState::ReadOnly, server, .. } => {
                write!(f, "connects to {server}, which has no quorum and is read-only")
            }
            Self::Session { state: SessionState::Disconnected, server, .. } => {
                write!(f, "loses its connection to {server}")
            }
            Self::Session { state: SessionState::Expired, .. } => f.write_str("learns that its session has expired"),
            Self::Session { state: SessionState::AuthFailed, .. } => f.write_str("is refused its login"),
            Self::Session { state: SessionState::Closed, .. } => f.write_str("closes its session"),
            Self::Dropped { session, .. } => write!(f, "closes the connection of session {session}"),
            Self::Notified { event, .. } => match event.event_type {
                EventType::NodeCreated => write!(f, "hears that {} was created", event.path),
                EventType::NodeDeleted => write!(f, "hears that {} was deleted", event.path),
                EventType::NodeChildrenChanged => write!(f, "hears that the children of {} changed", event.path),
                _ => write!(f, "hears that {} changed", event.path),
            },
            Self::Process { change, .. } => f.write_str(match change {
                ProcessChange::Paused => "is paused",
                ProcessChange::Resumed => "runs again",
                ProcessChange::Crashed => "crashes",
                ProcessChange::Restarted => "restarts",
                ProcessChange::Finished => "is done",
            }),
            Self::Role { role: Role::Down, .. } => f.write_str("is down"),
            Self::Role { role: Role::Looking, .. } => f.write_str("looks for a leader"),
            Self::Role { role: Role::Following { leader }, .. } => write!(f, "follows {leader}"),
            Self::Role { role: Role::Leading { epoch }, .. } => write!(f, "leads epoch {epoch}"),
            Self::FaultBegan(id, fault) => write!(f, "fault {}: {}", id.0, fault.description),
            Self::FaultFired(id) => write!(f, "fault {} takes effect", id.0),
            Self::FaultEnded(id) => write!(f, "fault {} ends", id.0),
            Self::Started => f.write_str("the workload starts"),
            Self::Healed => f.write_str("all faults are over"),
            Self::Oversized { what, bytes, limit, .. } => {
                write!(f, "closes the connection: {what} has {bytes} bytes, and the frame limit is {limit}")
            }
            Self::Login { .. } => f.write_str("adds a login to its session"),
            Self::Broken { property, summary, .. } => write!(f, "{}: {summary}", property.failed()),
            Self::Call { request, .. } => write!(f, "sends {request}"),
            Self::Return { result, .. } => match &**result {
                Ok(response) => write!(f, "gets {response}"),
                Err(error) => write!(f, "gets {error:?}"),
            },
            Self::Message(message) => write!(f, "hears from {}: {}", message.from, message.label),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self {
            Self::Create { .. } => "create",
            Self::Delete { .. } => "delete",
            Self::SetData { .. } => "setData",
            Self::SetAcl { .. } => "setACL",
            Self::Check { .. } => "check",
        };
        write!(f, "{verb} {}", self.path())
    }
}

impl fmt::Display for Txn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 3;
        match &self.body {
            TxnBody::OpenSession(_) => return write!(f, "open session {}", self.session),
            TxnBody::Refused(request, failure) => return write!(f, "refuse {request} with {:?}", failure.error),
            TxnBody::CloseSession(deletes) => {
                write!(f, "end session {}{}", self.session, if deletes.is_empty() { "" } else { ", " })?;
            }
            TxnBody::Write(_) | TxnBody::Multi(_) => {}
        }
        let shown: Vec<_> = self.changes().iter().take(SHOWN).map(Change::to_string).collect();
        f.write_str(&shown.join(", "))?;
        match self.changes().len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
