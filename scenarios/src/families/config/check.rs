use super::note::ConfigNote;
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{Change, EventId, EventKind, History, Item, Outcome};
use crate::zk::{Map, Set};

/// Each write of a unique value takes effect at most once, and as it was reported. One that was to
/// [replace](ConfigNote::Replacing) a value replaces that value and no other.
#[derive(Clone, Copy, Debug)]
pub struct WriteOnce;

impl Checker for WriteOnce {
    fn property(&self) -> Property {
        Property::Delivery
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut tree = history.initial.clone();
        let (mut stored, mut refused): (Map<Item, EventId>, Map<Item, EventId>) = Default::default();
        let mut expected: Map<Item, (Option<Item>, EventId)> = Map::default();
        // A node of its own may be all that tells a writer that its write has taken effect.
        let (evictions, mut writing, mut in_doubt) = (history.evictions(), Map::default(), Set::default());
        for (id, event) in history.iter() {
            in_doubt.extend(evictions.get(&id).into_iter().flatten().filter_map(|client| writing.get(client)).copied());
            let fail = |summary, earlier: Option<&EventId>| {
                Err(Violation::new(self.property(), id, summary).because(earlier.copied()))
            };
            let not_refused = |item| format!("the write of {item} was reported as failed, yet it took effect");
            match (event.note(), &event.kind) {
                (Some((client, &ConfigNote::Putting(item))), _) => _ = writing.insert(client, item),
                (Some((_, ConfigNote::Put(item, _))), _) if in_doubt.contains(item) => {
                    coverage.count_excuse("an operator deleted a writer's node in mid-write");
                }
                (Some((_, &ConfigNote::Replacing { item, old })), _) => _ = expected.insert(item, (old, id)),
                (Some((_, &ConfigNote::Put(item, outcome))), _) => match (outcome, stored.get(&item)) {
                    (Outcome::Done, None) => return fail(format!("{item} was reported as stored, and is not"), None),
                    (Outcome::Refused, Some(commit)) => return fail(not_refused(item), Some(commit)),
                    (Outcome::Refused, None) => _ = refused.insert(item, id),
                    _ => {}
                },
                (_, EventKind::Commit(txn)) => {
                    let written = |change: &Change| Some((Item::find(change.data()?)?, change.path().clone()));
                    for (item, path) in
                        txn.changes().iter().filter_map(written).filter(|(item, _)| !in_doubt.contains(item))
                    {
                        let found = tree.nodes.get(&path).and_then(|node| Item::find(&node.data));
                        if let Some(first) = stored.insert(item, id).filter(|first| *first != id) {
                            return fail(format!("one write of {item} took effect twice"), Some(&first));
                        } else if let Some(report) = refused.get(&item) {
                            return fail(not_refused(item), Some(report));
                        } else if let Some((old, asked)) = expected.get(&item).filter(|(old, _)| *old != found) {
                            let [old, found] =
                                [*old, found].map(|item| item.map_or("nothing".into(), |it| it.to_string()));
                            let summary = format!("{item} was to replace {old}, and it replaced {found}");
                            return fail(summary, Some(asked)).map_err(|it| it.of_kind("the wrong value is replaced"));
                        }
                    }
                    tree.apply(id, txn);
                }
                _ => {}
            }
        }
        coverage.count_judged(self.property(), stored.len());
        Ok(())
    }
}
