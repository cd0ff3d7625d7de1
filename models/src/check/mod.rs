//! Checkers judge a [`History`], one property each. They take no recipe's word for anything.

mod barrier;
mod convergence;
mod coverage;
mod delivery;
mod dequeue_order;
mod fairness;
mod fencing;
mod fifo;
mod herd;
mod items;
mod line;
mod mutual_exclusion;
mod no_orphans;
mod priority;
mod progress;
mod property;
mod tasks;
mod verdict;
mod write_once;

pub use barrier::Barrier;
pub use convergence::Convergence;
pub use coverage::{Coverage, StaleCause};
pub use delivery::Delivery;
pub use dequeue_order::DequeueOrder;
pub use fairness::Fairness;
pub use fencing::Fencing;
pub use fifo::Fifo;
pub use herd::Herd;
pub use mutual_exclusion::MutualExclusion;
pub use no_orphans::NoOrphans;
pub use priority::Priority;
pub use progress::Progress;
pub use property::{Property, Violation};
pub use tasks::Tasks;
pub use verdict::{Verdict, judge};
pub use write_once::WriteOnce;

use crate::history::History;

/// Judges one property of a run.
pub trait Checker: Send + Sync + 'static {
    /// The property that it judges.
    fn property(&self) -> Property;

    /// Finds the first violation, if there is one, and adds to `coverage` what it saw on the way.
    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation>;
}
