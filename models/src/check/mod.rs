//! Checkers judge a [`History`], one property each. They take no recipe's word for anything.

mod barrier;
mod convergence;
mod coverage;
mod property;

pub use barrier::Barrier;
pub use convergence::Convergence;
pub use coverage::{Coverage, StaleCause};
pub use property::{Property, Violation};

use crate::history::History;

/// Judges one property of a run.
pub trait Checker: Send + Sync + 'static {
    /// The property that it judges.
    fn property(&self) -> Property;

    /// Finds the first violation, if there is one, and adds to `coverage` what it saw on the way.
    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation>;
}
