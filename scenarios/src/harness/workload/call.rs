//! What a workload records about a call to its recipe, and which of the call's errors it lets pass.

use super::Fallible;
use crate::Case;
use std::time::Duration;
use zksim_models::history::{Change, Event, EventKind, Outcome, Remark, Time, TimedCall};
use zksim_models::{NodePath, sequence_number};
use zksim_sim::{Actor, Preset};

/// The time from just before a call until now, in which a lost connection would explain an error.
#[derive(Debug)]
pub struct CallWindow<'a> {
    actor: &'a Actor,
    disconnects: Option<u64>,
    opened: Time,
}

impl<'a> CallWindow<'a> {
    /// Opens it.
    pub fn open(actor: &'a Actor) -> Self {
        Self { actor, disconnects: actor.disconnects(), opened: actor.time() }
    }

    /// The window for a call that builds on this one's result. What an operator has done since still counts.
    pub fn renewed(&self) -> Self {
        Self { disconnects: self.actor.disconnects(), ..*self }
    }

    /// The call's value, or `None` for an error if the connection has been down or an operator has deleted nodes.
    /// Any other error fails the run.
    pub fn excuse<T>(&self, what: &str, result: Fallible<T>) -> Fallible<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            // That drop was the clients' own doing, and no fault.
            Err(error) if self.has(|kind| matches!(kind, EventKind::Oversized { .. })) => {
                Err(format!("{what} failed after a frame was too large: {error}").into())
            }
            Err(_) if self.disconnects.is_none() || self.actor.disconnects() != self.disconnects => {
                self.actor.note(Remark::Excused("an error with the connection down"));
                Ok(None)
            }
            Err(_) if self.has(|kind| matches!(kind, EventKind::Commit(txn) if txn.is_by_operator())) => {
                self.actor.note(Remark::Excused("an error while an operator deleted nodes"));
                Ok(None)
            }
            Err(error) => Err(format!("{what} failed on a sound connection: {error}").into()),
        }
    }

    fn has(&self, test: impl Fn(&EventKind) -> bool) -> bool {
        let mut is_found = false;
        // The search goes backwards, and stops at the opening.
        self.actor.has_happened(|event| {
            is_found = event.at >= self.opened && test(&event.kind);
            is_found || event.at < self.opened
        });
        is_found
    }
}

/// What an optional method returns unless the recipe implements it.
#[derive(Debug, thiserror::Error)]
#[error("the recipe does not implement this optional method")]
pub struct NotOffered;

/// Makes a call that may refuse with `Ok(None)`, and counts it. `None` if the recipe does not have it.
pub async fn refusable<T>(
    actor: &Actor,
    name: &'static str,
    call: impl Future<Output = Fallible<Option<T>>>,
) -> Option<Fallible<Option<T>>> {
    let result = call.await;
    match &result {
        Err(error) if error.is::<NotOffered>() => return None,
        Err(_) => {}
        Ok(value) => actor.note(Remark::Called(name, value.is_some())),
    }
    Some(result)
}

/// As [`refusable`], for a call that must keep `limit`. A limit of zero asks for one try, however long that takes.
pub async fn timed<T>(
    actor: &Actor,
    name: &'static str,
    limit: Duration,
    call: impl Future<Output = Fallible<Option<T>>>,
) -> Option<Fallible<Option<T>>> {
    let began = actor.time();
    let result = refusable(actor, name, call).await?;
    if !limit.is_zero() {
        actor.note(Remark::Timed(TimedCall { name, began, limit, timed_out: matches!(result, Ok(None)) }));
    }
    Some(result)
}

/// As [`refusable`], for a call that must not wait for another client.
pub async fn tried<T>(
    actor: &Actor,
    name: &'static str,
    call: impl Future<Output = Fallible<Option<T>>>,
) -> Option<Fallible<Option<T>>> {
    let began = actor.time();
    let result = refusable(actor, name, call).await?;
    actor.note(Remark::Timed(TimedCall { name, began, limit: Duration::ZERO, timed_out: false }));
    Some(result)
}

/// Counts a write that may refuse. One that the recipe does not have has had no effect.
pub fn count_write(actor: &Actor, name: &'static str, result: Fallible<Outcome>) -> Fallible<Outcome> {
    match &result {
        Err(error) if error.is::<NotOffered>() => return Ok(Outcome::Refused),
        Err(_) => {}
        Ok(outcome) => actor.note(Remark::Called(name, *outcome == Outcome::Done)),
    }
    result
}

/// Lets a recipe refuse to serve once a sequence counter that it uses is near its limit.
#[derive(Clone, Copy, Debug)]
pub struct CounterLimit {
    /// Whether the run can get there, with a recipe that does not promise to go on.
    pub may_stop_the_recipe: bool,
}

impl CounterLimit {
    /// For a recipe that works at and below `root`.
    pub fn new(case: &Case, root: &str, outlasts_the_counter: bool) -> Self {
        let is_in_reach = |preset: &Preset| preset.on_first_use || NodePath::from(&*preset.path).is_within(root);
        let mut presets = case.run.cluster.presets.iter();
        Self {
            may_stop_the_recipe: !outlasts_the_counter && presets.any(|it| it.is_near_the_limit() && is_in_reach(it)),
        }
    }

    /// Turns an error into `refusal`, if a node has been given a number near the limit.
    pub fn excuse<T>(self, actor: &Actor, result: Fallible<T>, refusal: T) -> Fallible<T> {
        let is_near_the_limit = |change: &Change| {
            matches!(change, Change::Create { path, mode, .. }
                if mode.is_sequential() && sequence_number(path) >= Some(Preset::NEAR_THE_LIMIT as u64))
        };
        let met_the_limit = |event: &Event| matches!(&event.kind, EventKind::Commit(txn) if txn.changes().iter().any(is_near_the_limit));
        if result.is_err() && self.may_stop_the_recipe && actor.has_happened(met_the_limit) {
            actor.note(Remark::Excused("an error at a sequence counter's limit"));
            return Ok(refusal);
        }
        result
    }
}
