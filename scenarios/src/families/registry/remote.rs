//! This family's workload on code that an adapter has.

use super::RegistryRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Offer, Remote},
};

pub(crate) fn scenario(_: &Offer) -> Result<Scenario, String> {
    Ok(Scenario::registry(async |zk, path, _| Remote::open(&zk, path).await))
}

impl RegistryRecipe for Remote {
    async fn register(&mut self, record: &str) -> Fallible {
        self.perform("register", [record]).await
    }

    async fn unregister(&mut self) -> Fallible {
        self.perform("unregister", ()).await
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.call::<Vec<String>>("records", ()).await?.into_iter().map(String::into_bytes).collect())
    }

    async fn look_up(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.optional::<Vec<String>>("look_up", ()).await?.into_iter().map(String::into_bytes).collect())
    }

    async fn update(&mut self, record: &str) -> Fallible {
        if self.has("update") {
            return self.perform("update", [record]).await;
        }
        self.unregister().await?;
        self.register(record).await
    }
}
