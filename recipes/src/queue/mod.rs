//! Queues. An item is a persistent sequential node, so it outlives its producer.

mod delay;
mod fifo;
mod folder;
mod priority;
mod segmented;
mod taker;
mod work;

pub use delay::DelayQueue;
pub use fifo::FifoQueue;
pub use priority::PriorityQueue;
pub use segmented::SegmentedQueue;
pub use work::{Task, WorkQueue};
