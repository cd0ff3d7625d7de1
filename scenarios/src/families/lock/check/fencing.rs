use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::{Attempts, Grant, LockNote};
use crate::history::{ClientId, EventId, EventKind, History, Item};
use crate::zk::{Map, Set, Token};
/// Tokens rise from grant to grant, and no write by a deposed holder is accepted.
///
/// An outside store can refuse a deposed holder only once a successor has written to it, and must from then on.
/// ZooKeeper must refuse it as soon as its session has ended or a successor holds.
#[derive(Clone, Copy, Debug)]
pub struct Fencing;

impl Fencing {
    fn tokens_rise(history: &History) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        let mut highest: [Option<(Token, EventId, ClientId)>; 2] = [None; 2];
        for (attempt, grant) in attempts.grants() {
            let Some(token) = grant.token else { continue };
            let [exclusive, shared] = highest;
            let rival = if !attempt.resource.is_exclusive() { exclusive } else { exclusive.max(shared) };
            // A client that was paused on its way to the grant learns of it late, and its token is rightly old.
            if let Some((earlier, at, other)) =
                rival.filter(|(earlier, ..)| token <= *earlier && !grant.is_stale_at(grant.at))
            {
                let summary = format!(
                    "{} got token {} after {} had got token {}",
                    history.name(attempt.client),
                    token.0,
                    history.name(other),
                    earlier.0
                );
                return Err(Violation::new(Property::Fencing, grant.at, summary).because([at]));
            }
            let own = &mut highest[usize::from(!attempt.resource.is_exclusive())];
            *own = (*own).max(Some((token, grant.at, attempt.client)));
        }
        Ok(())
    }

    fn deposed_writes_fail(history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        let mut grants = attempts.grants().peekable();
        let mut latest: Map<ClientId, Grant> = Map::default();
        let mut sent: Map<Item, (ClientId, Grant)> = Map::default();
        let mut committed: Set<Item> = Set::default();
        // The last grants to a client whose session was alive: of all, and of those that wrote to the store.
        let (mut last_grant, mut last_stored, mut stored) = (EventId(0), EventId(0), 0);
        for (id, event) in history.iter() {
            if let Some((attempt, grant)) = grants.next_if(|(_, grant)| grant.at == id) {
                latest.insert(attempt.client, grant);
                if !grant.is_stale_at(id) {
                    last_grant = id;
                }
            }
            let deposed = |client: ClientId, grant: &Grant, successor: EventId, by: &str| {
                let summary = format!("{by} accepted a write by {}, which had been deposed", history.name(client));
                let ended = grant.session_ended.filter(|ended| *ended < id);
                Err(Violation::new(Property::Fencing, id, summary).because([grant.at, successor]).because(ended))
            };
            match (event.note(), &event.kind) {
                (Some((client, &LockNote::StoreWrite { accepted: true })), _) => {
                    let Some(grant) = latest.get(&client) else { continue };
                    if grant.is_stale_at(last_stored) {
                        return deposed(client, grant, last_stored, "the store");
                    } else if !grant.is_stale_at(grant.at) {
                        last_stored = last_stored.max(grant.at);
                    }
                    stored += 1;
                }
                (Some((client, &LockNote::FencedWrite(_, item))), _) => {
                    sent.extend(latest.get(&client).map(|grant| (item, (client, *grant))));
                }
                (_, EventKind::Commit(txn)) if !sent.is_empty() => {
                    let items = txn.changes().iter().filter_map(|change| Item::find(change.data()?));
                    for (item, (client, grant)) in items.filter_map(|item| sent.get_key_value(&item)) {
                        committed.insert(*item);
                        if grant.is_stale_at(id) || last_grant > grant.at {
                            return deposed(*client, grant, last_grant, "ZooKeeper");
                        }
                    }
                }
                _ => {}
            }
        }
        // By the commits, since a write that does nothing can still report success.
        sent.keys().for_each(|item| coverage.count_call("write", committed.contains(item)));
        coverage.count_judged(Property::Fencing, stored + committed.len());
        Ok(())
    }
}

impl Checker for Fencing {
    fn property(&self) -> Property {
        Property::Fencing
    }

    fn why_no_evidence(&self, _: bool) -> &'static str {
        "no grant had a token, and no fenced write was made"
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        let tokens = attempts.grants().filter(|(_, grant)| grant.token.is_some()).count();
        coverage.count_judged(self.property(), tokens);
        if tokens == 0 && attempts.grants().next().is_some() {
            coverage.count_unfit(self.property());
        }
        let found = [Self::tokens_rise(history), Self::deposed_writes_fail(history, coverage)];
        found.into_iter().filter_map(Result::err).min_by_key(|violation| violation.at).map_or(Ok(()), Err)
    }
}
