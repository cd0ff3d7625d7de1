//! Nobody passes a barrier early.

use super::note::{BarrierNote, Stage};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{ClientId, Disturbances, EventId, EventKind, History, ProcessChange};
use crate::zk::{Map, Set};

/// Checks that nobody enters a round before there has been a moment at which every client had come for it, and that
/// nobody leaves one while another is inside.
///
/// A member that [withdraws](BarrierNote::Withdraws) stops counting once it has had a few round trips to say so. One that
/// was disturbed in the meantime could not, and still counts. A member that gave up at the entry, crashed, or lost a
/// session or a node during the round need not be waited for at its exit.
#[derive(Clone, Copy, Debug)]
pub struct Barrier;

#[derive(Default)]
struct Entry {
    /// Each member's first arrival.
    arrived: Map<ClientId, EventId>,
    /// Those who have withdrawn and not come back.
    withdrawn: Map<ClientId, EventId>,
    is_open: bool,
}

impl Entry {
    /// A withdrawal that has surely taken effect by `now`.
    fn absentee(&self, now: EventId, history: &History, disturbances: &Disturbances) -> Option<(ClientId, EventId)> {
        let has_left = |(client, withdrew): &(ClientId, EventId)| {
            history.time_of(*withdrew) + history.grace() < history.time_of(now)
                && disturbances.undisturbed_since(*client) <= history.time_of(self.arrived[client])
        };
        self.withdrawn.iter().map(|(client, withdrew)| (*client, *withdrew)).find(has_left)
    }
}

impl Checker for Barrier {
    fn property(&self) -> Property {
        Property::Barrier
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let (owners, evictions, parties) = (history.session_owners(), history.evictions(), history.clients);
        let (mut disturbances, mut passages) = (Disturbances::default(), 0);
        let mut entries: Map<u64, Entry> = Map::default();
        let mut inside: Map<ClientId, Set<u64>> = Map::default();
        for (id, event) in history.iter() {
            disturbances.apply(event);
            evictions.get(&id).into_iter().flatten().for_each(|client| _ = inside.swap_remove(client));
            match (event.note(), &event.kind) {
                (Some((client, &BarrierNote::Arrives(Stage::Entry(round)))), _) => {
                    let entry = entries.entry(round).or_default();
                    if *entry.arrived.entry(client).or_insert(id) == id {
                        inside.entry(client).or_default().insert(round);
                    }
                    entry.withdrawn.swap_remove(&client);
                    if !entry.is_open && entry.arrived.len() >= parties {
                        entry.is_open = entry.absentee(id, history, &disturbances).is_none();
                    }
                }
                (Some((client, &BarrierNote::Arrives(Stage::Exit(round)))), _) => {
                    inside.entry(client).or_default().swap_remove(&round);
                }
                (Some((client, &BarrierNote::Passes(stage @ Stage::Entry(round)))), _) => {
                    let entry = entries.entry(round).or_default();
                    let came = entry.arrived.len();
                    if came < parties {
                        let summary = format!("{client} passes {stage} when {came} of {parties} have come");
                        let arrivals = entry.arrived.values().copied();
                        return Err(Violation::new(Property::Barrier, id, summary).because(arrivals));
                    }
                    if !entry.is_open
                        && let Some((other, withdrew)) = entry.absentee(id, history, &disturbances)
                    {
                        let summary = format!("{client} passes {stage} although {other} had timed out and left");
                        return Err(Violation::new(Property::Barrier, id, summary).because([withdrew]));
                    }
                    passages += 1;
                }
                (Some((client, &BarrierNote::Passes(stage @ Stage::Exit(round)))), _) => {
                    if let Some((other, _)) = inside.iter().find(|(_, rounds)| rounds.contains(&round)) {
                        let summary = format!("{client} passes {stage} while {other} is still inside");
                        let entered = entries[&round].arrived[other];
                        return Err(Violation::new(Property::Barrier, id, summary).because([entered]));
                    }
                    passages += 1;
                }
                (Some((client, &BarrierNote::Withdraws(Stage::Entry(round)))), _) => {
                    let entry = entries.entry(round).or_default();
                    if entry.arrived.contains_key(&client) {
                        entry.withdrawn.insert(client, id);
                    }
                    inside.swap_remove(&client);
                }
                (Some((client, &(BarrierNote::Withdraws(_) | BarrierNote::StopsWaiting(_)))), _)
                | (_, &EventKind::Process { client, change: ProcessChange::Crashed }) => {
                    drop(inside.swap_remove(&client))
                }
                (_, EventKind::Commit(txn)) if txn.ends_session() => {
                    owners.get(&txn.session).and_then(|client| inside.swap_remove(client));
                }
                _ => {}
            }
        }
        coverage.count_judged(Property::Barrier, passages);
        Ok(())
    }
}
