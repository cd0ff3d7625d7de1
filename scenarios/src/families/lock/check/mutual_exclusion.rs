use std::time::Duration;

use crate::check::{Checker, Coverage, StaleCause, Violation};
use crate::families::lock::{Attempts, Grant, LockNote, Resource};
use crate::history::Remark;
use crate::history::{ClientId, Disturbances, EventId, EventKind, FaultId, History, NodeId, ProcessChange, TxnBody};
use crate::zk::{Map, NodePath, SessionId, SessionState, Set};
use crate::{Property, StepDown};

/// On madsim, this much can pass within one poll of a task.
const INSTANT: Duration = Duration::from_micros(1);

/// How long a holder may take to find out that an operator has deleted its node, besides its time to let go.
const TIME_TO_NOTICE: Duration = Duration::from_secs(1);

/// No more than `permits` clients hold at once, and a writer never holds together with a reader.
///
/// No ZooKeeper lock can stop a client from believing that it holds. So a holder is left out of the count while its
/// session has ended and it cannot know: it is paused, or its connection still looks sound. So is one whose node
/// an operator has deleted, until it has had a second to notice. Each such overlap is counted in [`Coverage::stale_holds`].
#[derive(Clone, Copy, Debug)]
pub struct MutualExclusion {
    /// How many exclusive holders there may be: 1 for a lock.
    pub permits: usize,
    /// How long a running holder may take to let go once its client knows that the connection is gone.
    pub step_down: StepDown,
}

struct Hold {
    resource: Resource,
    grant: Grant,
    /// For how long it has been running with its connection known to be gone, by its own clock if that is slow.
    warned_for: Option<Duration>,
    is_counted_stale: bool,
}

#[derive(Default)]
struct Sweep {
    holds: Map<ClientId, Hold>,
    timeouts: Map<SessionId, Duration>,
    slow_clocks: Map<FaultId, (NodeId, u32)>,
    /// How many permits the holds take, and how many of them take none.
    exclusive: usize,
    readers: usize,
    paused: Set<ClientId>,
    /// The clients of which one thread stands still, which may be the one that would let go.
    stalled: Set<ClientId>,
    disconnected: Set<SessionId>,
    dropped: Set<SessionId>,
    /// Followed only if an operator deletes a holder's node.
    disturbances: Option<Disturbances>,
}

impl Sweep {
    fn begin(&mut self, client: ClientId, hold: Hold) {
        self.exclusive += hold.resource.permits();
        self.readers += usize::from(!hold.resource.is_exclusive());
        self.holds.insert(client, hold);
    }

    fn end(&mut self, client: ClientId) -> Option<Hold> {
        let hold = self.holds.swap_remove(&client)?;
        self.exclusive -= hold.resource.permits();
        self.readers -= usize::from(!hold.resource.is_exclusive());
        Some(hold)
    }

    fn update_warning(&mut self, client: ClientId) {
        if let Some(hold) = self.holds.get_mut(&client) {
            let is_warned = self.disconnected.contains(&hold.grant.session)
                && !self.paused.contains(&client)
                && !self.stalled.contains(&client);
            hold.warned_for = is_warned.then(|| hold.warned_for.unwrap_or_default());
        }
    }

    fn pass_time(&mut self, time: Duration) {
        for (client, hold) in &mut self.holds {
            if let Some(warned_for) = &mut hold.warned_for {
                let slow = self.slow_clocks.values().find(|(node, _)| *node == NodeId::Client(*client));
                *warned_for += slow.map_or(time, |(_, percent)| time * *percent / 100);
            }
        }
    }
}

impl MutualExclusion {
    fn is_exceeded(&self, exclusive: usize, has_readers: bool) -> bool {
        exclusive > self.permits || exclusive > 0 && has_readers
    }

