//! This family's workload on code that an adapter has.

use super::PartitionerRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Offer, Remote},
};

pub(crate) fn scenario(_: &Offer) -> Result<Scenario, String> {
    Ok(Scenario::partitioner(async |zk, path, partitions| {
        let remote = Remote::open(&zk, path).await?;
        remote.perform("join", [partitions]).await.map(|()| remote)
    }))
}

impl PartitionerRecipe for Remote {
    type Share = Vec<String>;

    async fn acquire(&mut self) -> Fallible<Vec<String>> {
        self.call("acquire_share", ()).await
    }

    fn partitions(&self, share: &Vec<String>) -> Vec<String> {
        share.clone()
    }

    async fn outdated(&self, _: &Vec<String>) {
        _ = self.perform("lost", ()).await;
    }

    async fn release(&mut self, _: Vec<String>) -> Fallible {
        self.perform("release", ()).await
    }

    async fn leave(&mut self) -> Fallible {
        self.perform("leave", ()).await
    }
}
