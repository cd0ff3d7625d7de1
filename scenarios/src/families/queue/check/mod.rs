//! What judges a queue.

use crate::check::Checker;

mod delays;
mod delivery;
mod dequeue_order;
mod items;
mod priority;
mod segments;
mod tasks;

pub(super) use delays::Delays;
pub(super) use segments::SegmentsOf;
pub(super) use tasks::Tasks;

/// The checkers of `delivery` and `fifo`, for a queue that removes an item when it is taken.
pub fn checkers() -> Vec<Box<dyn Checker>> {
    vec![Box::new(delivery::Delivery), Box::new(dequeue_order::DequeueOrder), Box::new(priority::Priority)]
}
