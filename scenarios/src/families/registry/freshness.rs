//! Lookups while records come and go.

use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{Change, ClientId, EventId, EventKind, History, Item, Note, Shown};
use crate::zk::{Map, NodePath, Set};
use std::fmt;

#[derive(Debug, Hash)]
pub(super) enum Lookup {
    Begins,
    Finds(Vec<Item>),
}

impl Note for Lookup {
    fn shown(&self) -> Shown {
        Shown::IfCited
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Begins => f.write_str("looks up the records"),
            Self::Finds(items) => write!(f, "finds {} records", items.len()),
        }
    }
}

/// A lookup finds each record that was there from its beginning to its end, and none that had gone before it.
#[derive(Clone, Copy, Debug)]
pub(super) struct FreshRecords;

impl Checker for FreshRecords {
    fn property(&self) -> Property {
        Property::Freshness
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut held: Map<&NodePath, (Item, EventId)> = Map::default();
        let (mut removed, mut began): (Map<Item, EventId>, Map<ClientId, EventId>) = Default::default();
        for (id, event) in history.iter() {
            match (event.note(), &event.kind) {
                (_, EventKind::Commit(txn)) => {
                    for change in
                        txn.changes().iter().filter(|it| it.data().is_some() || matches!(it, Change::Delete { .. }))
                    {
                        removed.extend(held.swap_remove(change.path()).map(|(item, _)| (item, id)));
                        held.extend(
                            change.data().and_then(|data| Item::find(data)).map(|it| (change.path(), (it, id))),
                        );
                    }
                }
                (Some((client, Lookup::Begins)), _) => _ = began.insert(client, id),
                (Some((client, Lookup::Finds(items))), _) => {
                    let (began, found) = (began[&client], items.iter().collect::<Set<_>>());
                    let stale = |words: String, commit: Option<&EventId>| {
                        let summary = format!("the lookup of {} {words} before it began", history.name(client));
                        Err(Violation::new(self.property(), id, summary).because(commit.copied()).because([began]))
                    };
                    if let Some((item, at)) = held.values().find(|(item, at)| *at < began && !found.contains(item)) {
                        return stale(format!("missed {item}, which was stored"), Some(at));
                    }
                    let present: Set<_> = held.values().map(|(item, _)| item).collect();
                    let had_gone = |item: &&Item| !present.contains(item) && removed.get(*item) < Some(&began);
                    if let Some(item) = items.iter().find(had_gone) {
                        return stale(format!("found {item}, which had gone"), removed.get(item));
                    }
                    coverage.count_judged(self.property(), 1);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
