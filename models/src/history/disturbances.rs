//! Tells, at each point of a history, since when nothing can have held a client up.

use super::{ClientId, Event, EventKind, FaultId, FaultKind, NodeId, ProcessChange, Role, ServerId, Time};
use crate::{Map, SessionId, SessionState, Set};
use std::time::Duration;

/// Follows a history event by event. A client is disturbed by a fault on itself, the servers or the network, by an
/// election, and while it lacks a connection. A fault on another client does not disturb it.
#[derive(Debug, Default)]
pub struct Disturbances {
    /// The faults in place: the client that each is confined to, and how long it outlasts its end.
    faults: Map<FaultId, (Option<ClientId>, Duration)>,
    not_serving: Set<ServerId>,
    /// A deposed leader holds its clients up until it notices.
    leaders: Set<ServerId>,
    /// When the last disturbance of all clients ended.
    ended: Time,
    clients: Map<ClientId, Connections>,
}

#[derive(Debug, Default)]
struct Connections {
    /// Whether each live session is connected.
    sessions: Map<SessionId, bool>,
    /// When the last disturbance of this client alone ended.
    ended: Time,
}

impl Connections {
    fn are_sound(&self) -> bool {
        !self.sessions.is_empty() && self.sessions.values().all(|is_connected| *is_connected)
    }
}

impl Disturbances {
    /// Takes in the next event.
    pub fn apply(&mut self, event: &Event) {
        match event.kind {
            // These only wait, until they reset a connection or restart the servers.
            EventKind::FaultBegan(_, ref fault) if matches!(fault.kind, FaultKind::LostReply | FaultKind::Restore) => {}
            EventKind::FaultBegan(id, ref fault) => {
                let client = if let [NodeId::Client(client)] = fault.targets[..] { Some(client) } else { None };
                self.faults.insert(id, (client, fault.delay));
            }
            EventKind::FaultEnded(id) => match self.faults.swap_remove(&id) {
                Some((Some(client), _)) => self.clients.entry(client).or_default().ended = event.at,
                Some((None, delay)) => {
                    // The delays of faults that are in place together add up.
                    let others: Duration = self.faults.values().map(|(_, delay)| *delay).sum();
                    self.ended = self.ended.max(event.at + delay + others);
                }
                None => {}
            },
            EventKind::Role { server, role: Role::Down | Role::Looking } => {
                self.not_serving.insert(server);
                self.leaders.swap_remove(&server);
            }
            EventKind::Role { server, role } => {
                self.not_serving.swap_remove(&server);
                self.leaders.extend(matches!(role, Role::Leading { .. }).then_some(server));
                self.ended = self.ended.max(event.at);
            }
            EventKind::Session { client, session, state, .. } => {
                let own = self.clients.entry(client).or_default();
                if !own.are_sound() {
                    own.ended = event.at;
                }
                match state {
                    _ if state.is_terminal() => own.sessions.swap_remove(&session),
                    _ => own.sessions.insert(session, state == SessionState::Connected),
                };
            }
            EventKind::Process { client, change: ProcessChange::Crashed } => _ = self.clients.swap_remove(&client),
            _ => {}
        }
    }

    /// When the last disturbance of `client` ended, or [`Time::NEVER`] while one lasts.
    pub fn undisturbed_since(&self, client: ClientId) -> Time {
        let is_struck = self.faults.values().any(|(target, _)| target.is_none_or(|target| target == client));
        let is_settled = self.not_serving.is_empty() && self.leaders.len() <= 1;
        match self.clients.get(&client) {
            Some(own) if own.are_sound() && !is_struck && is_settled => own.ended.max(self.ended),
            _ => Time::NEVER,
        }
    }
}
