use super::LeaseRecipe;
use crate::recipes::Lease;
use crate::{Catalogue, Client, Connect, Fallible, Scenario};
use std::time::Duration;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    let scenario = Scenario::lease(async |zk, path, name| Ok(Lease::new(&C::connect(zk).await?, path, &name)?));
    Catalogue::new().with("lease/timed", "One holder at a time, for a stated time on the ensemble's clock", scenario)
}

impl<C: Client> LeaseRecipe for Lease<C> {
    async fn try_acquire(&mut self, duration: Duration) -> Fallible<bool> {
        Ok(Self::try_acquire(self, duration).await?)
    }
}
