//! Joins the workload's notes about a lock with the commits behind them.

use super::{LockNote, Resource};
use crate::CreateMode;
use crate::history::{Change, ClientId, EventId, EventKind, History, ProcessChange, Txn, TxnBody};
use crate::zk::{Error, Map, NodePath, Op, SessionId, SessionState, Set, Token, Xid};
use std::sync::Arc;

/// One client's attempt to take the lock.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// Who asked.
    pub client: ClientId,
    /// For what.
    pub resource: Resource,
    /// When it asked.
    pub requested: EventId,
    /// Its place in line: the commit of its first try at creating an ephemeral node, in its newest session.
    pub arrived: Option<EventId>,
    /// Whether another client deleted its node while it waited, so that it had to arrive again.
    pub evicted: bool,
    /// The most other clients that were asking or holding as it asked, got the lock or let go.
    pub rivals: usize,
    /// The grant, if it came.
    pub grant: Option<Grant>,
    /// When it gave up, let go or crashed.
    pub ended: Option<EventId>,
}

impl Attempt {
    fn new(client: ClientId, resource: Resource, requested: EventId) -> Self {
        Self { client, resource, requested, arrived: None, evicted: false, rivals: 0, grant: None, ended: None }
    }
}

/// The moment from which a client believes that it holds the lock.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    /// When.
    pub at: EventId,
    /// Its fencing token, if the lock has them.
    pub token: Option<Token>,
    /// The client's newest session at that moment.
    pub session: SessionId,
    /// The commit that ended that session, if one did.
    pub session_ended: Option<EventId>,
    /// The commit in which an operator deleted the node by which it holds, before or after the grant.
    pub node_deleted: Option<EventId>,
}

impl Grant {
    /// Whether the session had ended by `event`, or an operator had deleted the node.
    pub fn is_stale_at(&self, event: EventId) -> bool {
        self.has_expired_at(event) || self.node_deleted.is_some_and(|deleted| deleted <= event)
    }

    /// Whether the session had ended by `event`.
    pub fn has_expired_at(&self, event: EventId) -> bool {
        self.session_ended.is_some_and(|ended| ended <= event)
    }
}

struct Open<'a> {
    attempt: usize,
    session: SessionId,
    first_xid: Xid,
    /// When an operator deleted its node, by the parent of each that it has not made again.
    deleted: Map<&'a str, EventId>,
}

/// The attempts of one run.
#[derive(Debug)]
pub struct Attempts {
    /// All of them, in the order in which they began.
    pub all: Vec<Attempt>,
    granted: Vec<(usize, Grant)>,
}

impl Attempts {
    /// Those that `history` shows.
    pub fn of(history: &History) -> Arc<Self> {
        history.derived(|history| {
            let all = collect(history);
            let mut granted: Vec<_> =
                all.iter().enumerate().filter_map(|(index, it)| Some((index, it.grant?))).collect();
            granted.sort_unstable_by_key(|(_, grant)| grant.at);
            Self { all, granted }
        })
    }

    /// Those that got the lock, in the order in which they did.
    pub fn grants(&self) -> impl Iterator<Item = (&Attempt, Grant)> {
        self.granted.iter().map(|(index, grant)| (&self.all[*index], *grant))
    }
}

