//! This family's workload on code that an adapter has.

use super::ConfigRecipe;
use crate::{
    Fallible, Scenario,
    adapter::{Bytes, Offer, Remote},
    families::shipped::reported,
    history::Outcome,
};

pub(crate) fn scenario(_: &Offer) -> Result<Scenario, String> {
    Ok(Scenario::config(async |zk, path| Remote::open(&zk, path).await))
}

impl ConfigRecipe for Remote {
    async fn set(&mut self, key: &str, value: &[u8]) -> Fallible<Outcome> {
        self.call("set", (key, Bytes(value.into()))).await.map(reported)
    }

    async fn delete(&mut self, key: &str) -> Fallible {
        self.perform("delete", [key]).await
    }

    async fn subscribe(&mut self, keys: &[&str]) -> Fallible {
        self.perform("subscribe", [keys]).await
    }

    fn values(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.call_at_once::<Vec<Bytes>>("values")?.into_iter().map(|value| value.0).collect())
    }

    async fn compare_and_set(&mut self, key: &str, expected: Option<&[u8]>, value: &[u8]) -> Fallible<Outcome> {
        let args = (key, expected.map(|bytes| Bytes(bytes.into())), Bytes(value.into()));
        self.optional("compare_and_set", args).await.map(reported)
    }
}
