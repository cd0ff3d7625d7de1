use super::items::records;
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{EventId, History, Item};
use crate::zk::Map;
/// Items of one priority leave a queue in the order in which their puts committed.
///
/// An item leaves at the commit that removes it, if that comes before its take returns. Otherwise it leaves at some
/// point during its first take, and two takes that overlap may be in either order.
#[derive(Clone, Copy, Debug)]
pub struct DequeueOrder;

struct Departure {
    item: Item,
    priority: u8,
    stored: EventId,
    earliest: EventId,
    latest: EventId,
}

impl Checker for DequeueOrder {
    fn property(&self) -> Property {
        Property::Fifo
    }

    fn why_no_evidence(&self, _: bool) -> &'static str {
        "there were never two items to put in order"
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut departures: Vec<_> = (records(history).iter())
            .filter_map(|(&item, record)| {
                let take = record.takes.first().filter(|_| !record.is_in_doubt)?;
                let removed = record.removal.map(|removal| removal.at).filter(|at| *at < take.ended);
                let (earliest, latest) = removed.map_or((take.began, take.ended), |at| (at, at));
                Some(Departure { item, priority: record.priority, stored: record.stored?, earliest, latest })
            })
            .collect();
        departures.sort_by_key(|departure| departure.stored);
        // The first to leave cannot be out of order.
        coverage.count_judged(self.property(), departures.len().saturating_sub(1));
        let mut last_to_leave: Map<u8, &Departure> = Map::default();
        for departure in &departures {
            let older = last_to_leave.entry(departure.priority).or_insert(departure);
            if departure.latest < older.earliest {
                let summary = format!("{} left the queue before {}, which was put first", departure.item, older.item);
                let evidence = [older.stored, departure.stored, departure.latest];
                return Err(Violation::new(self.property(), older.latest, summary).because(evidence));
            }
            if departure.earliest > older.earliest {
                *older = departure;
            }
        }
        Ok(())
    }
}
