//! Nobody passes a barrier early.

use super::{Checker, Coverage, Property, Violation};
use crate::{
    Map, Set,
    history::{ClientId, EventId, EventKind, History, Note, ProcessChange, Stage},
};

/// Checks that nobody enters a round before every client has come for it, and that nobody leaves
/// one while another is inside.
///
/// A member that gave up at the entry, crashed or lost a session during the round need not be waited for at its exit.
#[derive(Clone, Copy, Debug)]
pub struct Barrier;

impl Checker for Barrier {
    fn property(&self) -> Property {
        Property::Barrier
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let owners = history.session_owners();
        let mut arrived: Map<Stage, Map<ClientId, EventId>> = Map::default();
        let mut inside: Map<ClientId, Set<u64>> = Map::default();
        for (id, event) in history.iter() {
            match event.kind {
                EventKind::Note { client, note: Note::Arrives(stage), .. } => {
                    let is_first = *arrived.entry(stage).or_default().entry(client).or_insert(id) == id;
                    let rounds = inside.entry(client).or_default();
                    match stage {
                        Stage::Entry(round) if is_first => drop(rounds.insert(round)),
                        Stage::Entry(_) => {}
                        Stage::Exit(round) => drop(rounds.swap_remove(&round)),
                    }
                }
                EventKind::Note { client, note: Note::Passes(stage @ Stage::Entry(_)), .. } => {
                    let (came, parties) = (arrived.entry(stage).or_default(), history.clients);
                    if came.len() < parties {
                        let summary = format!("{client} passes {stage} when {} of {parties} have come", came.len());
                        return Err(Violation::new(Property::Barrier, id, summary).because(came.values().copied()));
                    }
                }
                EventKind::Note { client, note: Note::Passes(stage @ Stage::Exit(round)), .. } => {
                    if let Some((other, _)) = inside.iter().find(|(_, rounds)| rounds.contains(&round)) {
                        let summary = format!("{client} passes {stage} while {other} is still inside");
                        let entered = arrived[&Stage::Entry(round)][other];
                        return Err(Violation::new(Property::Barrier, id, summary).because([entered]));
                    }
                }
                EventKind::Note { client, note: Note::Withdraws(_), .. }
                | EventKind::Process { client, change: ProcessChange::Crashed } => drop(inside.swap_remove(&client)),
                EventKind::Commit(ref txn) if txn.ends_session() => {
                    owners.get(&txn.session).and_then(|client| inside.swap_remove(client));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
