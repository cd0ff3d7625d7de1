//! This family's workload on code that an adapter has.

use super::CounterRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Offer, Remote},
};

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    Ok(if offer.has("fresh_reads") { with::<true>() } else { with::<false>() })
}

fn with<const FRESH: bool>() -> Scenario {
    Scenario::counter(async |zk, path| Ok(RemoteCounter::<FRESH>(Remote::open(&zk, path).await?)))
}

struct RemoteCounter<const FRESH: bool>(Remote);

impl<const FRESH: bool> CounterRecipe for RemoteCounter<FRESH> {
    const HAS_FRESH_READS: bool = FRESH;

    async fn increment(&mut self) -> Fallible<Option<i64>> {
        self.0.call("increment", ()).await
    }

    async fn get(&mut self) -> Fallible<i64> {
        self.0.call("get", ()).await
    }
}
