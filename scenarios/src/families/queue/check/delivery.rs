use super::items::{Acknowledged, ItemRecord, Removal, records};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::queue::QueueNote;
use crate::history::{Ending, History, Item, Outcome};
use crate::zk::Map;
/// No acknowledged item is lost or handed out twice, and what a put reports is what it did. A consumer that
/// [finds the queue empty](QueueNote::FoundEmpty) has missed no put that had returned.
///
/// A taker whose session ends after it has removed an item, and before its take returns, takes the item with it.
/// No queue that removes on take can prevent that, so it is counted and not failed. That excuse ends when the take
/// returns to a client with a connection, or has had the time to.
#[derive(Clone, Copy, Debug)]
pub struct Delivery;

impl Delivery {
    fn missed_item(&self, records: &Map<Item, ItemRecord>, history: &History) -> Option<Violation> {
        let (mut asked, mut acknowledged) = (Map::default(), None);
        history.notes::<QueueNote>().find_map(|(id, client, note)| {
            if *note == QueueNote::Taking {
                asked.insert(client, id);
            }
            let began = *asked.get(&client).filter(|_| *note == QueueNote::FoundEmpty)?;
            let acknowledged = acknowledged.get_or_insert_with(|| Acknowledged::among(records.iter()));
            let (item, put) = acknowledged.waiting_through(began, id)?;
            let summary =
                format!("{} found the queue empty, although the put of {item} had returned", history.name(client));
            Some(Violation::new(self.property(), id, summary).because([put, began]))
        })
    }

    fn judge(
        &self,
        item: Item,
        record: &ItemRecord,
        history: &History,
        coverage: &mut Coverage,
    ) -> Result<(), Violation> {
        let story = [
            record.put_began,
            record.stored,
            record.put_ended.map(|(id, _)| id),
            record.removal.map(|removal| removal.at),
        ];
        let fail = |at, summary| Err(Violation::new(self.property(), at, summary).because(story.into_iter().flatten()));
        match (&record.takes[..], record.put_ended) {
            ([take, ..], _) if record.put_began.is_none() => {
                fail(take.ended, format!("{} took {item}, which nobody put", history.name(take.client)))
            }
            ([_, _, ..], _) | (_, Some((_, Outcome::Refused))) if record.is_in_doubt => {
                coverage.count_excuse("an operator deleted a producer's node in mid-put");
                Ok(())
            }
            ([first, second, ..], _) => {
                let summary = format!(
                    "{item} was handed out twice, to {} and to {}",
                    history.name(first.client),
                    history.name(second.client)
                );
                fail(second.ended, summary).map_err(|violation| violation.because([first.ended]))
            }
            (takes, Some((refused, Outcome::Refused))) => {
                match record.stored.or(takes.first().map(|take| take.ended)) {
                    Some(stored) => fail(
                        stored.max(refused),
                        format!("the put of {item} was reported as failed, yet it took effect"),
                    ),
                    None => Ok(()),
                }
            }
            ([], Some((_, Outcome::Done))) if history.ending == Ending::Finished => match record.removal {
                _ if record.copies > 0 => {
                    fail(history.last(), format!("{item} is still in the queue, although consumers waited for it"))
                }
                Some(Removal { excuse: Some(why), .. }) => {
                    coverage.count_excuse(why);
                    Ok(())
                }
                Some(removal) => {
                    let who = removal.by.map_or("the end of a session".into(), |client| history.name(client));
                    fail(history.last(), format!("{item} is lost: {who} removed it, and no take returned it"))
                }
                None => fail(history.last(), format!("{item} was acknowledged and never handed out")),
            },
            _ => Ok(()),
        }
    }
}

impl Checker for Delivery {
    fn property(&self) -> Property {
        Property::Delivery
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let records = records(history);
        let has_outcome =
            |record: &&ItemRecord| !record.takes.is_empty() || matches!(record.put_ended, Some((_, Outcome::Done)));
        coverage.count_judged(self.property(), records.values().filter(has_outcome).count());
        let violations = records.iter().filter_map(|(item, record)| self.judge(*item, record, history, coverage).err());
        let violations = violations.chain(self.missed_item(&records, history));
        violations.min_by_key(|violation| violation.at).map_or(Ok(()), Err)
    }
}
