//! Joins the workload's notes about a queue with the commits behind them.

use std::{sync::Arc, time::Duration};

use crate::families::queue::QueueNote;
use crate::history::{Change, ClientId, Disturbances, EventId, EventKind, History, Item, Outcome, ProcessChange, Time};
use crate::zk::{Map, NodePath, SessionId, SessionState, Set};

/// How long a take may keep an item that it has removed, besides a few round trips.
const HANDOVER: Duration = Duration::from_secs(1);

/// One handing out of an item.
#[derive(Clone, Copy, Debug)]
pub(super) struct Take {
    pub client: ClientId,
    pub began: EventId,
    pub ended: EventId,
}

/// The commit that deleted the last node that held an item.
#[derive(Clone, Copy, Debug)]
pub(super) struct Removal {
    pub at: EventId,
    pub by: Option<ClientId>,
    /// Why no take need return it.
    pub excuse: Option<&'static str>,
}

/// All that happened to one item.
#[derive(Clone, Debug, Default)]
pub(super) struct ItemRecord {
    pub priority: u8,
    pub delay: Duration,
    pub put_began: Option<EventId>,
    pub put_ended: Option<(EventId, Outcome)>,
    /// The first commit that wrote it.
    pub stored: Option<EventId>,
    /// How many nodes hold it at the end.
    pub copies: usize,
    pub removal: Option<Removal>,
    pub takes: Vec<Take>,
    /// Whether an operator deleted a node of its producer during its put, which may then have been made twice.
    pub is_in_doubt: bool,
}

impl ItemRecord {
    fn excuse_removal(&mut self, why: &'static str) {
        self.removal.iter_mut().for_each(|removal| removal.excuse = Some(why));
    }

    /// The event up to which it was surely in the queue, with no take of it under way.
    fn waits_until(&self) -> EventId {
        let removed = self.removal.map(|removal| removal.at);
        let takes = self.takes.iter().filter(|take| removed.is_none_or(|removed| removed >= take.ended));
        takes.map(|take| take.began).chain(removed).min().unwrap_or(EventId(usize::MAX))
    }
}

/// Stored items whose puts have returned, kept so as to find quickly one that a take should have seen.
pub(super) struct Acknowledged {
    /// By the return of each put: the item, of those acknowledged so far, that waits longest.
    longest: Vec<(EventId, Waiter)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiter {
    until: EventId,
    put: EventId,
    item: Item,
}

impl Acknowledged {
    pub fn among<'a>(records: impl Iterator<Item = (&'a Item, &'a ItemRecord)>) -> Self {
        let entry = |(&item, record): (&Item, &ItemRecord)| {
            let (put, _) = record
                .put_ended
                .filter(|(_, outcome)| *outcome == Outcome::Done && !record.is_in_doubt && record.delay.is_zero())?;
            Some((put.max(record.stored?), Waiter { until: record.waits_until(), put, item }))
        };
        let mut longest: Vec<_> = records.filter_map(entry).collect();
        longest.sort_unstable();
        for index in 1..longest.len() {
            longest[index].1 = longest[index].1.max(longest[index - 1].1);
        }
        Self { longest }
    }

    /// An item, and the return of its put, that was acknowledged before `began` and still waited at `ended`.
    pub fn waiting_through(&self, began: EventId, ended: EventId) -> Option<(Item, EventId)> {
        let (_, waiter) = self.longest[..self.longest.partition_point(|(put, _)| *put < began)].last()?;
        (waiter.until > ended).then_some((waiter.item, waiter.put))
    }
}

/// What a session has removed from the queue and not yet handed to the workload.
struct InHand {
    items: Vec<Item>,
    /// When the last of them was removed.
    since: Time,
    /// Whether the take has returned while the client could not learn of the removal.
    is_unreported: bool,
}

/// Works out which items went with a taker's session.
#[derive(Default)]
struct Takers {
    in_hand: Map<SessionId, InHand>,
    disturbances: Disturbances,
    /// The clients whose last take was dropped. They have no call under way that could return the item.
    dropped: Set<ClientId>,
    /// The sessions that lack a connection, and those of dead processes.
    disconnected: Set<SessionId>,
    clients: Map<SessionId, ClientId>,
}

impl Takers {
    /// Forgets what an undisturbed take has had the time to return: a later end of the session explains nothing.
    fn forget_overdue(&mut self, now: Time, history: &History) {
        self.in_hand.retain(|session, held| {
            let Some(client) = self.clients.get(session).filter(|client| !self.dropped.contains(*client)) else {
                return true;
            };
            self.disconnected.contains(session)
                || now - held.since.max(self.disturbances.undisturbed_since(*client)) <= HANDOVER + history.grace()
        });
    }

