//! A cache that reads and watches a subtree, and reads it again after each event.

use super::CacheRecipe;
use crate::Property::Convergence;
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::zk::{Error, EventType, NodePath, OneshotWatcher, Result, Stat};
use crate::{Client, Fallible, Scenario};
use futures_lite::future::or;
use futures_util::{FutureExt, future::select_all};
use std::collections::BTreeMap;

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/recreated-child-looks-unchanged",
        about: "A cache takes new data only if the version differs, and a re-created node starts at version zero again",
        source: "CURATOR-391",
        breaks: &[Convergence],
        build: |version| cache::<false>(version.with(Flaw::ComparesVersions)),
    },
    Pitfall {
        name: "pitfall/root-returns-before-watch",
        about: "A cache whose root has gone sets a watch for its return, and ignores the answer that it is back already",
        source: "apache/curator commit febfceca",
        breaks: &[Convergence],
        build: |version| cache::<true>(version.with(Flaw::IgnoresThatRootExists)),
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    ComparesVersions,
    IgnoresThatRootExists,
}

type Nodes = BTreeMap<NodePath, (Vec<u8>, Stat)>;

fn cache<const IS_RECURSIVE: bool>(flaw: Option<Flaw>) -> Scenario {
    Scenario::cache(async move |zk, root| {
        let (zk, copy) = (RETRYING.wrap(zk), Local::default());
        let reader = Reader { zk: zk.clone(), root: root.into(), is_recursive: IS_RECURSIVE, flaw };
        Ok(Cache::<IS_RECURSIVE> { _reader: Background::start(&zk, reader.follow(copy.clone())), copy })
    })
}

struct Cache<const IS_RECURSIVE: bool> {
    copy: Local<Nodes>,
    _reader: Background,
}

impl<const IS_RECURSIVE: bool> CacheRecipe for Cache<IS_RECURSIVE> {
    const IS_RECURSIVE: bool = IS_RECURSIVE;

    fn nodes(&mut self) -> Fallible<Vec<(String, Vec<u8>)>> {
        Ok(self.copy.get().into_iter().map(|(path, (data, _))| (path.to_string(), data)).collect())
    }
}

struct Reader {
    zk: Zk,
    root: NodePath,
    is_recursive: bool,
    flaw: Option<Flaw>,
}

impl Reader {
    async fn follow(self, copy: Local<Nodes>) -> Result<()> {
        let mut known = Nodes::new();
        loop {
            let session = self.zk.connected().await?;
            let (mut nodes, mut watchers) = self.read().await?;
            if self.flaw == Some(Flaw::ComparesVersions) {
                known.retain(|path, (_, old)| nodes.get(path).is_some_and(|(_, new)| new.version == old.version));
                nodes.append(&mut known);
            }
            copy.set(nodes.clone());
            known = nodes;
            if watchers.is_empty() {
                let (stat, watcher) = self.zk.check_and_watch_stat(&self.root).await?;
                if stat.is_some() && self.flaw != Some(Flaw::IgnoresThatRootExists) {
                    continue;
                }
                watchers.push(watcher);
            }
            // A reconnect can miss an event, so it counts as one.
            let any_event = select_all(&mut watchers).map(|(event, ..)| Some(event));
            let first = or(any_event, self.zk.session_changed(session).map(|_| None)).await;
            let events = first.into_iter().chain(watchers.into_iter().filter_map(FutureExt::now_or_never));
            for deletion in events.filter(|event| event.event_type == EventType::NodeDeleted) {
                known.remove(&deletion.path);
            }
        }
    }

    /// The nodes, and watches on all that was found.
    async fn read(&self) -> Result<(Nodes, Vec<OneshotWatcher>)> {
        let (mut nodes, mut watchers, mut unread) = (Nodes::new(), Vec::new(), vec![self.root.clone()]);
        while let Some(path) = unread.pop() {
            if self.is_recursive || path == self.root {
                let listing = unless(Error::NoNode, self.zk.list_and_watch_children(&path).await)?;
                let Some((names, watcher)) = listing else { continue };
                unread.extend(names.iter().map(|name| path.child(name)));
                watchers.push(watcher);
            }
            if (self.is_recursive || path != self.root)
                && let Some((data, stat, watcher)) = unless(Error::NoNode, self.zk.get_and_watch_data(&path).await)?
            {
                nodes.insert(path, (data, stat));
                watchers.push(watcher);
            }
        }
        Ok((nodes, watchers))
    }
}
