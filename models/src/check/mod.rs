//! Checkers judge a [`History`], one property each. They take no recipe's word for anything.

mod convergence;
mod coverage;
mod identity;
mod judge;
mod no_orphans;
mod progress;
mod property;
mod time_limit;
mod waits;

pub use convergence::Convergence;
pub use coverage::{Calls, Coverage, StaleCause};
pub use identity::Identity;
pub use judge::judge;
pub use no_orphans::NoOrphans;
pub use property::{Property, Violation};
pub use time_limit::TimeLimit;
pub use waits::who_waits;

use crate::history::History;

/// Judges one property of a run.
pub trait Checker: Send + Sync + 'static {
    /// The property that it judges.
    fn property(&self) -> Property;

    /// Finds the first violation, if there is one, and adds to `coverage` what it saw on the way. A property that
    /// is demanded needs [evidence](Coverage::count_judged) to pass.
    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation>;

    /// Why a campaign may have given it nothing to judge, or only what was [unfit](Coverage::count_unfit).
    fn why_no_evidence(&self, _was_unfit: bool) -> &'static str {
        match self.property() {
            Property::Named(_) => "its checker called `Coverage::count_judged` for nothing",
            _ => "the runs had nothing of its kind",
        }
    }
}
