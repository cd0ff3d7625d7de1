//! This family's workload on code that an adapter has.

use super::TtlNodeRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Bytes, Offer, Remote},
};
use std::time::Duration;

pub(crate) fn scenario(_: &Offer) -> Result<Scenario, String> {
    Ok(Scenario::ttl_node(async |zk, path| Remote::open(&zk, &path).await))
}

impl TtlNodeRecipe for Remote {
    async fn start(&mut self, data: &[u8], ttl: Duration) -> Fallible {
        self.perform("start", (Bytes(data.into()), ttl.as_secs_f64())).await
    }

    async fn set_data(&mut self, data: &[u8]) -> Fallible {
        self.perform("set_data", [Bytes(data.into())]).await
    }
}
