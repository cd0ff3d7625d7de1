//! Writers that churn a small tree, and readers that keep a copy of it.

use std::{rc::Rc, sync::Arc};

use crate::families::shipped::view_checkers;
use crate::history::{Item, Remark, View};
use crate::workload::{Family, Growth, Items, OddStart, Opened, live_session, random_pause};
use crate::zk::NodePath;
use crate::{Actor, Case, Cast, Client, CreateMode, Fallible, Load, Scenario, SimClient};

/// The root that a cache under test is given. It comes and goes.
pub const CACHE_PATH: &str = "/cache";
/// The nodes that writers work on, parents first. The last two are too deep for a cache of children.
const NODES: [&str; 5] = [CACHE_PATH, "/cache/a", "/cache/b", "/cache/a/x", "/cache/a/x/y"];

/// A local copy of part of the tree, which keeps itself up to date in tasks that it [spawns](Client::spawn).
pub trait CacheRecipe: 'static {
    /// Whether it holds the root and all below it. If not, it holds the root's children.
    const IS_RECURSIVE: bool = true;
    /// Whether it opens a new session by itself after an expiry. If not, the workload starts a new cache.
    const OUTLASTS_ITS_SESSION: bool = false;

    /// The full path and the data of each node in the copy. To test a cache's events, build the copy from them.
    fn nodes(&mut self) -> Fallible<Vec<(String, Vec<u8>)>>;
}

impl Scenario {
    /// Tests the cache that `start` makes from a session and a path. It demands `convergence` and `no-orphans`.
    pub fn cache<K: CacheRecipe>(
        start: impl AsyncFn(SimClient, &'static str) -> Fallible<K> + Send + Sync + 'static,
    ) -> Self {
        let start = Arc::new(start);
        let cast = move |case: &Case| {
            let (start, load, items) = (start.clone(), case.load, Rc::new(Items::default()));
            Cast::new(async move |actor| {
                if actor.id().0.is_multiple_of(2) {
                    return churn(&actor, &load, &NODES[..if K::IS_RECURSIVE { 5 } else { 3 }], &items).await;
                }
                let mut cache = Opened::new(&actor, K::OUTLASTS_ITS_SESSION, async |zk| start(zk, CACHE_PATH).await);
                random_pause(&actor, &load).await;
                cache.get().await?;
                let (root, nodes) = (NodePath::from(CACHE_PATH), cache.at_rest().await?.nodes()?);
                if K::IS_RECURSIVE {
                    let items = nodes.iter().filter_map(|(_, data)| Item::find(data)).collect();
                    actor.note(Remark::Believes(View::Items { root: root.clone(), items }));
                }
                let nodes = nodes.into_iter().map(|(path, data)| (path.into(), data[..].into())).collect();
                actor.note(Remark::Believes(View::Nodes { root, nodes }));
                Ok(())
            })
        };
        Self::new(Family {
            cast,
            growth: Growth::Nodes,
            checkers: view_checkers,
            clients: 2..=4,
            odd_start: OddStart::Sequence,
            root: CACHE_PATH,
            optional_calls: &[],
        })
    }
}

/// Creates, writes, deletes and replaces nodes. Whatever comes of a request, the tree is what caches must show.
async fn churn(actor: &Actor, load: &Load, nodes: &[&str], items: &Items) -> Fallible {
    for number in (0..load.nodes).filter(|_| actor.id().0 == 0) {
        let zk = live_session(actor).await?;
        drop(zk.create(CACHE_PATH, b"", CreateMode::Persistent));
        _ = zk.create(&format!("{CACHE_PATH}/node-{number:010}"), b"", CreateMode::Persistent).await;
        actor.progress();
    }
    for _ in 0..3 * load.rounds {
        random_pause(actor, load).await;
        let zk = live_session(actor).await?;
        let target = NodePath::from(nodes[actor.random_below(nodes.len() as u64) as usize]);
        let create = |path: &&str| zk.create(path, &items.next().payload(), CreateMode::Persistent);
        let subtree = || nodes.iter().filter(|path| NodePath::from(**path).is_within(&target));
        let delete_subtree = || subtree().rev().map(|path| zk.delete(path, None)).collect::<Vec<_>>().pop();
        // Requests go out when they are made, and the last to be made is the last to be answered.
        match actor.random_below(6) {
            0 => _ = zk.set_data(&target, &items.next().payload(), None).await,
            1 => _ = delete_subtree().expect("the target is in its own subtree").await,
            2 | 3 => {
                let deleted = delete_subtree().expect("the target is in its own subtree");
                if actor.random_below(2) == 0 {
                    _ = deleted.await;
                }
                _ = subtree().map(create).collect::<Vec<_>>().pop().expect("so it is here").await;
            }
            _ => {
                let lineage = nodes.iter().filter(|path| target.is_within(path));
                _ = lineage.map(create).collect::<Vec<_>>().pop().expect("the root is an ancestor").await;
            }
        }
        actor.progress();
    }
    Ok(())
}
