//! A server's tables of watches.

use crate::net::LinkId;
use std::collections::BTreeMap;
use zksim_models::{AddWatchMode, EventType, Map, NodePath, Set, WatchKind};

/// `None` is a watch that fires once.
pub(super) type Mode = Option<AddWatchMode>;

const RECURSIVE: Mode = Some(AddWatchMode::PersistentRecursive);

/// As in ZooKeeper 3.8, a connection has one watch a path in each table, and a later one replaces it.
#[derive(Debug, Default)]
pub(super) struct Table {
    by_path: Map<NodePath, BTreeMap<LinkId, Mode>>,
    by_link: Map<LinkId, Set<NodePath>>,
    has_had_recursive: bool,
}

impl Table {
    pub fn add(&mut self, path: &NodePath, link: LinkId, mode: Mode) {
        self.has_had_recursive |= mode == RECURSIVE;
        self.by_path.entry(path.clone()).or_default().insert(link, mode);
        self.by_link.entry(link).or_default().insert(path.clone());
    }

    fn has(&self, path: &str, link: LinkId) -> bool {
        self.by_link.get(&link).is_some_and(|paths| paths.contains(path))
    }

    fn remove(&mut self, path: &str, link: LinkId) {
        if let Some(paths) = self.by_link.get_mut(&link) {
            paths.swap_remove(path);
        }
        if let Some((index, _, links)) = self.by_path.get_full_mut(path) {
            links.remove(&link);
            if links.is_empty() {
                self.by_path.swap_remove_index(index);
            }
        }
    }

    fn forget(&mut self, link: LinkId) {
        for path in self.by_link.swap_remove(&link).into_iter().flatten() {
            self.remove(&path, link);
        }
    }

    /// Adds to `woken` the connections that hear of a change at `path`, and uses up their one-shot watches.
    fn trigger(&mut self, event_type: EventType, path: &NodePath, woken: &mut Vec<LinkId>) {
        let wakes_recursive = event_type != EventType::NodeChildrenChanged;
        if let Some((index, _, links)) = self.by_path.get_full_mut(path) {
            links.retain(|link, mode| {
                if wakes_recursive || *mode != RECURSIVE {
                    woken.push(*link);
                }
                if mode.is_none() {
                    self.by_link[link].swap_remove(path);
                }
                mode.is_some()
            });
            if links.is_empty() {
                self.by_path.swap_remove_index(index);
            }
        }
        if self.has_had_recursive && wakes_recursive {
            for ancestor in path.ancestors() {
                let links = self.by_path.get(ancestor).into_iter().flatten();
                woken.extend(links.filter(|(_, mode)| **mode == RECURSIVE).map(|(link, _)| *link));
            }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Watches {
    pub data: Table,
    pub child: Table,
}

impl Watches {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.data.by_path.is_empty() && self.child.by_path.is_empty()
    }

    pub fn add_lasting(&mut self, path: &NodePath, link: LinkId, mode: AddWatchMode) {
        self.tables(WatchKind::Any).for_each(|table| table.add(path, link, Some(mode)));
    }

    fn tables(&mut self, kind: WatchKind) -> impl Iterator<Item = &mut Table> {
        let data = (kind != WatchKind::Child).then_some(&mut self.data);
        data.into_iter().chain((kind != WatchKind::Data).then_some(&mut self.child))
    }

    pub fn has(&mut self, path: &str, link: LinkId, kind: WatchKind) -> bool {
        self.tables(kind).any(|table| table.has(path, link))
    }

    /// What checkWatches answers in ZooKeeper 3.8, where any connection's watch will do.
    pub fn anyone_has(&mut self, path: &str, kind: WatchKind) -> bool {
        self.tables(kind).any(|table| table.by_path.contains_key(path))
    }

    pub fn remove(&mut self, path: &str, link: LinkId, kind: WatchKind) {
        self.tables(kind).for_each(|table| table.remove(path, link));
    }

    pub fn forget(&mut self, link: LinkId) {
        self.tables(WatchKind::Any).for_each(|table| table.forget(link));
    }

    /// The connections that hear of this event, each once.
    pub fn trigger(&mut self, event_type: EventType, path: &NodePath) -> Vec<LinkId> {
        let kind = match event_type {
            EventType::NodeChildrenChanged => WatchKind::Child,
            EventType::NodeDeleted => WatchKind::Any,
            _ => WatchKind::Data,
        };
        let mut woken = Vec::new();
        self.tables(kind).for_each(|table| table.trigger(event_type, path, &mut woken));
        woken.sort_unstable();
        woken.dedup();
        woken
    }

    pub fn iter(&self) -> impl Iterator<Item = (LinkId, &NodePath)> {
        let links = self.data.by_link.iter().chain(&self.child.by_link);
        links.flat_map(|(link, paths)| paths.iter().map(|path| (*link, path)))
    }
}
