//! Clients that register, update and unregister a record, while each follows the list of all.

use std::{rc::Rc, sync::Arc};

use super::check::NoRecordsLeft;
use super::freshness::{FreshRecords, Lookup};
use crate::families::shipped::view_checkers;
use crate::history::{Item, Remark, View};
use crate::workload::{
    CallWindow, Family, Growth, Items, NotOffered, OddStart, Opened, item_in, look_at_rest, one_in, random_pause,
    reconnected, refusable,
};
use crate::{Actor, Case, Cast, Fallible, Scenario, SimClient};

/// The path that a registry under test is given. It must keep the records in the data of nodes below it.
pub const REGISTRY_PATH: &str = "/registry";

/// A service registry or a group's list of members, as one client uses it.
///
/// A record is a unique ASCII text. A call may fail if the connection is down at any time during it, and is then made
/// again.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait RegistryRecipe: 'static {
    /// Whether it opens a new session and registers again by itself after an expiry. If not, the workload does.
    const OUTLASTS_ITS_SESSION: bool = false;

    /// Lists this client with `record`.
    async fn register(&mut self, record: &str) -> Fallible;

    /// Takes this client off the list.
    async fn unregister(&mut self) -> Fallible;

    /// Everyone's records, from a local copy or from ZooKeeper. It may be called more than once.
    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>>;

    /// Everyone's records as they are at some moment during the call, which is judged as `freshness`.
    async fn look_up(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Err(NotOffered.into())
    }

    /// Replaces this client's record.
    async fn update(&mut self, record: &str) -> Fallible {
        self.unregister().await?;
        self.register(record).await
    }
}

impl Scenario {
    /// Tests the registry or group that `open` makes from a session, a path and the client's name, which stays the same
    /// across restarts. It demands `convergence` and `no-orphans`.
    pub fn registry<R: RegistryRecipe>(
        open: impl AsyncFn(SimClient, &'static str, String) -> Fallible<R> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load, items) = (open.clone(), case.load, Rc::new(Items::default()));
            Cast::new(async move |actor| {
                let open = async |zk| open(zk, REGISTRY_PATH, format!("member-{}", actor.id().0)).await;
                let registry = Opened::new(&actor, R::OUTLASTS_ITS_SESSION, open);
                let mut registrant = Registrant { actor: &actor, registry, listed: None, former: Vec::new() };
                let mut wanted = None;
                for _ in 0..load.rounds {
                    random_pause(&actor, &load).await;
                    wanted = (wanted.is_none() || !one_in(&actor, &load, 2)).then(|| items.next());
                    registrant.list(wanted).await?;
                    if one_in(&actor, &load, 2) {
                        random_pause(&actor, &load).await;
                        look_up(&actor, registrant.registry.get().await?).await?;
                    }
                }
                actor.settled().await;
                if let Some(records) = look_at_rest(&actor, async || registrant.records(wanted).await).await? {
                    registrant.note_beliefs(wanted, &records)?;
                }
                registrant.list(None).await
            })
        };
        let checkers =
            || view_checkers().into_iter().chain([Box::new(NoRecordsLeft) as _, Box::new(FreshRecords) as _]).collect();
        Self::new(Family {
            cast,
            growth: Growth::Clients,
            checkers,
            clients: 1..=4,
            odd_start: OddStart::Sequence,
            root: REGISTRY_PATH,
            optional_calls: &["look_up"],
        })
    }
}

async fn look_up(actor: &Actor, registry: &mut impl RegistryRecipe) -> Fallible {
    let window = CallWindow::open(actor);
    actor.note(Lookup::Begins);
    let result = refusable(actor, "look_up", async { registry.look_up().await.map(Some) }).await;
    if let Some(records) = window.excuse("look_up", result.unwrap_or(Ok(None)))?.flatten() {
        actor.note(Lookup::Finds(records.iter().map(|record| item_in(record)).collect::<Fallible<_>>()?));
    }
    Ok(())
}

struct Registrant<'a, F, R> {
    actor: &'a Actor,
    registry: Opened<F, R>,
    /// The record that was last confirmed, and which of the registry objects did so.
    listed: Option<(Item, usize)>,
    former: Vec<Item>,
}

impl<R: RegistryRecipe, F: AsyncFn(SimClient) -> Fallible<R>> Registrant<'_, F, R> {
    /// Makes calls until the registry has confirmed `wanted` as this client's record.
    async fn list(&mut self, wanted: Option<Item>) -> Fallible {
        self.former.extend(self.listed.map(|(item, _)| item).filter(|item| Some(*item) != wanted));
        loop {
            self.registry.get().await?;
            let object = self.registry.count;
            let listed = self.listed.filter(|(_, by)| *by == object).map(|(item, _)| item);
            let (registry, window) = (self.registry.get().await?, CallWindow::open(self.actor));
            let record = |item: Item| String::from_utf8_lossy(&item.payload()).into_owned();
            let result = match wanted {
                _ if listed == wanted => Ok(()),
                None => {
                    self.actor.say("unregisters");
                    registry.unregister().await
                }
                Some(item) if listed.is_none() => {
                    self.actor.say(format!("registers {item}"));
                    registry.register(&record(item)).await
                }
                Some(item) => {
                    self.actor.say(format!("updates its record to {item}"));
                    registry.update(&record(item)).await
                }
            };
            if window.excuse("a call to the registry", result)?.is_some() {
                self.listed = wanted.map(|item| (item, object));
                return Ok(());
            }
            reconnected(self.actor).await;
        }
    }

    /// Everyone's records, once this client has `wanted` listed and all is at rest.
    async fn records(&mut self, wanted: Option<Item>) -> Fallible<Vec<Vec<u8>>> {
        self.list(wanted).await?;
        self.actor.settled().await;
        let records = self.registry.get().await?.records().await;
        Ok(records.map_err(|error| format!("listing the records failed on a sound connection: {error}"))?)
    }

    fn note_beliefs(&mut self, listed: Option<Item>, records: &[Vec<u8>]) -> Fallible {
        let items = records.iter().map(|record| item_in(record)).collect::<Fallible<_>>()?;
        let own = listed.map(View::Listed).into_iter().chain(self.former.drain(..).map(View::Unlisted));
        for view in own.chain([View::Items { root: REGISTRY_PATH.into(), items }]) {
            self.actor.note(Remark::Believes(view));
        }
        Ok(())
    }
}
