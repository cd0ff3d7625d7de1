//! Queues. An item is a persistent sequential node, so it outlives its producer.

mod fifo;
mod folder;
mod taker;

pub use fifo::FifoQueue;
