use crate::check::{Checker, Coverage, NoOrphans, Violation};
use crate::families::lock::LockNote;
use crate::history::{Change, ClientId, Ending, EventId, EventKind, History, Mirror};
use crate::zk::Map;
use crate::{CreateMode, Property};
/// A lock or an election does not leave a persistent node with attempt after attempt.
#[derive(Clone, Copy, Debug)]
pub struct NoNodeAnAttempt;

impl Checker for NoNodeAnAttempt {
    fn property(&self) -> Property {
        Property::NoOrphans
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let lasts = |change: &&Change| {
            matches!(change, Change::Create { mode: CreateMode::Persistent | CreateMode::PersistentSequential, .. })
        };
        let created = history.commits().flat_map(|(_, txn)| txn.changes()).filter(lasts);
        if history.ending != Ending::Finished || created.count() < NoOrphans::PILE {
            return Ok(());
        }
        let (tree, owners) = (Mirror::at(history, history.last()), history.session_owners());
        let mut attempt: Map<ClientId, EventId> = Map::default();
        // For each client and parent: the attempts that left a node there, and the commit of each.
        let mut piles: Map<(ClientId, &str), Map<EventId, EventId>> = Map::default();
        for (id, event) in history.iter() {
            let txn = match (event.note(), &event.kind) {
                (Some((client, &LockNote::Requested(_))), _) => {
                    attempt.insert(client, id);
                    continue;
                }
                (_, EventKind::Commit(txn)) => txn,
                _ => continue,
            };
            let Some((client, began)) = owners.get(&txn.session).and_then(|it| attempt.get_key_value(it)) else {
                continue;
            };
            let paths = txn.changes().iter().filter(lasts).map(Change::path);
            for path in paths.filter(|path| tree.nodes.get(*path).is_some_and(|node| node.created == id)) {
                let pile = piles.entry((*client, path.parent())).or_default();
                pile.insert(*began, id);
                if pile.len() >= NoOrphans::PILE {
                    let summary = format!(
                        "{} left a persistent node behind in {} with each of {} attempts",
                        history.name(*client),
                        path.parent(),
                        NoOrphans::PILE
                    );
                    let violation = Violation::new(self.property(), history.last(), summary);
                    return Err(violation.because(pile.values().copied()));
                }
            }
        }
        Ok(())
    }
}
