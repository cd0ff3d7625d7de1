//! Clients that increment one counter.

use super::{
    Fallible, OddStart, Weather, dares, dawdle,
    family::{Family, Opened, reconnected},
};
use crate::{Case, Scenario};
use std::{cell::RefCell, collections::BTreeSet, rc::Rc, sync::Arc};
use zksim_models::check::{self, Property};
use zksim_sim::{Actor, Cast, SimClient};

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
    /// Tests the counter that `open` makes from a session and a path. It demands `no-orphans`, and always judges
    /// `delivery` (each increment takes effect as reported, and returns its own value) and `convergence`.
    pub fn counter<K: CounterRecipe>(
        open: impl AsyncFn(SimClient, &'static str) -> Fallible<K> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load, tally) = (open.clone(), case.load, Rc::new(Tally::default()));
            Cast::new(async move |actor| {
                let mut counter = Opened::new(&actor, K::OUTLASTS_ITS_SESSION, async |zk| open(zk, COUNTER_PATH).await);
                for _ in 0..2 * load.rounds {
                    dawdle(&actor, &load).await;
                    if K::HAS_FRESH_READS && dares(&actor, &load, 4) {
                        tally.read(&actor, counter.get().await?, Property::Delivery).await?;
                    }
                    tally.increment(&actor, counter.get().await?).await?;
                    reconnected(&actor).await;
                }
                tally.read(&actor, counter.at_rest().await?, Property::Convergence).await
            })
        };
        let checkers = || -> Vec<Box<dyn check::Checker>> { vec![Box::new(check::NoOrphans)] };
        Self::new(Family { cast, checkers, clients: 1..=4, odd_start: OddStart::OldNode(COUNTER_PATH) })
    }
}

#[derive(Default)]
struct Tally(RefCell<Counts>);

#[derive(Default)]
struct Counts {
    /// The highest value that any call has returned.
    least: i64,
    /// How many increments have begun and not been refused.
    most: i64,
    returned: BTreeSet<i64>,
}

impl Tally {
    async fn increment(&self, actor: &Actor, counter: &mut impl CounterRecipe) -> Fallible {
        let (before, weather) = (self.0.borrow().least, Weather::before_call(actor));
        self.0.borrow_mut().most += 1;
        actor.say("increments the counter");
        match weather.excuse("increment", counter.increment().await)? {
            None => actor.say("cannot tell whether it did"),
            Some(None) => {
                self.0.borrow_mut().most -= 1;
                actor.say("is told that it had no effect");
            }
            Some(Some(value)) if !self.0.borrow_mut().returned.insert(value) => {
                actor.fail(Property::Delivery, format!("{} was given {value}, as another increment was", actor.id()));
            }
            Some(Some(value)) => self.judge(actor, value, before + 1, Property::Delivery),
        }
        Ok(())
    }

    async fn read(&self, actor: &Actor, counter: &mut impl CounterRecipe, if_behind: Property) -> Fallible {
        let (before, weather) = (self.0.borrow().least, Weather::before_call(actor));
        if let Some(value) = weather.excuse("get", counter.get().await)? {
            self.judge(actor, value, before, if_behind);
        }
        Ok(())
    }

    fn judge(&self, actor: &Actor, value: i64, least: i64, if_behind: Property) {
        let (me, mut counts) = (actor.id(), self.0.borrow_mut());
        actor.say(format!("finds the counter at {value}"));
        if value < least {
            actor.fail(if_behind, format!("{me} found the counter at {value}, and it must be at least {least}"));
        } else if value > counts.most {
            let summary = format!("the counter is at {value} after at most {} increments", counts.most);
            actor.fail(Property::Delivery, summary);
        }
        counts.least = counts.least.max(value);
    }
}
