//! This family's workload on code that an adapter has.

use super::CacheRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Bytes, Offer, Remote},
};
use std::collections::BTreeMap;

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    Ok(if offer.has("children_only") { with::<false>() } else { with::<true>() })
}

fn with<const RECURSIVE: bool>() -> Scenario {
    Scenario::cache(async |zk, path| Ok(RemoteCache::<RECURSIVE>(Remote::open(&zk, path).await?)))
}

struct RemoteCache<const RECURSIVE: bool>(Remote);

impl<const RECURSIVE: bool> CacheRecipe for RemoteCache<RECURSIVE> {
    const IS_RECURSIVE: bool = RECURSIVE;

    fn nodes(&mut self) -> Fallible<Vec<(String, Vec<u8>)>> {
        Ok(self
            .0
            .call_at_once::<BTreeMap<String, Bytes>>("nodes")?
            .into_iter()
            .map(|(path, data)| (path, data.0))
            .collect())
    }
}
