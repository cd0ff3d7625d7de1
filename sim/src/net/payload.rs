//! Everything that travels on a link.

use crate::{
    protocol::{ToClient, ToServer},
    server::{Ballot, ToFollower, ToLeader},
};
use zksim_models::{Xid, history::MessageKind};

#[derive(Debug)]
pub(crate) enum Payload {
    ToServer(ToServer),
    ToClient(ToClient),
    ToLeader(ToLeader),
    ToFollower(ToFollower),
    Ballot(Ballot),
    /// The other end has closed the link, or it was reset.
    Closed,
}

impl Payload {
    pub fn kind(&self) -> MessageKind {
        match self {
            Self::ToServer(ToServer::Request(Xid::PING, _))
            | Self::ToClient(ToClient::Reply(Xid::PING, ..))
            | Self::ToLeader(ToLeader::Pong(_))
            | Self::ToFollower(ToFollower::Ping) => MessageKind::Ping,
            Self::ToServer(ToServer::Handshake(_)) | Self::ToClient(ToClient::Welcome(_)) | Self::Closed => {
                MessageKind::Connection
            }
            Self::ToServer(ToServer::Request(..)) => MessageKind::Request,
            Self::ToClient(ToClient::Reply(..)) => MessageKind::Reply,
            Self::ToClient(ToClient::Event(..)) => MessageKind::Notification,
            Self::ToLeader(ToLeader::Forward(_) | ToLeader::Ack(_))
            | Self::ToFollower(ToFollower::Propose(..) | ToFollower::Commit(_) | ToFollower::Answer(_)) => {
                MessageKind::Replication
            }
            Self::ToLeader(_) | Self::ToFollower(_) | Self::Ballot(_) => MessageKind::Election,
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::ToServer(ToServer::Handshake(handshake)) => match handshake.resume {
                Some((session, _)) => format!("resume session {session}"),
                None => "open a session".into(),
            },
            Self::ToServer(ToServer::Request(_, request)) => request.to_string(),
            Self::ToClient(ToClient::Welcome(Some(welcome))) => format!("session {}", welcome.session),
            Self::ToClient(ToClient::Welcome(None)) => "the session has expired".into(),
            Self::ToClient(ToClient::Reply(Xid::PING, ..)) => "ping".into(),
            Self::ToClient(ToClient::Reply(_, _, Ok(response))) => response.to_string(),
            Self::ToClient(ToClient::Reply(_, _, Err(error))) => format!("{error:?}"),
            Self::ToClient(ToClient::Event(event, _)) => format!("{:?} {}", event.event_type, event.path),
            Self::ToLeader(message) => message.to_string(),
            Self::ToFollower(message) => message.to_string(),
            Self::Ballot(ballot) => ballot.to_string(),
            Self::Closed => "connection closed".into(),
        }
    }
}
