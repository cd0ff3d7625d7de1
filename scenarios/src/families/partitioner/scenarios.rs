use super::PartitionerRecipe;
use crate::recipes::{Partitioner, Share};
use crate::{Catalogue, Client, Connect, Fallible, Scenario};

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    let scenario = Scenario::partitioner(async |zk, path, partitions| {
        Ok(Partitioner::new(&C::connect(zk).await?, path, partitions.iter().copied())?)
    });
    Catalogue::new().with("partitioner/even", "Members share a set of partitions out, with a lock on each", scenario)
}

impl<C: Client> PartitionerRecipe for Partitioner<C> {
    type Share = Share<C>;

    async fn acquire(&mut self) -> Fallible<Share<C>> {
        Ok(Self::acquire(self).await?)
    }

    fn partitions(&self, share: &Share<C>) -> Vec<String> {
        share.partitions().map(String::from).collect()
    }

    async fn outdated(&self, share: &Share<C>) {
        share.outdated().await;
    }

    async fn release(&mut self, share: Share<C>) -> Fallible {
        Ok(share.release().await?)
    }

    async fn leave(&mut self) -> Fallible {
        Ok(Self::leave(self).await?)
    }
}
