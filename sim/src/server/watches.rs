//! A server's table of watches.

use crate::{net::LinkId, watch_kinds::WatchKinds};
use std::collections::BTreeMap;
use zksim_models::{EventType, Map, NodePath, Set, WatchKind};

#[derive(Debug, Default)]
pub(super) struct Watches {
    by_path: Map<NodePath, BTreeMap<LinkId, WatchKinds>>,
    by_link: Map<LinkId, Set<NodePath>>,
    has_had_recursive: bool,
}

impl Watches {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub fn add(&mut self, path: &NodePath, link: LinkId, kind: WatchKind) {
        self.has_had_recursive |= kind == WatchKind::PersistentRecursive;
        let kinds = self.by_path.entry(path.clone()).or_default().entry(link).or_default();
        *kinds = kinds.with(kind);
        self.by_link.entry(link).or_default().insert(path.clone());
    }

    pub fn has(&self, path: &str, link: LinkId, kind: WatchKind) -> bool {
        self.by_path.get(path).and_then(|links| links.get(&link)).is_some_and(|kinds| kinds.has_any(kind))
    }

    pub fn remove(&mut self, path: &str, link: LinkId, kind: WatchKind) {
        let Some((index, _, links)) = self.by_path.get_full_mut(path) else { return };
        let Some(kinds) = links.get_mut(&link) else { return };
        *kinds = kinds.without(kind);
        if kinds.is_empty() {
            links.remove(&link);
            if let Some(paths) = self.by_link.get_mut(&link) {
                paths.swap_remove(path);
            }
        }
        if links.is_empty() {
            self.by_path.swap_remove_index(index);
        }
    }

    pub fn forget(&mut self, link: LinkId) {
        for path in self.by_link.swap_remove(&link).into_iter().flatten() {
            self.remove(&path, link, WatchKind::Any);
        }
    }

    /// The connections that hear of this event, each once. Their one-shot watches are used up.
    pub fn trigger(&mut self, event_type: EventType, path: &NodePath) -> Vec<LinkId> {
        let mut woken = Vec::new();
        if let Some((index, _, links)) = self.by_path.get_full_mut(path) {
            let (hearing, spent) = (WatchKinds::hearing(event_type), WatchKinds::spent_by(event_type));
            links.retain(|link, kinds| {
                woken.extend(kinds.has_any(hearing).then_some(*link));
                *kinds = kinds.without(spent);
                if kinds.is_empty() {
                    self.by_link[link].swap_remove(path);
                }
                !kinds.is_empty()
            });
            if links.is_empty() {
                self.by_path.swap_remove_index(index);
            }
        }
        let recursive = WatchKind::PersistentRecursive;
        if self.has_had_recursive && recursive.hears(event_type) {
            let links = path.ancestors().filter_map(|ancestor| self.by_path.get(ancestor)).flatten();
            woken.extend(links.filter(|(_, kinds)| kinds.has_any(recursive)).map(|(link, _)| *link));
            woken.sort_unstable();
            woken.dedup();
        }
        woken
    }

    pub fn iter(&self) -> impl Iterator<Item = (LinkId, &NodePath)> {
        self.by_link.iter().flat_map(|(link, paths)| paths.iter().map(|path| (*link, path)))
    }
}
