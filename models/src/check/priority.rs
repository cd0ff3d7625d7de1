use super::{
    Checker, Coverage, Property, Violation,
    items::{Acknowledged, fates},
};
use crate::{Map, history::History};

/// A take does not pass over a more urgent item whose put had returned before the take began.
#[derive(Clone, Copy, Debug)]
pub struct Priority;

impl Checker for Priority {
    fn property(&self) -> Property {
        Property::Fifo
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let fates = fates(history);
        let most_urgent = fates.values().map(|fate| fate.priority).min();
        let mut by_priority = Map::default();
        for (item, fate) in fates.iter().filter(|(_, fate)| Some(fate.priority) > most_urgent) {
            let Some(take) = fate.takes.first() else { continue };
            let left = fate.removal.map_or(take.ended, |removal| removal.at.min(take.ended));
            let more_urgent = || Acknowledged::among(fates.iter().filter(|(_, other)| other.priority < fate.priority));
            let passed_over =
                by_priority.entry(fate.priority).or_insert_with(more_urgent).waiting_through(take.began, left);
            if let Some((urgent, put)) = passed_over {
                let summary = format!("{} took {item} while the more urgent {urgent} was waiting", take.client);
                return Err(Violation::new(self.property(), take.ended, summary).because([put, take.began]));
            }
        }
        Ok(())
    }
}
