//! One replica's tree of nodes.

mod acl;
mod prepare;
mod read;

pub(crate) use acl::Identity;
pub(crate) use prepare::InFlight;

use crate::Preset;
use rustc_hash::FxBuildHasher;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
};
use zksim_models::{
    Acl, Acls, CreateMode, Data, Map, NodePath, Permissions, SessionId, Set, Stat, Zxid,
    history::{Change, Txn},
    sequence_number,
};

/// The nodes that every tree starts with, and that nobody may delete.
const RESERVED: [&str; 4] = ["/", "/zookeeper", "/zookeeper/quota", "/zookeeper/config"];

/// What ends a node's life, besides a delete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Life {
    #[default]
    Persistent,
    Ephemeral(SessionId),
    Container,
    Ttl {
        millis: i64,
    },
}

impl Life {
    fn of(mode: CreateMode, session: SessionId) -> Self {
        match mode {
            CreateMode::Persistent | CreateMode::PersistentSequential => Self::Persistent,
            CreateMode::Ephemeral | CreateMode::EphemeralSequential => Self::Ephemeral(session),
            CreateMode::Container => Self::Container,
            CreateMode::Ttl { millis } | CreateMode::TtlSequential { millis } => Self::Ttl { millis },
        }
    }

    fn owner(self) -> Option<SessionId> {
        if let Self::Ephemeral(session) = self { Some(session) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    data: Data,
    pub acls: Acls,
    life: Life,
    czxid: Zxid,
    pub mzxid: Zxid,
    pub pzxid: Zxid,
    ctime: i64,
    mtime: i64,
    version: i32,
    aversion: i32,
    /// The hidden count behind sequential names and `cversion`.
    children_created: i32,
    /// Keyed by a salted hash, since ZooKeeper lists children in hash order and recipes must not rely on any.
    children: BTreeSet<(u32, NodePath)>,
}

impl Node {
    fn stat(&self) -> Stat {
        let num_children = self.children.len() as i32;
        Stat {
            czxid: self.czxid,
            mzxid: self.mzxid,
            ctime: self.ctime,
            mtime: self.mtime,
            version: self.version,
            cversion: self.children_created.wrapping_mul(2).wrapping_sub(num_children),
            aversion: self.aversion,
            ephemeral_owner: self.life.owner(),
            data_length: self.data.len() as i32,
            num_children,
            pzxid: self.pzxid,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    nodes: Map<NodePath, Node>,
    ephemerals: Map<SessionId, Set<NodePath>>,
    /// Container and TTL nodes.
    reapable: Set<NodePath>,
    salt: u64,
    /// The presets that wait for their first use: where, and the number to skip to, or 0 once used.
    skips: Vec<(NodePath, i32)>,
}

impl Tree {
    pub fn new(presets: &[Preset], salt: u64) -> Self {
        let nodes = Map::with_capacity_and_hasher(14, FxBuildHasher);
        let mut tree = Self { nodes, ephemerals: Map::default(), reapable: Set::default(), salt, skips: Vec::new() };
        tree.nodes.insert("/".into(), Node::default());
        for path in RESERVED {
            tree.plant(path.into());
        }
        let config = &mut tree.nodes["/zookeeper/config"];
        (config.acls, config.aversion) = (vec![Acl::anyone(Permissions::READ)].into(), -1);
        for preset in presets {
            if preset.on_first_use {
                tree.skips.push((preset.path.as_str().into(), preset.sequence));
                continue;
            }
            let node = tree.plant(preset.path.as_str().into());
            node.data = preset.data.as_bytes().into();
            (node.children_created, node.version) = (preset.sequence, preset.version);
        }
        tree
    }

    /// Makes a node and its parents outside any transaction.
    fn plant(&mut self, path: NodePath) -> &mut Node {
        if !self.nodes.contains_key(&path) {
            let entry = self.child_entry(&path);
            self.plant(path.parent().into()).children.insert(entry);
        }
        self.nodes.entry(path).or_default()
    }

    fn child_entry(&self, path: &NodePath) -> (u32, NodePath) {
        (FxBuildHasher.hash_one((self.salt, path)) as u32, path.clone())
    }

    pub fn get(&self, path: &str) -> Option<&Node> {
        self.nodes.get(path)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Makes one change of `txn`, and returns the node's `Stat` afterwards unless it was deleted or only checked.
    #[inline]
    pub fn apply(&mut self, change: &Change, txn: &Txn) -> Option<Stat> {
        match change {
            Change::Create { path, data, acls, mode } => return Some(self.create(path, data, acls, *mode, txn)),
            Change::SetData { path, data } => {
                let node = &mut self.nodes[path];
                node.data = data.clone();
                (node.version, node.mzxid, node.mtime) = (node.version.wrapping_add(1), txn.zxid, txn.time);
                return Some(node.stat());
            }
            Change::SetAcl { path, acls } => {
                let node = &mut self.nodes[path];
                (node.acls, node.aversion) = (acls.clone(), node.aversion.wrapping_add(1));
                return Some(node.stat());
            }
            Change::Delete { path } => self.delete(path, txn.zxid),
            Change::Check { .. } => {}
        }
        None
    }

    fn create(&mut self, path: &NodePath, data: &Data, acls: &Acls, mode: CreateMode, txn: &Txn) -> Stat {
        let entry = self.child_entry(path);
        let parent = &mut self.nodes[path.parent()];
        parent.children.insert(entry);
        for (within, pending) in self.skips.iter_mut().filter(|_| mode.is_sequential()) {
            if path.is_within(within) {
                // Only the name says whether the leader skipped, since it decided before earlier creates were applied.
                let number = sequence_number(path).and_then(|number| i32::try_from(number).ok());
                (parent.children_created, *pending) = (parent.children_created.max(number.unwrap_or(0)), 0);
            }
        }
        // ZooKeeper updates both only when the count rises, so at the limit both stick.
        if let Some(count) = parent.children_created.checked_add(1) {
            (parent.children_created, parent.pzxid) = (count, txn.zxid);
        }
        let life = Life::of(mode, txn.session);
        match life {
            Life::Ephemeral(session) => _ = self.ephemerals.entry(session).or_default().insert(path.clone()),
            Life::Container | Life::Ttl { .. } => _ = self.reapable.insert(path.clone()),
            Life::Persistent => {}
        }
        let node = Node {
            data: data.clone(),
            acls: acls.clone(),
            life,
            czxid: txn.zxid,
            mzxid: txn.zxid,
            pzxid: txn.zxid,
            ctime: txn.time,
            mtime: txn.time,
            ..Node::default()
        };
        let stat = node.stat();
        self.nodes.insert(path.clone(), node);
        stat
    }

    fn delete(&mut self, path: &NodePath, zxid: Zxid) {
        match self.nodes.swap_remove(path).expect("the leader validated this delete").life {
            Life::Ephemeral(session) => _ = self.ephemerals[&session].swap_remove(path),
            Life::Container | Life::Ttl { .. } => _ = self.reapable.swap_remove(path),
            Life::Persistent => {}
        }
        let entry = self.child_entry(path);
        let parent = &mut self.nodes[path.parent()];
        parent.children.remove(&entry);
        parent.pzxid = zxid;
    }

    /// Frees the index of a session whose nodes have all been deleted.
    pub fn forget(&mut self, session: SessionId) {
        self.ephemerals.swap_remove(&session);
    }

    /// The container and TTL nodes that are due to be reaped at the wall-clock time `now`.
    pub fn due_for_reaping(&self, now: i64) -> Vec<NodePath> {
        let is_due = |node: &Node| match node.life {
            Life::Ttl { millis } => now - node.mtime > millis,
            _ => node.children_created > 0,
        };
        let due = |path: &&NodePath| self.get(path).is_some_and(|node| node.children.is_empty() && is_due(node));
        self.reapable.iter().filter(due).cloned().collect()
    }

    /// The ephemeral node that these sessions made last. Of those of one transaction, the first by path.
    pub fn newest_ephemeral(&self, sessions: impl Iterator<Item = SessionId>) -> Option<&NodePath> {
        let own = sessions.flat_map(|session| self.ephemerals_of(session));
        own.min_by_key(|path| (Reverse(self.nodes[*path].czxid), *path))
    }

    /// The deletes, creates and writes that would give this tree the nodes and the data of `other`.
    pub fn changes_toward(&self, other: &Self) -> Vec<Change> {
        let counterpart = |tree: &Self, path: &NodePath, node: &Node| {
            tree.get(path).filter(|it| it.czxid == node.czxid).map(|it| it.data.clone())
        };
        let [own, others] = [self, other].map(|tree| tree.nodes.iter().collect::<BTreeMap<_, _>>());
        let gone = own.into_iter().rev().filter(|(path, node)| counterpart(other, path, node).is_none());
        let written = others.into_iter().filter_map(|(path, node)| {
            let known = counterpart(self, path, node);
            let (path, data, acls) = (path.clone(), node.data.clone(), node.acls.clone());
            let mode = if node.life.owner().is_some() { CreateMode::Ephemeral } else { CreateMode::Persistent };
            match known {
                None => Some(Change::Create { path, data, acls, mode }),
                Some(known) => (known != data).then_some(Change::SetData { path, data }),
            }
        });
        gone.map(|(path, _)| Change::Delete { path: path.clone() }).chain(written).collect()
    }

    fn ephemerals_of(&self, session: SessionId) -> impl Iterator<Item = &NodePath> {
        self.ephemerals.get(&session).into_iter().flatten()
    }
}
