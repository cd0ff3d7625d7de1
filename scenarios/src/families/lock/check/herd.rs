use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::{Attempts, Resource};
use crate::history::{Change, ClientId, EventId, EventKind, History};
use crate::zk::{Map, NodePath, Zxid};
/// One release wakes at most `max_wakeups` clients. A release is any transaction that deletes a node, and the
/// watchers of each node are counted apart. A waiter whose node was deleted from outside is not counted, since its
/// successor rightly watches the same node. Nor is the owner of the node, which is not waiting for it.
#[derive(Clone, Copy, Debug)]
pub struct Herd {
    /// How many clients one release may wake.
    pub max_wakeups: usize,
}

impl Checker for Herd {
    fn property(&self) -> Property {
        Property::Herd
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut releases: Map<Zxid, EventId> = Map::default();
        let mut woken: Map<(Zxid, &NodePath), Map<ClientId, EventId>> = Map::default();
        for (id, event) in history.iter() {
            match &event.kind {
                EventKind::Commit(txn)
                    if txn.changes().iter().any(|change| matches!(change, Change::Delete { .. })) =>
                {
                    releases.insert(txn.zxid, id);
                }
                EventKind::Notified { client, event, cause: Some(cause) } if releases.contains_key(cause) => {
                    woken.entry((*cause, &event.path)).or_default().insert(*client, id);
                }
                _ => {}
            }
        }
        coverage.count_judged(self.property(), releases.len());
        woken.retain(|_, clients| clients.len() > self.max_wakeups);
        if !woken.is_empty() {
            let (sessions, mut owners) = (history.session_owners(), Map::default());
            for (txn, change) in history.commits().flat_map(|(_, txn)| txn.changes().iter().map(move |it| (txn, it))) {
                match change {
                    Change::Create { path, mode, .. } if mode.is_ephemeral() => {
                        _ = owners.insert(path, sessions.get(&txn.session))
                    }
                    Change::Delete { path } => {
                        if let (Some(Some(owner)), Some(clients)) =
                            (owners.swap_remove(path), woken.get_mut(&(txn.zxid, path)))
                        {
                            clients.shift_remove(owner);
                        }
                    }
                    _ => {}
                }
            }
            for attempt in Attempts::of(history).all.iter().filter(|attempt| attempt.evicted) {
                let waits_at = |id| attempt.requested < id && attempt.ended.is_none_or(|ended| id < ended);
                for clients in woken.values_mut() {
                    if clients.get(&attempt.client).is_some_and(|id| waits_at(*id)) {
                        clients.shift_remove(&attempt.client);
                        coverage.count_excuse("an evicted waiter woke with its successor");
                    }
                }
            }
        }
        let Some(((cause, path), clients)) = woken.iter().find(|(_, clients)| clients.len() > self.max_wakeups) else {
            return Ok(());
        };
        let summary = format!(
            "one {} woke {} clients that watched {path}, and the limit is {}",
            if Attempts::of(history).all.iter().any(|it| it.resource == Resource::Leadership) {
                "departure"
            } else {
                "release"
            },
            clients.len(),
            self.max_wakeups
        );
        let violation = Violation::new(self.property(), clients[self.max_wakeups], summary).because([releases[cause]]);
        Err(violation.because(clients.values().take(self.max_wakeups.min(4)).copied()))
    }
}
