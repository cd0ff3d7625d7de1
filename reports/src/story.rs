//! Tells a failure in a few lines: who did what, which fault struck, which promise broke.

use std::{cmp::Reverse, time::Duration};
use zksim_models::{
    Error, Map, Op, Read, Request, SessionId, SessionState, Set, Xid, Zxid,
    check::{Property, Violation},
    history::{
        ClientId, Event, EventId, EventKind, FaultId, FaultKind, History, Injected, NodeId, ProcessChange, Role, Time,
        Txn, TxnBody,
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

type Call = (SessionId, Xid);

struct Writer<'a> {
    history: &'a History,
    owners: Map<SessionId, ClientId>,
    requests: Map<Call, &'a Request>,
    /// The calls whose client heard what came of them.
    answered: Set<Call>,
    /// Each fault, and when it was lifted.
    faults: Map<FaultId, (&'a Injected, Option<Time>)>,
    /// The parents of the nodes that were written.
    folders: Set<&'a str>,
    causes: Map<Zxid, &'a Txn>,
    essential: Set<EventId>,
    involved: Set<ClientId>,
}

/// The events that best explain `violation`, in at most `max_lines` lines. A history with calls tells it best.
pub fn story(history: &History, violation: &Violation, max_lines: usize) -> Vec<String> {
    let writer = Writer::new(history, violation);
    let mut chosen = writer.candidates(violation.at);
    let distances = writer.distances(&chosen);
    chosen.sort_by_key(|(weight, id)| (*weight, distances[id], Reverse(*id)));
    chosen.truncate(max_lines);
    chosen.sort_by_key(|(_, id)| *id);
    chosen
        .iter()
        .map(|(_, id)| format!("{:>10}  {}", history.time_of(*id), writer.words(&history.events[id.0])))
        .collect()
}

impl<'a> Writer<'a> {
    fn new(history: &'a History, violation: &Violation) -> Self {
        let (requests, answered, faults, folders, involved) = Default::default();
        let essential = violation.evidence.iter().copied().filter(|id| id.0 > 0).collect();
        let (owners, causes) = (history.session_owners(), history.commits().map(|(_, txn)| (txn.zxid, txn)).collect());
        let mut writer = Self { history, owners, requests, answered, faults, folders, causes, essential, involved };
        for event in &history.events {
            match &event.kind {
                EventKind::Call { session, xid, request, .. } => _ = writer.requests.insert((*session, *xid), request),
                EventKind::Return { session, xid, result, .. } if !is_unanswered(result) => {
                    writer.answered.insert((*session, *xid));
                }
                EventKind::Commit(txn) => {
                    writer.folders.extend(txn.changes().iter().map(|change| change.path().parent()))
                }
                EventKind::FaultBegan(id, injected) => _ = writer.faults.insert(*id, (injected, None)),
                EventKind::FaultEnded(id) => writer.faults[id].1 = Some(event.at),
                _ => {}
            }
        }
        // What is found only when the run is over points at its last event, whatever that was.
        if violation.at < history.last() {
            writer.essential.insert(violation.at);
        }
        let is_oversized =
            |(id, event): &(EventId, &Event)| *id < violation.at && matches!(event.kind, EventKind::Oversized { .. });
        writer.essential.extend(history.iter().find(is_oversized).map(|(id, _)| id));
        writer.involved =
            writer.essential.iter().filter_map(|id| writer.client_of(history.events.get(id.0)?)).collect();
        if !writer.involved.is_empty() {
            let faults = history.events.iter().filter(|event| matches!(event.kind, EventKind::FaultFired(_)));
            let struck: Vec<_> = faults.filter_map(|event| writer.client_of(event)).collect();
            writer.involved.extend(struck);
        }
        writer
    }

    /// The events up to `end` that are worth a line.
    fn candidates(&self, end: EventId) -> Vec<(Weight, EventId)> {
        let events = &self.history.events;
        let started = events.iter().position(|event| event.kind == EventKind::Started).unwrap_or(0);
        let commit = |id: &EventId| match &events.get(id.0)?.kind {
            EventKind::Commit(txn) => Some((txn.session, txn.xid)),
            _ => None,
        };
        let told_as_commits: Set<Call> = self.essential.iter().filter_map(commit).collect();
        // What each client has done since its last note, so that a loop is told once.
        let mut said: Map<ClientId, Set<String>> = Map::default();
        let mut cut_short: Set<(ClientId, bool)> = Set::default();
        let mut is_news = |event: &Event| match &event.kind {
            EventKind::Return { session, xid, result, .. }
                if !is_unanswered(result) && told_as_commits.contains(&(*session, *xid)) =>
            {
                false
            }
            // One read and one write are enough to tell of a dropped connection, however many calls it cuts short.
            EventKind::Return { client, session, xid, result } if is_unanswered(result) => {
                cut_short.insert((*client, self.requests[&(*session, *xid)].is_write()))
            }
            EventKind::Session { client, state: SessionState::Disconnected, .. } => {
                cut_short.iter().all(|(told, _)| told != client)
            }
            EventKind::Session { client, .. } => {
                cut_short.retain(|(told, _)| told != client);
                said.swap_remove(client);
                true
            }
            EventKind::Return { client, .. } => said.entry(*client).or_default().insert(self.words(event)),
            EventKind::Note { note, .. } if !note.is_told() => false,
            EventKind::Note { client, .. } | EventKind::Notified { client, .. } => {
                said.swap_remove(client);
                true
            }
            _ => true,
        };
        let weigh = |(id, event): (EventId, &Event)| match id {
            _ if self.essential.contains(&id) => Some((Weight::Essential, id)),
            _ if id.0 > started && id <= end && is_news(event) => Some((self.weigh(event)?, id)),
            _ => None,
        };
        self.history.iter().filter_map(weigh).collect()
    }

    /// How far each event is from an essential one, in lines. A client's own steps towards one count for most.
    fn distances(&self, lines: &[(Weight, EventId)]) -> Map<EventId, usize> {
        let mut distances: Map<EventId, usize> = lines.iter().map(|(_, id)| (*id, usize::MAX)).collect();
        let mut sweep = |lines: &mut dyn Iterator<Item = &(Weight, EventId)>, own_step: usize| {
            let (mut any, mut own) = (None, Map::default());
            for (weight, id) in lines {
                let client = self.client_of(&self.history.events[id.0]);
                if *weight == Weight::Essential {
                    any = Some(0);
                    own.insert(client, 0);
                }
                let nearest = [any, own.get(&client).copied(), Some(distances[id])].into_iter().flatten().min();
                distances.extend(nearest.map(|nearest| (*id, nearest)));
                any = any.map(|distance| distance + 3);
                own.entry(client).and_modify(|distance| *distance += own_step);
            }
        };
        sweep(&mut lines.iter().rev(), 1);
        sweep(&mut lines.iter(), 2);
        distances
    }

    fn client_of(&self, event: &Event) -> Option<ClientId> {
        match (&event.kind, event.kind.node()) {
            (EventKind::Commit(txn), _) => self.owners.get(&txn.session).copied(),
            (EventKind::FaultFired(id), _) => match self.faults[id].0.targets[..] {
                [NodeId::Client(client)] => Some(client),
                _ => None,
            },
            (_, Some(NodeId::Client(client))) => Some(client),
            _ => None,
        }
    }

    /// Whether a client made this change, and never heard so.
    fn went_unheard(&self, txn: &Txn) -> bool {
        let call = (txn.session, txn.xid);
        !txn.changes().is_empty() && self.requests.contains_key(&call) && !self.answered.contains(&call)
    }

    /// Whether a call only finds a parent missing, creates one, or reads its ACL. Recipes do that before their work begins.
    fn makes_a_folder<T>(&self, call: Call, result: &Result<T, Error>) -> bool {
        match self.requests[&call] {
            Request::Write(Op::Create { path, data, .. }) => {
                data.is_empty() && (self.folders.contains(&**path) || matches!(result, Err(Error::NoNode)))
            }
            request => {
                matches!(request, Request::Read { read: Read::GetAcl, .. }) && !matches!(result, Err(Error::NoAuth))
            }
        }
    }

    fn weigh(&self, event: &Event) -> Option<Weight> {
        let is_involved =
            self.involved.is_empty() || self.client_of(event).is_none_or(|client| self.involved.contains(&client));
        let weight = match &event.kind {
            EventKind::FaultFired(_) | EventKind::Broken { .. } => return Some(Weight::Essential),
            // The answer to its handshake was lost, so no client ever had this session.
            EventKind::Commit(txn) if txn.ends_session() && self.client_of(event).is_none() => return None,
            EventKind::Commit(txn) if txn.ends_session() || self.went_unheard(txn) => Weight::Upset,
            EventKind::Commit(txn) if is_reaping(txn) || txn.is_by_operator() => Weight::Upset,
            EventKind::Session { .. } | EventKind::Role { role: Role::Leading { .. }, .. } => Weight::Upset,
            EventKind::Process { change: ProcessChange::Restarted, .. } => Weight::Upset,
            // Clients send these by themselves, when a watcher is dropped or a session given up.
            EventKind::Return { session, xid, .. }
                if matches!(
                    self.requests[&(*session, *xid)],
                    Request::RemoveWatches { .. } | Request::CloseSession
                ) =>
            {
                return None;
            }
            EventKind::Return { result, .. } if is_unanswered(result) => Weight::Upset,
            EventKind::Return { session, xid, result, .. } if self.makes_a_folder((*session, *xid), result) => {
                return is_involved.then_some(Weight::Background);
            }
            EventKind::Note { note, .. } if !note.is_told() => return None,
            EventKind::Note { .. } | EventKind::Return { .. } | EventKind::Notified { .. } => Weight::Plot,
            _ => return None,
        };
        Some(if is_involved { weight } else { Weight::Background })
    }

    fn words(&self, event: &Event) -> String {
        let who = self.client_of(event).map_or("the ensemble".into(), |client| self.history.name(client));
        match &event.kind {
            EventKind::FaultFired(id) => {
                let (Injected { kind, description, .. }, lifted) = self.faults[id];
                let lasted = lifted.map(|lifted| rounded(lifted - event.at));
                match (kind, lasted) {
                    (
                        FaultKind::Reset
                        | FaultKind::Expiry
                        | FaultKind::LostReply
                        | FaultKind::OperatorDelete
                        | FaultKind::Restore,
                        _,
                    )
                    | (_, None) => {
                        format!("FAULT: {description}")
                    }
                    (_, Some(lasted)) => format!("FAULT for {lasted:?}: {description}"),
                }
            }
            kind @ EventKind::Broken { property: Property::Named(_), .. } => kind.to_string(),
            EventKind::Broken { summary, .. } => summary.to_string(),
            EventKind::Commit(txn) => match &txn.body {
                TxnBody::CloseSession(deletes) => match &deletes[..] {
                    [] => format!("the ensemble ends a session of {who}"),
                    [delete] => format!("the ensemble ends a session of {who}, and deletes {}", delete.path()),
                    _ => format!("the ensemble ends a session of {who}, and deletes {} nodes", deletes.len()),
                },
                _ if txn.is_by_operator() => format!("the ensemble commits for an operator: {txn}"),
                _ if is_reaping(txn) => format!("the ensemble reaps {}", txn.changes()[0].path()),
                _ => format!("the ensemble commits for {who}: {txn}"),
            },
            EventKind::Return { session, xid, result, .. } => {
                let outcome = result.as_ref().as_ref().map_or_else(|error| format!("{error:?}"), ToString::to_string);
                format!("{who}: {} -> {outcome}", self.requests[&(*session, *xid)])
            }

            EventKind::Session { session, server, .. } if self.opens(event, *session) => {
                format!("{who} opens a new session on {server}")
            }
            kind @ EventKind::Notified { cause: Some(cause), .. } => format!("{who} {kind}{}", self.by_whom(*cause)),
            kind => kind.node().map_or_else(|| kind.to_string(), |node| format!("{} {kind}", self.history.name(node))),
        }
    }

    fn by_whom(&self, zxid: Zxid) -> String {
        match self.causes.get(&zxid).and_then(|txn| Some((txn.ends_session(), self.owners.get(&txn.session)?))) {
            Some((true, client)) => format!(" (a session of {} ended)", self.history.name(*client)),
            Some((false, client)) => format!(" (by {})", self.history.name(*client)),
            None => String::new(),
        }
    }

    /// Whether `event` is the first that a client heard of `session`.
    fn opens(&self, event: &Event, session: SessionId) -> bool {
        let is_about_it =
            |other: &&Event| matches!(other.kind, EventKind::Session { session: of, .. } if of == session);
        self.history.events.iter().find(is_about_it) == Some(event)
    }
}

fn is_unanswered<T>(result: &Result<T, Error>) -> bool {
    matches!(result, Err(Error::ConnectionLoss | Error::SessionExpired))
}

/// Whether the leader deletes a container or TTL node of its own accord.
fn is_reaping(txn: &Txn) -> bool {
    txn.session == SessionId(0) && !txn.changes().is_empty()
}

fn rounded(duration: Duration) -> Duration {
    Duration::from_millis(duration.as_millis().max(1) as u64)
}
