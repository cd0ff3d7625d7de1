//! This family's workload on code that an adapter has.

use super::BarrierRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Offer, Remote},
};
use std::time::Duration;

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    Ok(match (offer.has("leave"), offer.has("arrivals_stand")) {
        (false, false) => with::<false, false>(),
        (false, true) => with::<false, true>(),
        (true, false) => with::<true, false>(),
        (true, true) => with::<true, true>(),
    })
}

fn with<const DOUBLE: bool, const STAND: bool>() -> Scenario {
    Scenario::barrier(async |zk, path, _| Ok(RemoteBarrier::<DOUBLE, STAND>(Remote::open(&zk, path).await?)))
}

struct RemoteBarrier<const DOUBLE: bool, const STAND: bool>(Remote);

impl<const DOUBLE: bool, const STAND: bool> BarrierRecipe for RemoteBarrier<DOUBLE, STAND> {
    const IS_DOUBLE: bool = DOUBLE;
    const ARRIVALS_STAND: bool = STAND;

    async fn enter(&mut self, round: u64) -> Fallible {
        self.0.perform("enter", [round]).await
    }

    async fn leave(&mut self, round: u64) -> Fallible {
        self.0.perform("leave", [round]).await
    }

    async fn enter_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
        self.0.optional("enter_timeout", (round, limit.as_secs_f64())).await
    }

    async fn leave_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
        self.0.optional("leave_timeout", (round, limit.as_secs_f64())).await
    }
}
