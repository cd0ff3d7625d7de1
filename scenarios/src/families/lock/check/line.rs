//! The order in which clients asked for a lock, against the order in which they got it.

use crate::families::lock::{Attempt, Attempts};
use crate::history::EventId;

/// A granted attempt.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    pub attempt: &'a Attempt,
    pub arrived: EventId,
    pub granted: EventId,
}

impl Turn<'_> {
    pub fn excludes(&self, other: &Self) -> bool {
        self.attempt.resource.is_exclusive() || other.attempt.resource.is_exclusive()
    }
}

/// The turns in the order of their grants, but for those that came after their session, and its place, had gone.
pub(super) fn turns(attempts: &Attempts) -> Vec<Turn<'_>> {
    let live = attempts.grants().filter(|(_, grant)| !grant.is_stale_at(grant.at));
    // A lock that asks with no ephemeral node has no commit to go by.
    live.map(|(attempt, grant)| Turn {
        attempt,
        arrived: attempt.arrived.unwrap_or(attempt.requested),
        granted: grant.at,
    })
    .collect()
}

/// For each turn, how many of those before it in `turns` exclude it and have a greater `rank`.
pub(super) fn inversions<'a, R: Ord + Copy>(
    turns: impl Iterator<Item = &'a Turn<'a>>,
    rank: impl Fn(&Turn) -> R,
) -> impl Iterator<Item = (&'a Turn<'a>, usize)> {
    // Kept sorted. Turns that are nearly in order go in at the end.
    let (mut exclusive, mut shared): (Vec<R>, Vec<R>) = Default::default();
    turns.map(move |turn| {
        let (rank, resource) = (rank(turn), turn.attempt.resource);
        let greater = |ranks: &Vec<R>| ranks.len() - ranks.partition_point(|other| *other < rank);
        let count = greater(&exclusive) + if resource.is_exclusive() { greater(&shared) } else { 0 };
        let own = if resource.is_exclusive() { &mut exclusive } else { &mut shared };
        own.insert(own.len() - greater(own), rank);
        (turn, count)
    })
}