    /// Judges the holds as they stand after the event `id`, and until the next.
    fn judge(
        &self,
        sweep: &mut Sweep,
        id: EventId,
        history: &History,
        coverage: &mut Coverage,
    ) -> Result<(), Violation> {
        if !self.is_exceeded(sweep.exclusive, sweep.readers > 0) {
            return Ok(());
        }
        let limit = |hold: &Hold| match self.step_down {
            StepDown::Within(time) => time,
            StepDown::SessionTimeout => sweep.timeouts.get(&hold.grant.session).copied().unwrap_or_default(),
        };
        let until = history.time_of(EventId(id.0 + 1).min(history.last()));
        let should_have_noticed = |client: &ClientId, hold: &Hold| {
            let (Some(deleted), Some(disturbances)) = (hold.grant.node_deleted, &sweep.disturbances) else {
                return false;
            };
            let since = history.time_of(deleted.max(hold.grant.at)).max(disturbances.undisturbed_since(*client));
            let is_running = !hold.grant.has_expired_at(id) && !sweep.stalled.contains(client);
            is_running && until - since > TIME_TO_NOTICE + history.grace() + limit(hold)
        };
        let answers_for_itself = |client: &ClientId, hold: &Hold| {
            !hold.grant.is_stale_at(id)
                || hold.warned_for.is_some_and(|time| time > limit(hold))
                || should_have_noticed(client, hold)
        };
        let answerable: Vec<_> = sweep.holds.iter().filter(|(client, hold)| answers_for_itself(client, hold)).collect();
        if self.is_exceeded(
            answerable.iter().map(|(_, hold)| hold.resource.permits()).sum(),
            answerable.iter().any(|(_, hold)| !hold.resource.is_exclusive()),
        ) {
            return Err(self.violation(id, &answerable, history));
        }
        for (client, hold) in sweep.holds.iter_mut().filter(|(client, hold)| !answers_for_itself(client, hold)) {
            let cause = match () {
                _ if sweep.paused.contains(client) || sweep.stalled.contains(client) => StaleCause::Paused,
                _ if hold.warned_for.is_some() => StaleCause::SteppingDown,
                _ if !hold.grant.has_expired_at(id) => StaleCause::NodeDeleted,
                _ if sweep.dropped.contains(&hold.grant.session) => StaleCause::SilentLink,
                _ => StaleCause::CutOffServer,
            };
            if !std::mem::replace(&mut hold.is_counted_stale, true) {
                *coverage.stale_holds.entry(cause).or_default() += 1;
            }
        }
        Ok(())
    }

    /// A hold shows something only if it lasts, and more clients want the lock than can have it.
    fn count_evidence(&self, history: &History, coverage: &mut Coverage) {
        let attempts = Attempts::of(history);
        let lasting = attempts.grants().filter(|(attempt, grant)| {
            history.time_of(attempt.ended.unwrap_or(history.last())) - history.time_of(grant.at) > INSTANT
        });
        let rivals: Vec<_> = lasting.map(|(attempt, _)| attempt.rivals).collect();
        coverage.count_judged(self.property(), rivals.iter().filter(|rivals| **rivals >= self.permits).count());
        if rivals.is_empty() && attempts.grants().next().is_some() {
            coverage.count_unfit(self.property());
        }
    }

    fn violation(&self, at: EventId, holders: &[(&ClientId, &Hold)], history: &History) -> Violation {
        let resource = holders[0].1.resource;
        let names: Vec<_> = holders.iter().take(self.permits + 2).map(|(client, _)| history.name(**client)).collect();
        let hold = if resource == Resource::Leadership { "lead".into() } else { format!("hold {resource}") };
        let mut summary = format!("{} {hold} at once", names.join(" and "));
        if self.permits > 1 {
            summary += &format!(", and there are {} permits", self.permits);
        }
        let (mut kind, mut old_session_ended) = ("too many hold with live sessions", None);
        let deleted = |hold: &Hold| hold.grant.node_deleted.filter(|deleted| *deleted <= at);
        if let Some((client, _)) =
            holders.iter().find(|(_, hold)| deleted(hold).is_some() && !hold.grant.has_expired_at(at))
        {
            kind = "a holder carries on without its node";
            summary += &format!("; {} carries on although an operator has deleted its node", history.name(**client));
        } else if let Some((client, _)) = holders.iter().find(|(_, hold)| hold.grant.has_expired_at(at)) {
            kind = "a holder carries on after its session";
            summary += &format!(
                "; {} carries on although its session has ended and it was told of the disconnect",
                history.name(**client)
            );
        } else if let Some((client, ended, node)) = node_of_an_old_session(at, holders, history) {
            (kind, old_session_ended) = ("a holder's node goes with an earlier session", Some(ended));
            summary += &format!("; {node} has gone with an earlier session of {}", history.name(client));
        }
        let ended = |hold: &Hold| hold.grant.session_ended.filter(|ended| *ended <= at);
        let evidence = holders.iter().flat_map(|(_, hold)| [Some(hold.grant.at), ended(hold), deleted(hold)]).flatten();
        Violation::new(self.property(), at, summary).of_kind(kind).because(evidence.chain(old_session_ended))
    }
}

