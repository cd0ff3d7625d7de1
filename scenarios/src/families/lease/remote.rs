//! This family's workload on code that an adapter has.

use super::LeaseRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Offer, Remote},
};
use std::time::Duration;

pub(crate) fn scenario(_: &Offer) -> Result<Scenario, String> {
    Ok(Scenario::lease(async |zk, path, _| Remote::open(&zk, path).await))
}

impl LeaseRecipe for Remote {
    async fn try_acquire(&mut self, duration: Duration) -> Fallible<bool> {
        self.call("try_acquire", [duration.as_secs_f64()]).await
    }
}
