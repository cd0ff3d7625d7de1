//! Tells a failure in a few lines: who did what, which fault struck, which promise broke.

use zksim_models::{
    Map, Request, SessionId, Set, Xid,
    check::Violation,
    history::{
        ClientId, Event, EventId, EventKind, FaultId, History, Injected, NodeId, Note, ProcessChange, Role, TxnBody,
    },
};

/// How much an event matters to a story, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Essential,
    /// A session, process or leader came or went, or a call went wrong.
    Upset,
    /// What the clients involved did.
    Plot,
    Background,
}

struct Teller<'a> {
    history: &'a History,
    owners: Map<SessionId, ClientId>,
    requests: Map<(SessionId, Xid), &'a Request>,
    faults: Map<FaultId, &'a Injected>,
    involved: Set<ClientId>,
}

/// The events that best explain `violation`, in at most `max_lines` lines. A history with calls tells it best.
pub fn story(history: &History, violation: &Violation, max_lines: usize) -> Vec<String> {
    let essential: Set<EventId> = violation.evidence.iter().copied().collect();
    let teller = Teller::new(history, essential.iter().copied().chain([violation.at]));
    let started = history.events.iter().position(|event| event.kind == EventKind::Started).unwrap_or(0);
    let weigh = |(id, event): (EventId, &Event)| match teller.weigh(event) {
        _ if essential.contains(&id) && id.0 > 0 => Some((Weight::Essential, id)),
        Some(_) if id == violation.at => Some((Weight::Essential, id)),
        weight => weight.filter(|_| id.0 > started && id <= violation.at).map(|weight| (weight, id)),
    };
    let mut chosen: Vec<_> = history.iter().filter_map(weigh).collect();
    // Among equals, what is nearest to something essential explains most.
    let landmarks: Vec<_> =
        chosen.iter().filter(|(weight, _)| *weight == Weight::Essential).map(|(_, id)| *id).collect();
    let distance = |id: EventId| {
        let next = landmarks.partition_point(|landmark| *landmark < id);
        landmarks[next.saturating_sub(1)..].iter().take(2).map(|landmark| landmark.0.abs_diff(id.0)).min()
    };
    chosen.sort_by_key(|(weight, id)| (*weight, distance(*id), std::cmp::Reverse(*id)));
    chosen.truncate(max_lines);
    chosen.sort_by_key(|(_, id)| *id);
    chosen
        .iter()
        .map(|(_, id)| format!("{:>10}  {}", history.time_of(*id), teller.words(&history.events[id.0])))
        .collect()
}

impl<'a> Teller<'a> {
    fn new(history: &'a History, essential: impl Iterator<Item = EventId>) -> Self {
        let (requests, faults, involved) = Default::default();
        let mut teller = Self { history, owners: history.session_owners(), requests, faults, involved };
        for event in &history.events {
            match &event.kind {
                EventKind::Call { session, xid, request, .. } => _ = teller.requests.insert((*session, *xid), request),
                EventKind::FaultBegan(id, injected) => _ = teller.faults.insert(*id, injected),
                _ => {}
            }
        }
        teller.involved = essential.filter_map(|id| teller.client_of(teller.history.events.get(id.0)?)).collect();
        teller
    }

    fn client_of(&self, event: &Event) -> Option<ClientId> {
        match (&event.kind, event.kind.node()) {
            (EventKind::Commit(txn), _) => self.owners.get(&txn.session).copied(),
            (_, Some(NodeId::Client(client))) => Some(client),
            _ => None,
        }
    }

    fn weigh(&self, event: &Event) -> Option<Weight> {
        let is_involved =
            self.involved.is_empty() || self.client_of(event).is_none_or(|client| self.involved.contains(&client));
        let weight = match &event.kind {
            EventKind::FaultFired(_) | EventKind::Broken { .. } => return Some(Weight::Essential),
            EventKind::Commit(txn) if txn.ends_session() => Weight::Upset,
            EventKind::Session { .. } | EventKind::Role { role: Role::Leading { .. }, .. } => Weight::Upset,
            EventKind::Process { change: ProcessChange::Resumed | ProcessChange::Restarted, .. } => Weight::Upset,
            EventKind::Return { result, .. } if **result == Err(zksim_models::Error::ConnectionLoss) => Weight::Upset,
            EventKind::Note { note: Note::Sometimes(..), .. } => return None,
            EventKind::Note { .. } | EventKind::Return { .. } | EventKind::Notified { .. } => Weight::Plot,
            _ => return None,
        };
        Some(if is_involved { weight } else { Weight::Background })
    }

    fn words(&self, event: &Event) -> String {
        let who = self.client_of(event).map_or("the leader".into(), |client| client.to_string());
        match &event.kind {
            EventKind::FaultFired(id) => format!("FAULT: {}", self.faults[id].description),
            EventKind::Broken { summary, .. } => summary.to_string(),
            EventKind::Commit(txn) => match &txn.body {
                TxnBody::CloseSession(deletes) => match &deletes[..] {
                    [] => format!("the ensemble ends the session of {who}"),
                    [delete] => format!("the ensemble ends the session of {who}, and deletes {}", delete.path()),
                    _ => format!("the ensemble ends the session of {who}, and deletes {} nodes", deletes.len()),
                },
                _ => format!("the ensemble commits for {who}: {txn}"),
            },
            EventKind::Return { session, xid, result, .. } => {
                let outcome = result.as_ref().as_ref().map_or_else(|error| format!("{error:?}"), ToString::to_string);
                format!("{who}: {} -> {outcome}", self.requests[&(*session, *xid)])
            }
            kind => kind.node().map_or_else(|| kind.to_string(), |node| format!("{node} {kind}")),
        }
    }
}
