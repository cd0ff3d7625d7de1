use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::LockNote;
use crate::history::{Change, ClientId, EventKind, History, Time};
use crate::zk::{EventType, Map, NodePath, SessionId, Zxid, sequence_number};

/// A holder that knows of the next ticket hands the lock to it, and that waiter needs no further request.
/// As the promise does, this holds up to the first fault.
#[derive(Clone, Copy)]
pub struct Handovers;

fn ticket(path: &NodePath) -> Option<u64> {
    sequence_number(path).filter(|number| path.name().starts_with("h-") && *number < i32::MAX as u64 - 1)
}

impl Checker for Handovers {
    fn property(&self) -> Property {
        Property::Named("handover".into())
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let owners = history.session_owners();
        let mut tickets: Map<u64, (SessionId, Time)> = Map::default();
        let (mut granted, mut handed): (Map<ClientId, Time>, Map<ClientId, Time>) = Default::default();
        let mut successors: Map<Zxid, ClientId> = Map::default();
        for (id, event) in history.before_any_fault() {
            match (event.note(), &event.kind) {
                (_, EventKind::Notified { client, event: told, cause: Some(cause) })
                    if told.event_type == EventType::NodeDataChanged && successors.get(cause) == Some(client) =>
                {
                    handed.insert(*client, event.at);
                }
                (Some((client, &LockNote::Requested(_))), _) => _ = handed.swap_remove(&client),
                (Some((client, &LockNote::Granted(..))), _) => {
                    if handed.swap_remove(&client).is_some_and(|at| at + history.reaction < event.at) {
                        let summary = format!("{client} was handed the lock, and asked again before it took it");
                        return Err(Violation::new(self.property(), id, summary));
                    }
                    granted.insert(client, event.at);
                }
                (_, EventKind::Commit(txn)) => {
                    for change in txn.changes() {
                        let Some(number) = ticket(change.path()) else { continue };
                        match change {
                            Change::Create { .. } => _ = tickets.insert(number, (txn.session, event.at)),
                            Change::Delete { .. } => {
                                let Some((session, created)) = tickets.swap_remove(&number) else { continue };
                                let since = granted.get(&owners[&session]).filter(|at| **at > created);
                                let (Some(&since), Some(&(successor, arrived))) = (since, tickets.get(&(number + 1)))
                                else {
                                    continue;
                                };
                                if txn.changes().iter().any(|change| matches!(change, Change::SetData { .. })) {
                                    successors.insert(txn.zxid, owners[&successor]);
                                    coverage.count_judged(self.property(), 1);
                                } else if session == txn.session && arrived + history.grace() < since {
                                    let summary = format!("{} let go with no handover", owners[&session]);
                                    return Err(Violation::new(self.property(), id, summary));
                                }
                            }
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
