use super::{Checker, Coverage, Property, Violation, items::fates};
use crate::history::{History, Outcome};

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
        for (item, fate) in fates.iter().filter(|(_, fate)| Some(fate.priority) > most_urgent) {
            let Some(take) = fate.takes.first() else { continue };
            let left = fate.removal.map_or(take.ended, |removal| removal.at.min(take.ended));
            let passed_over =
                fates.iter().filter(|(_, other)| other.priority < fate.priority).find_map(|(item, other)| {
                    let (put, _) =
                        other.put_ended.filter(|(put, outcome)| *outcome == Outcome::Done && *put < take.began)?;
                    other.is_waiting_at(left).then_some((item, put))
                });
            if let Some((urgent, put)) = passed_over {
                let summary = format!("{} took {item} while the more urgent {urgent} was waiting", take.client);
                return Err(Violation::new(self.property(), take.ended, summary).because([put, take.began]));
            }
        }
        Ok(())
    }
}
