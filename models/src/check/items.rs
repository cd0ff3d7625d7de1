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
    /// Whether it was surely in the queue at `event`, with no take of it under way.
    pub fn is_waiting_at(&self, event: EventId) -> bool {
        let is_removed_before = |take: &Take| self.removal.is_some_and(|removal| removal.at < take.ended);
        self.stored.is_some_and(|stored| stored < event)
            && self.removal.is_none_or(|removal| removal.at > event)
            && self.takes.iter().all(|take| take.began > event || is_removed_before(take))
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
