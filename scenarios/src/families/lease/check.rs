//! A lease is exclusive for its time, and no longer.

use super::note::LeaseNote;
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{ClientId, EventId, EventKind, History, Time};
use crate::zk::Map;
use std::time::Duration;

/// How long after its end a lease may still be refused to others.
const TOLERANCE: Duration = Duration::from_secs(1);

/// No two clients are within their time at once. That time counts from the start of the call, by the true clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct OneAtATime;

impl Checker for OneAtATime {
    fn property(&self) -> Property {
        Property::MutualExclusion
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut asked: Map<ClientId, (EventId, Time)> = Map::default();
        let mut held: Map<ClientId, (EventId, Time)> = Map::default();
        let mut last_deletion = EventId(0);
        for (id, event) in history.iter() {
            match (event.note(), &event.kind) {
                (Some((client, &LeaseNote::Asks(duration))), _) => {
                    asked.insert(client, (id, event.at + duration));
                    // A renewal may shorten a lease.
                    held.entry(client).and_modify(|(_, ends)| *ends = (event.at + duration).min(*ends));
                }
                (Some((client, LeaseNote::Granted)), _) => {
                    let (began, ends) = asked[&client];
                    held.retain(|holder, (since, ends)| {
                        *holder != client && *ends > event.at && *since > last_deletion
                    });
                    if let Some((other, (since, other_ends))) =
                        held.first().filter(|_| ends > event.at && began > last_deletion)
                    {
                        let summary = format!(
                            "{client} got the lease while {other} had it for another {:.1?}",
                            *other_ends - event.at
                        );
                        return Err(Violation::new(self.property(), id, summary)
                            .of_kind("two leases")
                            .because([*since, began]));
                    }
                    held.insert(client, (began, ends));
                    coverage.count_judged(self.property(), usize::from(asked.len() > 1));
                }
                (_, EventKind::Commit(txn)) if txn.is_by_operator() => last_deletion = id,
                _ => {}
            }
        }
        Ok(())
    }
}

/// A client is refused only while another's lease may be in force.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunsOut;

impl Checker for RunsOut {
    fn property(&self) -> Property {
        Property::Progress
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let mut calls: Map<ClientId, (EventId, Duration)> = Map::default();
        let mut latest_ends: Map<ClientId, Time> = Map::default();
        for (id, client, note) in history.notes() {
            let end = latest_ends.entry(client).or_default();
            match *note {
                // A call that had no answer may take effect at any time.
                LeaseNote::Asks(duration) if calls.insert(client, (id, duration)).is_some() => *end = Time::NEVER,
                LeaseNote::Asks(_) => {}
                LeaseNote::Granted => *end = (history.time_of(id) + calls[&client].1 + TOLERANCE).max(*end),
                LeaseNote::Refused => {
                    let began = calls[&client].0;
                    let may_have_it = |(other, end): (&ClientId, &Time)| {
                        *other != client && (calls.contains_key(other) || *end >= history.time_of(began))
                    };
                    if !latest_ends.iter().any(may_have_it) {
                        let summary = format!("{client} was refused the lease, though every other's had run out");
                        return Err(Violation::new(self.property(), id, summary).because([began]));
                    }
                }
            }
            if !matches!(note, LeaseNote::Asks(_)) {
                calls.swap_remove(&client);
            }
        }
        Ok(())
    }
}
