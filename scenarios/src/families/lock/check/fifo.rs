use std::cmp::Reverse;

use super::line::{inversions, turns};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::Attempts;
use crate::history::{EventKind, History};

/// Grants follow the commit order of the requests: nobody gets the lock while `permits` earlier clients, which go on
/// to get it, still wait. Readers may pass each other.
#[derive(Clone, Copy, Debug)]
pub struct Fifo {
    /// How many exclusive holders there may be: 1 for a lock.
    pub permits: usize,
}

impl Checker for Fifo {
    fn property(&self) -> Property {
        Property::Fifo
    }

    fn why_no_evidence(&self, _: bool) -> &'static str {
        "there were never two turns to put in order"
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        let turns = turns(&attempts);
        let contested = turns.iter().filter(|turn| turn.attempt.rivals >= self.permits);
        coverage.count_judged(self.property(), contested.count());
        let jumped =
            inversions(turns.iter().rev(), |turn| Reverse(turn.arrived)).filter(|(_, ahead)| *ahead >= self.permits);
        let Some((jumper, _)) = jumped.last() else { return Ok(()) };
        let is_passed =
            |turn: &&_| jumper.excludes(turn) && turn.granted > jumper.granted && turn.arrived < jumper.arrived;
        let passed = turns.iter().find(is_passed).expect("it was counted");
        let outage = history.iter().find(|(id, event)| {
            (passed.attempt.requested..passed.granted).contains(id)
                && matches!(event.kind, EventKind::Session { client, .. } if client == passed.attempt.client)
        });
        let cause = outage.map_or("", |_| " and whose connection was down for a time");
        let summary = format!(
            "{} got {} before {}, which had asked first{cause}",
            history.name(jumper.attempt.client),
            jumper.attempt.resource,
            history.name(passed.attempt.client)
        );
        let evidence = [passed.arrived, jumper.arrived, jumper.granted].into_iter().chain(outage.map(|(id, _)| id));
        Err(Violation::new(self.property(), passed.granted, summary).because(evidence))
    }
}