/// A node that a holder has lost since its grant, by the end of a session that it no longer had then.
fn node_of_an_old_session<'a>(
    at: EventId,
    holders: &[(&ClientId, &Hold)],
    history: &'a History,
) -> Option<(ClientId, EventId, &'a NodePath)> {
    let (owners, ends) = (history.session_owners(), history.session_ends());
    history.commits().filter(|(id, txn)| *id <= at && ends.get(&txn.session) == Some(id)).find_map(|(id, txn)| {
        let (client, hold) = holders.iter().find(|(client, _)| owners.get(&txn.session) == Some(client))?;
        (hold.grant.at < id).then_some((**client, id, txn.changes().first()?.path()))
    })
}

impl Checker for MutualExclusion {
    fn property(&self) -> Property {
        Property::MutualExclusion
    }

    fn why_no_evidence(&self, was_unfit: bool) -> &'static str {
        if was_unfit {
            "no hold lasted any time, as when `lost` returns at once or `hold` is zero"
        } else {
            "no client held the lock while more wanted it than can have it"
        }
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        self.count_evidence(history, coverage);
        let mut grants = attempts.grants().peekable();
        let mut ends: Vec<_> =
            attempts.grants().filter_map(|(attempt, _)| Some((attempt.ended?, attempt.client))).collect();
        ends.sort_unstable_by(|a, b| b.cmp(a));
        let has_deletions = attempts.grants().any(|(_, grant)| grant.node_deleted.is_some());
        let mut sweep = Sweep { disturbances: has_deletions.then(Disturbances::default), ..Sweep::default() };
        for (id, event) in history.iter() {
            sweep.disturbances.iter_mut().for_each(|disturbances| disturbances.apply(event));
            match event.kind {
                EventKind::Session { client, session, state: SessionState::Connected, .. } => {
                    sweep.disconnected.swap_remove(&session);
                    sweep.dropped.swap_remove(&session);
                    sweep.update_warning(client);
                }
                EventKind::Session { client, session, .. } => {
                    sweep.disconnected.insert(session);
                    sweep.update_warning(client);
                }
                EventKind::Commit(ref txn) if let TxnBody::OpenSession(timeout) = txn.body => {
                    sweep.timeouts.insert(txn.session, timeout);
                }
                EventKind::FaultBegan(id, ref fault) if fault.clock_percent < 100 => {
                    sweep.slow_clocks.insert(id, (fault.targets[0], fault.clock_percent));
                }
                EventKind::FaultEnded(id) => _ = sweep.slow_clocks.swap_remove(&id),
                EventKind::Dropped { session, .. } => _ = sweep.dropped.insert(session),
                EventKind::Note { client, ref note, .. } if let Some(Remark::Stalled(thread)) = note.get() => {
                    if thread.is_some() {
                        sweep.stalled.insert(client)
                    } else {
                        sweep.stalled.swap_remove(&client)
                    };
                    sweep.update_warning(client);
                }
                EventKind::Process { client, change } => {
                    sweep.stalled.retain(|other| *other != client || change != ProcessChange::Crashed);
                    if change == ProcessChange::Paused {
                        sweep.paused.insert(client)
                    } else {
                        sweep.paused.swap_remove(&client)
                    };
                    sweep.update_warning(client);
                }
                _ => {}
            }
            if let Some((attempt, grant)) = grants.next_if(|(_, grant)| grant.at == id) {
                let hold = Hold { resource: attempt.resource, grant, warned_for: None, is_counted_stale: false };
                sweep.begin(attempt.client, hold);
                sweep.update_warning(attempt.client);
            }
            if let Some((_, client)) = ends.pop_if(|(end, _)| *end == id) {
                sweep.end(client);
            }
            if let Some((client, LockNote::Downgrades)) = event.note()
                && let Some(hold) = sweep.end(client)
            {
                sweep.begin(client, Hold { resource: Resource::ReadLock, ..hold });
            }
            let until = history.events.get(id.0 + 1).unwrap_or(event).at;
            if !sweep.disconnected.is_empty() {
                sweep.pass_time(until - event.at);
            }
            self.judge(&mut sweep, id, history, coverage)?;
        }
        Ok(())
    }
}
