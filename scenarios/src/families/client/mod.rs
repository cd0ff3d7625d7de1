//! The habits of client libraries, which pitfalls and users' tests count on.

use crate::history::{Event, EventKind, ProcessChange, Remark};
use crate::recipes::Habits;
use crate::zk::{Error, Session, SessionState};
use crate::{Actor, Catalogue, Client, Fallible, Scenario};
use futures_lite::FutureExt;
use std::time::Duration;

const WRITES: usize = 8;
const PAUSE: Duration = Duration::from_secs(2);
const ROUNDING: Duration = Duration::from_millis(1);
const PATIENCE_PERCENT: u16 = 50;

pub(super) fn catalogue() -> Catalogue {
    Catalogue::new().with(
        "client/habits",
        "Clients that retry, renew, hold requests and give sessions up",
        Scenario::actors(3, client),
    )
}

async fn client(actor: Actor) -> Fallible {
    let plain = actor.zk().clone();
    match actor.id().0 % 3 {
        0 => retries(&actor, Habits::NONE.retrying().renewing().wrap(plain)).await,
        1 => holds(&actor, Habits::NONE.holding_requests().wrap(plain)).await,
        _ => gives_up(&actor, Habits::NONE.giving_up_at(PATIENCE_PERCENT).wrap(plain)).await,
    }
}

async fn retries(actor: &Actor, zk: impl Client) -> Fallible {
    let writes = async {
        for _ in 0..WRITES {
            actor.always("a client that retries and renews sees no error", zk.set_data("/", b"", None).await.is_ok());
            actor.sleep_up_to(PAUSE).await;
        }
    };
    let changes = async {
        let mut seen = zk.session();
        loop {
            let next = zk.session_changed(seen).await;
            let is_new = next.id != seen.id || next.state != seen.state;
            actor.always("every change of session is counted", next.changes >= seen.changes + u64::from(is_new));
            seen = next;
        }
    };
    writes.or(changes).await;
    Ok(())
}

async fn holds(actor: &Actor, zk: impl Client) -> Fallible {
    for _ in 0..WRITES {
        _ = zk.timeout(PAUSE, zk.disconnected()).await;
        let before = zk.session();
        let is_lost = zk.get_data("/").await == Err(Error::ConnectionLoss);
        let is_held = before.state == SessionState::Disconnected;
        actor.always("a held request waits for a connection", !(is_held && is_lost && zk.session() == before));
    }
    Ok(())
}

async fn gives_up(actor: &Actor, zk: impl Client) -> Fallible {
    // A paused process cannot keep to its own timers, nor can a slow task.
    let pause = EventKind::Process { client: actor.id(), change: ProcessChange::Paused };
    let is_own_stall =
        |event: &Event| matches!(event.note(), Some((client, Remark::Stalled(_))) if client == actor.id());
    let was_paused = || actor.has_happened(|event| event.kind == pause || is_own_stall(event));
    for _ in 0..WRITES {
        _ = zk.timeout(PAUSE, zk.disconnected()).await;
        let (before, since) = (zk.session(), zk.now());
        if before.state == SessionState::Disconnected {
            let Session { state, timeout, .. } = zk.session_changed(before).await;
            let (waited, patience) = (zk.now() - since, timeout * PATIENCE_PERCENT.into() / 100);
            actor.always("a session is given up in time", waited <= patience + ROUNDING || was_paused());
            let is_given_up = state.is_terminal() && actor.zk().session().state == SessionState::Closed;
            actor.always(
                "a session is not given up early",
                !is_given_up || waited + ROUNDING >= patience || was_paused(),
            );
        }
    }
    Ok(())
}
