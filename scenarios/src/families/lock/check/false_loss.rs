use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::{Attempts, LockNote, Resource};
use crate::history::{Change, ClientId, Disturbances, EventId, EventKind, History};
use crate::zk::{Map, NodePath, Set};
/// A holder is told of a loss only if it was disturbed during its hold, or another session deleted a node of its own.
///
/// A disturbance while it waited explains only a loss that is reported as the hold begins.
#[derive(Clone, Copy, Debug)]
pub struct NoFalseLoss;

impl Checker for NoFalseLoss {
    fn property(&self) -> Property {
        Property::NoFalseLoss
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        coverage.count_judged(self.property(), attempts.grants().count());
        if !history.notes().any(|(.., note)| matches!(note, LockNote::Lost)) {
            return Ok(());
        }
        let (owners, mut disturbances) = (history.session_owners(), Disturbances::default());
        let (mut asked, mut granted): (Map<ClientId, EventId>, Map<ClientId, (EventId, Resource)>) = Default::default();
        let (mut ephemerals, mut deprived): (Map<&NodePath, _>, Set<ClientId>) = Default::default();
        for (id, event) in history.iter() {
            disturbances.apply(event);
            match (event.note(), &event.kind) {
                (Some((client, &LockNote::Requested(_))), _) => {
                    asked.insert(client, id);
                    deprived.swap_remove(&client);
                }
                (Some((client, &LockNote::Granted(resource, _))), _) => _ = granted.insert(client, (id, resource)),
                (_, EventKind::Commit(txn)) => {
                    for change in txn.changes() {
                        match change {
                            Change::Create { path, mode, .. } if mode.is_ephemeral() => {
                                ephemerals.insert(path, txn.session);
                            }
                            Change::Delete { path } => {
                                let owner = ephemerals.swap_remove(path);
                                let owner = owner.filter(|owner| *owner != txn.session || txn.ends_session());
                                deprived.extend(owner.and_then(|session| owners.get(&session)));
                            }
                            _ => {}
                        }
                    }
                }
                (Some((client, &LockNote::Lost)), _) if !deprived.contains(&client) => {
                    let Some(&(grant, resource)) = granted.get(&client) else { continue };
                    let is_at_once = event.at <= history.time_of(grant) + history.grace();
                    let from = asked.get(&client).copied().filter(|_| is_at_once).unwrap_or(grant);
                    if disturbances.undisturbed_since(client) < history.time_of(from) {
                        let summary = format!(
                            "{} was told that it had lost {resource}, with its connection sound and its node in place",
                            history.name(client)
                        );
                        return Err(Violation::new(self.property(), id, summary).because([grant]));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
