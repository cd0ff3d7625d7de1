//! An operator deletes a holder's node, and another client takes the lock. The first must do the second no harm.

use crate::history::{Event, EventKind, Remark};
use crate::recipes::{Error, FairLock, Guard, HandoffLock, HerdLock, Lock, SpinLock};
use crate::zk::{NodePath, Op, SessionState};
use crate::{Actor, Catalogue, Client, Fallible, Scenario, SimClient, zk};
use futures_lite::future::{try_zip, zip};
use std::time::Duration;

const LOCK_PATH: &str = "/deposed";
/// Time for a waiter to take its place in line, or for a dropped guard to be cleaned up.
const MOMENT: Duration = Duration::from_millis(200);

pub(super) fn catalogue() -> Catalogue {
    let about = "An operator deletes a holder's node or its parent, and another takes the lock";
    Catalogue::new().with("operator/deposed-holder", about, Scenario::script(script))
}

async fn script(actor: Actor) -> Fallible {
    if actor.id().0 > 0 {
        return Ok(());
    }
    let outcome = match actor.random_below(4) {
        0 => depose(&actor, async |zk| Ok(FairLock::new(zk, LOCK_PATH)?)).await,
        1 => depose(&actor, async |zk| Ok(HerdLock::new(zk, LOCK_PATH)?)).await,
        2 => depose(&actor, async |zk| Ok(SpinLock::new(zk, LOCK_PATH)?)).await,
        _ => depose(&actor, async |zk| Ok(HandoffLock::new(zk, LOCK_PATH).await?)).await,
    };
    let is_upset = |event: &Event| {
        matches!(event.kind, EventKind::FaultFired(_) | EventKind::Session { state: SessionState::Disconnected, .. })
    };
    if outcome.is_err() && actor.has_happened(is_upset) {
        actor.note(Remark::Excused("a script was cut short by a fault"));
        return Ok(());
    }
    outcome
}

async fn depose<L: Lock<Client = SimClient>>(actor: &Actor, open: impl AsyncFn(&SimClient) -> Fallible<L>) -> Fallible {
    let tosses_heads = || actor.random_below(2) == 0;
    let (first, second) = zip(actor.zk().new_session(), actor.zk().new_session()).await;
    let (first, second) = try_zip(open(&first?), open(&second?)).await?;
    let deposed = hold_after_waiting(&first).await?;
    if tosses_heads() {
        deposed.multi([]).await?;
    }
    actor.zk().sync("/").await?;
    delete_all(actor.zk(), if tosses_heads() { LOCK_PATH.into() } else { deposed.path().clone() }).await?;
    let successor = hold_after_waiting(&second).await?;
    if tosses_heads() {
        deposed.lost().await;
    }
    if tosses_heads() && deposed.multi([Op::set_data("/", b"late", None)]).await != Err(Error::LockLost) {
        return Err("a deposed holder's write was not refused".into());
    }
    if tosses_heads() {
        deposed.release().await?
    } else {
        drop(deposed)
    }
    actor.sleep(MOMENT).await;
    successor.multi([]).await.map_err(|error| format!("the successor's write failed: {error}"))?;
    Ok(successor.release().await?)
}

/// Gets the lock as the second in line, which is how a handoff lock comes to be handed over.
async fn hold_after_waiting(lock: &impl Lock<Client = SimClient>) -> Fallible<Guard<SimClient>> {
    let ahead = lock.acquire().await?;
    let release = async {
        lock.client().sleep(MOMENT).await;
        ahead.release().await
    };
    Ok(try_zip(lock.acquire(), release).await?.0)
}

async fn delete_all(zk: &SimClient, path: NodePath) -> zk::Result<()> {
    for name in zk.list_children(&path).await? {
        Box::pin(delete_all(zk, path.child(&name))).await?;
    }
    match zk.delete(&path, None).await {
        // The ensemble may have reaped an empty container.
        Err(zk::Error::NoNode) => Ok(()),
        outcome => outcome,
    }
}
