//! Everything that travels on a link.

use crate::{
    protocol::{Handshake, ToClient, ToServer},
    server::{Ballot, ToFollower, ToLeader},
};
use zksim_models::{Xid, history::MessageKind};

/// The large kinds are boxed. Most messages are a zxid, and moving each as if it were a reply cost more.
/// A tag of a whole word is quicker to test and to copy than one packed into a message.
#[derive(Debug)]
#[repr(u64)]
pub(crate) enum Payload {
    ToServer(Box<ToServer>),
    ToClient(Box<ToClient>),
    ToLeader(ToLeader),
    ToFollower(ToFollower),
    Ballot(Box<Ballot>),
    /// The other end has closed the link, or it was reset.
    Closed,
}

impl Payload {
    /// Whether it passes between servers for any purpose but a ping.
    #[inline]
    pub fn is_server_work(&self) -> bool {
        let is_ping =
            matches!(self, Self::ToLeader(ToLeader::Pong(_))) | matches!(self, Self::ToFollower(ToFollower::Ping));
        matches!(self, Self::ToLeader(_) | Self::ToFollower(_) | Self::Ballot(_)) & !is_ping
    }

    pub fn kind(&self) -> MessageKind {
        match self {
            Self::ToServer(message) => match **message {
                ToServer::Handshake(_) => MessageKind::Connection,
                ToServer::Request(Xid::PING, _) => MessageKind::Ping,
                ToServer::Request(..) => MessageKind::Request,
            },
            Self::ToClient(message) => match **message {
                ToClient::Welcome(_) => MessageKind::Connection,
                ToClient::Reply(Xid::PING, ..) => MessageKind::Ping,
                ToClient::Reply(..) => MessageKind::Reply,
                ToClient::Event(..) => MessageKind::Notification,
            },
            Self::Closed => MessageKind::Connection,
            _ if !self.is_server_work() => MessageKind::Ping,
            Self::ToLeader(ToLeader::Forward(_) | ToLeader::Ack(_))
            | Self::ToFollower(ToFollower::Propose(..) | ToFollower::Commit(_) | ToFollower::Answer(_)) => {
                MessageKind::Replication
            }
            Self::ToLeader(_) | Self::ToFollower(_) | Self::Ballot(_) => MessageKind::Election,
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::ToServer(message) => match &**message {
                ToServer::Handshake(Handshake { resume: Some((session, _)), .. }) => {
                    format!("resume session {session}")
                }
                ToServer::Handshake(_) => "open a session".into(),
                ToServer::Request(_, request) => request.to_string(),
            },
            Self::ToClient(message) => match &**message {
                ToClient::Welcome(Some(welcome)) => format!("session {}", welcome.session),
                ToClient::Welcome(None) => "the session has expired".into(),
                ToClient::Reply(Xid::PING, ..) => "ping".into(),
                ToClient::Reply(_, _, Ok(response)) => response.to_string(),
                ToClient::Reply(_, _, Err(error)) => format!("{error:?}"),
                ToClient::Event(event, _) => format!("{:?} {}", event.event_type, event.path),
            },
            Self::ToLeader(message) => message.to_string(),
            Self::ToFollower(message) => message.to_string(),
            Self::Ballot(ballot) => ballot.to_string(),
            Self::Closed => "connection closed".into(),
        }
    }
}
