//! One client sets a barrier and removes it, round after round, while the others wait for it to go.

use super::BARRIER_PATH;
use crate::check::{Checker, NoOrphans};
use crate::history::{Event, EventKind};
use crate::recipes::{ManualBarrier, Signal};
use crate::workload::{CallWindow, Family, Growth, OddStart, Opened, reconnected};
use crate::{Actor, Case, Cast, Connect, Fallible, Scenario};
use std::time::Duration;

const ROUNDS: usize = 2;
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

pub(super) fn scenario<C: Connect>() -> Scenario {
    let cast = |_: &Case| {
        // How often the barrier has been set, and how often its removal has begun and ended.
        let (sets, removals, removed) = (Signal::default(), Signal::default(), Signal::default());
        Cast::new(async move |actor| {
            let open = async |zk| Ok(ManualBarrier::new(&C::connect(zk).await?, BARRIER_PATH)?);
            let mut barrier = Opened::new(&actor, false, open);
            while actor.id().0 == 0 && removed.count() < ROUNDS {
                if sets.count() == removed.count() {
                    until_done(&actor, async || Ok(barrier.get().await?.set().await?)).await?;
                    sets.raise();
                }
                actor.sleep_up_to(LONGEST_PAUSE).await;
                removals.raise();
                until_done(&actor, async || Ok(barrier.get().await?.remove().await?)).await?;
                removed.raise();
            }
            for round in (1..=ROUNDS).filter(|_| actor.id().0 > 0) {
                sets.raised(round).await;
                actor.say("waits at the barrier");
                until_done(&actor, async || Ok(barrier.get().await?.wait().await?)).await?;
                let is_deletion = |event: &Event| matches!(&event.kind, EventKind::Commit(txn) if txn.is_by_operator());
                actor.always(
                    "nobody passes a barrier that is set",
                    removals.count() >= round || actor.has_happened(is_deletion),
                );
            }
            Ok(())
        })
    };
    let checkers = || -> Vec<Box<dyn Checker>> { vec![Box::new(NoOrphans)] };
    let (growth, odd_start) = (Growth::Clients, OddStart::OldNode(BARRIER_PATH));
    Scenario::new(Family { cast, checkers, clients: 2..=4, growth, odd_start, root: BARRIER_PATH, optional_calls: &[] })
}

async fn until_done(actor: &Actor, mut call: impl AsyncFnMut() -> Fallible) -> Fallible {
    while CallWindow::open(actor).excuse("a call to the barrier", call().await)?.is_none() {
        reconnected(actor).await;
    }
    Ok(())
}
