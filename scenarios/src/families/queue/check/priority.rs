use super::items::{Acknowledged, records};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::History;
use crate::zk::Map;
/// A take does not pass over a more urgent item whose put had returned before the take began.
#[derive(Clone, Copy, Debug)]
pub struct Priority;

impl Checker for Priority {
    fn property(&self) -> Property {
        Property::Fifo
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let records = records(history);
        let most_urgent = records.values().map(|record| record.priority).min();
        let mut by_priority = Map::default();
        for (item, record) in records.iter().filter(|(_, record)| Some(record.priority) > most_urgent) {
            let Some(take) = record.takes.first().filter(|_| !record.is_in_doubt) else { continue };
            let left = record.removal.map_or(take.ended, |removal| removal.at.min(take.ended));
            let more_urgent =
                || Acknowledged::among(records.iter().filter(|(_, other)| other.priority < record.priority));
            let passed_over =
                by_priority.entry(record.priority).or_insert_with(more_urgent).waiting_through(take.began, left);
            if let Some((urgent, put)) = passed_over {
                let summary =
                    format!("{} took {item} while the more urgent {urgent} was waiting", history.name(take.client));
                return Err(Violation::new(self.property(), take.ended, summary).because([put, take.began]));
            }
        }
        Ok(())
    }
}
