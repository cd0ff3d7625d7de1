use super::items::{Removal, records};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::queue::QueueNote;
use crate::history::{ClientId, Ending, EventId, EventKind, History, Item, Outcome, ProcessChange};
use crate::zk::{Map, SessionId, Set};
/// Delivery in a queue whose tasks stay until they are acknowledged.
///
/// Two consumers whose sessions are alive never have one task. A task is acknowledged at most once, and is not handed
/// out after that. In the end each task that was put has been acknowledged and is gone.
#[derive(Clone, Copy, Debug)]
pub struct Tasks;

struct Claim {
    item: Item,
    session: SessionId,
    at: EventId,
}

impl Tasks {
    /// Returns the tasks that were, or may have been, acknowledged.
    fn judge_claims(&self, history: &History) -> Result<Set<Item>, Violation> {
        let (ends, evictions, records) = (history.session_ends(), history.evictions(), records(history));
        // Those of whom an operator has deleted a node since they asked for their task.
        let mut evicted: Set<ClientId> = Set::default();
        let (mut asked, mut claims): (Map<ClientId, EventId>, Map<ClientId, Claim>) = Default::default();
        let (mut done, mut unrefused): (Map<Item, EventId>, Map<Item, i64>) = Default::default();
        for (id, event) in history.iter() {
            let fail = |summary, earlier| Err(Violation::new(self.property(), id, summary).because([earlier]));
            let is_alive = |session| ends.get(&session).is_none_or(|ended| *ended > id);
            for client in evictions.get(&id).into_iter().flatten() {
                claims.swap_remove(client);
                evicted.insert(*client);
            }
            match (event.note(), &event.kind) {
                (Some((client, &QueueNote::Taking)), _) => {
                    asked.insert(client, id);
                    evicted.swap_remove(&client);
                }
                (Some((client, &QueueNote::Took(Some(item)))), _)
                    if evicted.contains(&client) || records[&item].is_in_doubt => {}
                (Some((client, &QueueNote::Took(Some(item)))), &EventKind::Note { session, .. }) => {
                    if let Some(&ack) =
                        done.get(&item).filter(|ack| is_alive(session) || Some(*ack) < asked.get(&client))
                    {
                        return fail(format!("{client} was given {item}, which had been acknowledged"), ack);
                    }
                    let is_rival = |claim: &Claim| claim.item == item && is_alive(claim.session) && is_alive(session);
                    if let Some((other, claim)) = claims.iter().find(|(_, claim)| is_rival(claim)) {
                        return fail(format!("{client} was given {item} while {other} had it"), claim.at);
                    }
                    claims.insert(client, Claim { item, session, at: id });
                }
                (Some((client, &QueueNote::Acknowledging(item))), _) => {
                    claims.swap_remove(&client);
                    *unrefused.entry(item).or_default() += 1;
                }
                (Some((client, &QueueNote::GivesBack(_))), _)
                | (_, &EventKind::Process { client, change: ProcessChange::Crashed }) => {
                    _ = claims.swap_remove(&client)
                }
                (Some((client, &QueueNote::Acknowledged(item, Outcome::Refused))), _) if !evicted.contains(&client) => {
                    *unrefused.entry(item).or_default() -= 1;
                }
                (Some((_, &QueueNote::Acknowledged(item, Outcome::Done))), _) => {
                    if let Some(first) = done.insert(item, id).filter(|_| !records[&item].is_in_doubt) {
                        return fail(format!("{item} was acknowledged twice"), first);
                    }
                }
                _ => {}
            }
        }
        Ok(unrefused.into_iter().filter(|(_, count)| *count > 0).map(|(item, _)| item).collect())
    }
}

impl Checker for Tasks {
    fn property(&self) -> Property {
        Property::Delivery
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let acknowledged = self.judge_claims(history)?;
        for (&item, record) in records(history).iter() {
            coverage.count_judged(self.property(), record.takes.len());
            *coverage.sometimes.entry("a task is handed out again".into()).or_default() +=
                u64::from(record.takes.len() > 1);
            let summary = match record.put_ended.map(|(_, outcome)| outcome) {
                Some(Outcome::Refused) if record.stored.is_some() && !record.is_in_doubt => {
                    format!("the put of {item} was reported as failed, yet it took effect")
                }
                _ if history.ending != Ending::Finished => continue,
                _ if record.copies > 0 => format!("{item} is still in the queue, although consumers waited for it"),
                _ if let Some(Removal { by: None, excuse: Some(why), .. }) = record.removal => {
                    coverage.count_excuse(why);
                    continue;
                }
                Some(Outcome::Done) if !acknowledged.contains(&item) => {
                    format!("{item} is gone, and nobody acknowledged it")
                }
                _ => continue,
            };
            let story = [record.put_began, record.stored, record.removal.map(|removal| removal.at)];
            return Err(Violation::new(self.property(), history.last(), summary).because(story.into_iter().flatten()));
        }
        Ok(())
    }
}
