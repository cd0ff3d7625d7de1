//! This family's workload on code that an adapter has.

use super::{QUEUE_PATH, QueueRecipe, QueueWorkload, WorkQueueRecipe};
use crate::{
    Fallible, Scenario,
    adapter::{Bytes, Offer, Remote},
    families::shipped::reported,
    history::Outcome,
};
use std::time::Duration;

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    match (offer.has("put_with_priority"), offer.has("put_with_delay")) {
        (false, false) => Ok(with::<false, false>()),
        (true, false) => Ok(with::<true, false>()),
        (false, true) => Ok(with::<false, true>()),
        (true, true) => Err("a queue has priorities or delays, not both".into()),
    }
}

fn with<const PRIORITIES: bool, const DELAYS: bool>() -> Scenario {
    Scenario::new(QueueWorkload::new(async |zk| {
        Ok(RemoteQueue::<PRIORITIES, DELAYS>(Remote::open(&zk, QUEUE_PATH).await?))
    }))
}

pub(crate) fn work_scenario(_: &Offer) -> Result<Scenario, String> {
    Ok(Scenario::work_queue(async |zk, path| Ok(RemoteQueue::<false, false>(Remote::open(&zk, path).await?))))
}

struct RemoteQueue<const PRIORITIES: bool, const DELAYS: bool>(Remote);

fn item(found: Option<Bytes>) -> Option<Vec<u8>> {
    found.map(|bytes| bytes.0)
}

impl<const PRIORITIES: bool, const DELAYS: bool> QueueRecipe for RemoteQueue<PRIORITIES, DELAYS> {
    const HAS_PRIORITIES: bool = PRIORITIES;
    const HAS_DELAYS: bool = DELAYS;

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        self.0.call("put", [Bytes(payload.into())]).await.map(reported)
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        Ok(self.0.call::<Bytes>("take", ()).await?.0)
    }

    async fn take_timeout(&mut self, limit: Duration) -> Option<Fallible<Option<Vec<u8>>>> {
        Some(self.0.optional("take_timeout", [limit.as_secs_f64()]).await.map(item))
    }

    async fn try_take(&mut self) -> Option<Fallible<Option<Vec<u8>>>> {
        Some(self.0.optional("try_take", ()).await.map(item))
    }

    async fn put_with_priority(&mut self, priority: u8, payload: &[u8]) -> Fallible<Outcome> {
        if !PRIORITIES {
            return QueueRecipe::put(self, payload).await;
        }
        self.0.call("put_with_priority", (priority, Bytes(payload.into()))).await.map(reported)
    }

    async fn put_with_delay(&mut self, delay: Duration, payload: &[u8]) -> Fallible<Outcome> {
        self.0.call("put_with_delay", (delay.as_secs_f64(), Bytes(payload.into()))).await.map(reported)
    }
}

impl WorkQueueRecipe for RemoteQueue<false, false> {
    type Task = Vec<u8>;

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        QueueRecipe::put(self, payload).await
    }

    async fn claim(&mut self) -> Fallible<Vec<u8>> {
        Ok(self.0.call::<Bytes>("claim", ()).await?.0)
    }

    fn payload(&self, task: &Vec<u8>) -> Vec<u8> {
        task.clone()
    }

    async fn acknowledge(&mut self, _: Vec<u8>) -> Fallible<Outcome> {
        self.0.call("acknowledge", ()).await.map(reported)
    }

    async fn requeue(&mut self, _: Vec<u8>) -> Fallible {
        self.0.perform("requeue", ()).await
    }

    async fn claim_timeout(&mut self, limit: Duration) -> Fallible<Option<Vec<u8>>> {
        self.0.optional("claim_timeout", [limit.as_secs_f64()]).await.map(item)
    }
}
