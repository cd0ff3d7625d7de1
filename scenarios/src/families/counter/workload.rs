//! Clients that increment one counter.

use std::sync::Arc;

use super::check::{CounterAtRest, Increments};
use super::note::CounterNote;
use crate::check::{Checker, NoOrphans};
use crate::history::{Outcome, Remark};
use crate::workload::{CallWindow, Family, Growth, OddStart, Opened, one_in, random_pause, reconnected};
use crate::{Actor, Case, Cast, Fallible, Scenario, SimClient};

/// The path that a counter under test is given. At first it is missing, or has no data; both mean zero.
pub const COUNTER_PATH: &str = "/counter";

/// A shared counter or id generator, as its workload uses it.
///
/// A call may fail if the connection is down at any time during it. An increment that fails may have taken effect, once.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait CounterRecipe: 'static {
    /// Whether [`CounterRecipe::get`] sees every increment that has returned. If not, it need do so only in the end.
    const HAS_FRESH_READS: bool = false;
    /// Whether it opens a new session by itself after an expiry. If not, the workload makes a new object.
    const OUTLASTS_ITS_SESSION: bool = false;

    /// Adds one, and returns the new value. `None` says that it surely had no effect, as when it lost a race.
    async fn increment(&mut self) -> Fallible<Option<i64>>;

    /// The value.
    async fn get(&mut self) -> Fallible<i64>;
}

impl Scenario {
    /// Tests the counter that `open` makes from a session and a path. It demands `delivery` (each increment takes effect
    /// as reported, and returns its own value), `convergence` and `no-orphans`.
    pub fn counter<K: CounterRecipe>(
        open: impl AsyncFn(SimClient, &'static str) -> Fallible<K> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load) = (open.clone(), case.load);
            Cast::new(async move |actor| {
                let mut counter = Opened::new(&actor, K::OUTLASTS_ITS_SESSION, async |zk| open(zk, COUNTER_PATH).await);
                for _ in 0..2 * load.rounds {
                    random_pause(&actor, &load).await;
                    if K::HAS_FRESH_READS && one_in(&actor, &load, 4) {
                        read(&actor, counter.get().await?, false).await?;
                    }
                    increment(&actor, counter.get().await?).await?;
                    reconnected(&actor).await;
                }
                read(&actor, counter.at_rest().await?, true).await
            })
        };
        let checkers =
            || -> Vec<Box<dyn Checker>> { vec![Box::new(Increments), Box::new(CounterAtRest), Box::new(NoOrphans)] };
        let odd_start = OddStart::OldNode(COUNTER_PATH);
        Self::new(Family {
            cast,
            growth: Growth::Clients,
            checkers,
            clients: 1..=4,
            odd_start,
            root: COUNTER_PATH,
            optional_calls: &[],
        })
    }
}

async fn increment(actor: &Actor, counter: &mut impl CounterRecipe) -> Fallible {
    let window = CallWindow::open(actor);
    actor.note(CounterNote::Incrementing);
    let result = window.excuse("increment", counter.increment().await)?;
    if let Some(value) = result {
        actor.note(Remark::Called("increment", value.is_some()));
    }
    actor.note(CounterNote::Incremented(result.map_or(Err(Outcome::Unknown), |value| value.ok_or(Outcome::Refused))));
    Ok(())
}

async fn read(actor: &Actor, counter: &mut impl CounterRecipe, at_rest: bool) -> Fallible {
    let window = CallWindow::open(actor);
    actor.note(CounterNote::Reading);
    if let Some(value) = window.excuse("get", counter.get().await)? {
        actor.note(CounterNote::Read { value, at_rest });
    }
    Ok(())
}
