//! The leader's validation of writes, against its tree plus the writes that are still in flight.

use super::{Identity, Life, Node, RESERVED, Tree};
use std::collections::BTreeSet;
use zksim_models::{
    Acls, CreateMode, Error, Map, MultiError, NodePath, Op, Permissions, Result, SessionId, Zxid,
    history::{Change, Txn},
    validate_path,
};

/// ZooKeeper stores a TTL in 40 bits.
const MAX_TTL_MILLIS: i64 = (1 << 40) - 1;

/// As much of a node as validation needs.
#[derive(Clone, Debug, Default)]
struct Outline {
    acls: Acls,
    life: Life,
    version: i32,
    aversion: i32,
    children_created: i32,
    children: usize,
}

impl From<&Node> for Outline {
    fn from(node: &Node) -> Self {
        let Node { life, version, aversion, children_created, .. } = *node;
        Self { acls: node.acls.clone(), life, version, aversion, children_created, children: node.children.len() }
    }
}

/// What the transaction `Zxid` leaves of a node; `None` if it deletes it.
type Planned = (Zxid, Option<Outline>);

/// How the tree will look once every proposed write has committed.
#[derive(Debug, Default)]
pub(crate) struct InFlight {
    planned: Map<NodePath, Planned>,
}

impl InFlight {
    /// Starts to validate the transaction `zxid`.
    pub fn draft<'a>(&'a mut self, tree: &'a Tree, zxid: Zxid, session: SessionId) -> Draft<'a> {
        Draft { planned: &mut self.planned, tree, zxid, session, undo: None }
    }

    /// Forgets what the tree itself shows now that `txn` is applied.
    pub fn settle(&mut self, txn: &Txn) {
        let mut settle = |path: &str| {
            if let Some((index, _, (zxid, _))) = self.planned.get_full(path)
                && *zxid == txn.zxid
            {
                self.planned.swap_remove_index(index);
            }
        };
        for change in txn.changes() {
            settle(change.path());
            if let Change::Create { path, .. } | Change::Delete { path } = change {
                settle(path.parent());
            }
        }
    }
}

/// One transaction under validation. Checks come in ZooKeeper's order, so that the same error wins.
pub(crate) struct Draft<'a> {
    planned: &'a mut Map<NodePath, Planned>,
    tree: &'a Tree,
    zxid: Zxid,
    session: SessionId,
    /// Kept only in a multi; a lone write plans nothing until it has passed.
    undo: Option<Vec<(NodePath, Option<Planned>)>>,
}

