//! The record of one run: what the workload saw, joined with what the ensemble committed.

mod disturbances;
mod ending;
mod event;
mod fault;
mod ids;
mod item;
mod mirror;
mod note;
mod remark;
mod roles;
mod txn;
mod view;
mod words;

pub use disturbances::Disturbances;
pub use ending::{Ending, Pending, Waiting};
pub use event::{Event, EventKind, Message, MessageKind, ProcessChange, Role};
pub use fault::{FaultId, FaultKind, Injected};
pub use ids::{ClientId, EventId, NodeId, ServerId, Time};
pub use item::{Item, Outcome};
pub use mirror::{Mirror, MirrorNode};
pub use note::{Activity, AnyNote, Note, Shown};
pub use remark::{Remark, TimedCall};
pub use roles::Roles;
pub use txn::{Change, Txn, TxnBody};
pub use view::View;

use crate::{Map, NodePath, SessionId, Set};
use std::{
    any::Any,
    sync::{Arc, Mutex},
    time::Duration,
};

/// Everything that checkers and reports know about a run.
#[derive(Debug, Default)]
pub struct History {
    /// How many servers there were.
    pub servers: usize,
    /// How many client processes there were.
    pub clients: usize,
    /// The parts that they played, if those have names.
    pub roles: Roles,
    /// The nodes that the tree started with, besides ZooKeeper's own.
    pub initial: Mirror,
    /// What happened. Virtual times tie, so the position here is the order.
    pub events: Vec<Event>,
    /// Why the run stopped.
    pub ending: Ending,
    /// The watches that servers still had for connected sessions when the run stopped.
    pub watches_left: Vec<(ClientId, NodePath)>,
    /// The positions in the fault plan of the faults that never took effect.
    pub idle_faults: Vec<usize>,
    /// How many faults the clients' code injected, besides those of the plan.
    pub faults_by_hand: usize,
    /// How often each of a test's own properties was checked.
    pub assertions: Map<Box<str>, u64>,
    /// The longest that a request can take while nothing disturbs it.
    pub round_trip: Duration,
    /// The longest that the engine takes to run a task that has been woken.
    pub reaction: Duration,
    /// What the clients and servers sent once the workload had started.
    pub traffic: Traffic,
    /// A digest of the run, the same with and without detail.
    pub trace_hash: u64,
    /// How many messages and timers the world handled.
    pub steps: u64,
    /// How many requests, replies and watch events the clients sent and got once the workload had started.
    pub client_steps: u64,
    /// What the other clients waited for when a test's own check failed, or its services did when an actor hung.
    pub waits: Vec<Waiting>,
    /// What else the report of a failure should say, such as where each thread stands.
    pub remarks: Vec<String>,
    derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

/// Counts of traffic. Pings, handshakes and set-up are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Traffic {
    /// Requests that clients sent.
    pub requests: u64,
    /// Watch events that clients received.
    pub notifications: u64,
    /// The wire size of the replies and events that clients received, length prefixes included.
    pub reply_bytes: u64,
    /// Messages between servers.
    pub server_messages: u64,
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.notifications += other.notifications;
        self.reply_bytes += other.reply_bytes;
        self.server_messages += other.server_messages;
    }
}

impl std::ops::SubAssign for Traffic {
    fn sub_assign(&mut self, part: Self) {
        self.requests -= part.requests;
        self.notifications -= part.notifications;
        self.reply_bytes -= part.reply_bytes;
        self.server_messages -= part.server_messages;
    }
}

impl History {
    /// The events with their ids.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (EventId, &Event)> {
        self.events.iter().enumerate().map(|(index, event)| (EventId(index), event))
    }

    /// The committed transactions, in order.
    pub fn commits(&self) -> impl DoubleEndedIterator<Item = (EventId, &Txn)> {
        self.iter().filter_map(|(id, event)| match &event.kind {
            EventKind::Commit(txn) => Some((id, &**txn)),
            _ => None,
        })
    }

    /// The notes of one type, in order.
    pub fn notes<N: Note>(&self) -> impl DoubleEndedIterator<Item = (EventId, ClientId, &N)> {
        self.iter().filter_map(|(id, event)| event.note().map(|(client, note)| (id, client, note)))
    }

    /// The notes of any type that a story tells, in order.
    pub fn told_notes(&self) -> impl DoubleEndedIterator<Item = (EventId, ClientId, &AnyNote)> {
        self.iter().filter_map(|(id, event)| match &event.kind {
            EventKind::Note { client, note, .. } if note.is_told() => Some((id, *client, note)),
            _ => None,
        })
    }

    /// The events before the first fault or dropped connection.
    pub fn before_any_fault(&self) -> impl Iterator<Item = (EventId, &Event)> {
        self.iter()
            .take_while(|(_, event)| !matches!(event.kind, EventKind::FaultBegan(..) | EventKind::Dropped { .. }))
    }

    /// What reports call `node`.
    pub fn name(&self, node: impl Into<NodeId>) -> String {
        self.roles.name(node)
    }

    /// The last event.
    pub fn last(&self) -> EventId {
        EventId(self.events.len().saturating_sub(1))
    }

    /// When an event happened.
    pub fn time_of(&self, id: EventId) -> Time {
        self.events[id.0].at
    }

    /// How long a recipe may take for a few requests of its own, such as those that clean up after a call.
    pub fn grace(&self) -> Duration {
        10 * self.round_trip
    }

    /// The client that opened each session.
    pub fn session_owners(&self) -> Map<SessionId, ClientId> {
        let opened = |event: &Event| match event.kind {
            EventKind::Session { client, session, .. } => Some((session, client)),
            _ => None,
        };
        self.events.iter().filter_map(opened).collect()
    }

    /// The commit that ended each session that has ended.
    pub fn session_ends(&self) -> Map<SessionId, EventId> {
        self.commits().rev().filter(|(_, txn)| txn.ends_session()).map(|(id, txn)| (txn.session, id)).collect()
    }

    /// The commits in which an operator deleted ephemeral nodes, each with the owners of those.
    pub fn evictions(&self) -> Map<EventId, Set<ClientId>> {
        let mut evictions: Map<_, Set<_>> = Map::default();
        let Some((last, _)) = self.commits().rfind(|(_, txn)| txn.is_by_operator()) else { return evictions };
        let (mut tree, owners) = (self.initial.clone(), self.session_owners());
        for (id, txn) in self.commits().take_while(|(id, _)| *id <= last) {
            if txn.is_by_operator() {
                let owner = |change: &Change| owners.get(&tree.nodes.get(change.path())?.owner?);
                evictions.entry(id).or_default().extend(txn.changes().iter().filter_map(owner));
            }
            tree.apply(id, txn);
        }
        evictions
    }

    /// What `derive` makes of this history. It runs once for each type `T`, however many checkers ask.
    pub fn derived<T: Any + Send + Sync>(&self, derive: impl FnOnce(&Self) -> T) -> Arc<T> {
        let known = || self.derived.lock().expect("nothing panics under this lock");
        let found = known().iter().find(|value| value.is::<T>()).and_then(|value| value.clone().downcast().ok());
        found.unwrap_or_else(|| {
            let value = Arc::new(derive(self));
            known().push(value.clone());
            value
        })
    }
}
