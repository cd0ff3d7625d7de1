//! Every view equals the tree, once things have settled.

use super::{Checker, Coverage, Property, Violation};
use crate::{
    NodePath,
    history::{Change, EventKind, History, Item, Mirror, Remark, View},
};
use std::collections::{BTreeMap, BTreeSet};

/// Checks each [`Remark::Believes`] against the tree as it was committed at that moment.
///
/// A view may lag while things change, so a workload notes its views only once the run has settled.
#[derive(Clone, Copy, Debug)]
pub struct Convergence;

impl Checker for Convergence {
    fn property(&self) -> Property {
        Property::Convergence
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut tree = history.initial.clone();
        for (id, event) in history.iter() {
            match (event.note(), &event.kind) {
                (_, EventKind::Commit(txn)) => tree.apply(id, txn),
                (Some((client, Remark::Believes(view))), _) => {
                    let Some(Difference { path, kind, words }) = difference(view, &tree) else {
                        coverage.count_judged(Property::Convergence, 1);
                        continue;
                    };
                    let touches = |change: &Change| Some(change.path()) == path.as_ref();
                    let mut writes =
                        history.commits().filter(|(at, txn)| *at < id && txn.changes().iter().any(touches));
                    let summary = format!("all is at rest, yet {} {words}", history.name(client));
                    let last_write = writes.next_back().map(|(at, _)| at);
                    return Err(Violation::new(Property::Convergence, id, summary).of_kind(kind).because(last_write));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// One way in which a view is wrong.
struct Difference {
    /// The node concerned, if that is known.
    path: Option<NodePath>,
    kind: &'static str,
    words: String,
}

fn difference(view: &View, tree: &Mirror) -> Option<Difference> {
    let items_in = |root: &str| -> BTreeMap<Item, &NodePath> {
        let nodes = tree.nodes.iter().filter(|(path, _)| path.is_within(root));
        nodes.filter_map(|(path, node)| Some((Item::find(&node.data)?, path))).collect()
    };
    let found = |path: Option<&NodePath>, kind, words| Difference { path: path.cloned(), kind, words };
    match view {
        View::Nodes { root, nodes } => {
            let seen: BTreeMap<_, _> = nodes.iter().map(|(path, data)| (path, data)).collect();
            let mut paths =
                tree.nodes.keys().filter(|path| path.is_within(root) && *path != root).chain(seen.keys().copied());
            paths.find_map(|path| {
                let (kind, words) = match (seen.get(path), tree.nodes.get(path)) {
                    (Some(&data), Some(node)) if **data == *node.data => return None,
                    (Some(data), Some(node)) => {
                        ("old data", format!("sees {data:?} in {path}, which holds {:?}", node.data))
                    }
                    (Some(_), None) => ("a deleted node", format!("sees {path}, which does not exist")),
                    (None, _) => ("a missed node", format!("does not see {path}")),
                };
                Some(found(Some(path), kind, words))
            })
        }
        View::Items { root, items } => {
            let (held, seen) = (items_in(root), BTreeSet::from_iter(items));
            if let Some((item, path)) = held.iter().find(|(item, _)| !seen.contains(item)) {
                return Some(found(Some(path), "a missed item", format!("does not see {item} in {path}")));
            }
            let gone = seen.iter().find(|item| !held.contains_key(item))?;
            Some(found(None, "a deleted item", format!("still sees {gone}, which is gone")))
        }
        View::Listed(item) => {
            (!items_in("/").contains_key(item)).then(|| found(None, "not listed", format!("{view}, and it is not")))
        }
        View::Unlisted(item) => {
            let path = items_in("/").remove(item)?;
            Some(found(Some(path), "still listed", format!("{view}, and {path} holds it")))
        }
    }
}
