//! Publishers that set and delete a few settings, and subscribers that follow them.

use std::{cell::Cell, rc::Rc, sync::Arc};

use super::check::WriteOnce;
use super::note::ConfigNote;
use crate::families::shipped::view_checkers;
use crate::history::{Item, Outcome, Remark, View};
use crate::workload::{
    CallWindow, Family, Growth, Items, NotOffered, OddStart, Opened, count_write, item_in, one_in, random_pause,
    reconnected,
};
use crate::{Actor, Case, Cast, Fallible, Load, Scenario, SimClient};

/// The path that a config store under test is given. It must keep the values in the data of nodes at or below it.
pub const CONFIG_PATH: &str = "/config";
const KEYS: [&str; 2] = ["colour", "size"];

/// A store of settings, as its workload uses it. The first four methods are enough.
///
/// Each value is unique. A write says `Outcome::Refused` only if it is sure to have had no effect; an error leaves that
/// open. A call may fail if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait ConfigRecipe: 'static {
    /// Whether it opens a new session by itself after an expiry. If not, the workload makes a new object.
    const OUTLASTS_ITS_SESSION: bool = false;

    /// Sets a setting, whether or not it exists.
    async fn set(&mut self, key: &str, value: &[u8]) -> Fallible<Outcome>;

    /// Deletes a setting, if it exists.
    async fn delete(&mut self, key: &str) -> Fallible;

    /// Starts to follow these settings, which may not exist yet. It is called at most once.
    async fn subscribe(&mut self, keys: &[&str]) -> Fallible;

    /// The values in the subscriber's local copy.
    fn values(&mut self) -> Fallible<Vec<Vec<u8>>>;

    /// Sets a setting only if its value is `expected`, where `None` means that it does not exist.
    async fn compare_and_set(&mut self, _key: &str, _expected: Option<&[u8]>, _value: &[u8]) -> Fallible<Outcome> {
        Err(NotOffered.into())
    }
}

impl Scenario {
    /// Tests the config store that `open` makes from a session and a path. It demands `convergence`, `no-orphans`, and
    /// `delivery`: a write takes effect at most once, and as it was reported.
    pub fn config<S: ConfigRecipe>(
        open: impl AsyncFn(SimClient, &'static str) -> Fallible<S> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load, publishers) = (open.clone(), case.load, Rc::new(Publishers::default()));
            Cast::new(async move |actor| {
                let subscribes = !actor.id().0.is_multiple_of(2);
                let mut store = Opened::new(&actor, S::OUTLASTS_ITS_SESSION, async |zk| {
                    let mut store = open(zk, CONFIG_PATH).await?;
                    if subscribes {
                        store.subscribe(&KEYS).await?;
                    }
                    Ok(store)
                });
                if !subscribes {
                    for _ in 0..2 * load.rounds {
                        random_pause(&actor, &load).await;
                        publishers.write(&actor, &load, store.get().await?).await?;
                    }
                    return Ok(());
                }
                random_pause(&actor, &load).await;
                store.get().await?;
                let items =
                    store.at_rest().await?.values()?.iter().map(|value| item_in(value)).collect::<Fallible<_>>()?;
                actor.note(Remark::Believes(View::Items { root: CONFIG_PATH.into(), items }));
                Ok(())
            })
        };
        let checkers = || view_checkers().into_iter().chain([Box::new(WriteOnce) as _]).collect();
        Self::new(Family {
            cast,
            growth: Growth::Clients,
            checkers,
            clients: 2..=5,
            odd_start: OddStart::Sequence,
            root: CONFIG_PATH,
            optional_calls: &["compare_and_set"],
        })
    }
}

#[derive(Default)]
struct Publishers {
    items: Items,
    /// Each setting as the last write to return left it, which is a good guess for a compare-and-set.
    guesses: [Cell<Option<Item>>; KEYS.len()],
}

impl Publishers {
    async fn write(&self, actor: &Actor, load: &Load, store: &mut impl ConfigRecipe) -> Fallible {
        let index = actor.random_below(KEYS.len() as u64) as usize;
        let (key, guess, window) = (KEYS[index], &self.guesses[index], CallWindow::open(actor));
        if one_in(actor, load, 4) {
            actor.say(format!("deletes the setting {key}"));
            window.excuse("delete", store.delete(key).await)?;
            guess.set(None);
        } else {
            let item = self.items.next();
            actor.note(ConfigNote::Putting(item));
            let result = if one_in(actor, load, 3) {
                actor.note(ConfigNote::Replacing { item, old: guess.get() });
                let expected = guess.get().map(Item::payload);
                let result = store.compare_and_set(key, expected.as_deref(), &item.payload()).await;
                count_write(actor, "compare_and_set", result)
            } else {
                count_write(actor, "set", store.set(key, &item.payload()).await)
            };
            let outcome = window.excuse("a write", result)?.unwrap_or(Outcome::Unknown);
            actor.note(ConfigNote::Put(item, outcome));
            if outcome == Outcome::Done {
                guess.set(Some(item));
            }
        }
        reconnected(actor).await;
        Ok(())
    }
}
