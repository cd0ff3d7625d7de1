use super::line::{inversions, turns};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::Attempts;
use crate::history::History;
/// No waiter is overtaken more than `max_overtakes` times before it gets the lock.
#[derive(Clone, Copy, Debug)]
pub struct Fairness {
    /// How many later requests may be granted first.
    pub max_overtakes: usize,
}

impl Checker for Fairness {
    fn property(&self) -> Property {
        Property::Fairness
    }

    fn why_no_evidence(&self, _: bool) -> &'static str {
        "there were never two turns to put in order"
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        let turns = turns(&attempts);
        coverage.count_judged(self.property(), turns.iter().filter(|turn| turn.attempt.rivals > 0).count());
        let Some((waiter, count)) =
            inversions(turns.iter(), |turn| turn.arrived).find(|(_, count)| *count > self.max_overtakes)
        else {
            return Ok(());
        };
        let overtakers = turns
            .iter()
            .filter(|turn| waiter.excludes(turn) && turn.arrived > waiter.arrived && turn.granted < waiter.granted);
        let times = if count == 1 { "once".into() } else { format!("{count} times") };
        let summary = format!(
            "{} was overtaken {times} while it waited, and the limit is {}",
            history.name(waiter.attempt.client),
            self.max_overtakes
        );
        let violation =
            Violation::new(self.property(), waiter.granted, summary).of_kind("overtaken").because([waiter.arrived]);
        Err(violation.because(overtakers.take(4).flat_map(|turn| [turn.arrived, turn.granted])))
    }
}