    fn take_returned(&mut self, client: ClientId, session: SessionId, item: Option<Item>) {
        self.dropped.swap_remove(&client);
        match self.in_hand.get_mut(&session) {
            Some(held) if item.is_none() && self.disconnected.contains(&session) => held.is_unreported = true,
            _ => _ = self.in_hand.swap_remove(&session),
        }
    }

    fn session_changed(&mut self, client: ClientId, session: SessionId, state: SessionState) {
        self.clients.insert(session, client);
        if state != SessionState::Connected {
            self.disconnected.insert(session);
        } else if self.disconnected.swap_remove(&session) {
            self.in_hand.retain(|holder, held| *holder != session || !held.is_unreported);
        }
    }

    fn crashed(&mut self, client: ClientId) {
        self.disconnected.extend(self.clients.iter().filter(|(_, owner)| **owner == client).map(|(it, _)| *it));
    }
}

pub(super) fn records(history: &History) -> Arc<Map<Item, ItemRecord>> {
    history.derived(collect)
}

fn collect(history: &History) -> Map<Item, ItemRecord> {
    let mut records: Map<Item, ItemRecord> = Map::default();
    let mut held_at: Map<&NodePath, Item> = Map::default();
    let (mut taking, mut takers) = (Map::default(), Takers::default());
    let (mut putting, evictions): (Map<ClientId, Item>, _) = (Map::default(), history.evictions());
    for (id, event) in history.iter() {
        if matches!(event.kind, EventKind::FaultBegan(..) | EventKind::Session { .. } | EventKind::Role { .. }) {
            takers.forget_overdue(event.at, history);
        }
        takers.disturbances.apply(event);
        match &event.kind {
            EventKind::Note { client, session, note, .. } if let Some(note) = note.get() => match *note {
                QueueNote::Putting { item, priority } => {
                    let record = records.entry(item).or_default();
                    (record.priority, record.put_began) = (priority, Some(id));
                    putting.insert(*client, item);
                }
                QueueNote::Put(item, outcome) => {
                    records.entry(item).or_default().put_ended = Some((id, outcome));
                    putting.swap_remove(client);
                }
                QueueNote::Delays(item, delay) => records.entry(item).or_default().delay = delay,
                QueueNote::Taking => _ = taking.insert(*client, id),
                QueueNote::DropsTake => _ = takers.dropped.insert(*client),
                QueueNote::Took(item) => {
                    takers.take_returned(*client, *session, item);
                    if let Some(item) = item {
                        let began = taking.get(client).copied().unwrap_or(id);
                        records.entry(item).or_default().takes.push(Take { client: *client, began, ended: id });
                    }
                }
                _ => {}
            },
            EventKind::Session { client, session, state, .. } => takers.session_changed(*client, *session, *state),
            EventKind::Process { client, change: ProcessChange::Crashed } => takers.crashed(*client),
            EventKind::Commit(txn) => {
                // Data that vanishes with its session was never safe.
                let by = takers.clients.get(&txn.session).copied().filter(|_| !txn.ends_session());
                for change in txn.changes() {
                    if let Change::Delete { path } | Change::SetData { path, .. } = change
                        && let Some(item) = held_at.swap_remove(path)
                    {
                        records[&item].copies -= 1;
                        records[&item].removal = Some(Removal {
                            at: id,
                            by,
                            excuse: txn.is_by_operator().then_some("an operator deleted an item"),
                        });
                        let empty = InHand { items: Vec::new(), since: event.at, is_unreported: false };
                        let held = takers.in_hand.entry(txn.session).or_insert(empty);
                        held.items.extend(by.map(|_| item));
                        held.since = event.at;
                    }
                    if let Some(item) = change.data().and_then(|data| Item::find(data)) {
                        held_at.insert(change.path(), item);
                        let record = records.entry(item).or_default();
                        record.stored.get_or_insert(id);
                        record.copies += 1;
                    }
                }
                let lost = txn.ends_session().then(|| takers.in_hand.swap_remove(&txn.session)).flatten();
                for item in lost.into_iter().flat_map(|held| held.items) {
                    records[&item].excuse_removal("a taker's session ended in mid-take");
                }
                for client in evictions.get(&id).into_iter().flatten() {
                    putting.get(client).into_iter().for_each(|item| records[item].is_in_doubt = true);
                    let own = takers.in_hand.iter().filter(|(session, _)| takers.clients.get(*session) == Some(client));
                    for item in own.flat_map(|(_, held)| &held.items) {
                        records[item].excuse_removal("an operator deleted a taker's node in mid-take");
                    }
                }
            }
            _ => {}
        }
    }
    records
}