impl Draft<'_> {
    pub fn write(&mut self, op: &Op, who: &Identity) -> Result<Change> {
        match op {
            Op::Create { path, data, acls, mode } => {
                let (path, acls) = self.create(path, acls, *mode, who)?;
                Ok(Change::Create { path, data: data.clone(), acls, mode: *mode })
            }
            Op::Delete { path, version } => {
                require(has_parent(path) && !RESERVED.contains(&&**path), Error::BadArguments)?;
                who.require(Permissions::DELETE, &self.find(path.parent())?.acls)?;
                let node = self.find(path)?;
                check_version(*version, node.version)?;
                require(node.children == 0, Error::NotEmpty)?;
                Ok(self.delete(path))
            }
            Op::SetData { path, data, version } => {
                check_path(path)?;
                let node = self.find(path)?;
                who.require(Permissions::WRITE, &node.acls)?;
                check_version(*version, node.version)?;
                self.plan(path.clone(), Some(Outline { version: node.version.wrapping_add(1), ..node }));
                Ok(Change::SetData { path: path.clone(), data: data.clone() })
            }
            Op::SetAcl { path, acls, version } => {
                check_path(path)?;
                let acls = who.resolve(acls)?;
                let node = self.find(path)?;
                who.require(Permissions::ADMIN, &node.acls)?;
                check_version(*version, node.aversion)?;
                let aversion = node.aversion.wrapping_add(1);
                self.plan(path.clone(), Some(Outline { acls: acls.clone(), aversion, ..node }));
                Ok(Change::SetAcl { path: path.clone(), acls })
            }
            Op::Check { path, version } => {
                check_path(path)?;
                let node = self.find(path)?;
                who.require(Permissions::READ, &node.acls)?;
                check_version(*version, node.version)?;
                Ok(Change::Check { path: path.clone() })
            }
        }
    }

    pub fn multi(mut self, ops: &[Op], who: &Identity) -> Result<Vec<Change>, MultiError> {
        self.undo = Some(Vec::new());
        let write = |(index, op)| self.write(op, who).map_err(|error| MultiError { index: Some(index), error });
        let outcome: Result<_, _> = ops.iter().enumerate().map(write).collect();
        if outcome.is_err() {
            for (path, before) in self.undo.into_iter().flatten().rev() {
                match before {
                    Some(before) => self.planned.insert(path, before),
                    None => self.planned.swap_remove(&path),
                };
            }
        }
        outcome
    }

    /// Deletes the session's ephemeral nodes.
    pub fn close_session(mut self) -> Vec<Change> {
        let owned = |node: &Outline| node.life == Life::Ephemeral(self.session);
        let committed = self.tree.ephemerals_of(self.session).filter(|path| !self.planned.contains_key(*path));
        let planned = self.planned.iter().filter(|(_, (_, node))| node.as_ref().is_some_and(owned));
        let paths: Vec<NodePath> = committed.chain(planned.map(|(path, _)| path)).cloned().collect();
        paths.iter().map(|path| self.delete(path)).collect()
    }

    /// Deletes the nodes at and below `root`, children first, but for ZooKeeper's own.
    pub fn delete_all(mut self, root: &NodePath) -> Vec<Change> {
        let known = self.tree.nodes.keys().chain(self.planned.keys());
        let is_doomed =
            |path: &&NodePath| path.is_within(root) && !RESERVED.contains(&&***path) && self.find(path).is_ok();
        let paths: BTreeSet<NodePath> = known.filter(is_doomed).cloned().collect();
        paths.iter().rev().map(|path| self.delete(path)).collect()
    }

    /// Deletes a container or TTL node, unless a write in flight has given it a child or replaced it.
    pub fn reap(mut self, path: &NodePath) -> Option<Change> {
        let node = self.find(path).ok()?;
        (node.children == 0 && matches!(node.life, Life::Container | Life::Ttl { .. })).then(|| self.delete(path))
    }

    fn create(&mut self, path: &NodePath, acls: &Acls, mode: CreateMode, who: &Identity) -> Result<(NodePath, Acls)> {
        let life = Life::of(mode, self.session);
        let bad_ttl = matches!(life, Life::Ttl { millis } if !(1..=MAX_TTL_MILLIS).contains(&millis));
        require(!bad_ttl && has_parent(path), Error::BadArguments)?;
        let acls = who.resolve(acls)?;
        let mut parent = self.find(path.parent())?;
        who.require(Permissions::CREATE, &parent.acls)?;
        for (within, number) in &self.tree.skips {
            if mode.is_sequential() && path.is_within(within) && (0..*number).contains(&parent.children_created) {
                parent.children_created = *number;
            }
        }
        let path = if mode.is_sequential() { path.numbered(parent.children_created) } else { path.clone() };
        check_path(&path)?;
        require(self.find(&path).is_err(), Error::NodeExists)?;
        require(parent.life.owner().is_none(), Error::NoChildrenForEphemerals)?;
        // Quotas are not modelled, so setting one must not seem to work.
        require(!path.starts_with("/zookeeper/quota/"), Error::Unimplemented)?;
        // Unlike the tree's, this count wraps: pipelined creates at the limit get negative numbers.
        parent.children_created = parent.children_created.wrapping_add(1);
        parent.children += 1;
        self.plan(path.parent().into(), Some(parent));
        self.plan(path.clone(), Some(Outline { acls: acls.clone(), life, ..Outline::default() }));
        Ok((path, acls))
    }

    fn delete(&mut self, path: &NodePath) -> Change {
        let mut parent = self.find(path.parent()).expect("a node has a parent");
        parent.children -= 1;
        self.plan(path.parent().into(), Some(parent));
        self.plan(path.clone(), None);
        Change::Delete { path: path.clone() }
    }

    fn find(&self, path: &str) -> Result<Outline> {
        match self.planned.get(path) {
            Some((_, node)) => node.clone(),
            None => self.tree.get(path).map(Outline::from),
        }
        .ok_or(Error::NoNode)
    }

    fn plan(&mut self, path: NodePath, node: Option<Outline>) {
        if let Some(undo) = &mut self.undo {
            undo.push((path.clone(), self.planned.get(&path).cloned()));
        }
        self.planned.insert(path, (self.zxid, node));
    }
}

fn require(holds: bool, error: Error) -> Result<()> {
    if holds { Ok(()) } else { Err(error) }
}

fn has_parent(path: &str) -> bool {
    path.contains('/') && !path.contains('\0')
}

fn check_path(path: &str) -> Result<()> {
    validate_path(path).map_err(|_| Error::BadArguments)
}

/// On the wire -1 means any version, even for a node whose version has wrapped round to -1.
fn check_version(expected: Option<i32>, actual: i32) -> Result<()> {
    require(expected.is_none_or(|expected| expected == -1 || expected == actual), Error::BadVersion)
}
