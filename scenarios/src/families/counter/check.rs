//! A counter's values, against the increments that were asked for.

use super::{COUNTER_PATH, note::CounterNote};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{ClientId, EventId, EventKind, History, Outcome};
use crate::zk::Map;

/// Each increment takes effect as it was reported, and returns a value of its own. A read during the run sees every
/// increment that had returned.
#[derive(Clone, Copy, Debug)]
pub struct Increments;

/// With all at rest, a read sees every increment that has returned.
#[derive(Clone, Copy, Debug)]
pub struct CounterAtRest;

/// A value that a call returned, and what bounds it.
struct Seen {
    at: EventId,
    client: ClientId,
    value: i64,
    is_increment: bool,
    at_rest: bool,
    /// The least that it may be, and the return that shows so.
    least: (i64, Option<EventId>),
    /// How many increments had begun and not been refused.
    most: i64,
    /// How often an operator had made the counter start anew.
    restarts: u32,
}

impl Seen {
    fn is_not_behind(&self, property: Property) -> Result<(), Violation> {
        let Self { at, client, value, least: (least, shown), .. } = *self;
        if value >= least {
            return Ok(());
        }
        let summary = format!("{client} found the counter at {value}, and it must be at least {least}");
        Err(Violation::new(property, at, summary).because(shown))
    }
}

/// An operator's change to the counter's node starts it anew, and the calls that are under way then are not judged.
fn values(history: &History) -> impl Iterator<Item = Seen> {
    let (mut highest, mut most, mut before) = ((0, None), 0, Map::default());
    let (evictions, mut restarts) = (history.evictions(), 0);
    history.iter().filter_map(move |(at, event)| {
        if let (EventKind::Commit(txn), Some(evicted)) = (&event.kind, evictions.get(&at)) {
            // A node of its own may be all that keeps a client from repeating an increment.
            most += evicted.len() as i64;
            if txn.changes().iter().any(|change| &**change.path() == COUNTER_PATH) {
                (highest, restarts) = ((0, None), restarts + 1);
                before.clear();
            }
        }
        let (client, note) = event.note()?;
        let (value, is_increment, at_rest) = match *note {
            CounterNote::Incrementing | CounterNote::Reading => {
                most += i64::from(*note == CounterNote::Incrementing);
                before.insert(client, highest);
                return None;
            }
            CounterNote::Incremented(Err(outcome)) => {
                most -= i64::from(outcome == Outcome::Refused);
                return None;
            }
            CounterNote::Incremented(Ok(value)) => (value, true, false),
            CounterNote::Read { value, at_rest } => (value, false, at_rest),
        };
        let (floor, shown): (i64, _) = before.get(&client).copied().or((restarts == 0).then_some(highest))?;
        if value > highest.0 {
            highest = (value, Some(at));
        }
        let least = (floor.saturating_add(is_increment.into()), shown);
        Some(Seen { at, client, value, is_increment, at_rest, least, most, restarts })
    })
}

impl Checker for Increments {
    fn property(&self) -> Property {
        Property::Delivery
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut given = Map::default();
        for seen in values(history) {
            let Seen { at, client, value, most, .. } = seen;
            if let Some(first) = seen.is_increment.then(|| given.insert((seen.restarts, value), at)).flatten() {
                let summary = format!("{client} was given {value}, as another increment was");
                return Err(Violation::new(self.property(), at, summary).because([first]));
            }
            if !seen.at_rest {
                seen.is_not_behind(self.property())?;
            }
            if value > most {
                let summary = format!("the counter is at {value} after at most {most} increments");
                return Err(Violation::new(self.property(), at, summary));
            }
        }
        coverage.count_judged(self.property(), given.len());
        Ok(())
    }
}

impl Checker for CounterAtRest {
    fn property(&self) -> Property {
        Property::Convergence
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        for seen in values(history).filter(|seen| seen.at_rest) {
            seen.is_not_behind(self.property())?;
            coverage.count_judged(self.property(), 1);
        }
        Ok(())
    }
}
