use super::check::SegmentsOf;
use super::{QUEUE_PATH, QueueRecipe, QueueWorkload, WorkQueueRecipe};
use crate::families::shipped::outcome;
use crate::history::Outcome;
use crate::recipes::{Chroot, DelayQueue, FifoQueue, PriorityQueue, SegmentedQueue, Task, WorkQueue};
use crate::zk::Error;
use crate::{Catalogue, Client, Connect, CreateMode, Fallible, Scenario, SimClient};
use std::time::Duration;

/// So few that a short run fills several segments.
const MOST_SEGMENT_ITEMS: u64 = 3;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    let fifo = QueueWorkload::new(async |zk| Ok(FifoQueue::new(&C::connect(zk).await?, QUEUE_PATH)?));
    let delay = QueueWorkload::new(async |zk| Ok(DelayQueue::new(&C::connect(zk).await?, QUEUE_PATH)?));
    let segmented = Scenario::new(QueueWorkload::new(segmented::<C>)).judged_by(SegmentsOf(MOST_SEGMENT_ITEMS));
    let work = Scenario::work_queue(async |zk, path| Ok(WorkQueue::new(&C::connect(zk).await?, path)?));
    Catalogue::new()
        .with("queue/fifo", "Items leave in the order of their puts, each at most once", Scenario::new(fifo))
        .with(
            "queue/priority",
            "Items leave by priority, and in order within one",
            Scenario::new(QueueWorkload::new(async |zk| Ok(PriorityQueue::new(&C::connect(zk).await?, QUEUE_PATH)?))),
        )
        .with("queue/delay", "Each item is kept back until it is due", Scenario::new(delay))
        .with("queue/segmented", "A FIFO queue in segments, so that no listing is large", segmented)
        .with("queue/work", "Tasks are claimed, then acknowledged or given back", work)
        .with(
            "queue/chroot",
            "Clients with different roots meet at one queue",
            Scenario::new(QueueWorkload::new(rooted::<C>)),
        )
}

async fn rooted<C: Connect>(zk: SimClient) -> Fallible<FifoQueue<Chroot<C>>> {
    let (number, zk) = (zk.process().0, C::connect(zk).await?);
    match zk.create(QUEUE_PATH, b"", CreateMode::Persistent).await {
        Ok(_) | Err(Error::NodeExists) => {}
        Err(error) => return Err(error.into()),
    }
    let (root, path) = if number.is_multiple_of(2) { ("/", QUEUE_PATH) } else { (QUEUE_PATH, "/") };
    Ok(FifoQueue::new(&Chroot::new(zk, root)?, path)?)
}

async fn segmented<C: Connect>(zk: SimClient) -> Fallible<SegmentedQueue<C>> {
    let zk = C::connect(zk).await?;
    let items = 1 + zk.random() % MOST_SEGMENT_ITEMS;
    Ok(SegmentedQueue::new(&zk, QUEUE_PATH)?.with_segment_items(items as u32)?)
}

/// The part of [`QueueRecipe`] that is the same for every queue that removes on take.
macro_rules! takes {
    () => {
        const CLEANS_UP_ON_DROP: bool = true;
        const OUTLASTS_THE_COUNTER: bool = true;

        async fn take(&mut self) -> Fallible<Vec<u8>> {
            Ok(Self::take(self).await?)
        }

        async fn take_timeout(&mut self, limit: Duration) -> Option<Fallible<Option<Vec<u8>>>> {
            Some(Self::take_timeout(self, limit).await.map_err(Into::into))
        }

        async fn try_take(&mut self) -> Option<Fallible<Option<Vec<u8>>>> {
            Some(Self::try_take(self).await.map_err(Into::into))
        }
    };
}

impl<C: Client> QueueRecipe for FifoQueue<C> {
    takes!();

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        outcome(FifoQueue::put(self, payload).await)
    }
}

impl<C: Client> QueueRecipe for SegmentedQueue<C> {
    takes!();

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        outcome(SegmentedQueue::put(self, payload).await)
    }
}

impl<C: Client> QueueRecipe for PriorityQueue<C> {
    const HAS_PRIORITIES: bool = true;

    takes!();

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        self.put_with_priority(0, payload).await
    }

    async fn put_with_priority(&mut self, priority: u8, payload: &[u8]) -> Fallible<Outcome> {
        outcome(PriorityQueue::put(self, priority, payload).await)
    }
}

impl<C: Client> QueueRecipe for DelayQueue<C> {
    const HAS_DELAYS: bool = true;

    takes!();

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        self.put_with_delay(Duration::ZERO, payload).await
    }

    async fn put_with_delay(&mut self, delay: Duration, payload: &[u8]) -> Fallible<Outcome> {
        outcome(DelayQueue::put(self, delay, payload).await)
    }
}

impl<C: Client> WorkQueueRecipe for WorkQueue<C> {
    type Task = Task<C>;

    const CLEANS_UP_ON_DROP: bool = true;
    const OUTLASTS_THE_COUNTER: bool = true;

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        outcome(WorkQueue::put(self, payload).await)
    }

    async fn claim(&mut self) -> Fallible<Task<C>> {
        Ok(WorkQueue::claim(self).await?)
    }

    fn payload(&self, task: &Task<C>) -> Vec<u8> {
        task.payload().into()
    }

    async fn acknowledge(&mut self, task: Task<C>) -> Fallible<Outcome> {
        outcome(task.acknowledge().await)
    }

    async fn requeue(&mut self, task: Task<C>) -> Fallible {
        Ok(task.requeue().await?)
    }

    async fn claim_timeout(&mut self, limit: Duration) -> Fallible<Option<Task<C>>> {
        Ok(if limit.is_zero() { self.try_claim().await? } else { WorkQueue::claim_timeout(self, limit).await? })
    }
}
