//! A node is there while it is kept, and is gone in the end.

use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{Disturbances, Ending, EventKind, History, Item, Mirror, Note, Time};
use crate::zk::NodePath;
use std::{fmt, time::Duration};

/// An owner has kept its node until now, with this data and this time to live.
#[derive(Debug, Hash)]
pub(super) struct Kept(pub NodePath, pub Item, pub Duration);

impl Note for Kept {}

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stops keeping {} with {}", self.0, self.1)
    }
}

/// A node has its owner's data, if nothing has disturbed that owner for a time to live.
#[derive(Clone, Copy, Debug)]
pub(super) struct StaysWhileKept;

impl Checker for StaysWhileKept {
    fn property(&self) -> Property {
        Property::Convergence
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let (mut tree, mut disturbances, mut last_deletion) =
            (history.initial.clone(), Disturbances::default(), Time(0));
        for (id, event) in history.iter() {
            disturbances.apply(event);
            if let EventKind::Commit(txn) = &event.kind {
                tree.apply(id, txn);
                last_deletion = if txn.is_by_operator() { event.at } else { last_deletion };
            }
            let Some((client, Kept(path, item, ttl))) = event.note() else { continue };
            if event.at - disturbances.undisturbed_since(client).max(last_deletion) < *ttl + history.grace() {
                continue;
            }
            if tree.nodes.get(path).and_then(|node| Item::find(&node.data)) != Some(*item) {
                let summary =
                    format!("{} has kept {path} undisturbed, yet it does not hold {item}", history.name(client));
                let last_write =
                    history.commits().rfind(|(at, txn)| *at < id && txn.changes().iter().any(|it| it.path() == path));
                return Err(Violation::new(self.property(), id, summary).because(last_write.map(|(at, _)| at)));
            }
            coverage.count_judged(self.property(), 1);
        }
        Ok(())
    }
}

/// No node holds an item once its time to live has run out, and the ensemble has had time to reap it.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunsOut;

impl Checker for RunsOut {
    fn property(&self) -> Property {
        Property::NoOrphans
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let nodes = Mirror::at(history, history.last()).nodes;
        match nodes.iter().find(|(_, node)| Item::find(&node.data).is_some()) {
            Some((path, node)) if history.ending == Ending::Finished => {
                let summary = format!("{path} is still there long after its owner stopped keeping it");
                Err(Violation::new(self.property(), history.last(), summary).because([node.created]))
            }
            _ => Ok(()),
        }
    }
}
