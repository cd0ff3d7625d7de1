use super::CacheRecipe;
use crate::families::shipped::{agreed, so_far};
use crate::recipes::{CacheEvent, TreeCache};
use crate::{Catalogue, Connect, Fallible, Scenario};
use futures_lite::{StreamExt, stream::BoxedLocal};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    Catalogue::new().with(
        "cache/tree",
        "A local mirror of a subtree, with change events",
        Scenario::cache(async |zk, path| {
            let cache = TreeCache::start(&C::connect(zk).await?, path).await?;
            Ok(Mirror { events: cache.events().boxed_local(), cache })
        }),
    )
}

struct Mirror {
    cache: TreeCache,
    events: BoxedLocal<CacheEvent>,
}

impl CacheRecipe for Mirror {
    const OUTLASTS_ITS_SESSION: bool = true;

    fn nodes(&mut self) -> Fallible<Vec<(String, Vec<u8>)>> {
        let (mut told, mut births) = (BTreeMap::new(), BTreeSet::new());
        for event in so_far(&mut self.events) {
            let is_sound = match event.clone() {
                CacheEvent::Added(node) => {
                    births.insert((node.path.clone(), node.stat.czxid))
                        && told.insert(node.path.clone(), node).is_none()
                }
                CacheEvent::Changed(node) => told
                    .insert(node.path.clone(), node.clone())
                    .is_some_and(|old| old.stat.czxid == node.stat.czxid && old.stat.mzxid < node.stat.mzxid),
                CacheEvent::Removed(node) => told.remove(&node.path) == Some(node),
            };
            if !is_sound {
                return Err(format!("{event:?} does not follow from the events before it").into());
            }
        }
        let looked_up = told.keys().filter_map(|path| self.cache.get(path)).collect();
        let nodes = agreed(agreed(self.cache.nodes(), looked_up)?, told.into_values().collect())?;
        Ok(nodes.iter().map(|node| (node.path.to_string(), node.data.to_vec())).collect())
    }
}
