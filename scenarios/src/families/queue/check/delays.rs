use super::items::records;
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::queue::QueueNote;
use crate::history::{Disturbances, History};
use crate::zk::Map;
use std::time::Duration;

/// How late an item may come to a consumer that waits for it, besides a few round trips.
const TOLERANCE: Duration = Duration::from_secs(1);

/// No item is handed out before its delay is over, and none long after that to a consumer that was waiting undisturbed.
#[derive(Clone, Copy, Debug)]
pub struct Delays;

impl Checker for Delays {
    fn property(&self) -> Property {
        Property::Delay
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let (records, mut disturbances) = (records(history), Disturbances::default());
        let mut last_drops = Map::default();
        for (id, event) in history.iter() {
            disturbances.apply(event);
            let (client, item) = match event.note() {
                Some((client, &QueueNote::Took(Some(item)))) => (client, item),
                Some((client, QueueNote::DropsTake)) => {
                    last_drops.insert(client, id);
                    continue;
                }
                _ => continue,
            };
            let record = &records[&item];
            let (Some(put), Some(stored), [take]) = (record.put_began, record.stored, &record.takes[..]) else {
                continue;
            };
            let wrong = |words: String, kind| {
                let summary = format!("{} took {item} {words}", history.name(client));
                Err(Violation::new(self.property(), id, summary).of_kind(kind).because([put, take.began]))
            };
            let (waited, asked) = (event.at - history.time_of(put), history.time_of(take.began));
            if waited < record.delay {
                return wrong(format!("after {waited:.1?}, and its delay was {:.1?}", record.delay), "an early item");
            }
            let late_by = event.at - asked.max(history.time_of(stored) + record.delay);
            let was_waiting =
                last_drops.get(&client) < Some(&take.began) && disturbances.undisturbed_since(client) <= asked;
            if was_waiting && late_by > TOLERANCE + 2 * history.grace() {
                return wrong(format!("{late_by:.1?} after it was due"), "a late item");
            }
            coverage.count_judged(self.property(), 1);
        }
        Ok(())
    }
}
