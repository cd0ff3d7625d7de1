//! Queues that remove an item when it is taken, and work queues, which do so when it is acknowledged.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod work;
mod workload;

pub use check::checkers;
pub use note::QueueNote;
pub use work::WorkQueueRecipe;
pub use workload::{QUEUE_PATH, QueueRecipe, QueueWorkload};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
