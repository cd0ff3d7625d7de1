//! Joins the workload's notes about a queue with the commits behind them.

use crate::{
    Map, NodePath, SessionId,
    history::{Change, ClientId, EventId, EventKind, History, Item, Note, Outcome},
};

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
    /// Whether the remover's session ended before its next take brought anything.
    pub died_with_it: bool,
}

/// All that happened to one item.
#[derive(Clone, Debug, Default)]
pub(super) struct Fate {
    pub priority: u8,
    pub put_began: Option<EventId>,
    pub put_ended: Option<(EventId, Outcome)>,
    /// The first commit that wrote it.
    pub stored: Option<EventId>,
    /// How many nodes hold it at the end.
    pub copies: usize,
    pub removal: Option<Removal>,
    pub takes: Vec<Take>,
}

impl Fate {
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
    pub fn among<'a>(fates: impl Iterator<Item = (&'a Item, &'a Fate)>) -> Self {
        let entry = |(&item, fate): (&Item, &Fate)| {
            let (put, _) = fate.put_ended.filter(|(_, outcome)| *outcome == Outcome::Done)?;
            Some((put.max(fate.stored?), Waiter { until: fate.waits_until(), put, item }))
        };
        let mut longest: Vec<_> = fates.filter_map(entry).collect();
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

pub(super) fn fates(history: &History) -> Map<Item, Fate> {
    let owners = history.session_owners();
    let mut fates: Map<Item, Fate> = Map::default();
    let mut held_at: Map<&NodePath, Item> = Map::default();
    let mut taking: Map<ClientId, EventId> = Map::default();
    // What each session has removed since its last successful take.
    let mut in_hand: Map<SessionId, Vec<Item>> = Map::default();
    for (id, event) in history.iter() {
        let mut died = None;
        match &event.kind {
            EventKind::Note { client, session, note, .. } => match *note {
                Note::Putting { item, priority } => {
                    let fate = fates.entry(item).or_default();
                    (fate.priority, fate.put_began) = (priority, Some(id));
                }
                Note::Put(item, outcome) => fates.entry(item).or_default().put_ended = Some((id, outcome)),
                Note::Taking => _ = taking.insert(*client, id),
                Note::Took(Some(item)) => {
                    let began = taking.get(client).copied().unwrap_or(id);
                    fates.entry(item).or_default().takes.push(Take { client: *client, began, ended: id });
                    in_hand.swap_remove(session);
                }
                _ => {}
            },
            EventKind::Commit(txn) => {
                let by = owners.get(&txn.session).copied();
                for change in txn.changes() {
                    if let Change::Delete { path } | Change::SetData { path, .. } = change
                        && let Some(item) = held_at.swap_remove(path)
                    {
                        fates[&item].copies -= 1;
                        // Data that vanishes with its session was never safe.
                        let by = by.filter(|_| !txn.ends_session());
                        fates[&item].removal = Some(Removal { at: id, by, died_with_it: false });
                        in_hand.entry(txn.session).or_default().extend(by.map(|_| item));
                    }
                    if let Some(item) = change.data().and_then(|data| Item::find(data)) {
                        held_at.insert(change.path(), item);
                        let fate = fates.entry(item).or_default();
                        fate.stored.get_or_insert(id);
                        fate.copies += 1;
                    }
                }
                died = txn.ends_session().then_some(txn.session);
            }
            _ => {}
        }
        for item in died.and_then(|session| in_hand.swap_remove(&session)).into_iter().flatten() {
            fates[&item].removal.iter_mut().for_each(|removal| removal.died_with_it = true);
        }
    }
    fates
}