fn collect(history: &History) -> Vec<Attempt> {
    let (owners, ends) = (history.session_owners(), history.session_ends());
    let mut attempts: Vec<Attempt> = Vec::new();
    let mut open: Map<ClientId, Open> = Map::default();
    let mut places: Map<&NodePath, (usize, EventId)> = Map::default();
    // A client may queue a create while it has no connection, and send it when that attempt is over and another open.
    let (mut disconnected, mut may_send_late) = (Set::default(), Set::default());
    // What a client makes before it first asks, such as its entry in a list of members, is not what it holds by.
    let (mut has_asked, mut set_up) = (Set::default(), Set::default());
    for (id, event) in history.iter() {
        if let EventKind::Commit(txn) = &event.kind
            && owners.get(&txn.session).is_some_and(|client| !has_asked.contains(client))
            && asks_for_a_place(txn)
        {
            set_up.extend(txn.changes().first().map(Change::path));
        }
        if let EventKind::Session { client, state, .. } = event.kind {
            if state == SessionState::Disconnected {
                disconnected.insert(client)
            } else {
                disconnected.swap_remove(&client)
            };
        }
        match (event.note(), &event.kind) {
            (Some((client, &LockNote::Requested(resource))), &EventKind::Note { session, next_xid, .. }) => {
                has_asked.insert(client);
                open.insert(
                    client,
                    Open { attempt: attempts.len(), session, first_xid: next_xid, deleted: Map::default() },
                );
                attempts.push(Attempt { rivals: open.len() - 1, ..Attempt::new(client, resource, id) });
            }
            (Some((client, &LockNote::Granted(resource, token))), &EventKind::Note { session, .. }) => {
                let node_deleted = open.get(&client).and_then(|own| own.deleted.values().copied().min());
                let grant =
                    Some(Grant { at: id, token, session, session_ended: ends.get(&session).copied(), node_deleted });
                match open.get(&client) {
                    Some(own) if attempts[own.attempt].grant.is_none() => {
                        let attempt = &mut attempts[own.attempt];
                        (attempt.grant, attempt.rivals) = (grant, attempt.rivals.max(open.len() - 1));
                    }
                    Some(_) => {}
                    // A grant that nobody asked for still counts as a hold.
                    None => {
                        open.insert(
                            client,
                            Open { attempt: attempts.len(), session, first_xid: Xid(0), deleted: Map::default() },
                        );
                        attempts.push(Attempt { grant, rivals: open.len() - 1, ..Attempt::new(client, resource, id) });
                    }
                }
            }
            (Some((client, &(LockNote::GaveUp(_) | LockNote::Released(_)))), _)
            | (_, &EventKind::Process { client, change: ProcessChange::Crashed }) => {
                if let Some(own) = open.swap_remove(&client) {
                    let attempt = &mut attempts[own.attempt];
                    (attempt.ended, attempt.rivals) = (Some(id), attempt.rivals.max(open.len()));
                    if attempt.arrived.is_none() && disconnected.contains(&client) {
                        may_send_late.insert(client);
                    } else if attempt.grant.is_some() {
                        may_send_late.swap_remove(&client);
                    }
                }
            }
            (_, &EventKind::Session { client, session, state, .. }) if !state.is_terminal() => {
                // A place in line goes with its session.
                if let Some(open) = open.get_mut(&client).filter(|open| open.session != session)
                    && attempts[open.attempt].grant.is_none()
                {
                    (open.session, open.first_xid) = (session, Xid(0));
                    attempts[open.attempt].arrived = None;
                }
            }
            (_, EventKind::Commit(txn)) if !open.is_empty() && !txn.is_by_operator() && asks_for_a_place(txn) => {
                if let Some(open) = owners.get(&txn.session).and_then(|client| open.get_mut(client))
                    && open.session == txn.session
                    && txn.xid >= open.first_xid
                    && attempts[open.attempt].grant.is_none()
                {
                    attempts[open.attempt].arrived.get_or_insert(id);
                    txn.changes().first().and_then(|change| open.deleted.swap_remove(change.path().parent()));
                    places.extend(txn.changes().first().map(|change| (change.path(), (open.attempt, id))));
                }
            }
            (_, EventKind::Commit(txn)) if !places.is_empty() => {
                for change in txn.changes() {
                    let Change::Delete { path } = change else { continue };
                    let Some((index, created)) = places.swap_remove(path) else { continue };
                    let attempt = &mut attempts[index];
                    let node_deleted = (txn.is_by_operator() && !set_up.contains(path)).then_some(id);
                    if let Some(grant) = &mut attempt.grant {
                        grant.node_deleted = grant.node_deleted.or(node_deleted);
                        continue;
                    }
                    if let Some(own) = open.get_mut(&attempt.client).filter(|own| own.attempt == index) {
                        own.deleted.extend(node_deleted.map(|deleted| (path.parent(), deleted)));
                    }
                    if owners.get(&txn.session) != Some(&attempt.client) {
                        (attempt.arrived, attempt.evicted) = (None, true);
                    } else if attempt.arrived == Some(created) && may_send_late.contains(&attempt.client) {
                        attempt.arrived = places.values().filter(|(other, _)| *other == index).map(|(_, id)| *id).min();
                    }
                }
            }
            _ => {}
        }
    }
    attempts
}

/// Whether `txn` creates an ephemeral node, or tried to and found its fixed name taken.
fn asks_for_a_place(txn: &Txn) -> bool {
    match &txn.body {
        TxnBody::Refused(request, failure) => {
            let refused = request.ops().get(failure.index.unwrap_or(0));
            failure.error == Error::NodeExists
                && matches!(refused, Some(Op::Create { mode: CreateMode::Ephemeral, .. }))
        }
        _ => txn.changes().iter().any(|change| matches!(change, Change::Create { mode, .. } if mode.is_ephemeral())),
    }
}
