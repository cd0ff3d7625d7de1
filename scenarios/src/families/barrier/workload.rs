//! Members that go through a barrier round after round.

use std::{cell::Cell, rc::Rc, sync::Arc, time::Duration};

use super::check::Barrier;
use super::note::{BarrierNote, Stage};
use crate::check::{Checker, NoOrphans, TimeLimit};
use crate::history::{Event, EventKind, Remark};
use crate::workload::{
    CallWindow, Family, Growth, NotOffered, OddStart, Opened, one_in, random_limit, random_pause, reconnected, timed,
};
use crate::{Actor, Case, Cast, Client, Fallible, Load, Scenario, SimClient};
use futures_lite::{FutureExt, future};

/// The path that a barrier under test is given.
pub const BARRIER_PATH: &str = "/barrier";

/// Who a barrier object is for.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its number, from 0. It stays the same across restarts.
    pub number: usize,
    /// How many members there are. The barrier waits for all.
    pub parties: usize,
}

/// A barrier, as its workload uses it. The first method is enough.
///
/// Rounds count from 0. A member whose call fails or times out, or that crashes, makes the same call again, on a new
/// barrier object if its session has ended. A call may fail if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait BarrierRecipe: 'static {
    /// Whether it has [`BarrierRecipe::leave`].
    const IS_DOUBLE: bool = false;
    /// Whether a member whose entry has timed out still counts as having come. If not, it must stop counting within a
    /// few round trips.
    const ARRIVALS_STAND: bool = false;

    /// Waits until all members have come for `round`.
    async fn enter(&mut self, round: u64) -> Fallible;

    /// Waits until all members are done with `round`.
    async fn leave(&mut self, _round: u64) -> Fallible {
        Ok(())
    }

    /// Enters within `limit`, or says that it did not.
    async fn enter_timeout(&mut self, _round: u64, _limit: Duration) -> Fallible<bool> {
        Err(NotOffered.into())
    }

    /// Leaves within `limit`, or says that it did not.
    async fn leave_timeout(&mut self, _round: u64, _limit: Duration) -> Fallible<bool> {
        Err(NotOffered.into())
    }
}

impl Scenario {
    /// Tests the barrier that `open` makes from a session and a path. It demands `barrier` and `no-orphans`.
    pub fn barrier<B: BarrierRecipe>(
        open: impl AsyncFn(SimClient, &'static str, Member) -> Fallible<B> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load, may_lose_data) = (open.clone(), case.load, case.may_lose_data());
            // What each member would keep on its disk.
            let stages_passed: Rc<[Cell<u64>]> = vec![Cell::new(0); case.run.clients].into();
            Cast::new(async move |actor| {
                let member = Member { number: actor.id().index(), parties: actor.clients() };
                let mut barrier = Opened::new(&actor, false, async |zk| open(zk, BARRIER_PATH, member).await);
                take_part(&actor, &load, &mut barrier, &stages_passed, may_lose_data).await
            })
        };
        let checkers =
            || -> Vec<Box<dyn Checker>> { vec![Box::new(Barrier), Box::new(NoOrphans), Box::new(TimeLimit)] };
        let optional_calls: &[_] = if B::IS_DOUBLE { &["enter_timeout", "leave_timeout"] } else { &["enter_timeout"] };
        Self::new(Family {
            cast,
            growth: Growth::Clients,
            checkers,
            clients: 2..=6,
            odd_start: OddStart::Sequence,
            root: BARRIER_PATH,
            optional_calls,
        })
    }
}

async fn take_part<B: BarrierRecipe>(
    actor: &Actor,
    load: &Load,
    barrier: &mut Opened<impl AsyncFn(SimClient) -> Fallible<B>, B>,
    stages_passed: &[Cell<u64>],
    may_lose_data: bool,
) -> Fallible {
    let passed = &stages_passed[actor.id().index()];
    let stages_a_round = 1 + u64::from(B::IS_DOUBLE);
    while passed.get() < stages_a_round * u64::from(load.rounds) {
        let round = passed.get() / stages_a_round;
        let stage = if passed.get().is_multiple_of(stages_a_round) { Stage::Entry(round) } else { Stage::Exit(round) };
        random_pause(actor, load).await;
        let barrier = barrier.get().await?;
        let window = CallWindow::open(actor);
        actor.note(BarrierNote::Arrives(stage));
        let call = pass(actor, barrier, stage, one_in(actor, load, 3).then(|| random_limit(actor, load)));
        let left_behind = async {
            if may_lose_data && is_left_behind(actor, stages_passed).await {
                return None;
            }
            future::pending().await
        };
        let Some(result) = async { Some(call.await) }.or(left_behind).await else {
            actor.note(BarrierNote::StopsWaiting(stage));
            actor.note(Remark::Excused("an operator deleted the record of a round that had opened"));
            passed.set(passed.get() + 1);
            continue;
        };
        match window.excuse("waiting at the barrier", result)? {
            Some(Some(())) => {
                actor.note(BarrierNote::Passes(stage));
                passed.set(passed.get() + 1);
                continue;
            }
            Some(None) if !B::ARRIVALS_STAND => actor.note(BarrierNote::Withdraws(stage)),
            _ => actor.note(BarrierNote::StopsWaiting(stage)),
        }
        reconnected(actor).await;
    }
    if one_in(actor, load, 4) {
        actor.newest_session().close().await;
    }
    Ok(())
}

/// Whether the run comes to rest with others past this member's stage, after an operator has deleted what showed that.
async fn is_left_behind(actor: &Actor, stages_passed: &[Cell<u64>]) -> bool {
    let is_deletion = |event: &Event| matches!(&event.kind, EventKind::Commit(txn) if txn.is_by_operator());
    let (own, mut seen) = (&stages_passed[actor.id().index()], Vec::new());
    // Others can be left behind only once this member waits for rest too.
    while seen != stages_passed {
        seen = stages_passed.to_vec();
        actor.settled().await;
        if stages_passed.iter().any(|other| other > own) && actor.has_happened(is_deletion) {
            return true;
        }
        actor.settled().await;
    }
    false
}

/// `None` if the time ran out.
async fn pass(
    actor: &Actor,
    barrier: &mut impl BarrierRecipe,
    stage: Stage,
    limit: Option<Duration>,
) -> Fallible<Option<()>> {
    if let Some(limit) = limit {
        let name = if matches!(stage, Stage::Entry(_)) { "enter_timeout" } else { "leave_timeout" };
        let call = async {
            let has_passed = match stage {
                Stage::Entry(round) => barrier.enter_timeout(round, limit).await?,
                Stage::Exit(round) => barrier.leave_timeout(round, limit).await?,
            };
            Ok(has_passed.then_some(()))
        };
        if let Some(result) = timed(actor, name, limit, call).await {
            return result;
        }
    }
    match stage {
        Stage::Entry(round) => barrier.enter(round).await.map(Some),
        Stage::Exit(round) => barrier.leave(round).await.map(Some),
    }
}
