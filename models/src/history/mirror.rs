use super::{Change, EventId, History, Txn};
use crate::{Data, NodePath, SessionId};
use std::collections::BTreeMap;

/// The tree as the committed transactions make it, without ZooKeeper's own nodes.
#[derive(Clone, Debug, Default)]
pub struct Mirror {
    /// The nodes, by path.
    pub nodes: BTreeMap<NodePath, MirrorNode>,
}

/// A node of a [`Mirror`].
#[derive(Clone, Debug)]
pub struct MirrorNode {
    /// Its data.
    pub data: Data,
    /// Its session, if it is ephemeral.
    pub owner: Option<SessionId>,
    /// The commit that created it.
    pub created: EventId,
}

impl Mirror {
    /// The tree just after `event`.
    pub fn at(history: &History, event: EventId) -> Self {
        let mut mirror = history.initial.clone();
        history.commits().take_while(|(id, _)| *id <= event).for_each(|(id, txn)| mirror.apply(id, txn));
        mirror
    }

    /// Applies the transaction that `event` committed.
    pub fn apply(&mut self, event: EventId, txn: &Txn) {
        for change in txn.changes() {
            match change {
                Change::Create { path, data, mode, .. } => {
                    let owner = mode.is_ephemeral().then_some(txn.session);
                    self.nodes.insert(path.clone(), MirrorNode { data: data.clone(), owner, created: event });
                }
                Change::Delete { path } => drop(self.nodes.remove(path)),
                Change::SetData { path, data } => {
                    if let Some(node) = self.nodes.get_mut(path) {
                        node.data = data.clone();
                    }
                }
                Change::SetAcl { .. } | Change::Check { .. } => {}
            }
        }
    }
}
