use super::Entry;
use crate::{
    Scenario,
    workload::{QUEUE_PATH, QueueWorkload},
};
use zksim_recipes::FifoQueue;

pub(super) fn entries() -> Vec<Entry> {
    vec![Entry::new("queue/fifo", "Items leave in the order of their puts, each at most once", || {
        Scenario::new(QueueWorkload::new(async |zk| Ok(FifoQueue::new(&zk, QUEUE_PATH)?)))
    })]
}
