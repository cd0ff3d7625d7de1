//! The marks and arrows of a timeline.

use super::{ENSEMBLE_LANE, Words, lane};
use serde::Serialize;
use std::collections::BTreeSet;
use zksim_models::{
    Map, SessionId,
    check::Violation,
    history::{EventKind, FaultId, History, Injected, MessageKind, NodeId, ProcessChange, Shown, TxnBody},
};

/// How an event is drawn. `look.js` has a colour for each.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Ping,
    Connection,
    Request,
    Reply,
    Notification,
    Election,
    Replication,
    /// What the workload saw.
    Note,
    /// A session or a process came or went.
    Upset,
    Fault,
    /// What a bar or a band shows already, or is no surprise.
    Routine,
    Call,
    Commit,
    /// It is listed, and not drawn.
    Aside,
}

/// An event's microsecond, lane, kind and words, and for a message its sender's lane and when it was sent.
#[derive(Serialize)]
pub(super) struct Row(u64, usize, Kind, usize, #[serde(skip_serializing_if = "Option::is_none")] Option<(usize, u64)>);

fn kind(event: &EventKind) -> Kind {
    match event {
        EventKind::Message(message) => match message.kind {
            MessageKind::Ping => Kind::Ping,
            MessageKind::Connection => Kind::Connection,
            MessageKind::Request => Kind::Request,
            MessageKind::Reply => Kind::Reply,
            MessageKind::Notification => Kind::Notification,
            MessageKind::Election => Kind::Election,
            MessageKind::Replication => Kind::Replication,
        },
        EventKind::Note { note, .. } if !note.is_told() => Kind::Aside,
        EventKind::Role { .. } | EventKind::FaultBegan(..) | EventKind::FaultEnded(_) => Kind::Aside,
        EventKind::Note { note, .. } if note.shown() == Shown::Routine => Kind::Routine,
        EventKind::Dropped { .. }
        | EventKind::Process { change: ProcessChange::Finished | ProcessChange::Paused, .. } => Kind::Routine,
        EventKind::Note { .. } | EventKind::Started | EventKind::Healed => Kind::Note,
        EventKind::Commit(txn) if txn.ends_session() || txn.is_by_operator() => Kind::Upset,
        EventKind::Commit(_) => Kind::Commit,
        EventKind::Session { .. } | EventKind::Process { .. } | EventKind::Oversized { .. } => Kind::Upset,
        EventKind::FaultFired(_) | EventKind::Broken { .. } => Kind::Fault,
        EventKind::Call { .. } | EventKind::Return { .. } | EventKind::Notified { .. } | EventKind::Login { .. } => {
            Kind::Call
        }
    }
}

pub(super) fn rows(history: &History, words: &mut Words) -> Vec<Row> {
    let owners = history.session_owners();
    let owner = |session: SessionId| match owners.get(&session) {
        Some(client) => history.name(*client),
        None if session == SessionId::default() => "the leader".into(),
        None => format!("session {session}"),
    };
    let mut faults: Map<FaultId, &Injected> = Map::default();
    let mut rows = Vec::with_capacity(history.events.len());
    for event in &history.events {
        let (mut node, mut origin): (Option<NodeId>, _) = (event.kind.node(), None);
        let text = match &event.kind {
            EventKind::Message(message) => {
                origin = Some((lane(history, message.from), message.sent.0));
                message.label.clone()
            }
            EventKind::Commit(txn) => match &txn.body {
                TxnBody::CloseSession(_) => format!("ends the session of {}", owner(txn.session)),
                TxnBody::OpenSession(_) => format!("{}: open a session", owner(txn.session)),
                _ if txn.is_by_operator() => format!("an operator: {txn}"),
                _ => format!("{}: {txn}", owner(txn.session)),
            },
            EventKind::Dropped { session, .. } => format!("closes the connection of {}", owner(*session)),
            EventKind::FaultBegan(id, fault) => {
                faults.insert(*id, fault);
                format!("fault is set: {}", fault.description)
            }
            EventKind::FaultFired(id) => {
                node = faults[id].targets.first().copied();
                format!("fault: {}", faults[id].description)
            }
            EventKind::FaultEnded(id) => format!("fault is over: {}", faults[id].description),

            other => other.to_string(),
        };
        let lane = node.map_or(ENSEMBLE_LANE, |node| lane(history, node));
        rows.push(Row(event.at.0, lane, kind(&event.kind), words.id(text), origin));
    }
    rows
}

/// The faults that struck before the violation, its evidence, and the violation itself.
pub(super) fn landmarks(history: &History, violation: Option<&Violation>) -> Vec<usize> {
    let end = violation.map_or(history.last(), |violation| violation.at);
    let struck = history.iter().filter(|(id, event)| *id <= end && matches!(event.kind, EventKind::FaultFired(_)));
    let evidence = violation.into_iter().flat_map(|violation| violation.evidence.iter().copied().chain([violation.at]));
    // A node that was there from the start is dated to event 0, which has nothing to do with it.
    let landmarks: BTreeSet<_> = struck.map(|(id, _)| id).chain(evidence).map(|id| id.0).filter(|id| *id > 0).collect();
    landmarks.into_iter().collect()
}

pub(super) fn started(history: &History) -> usize {
    history.events.iter().position(|event| event.kind == EventKind::Started).unwrap_or(0)
}
