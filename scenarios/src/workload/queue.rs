//! Clients that put items into a queue and take them out.

use super::{Fallible, Weather, Workload, live_session, spend};
use crate::{Case, Demands, Load, Scenario};
use futures_lite::FutureExt;
use std::{cell::Cell, rc::Rc, sync::Arc, time::Duration};
use zksim_models::{
    Client,
    check::{self, Checker, Property},
    history::{Item, Note, Outcome},
};
use zksim_recipes::FifoQueue;
use zksim_sim::{Actor, Cast, SimClient};

/// The path that a queue under test is given. It does not exist at first, unless the run starts oddly.
pub const QUEUE_PATH: &str = "/queue";

/// A queue, as its workload uses it. The first two methods are enough.
///
/// A call may fail if the connection is down at any time during it. The workload then carries on, with a new queue on
/// a new session if the old session has ended.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait QueueRecipe: 'static {
    /// Whether a pending take may be dropped at any time without losing an item. If so, the workload does that.
    const CLEANS_UP_ON_DROP: bool = false;

    /// Adds an item. Say `Outcome::Refused` only if it is sure to have had no effect; an error leaves that open.
    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome>;

    /// Waits for an item, and removes it.
    async fn take(&mut self) -> Fallible<Vec<u8>>;

    /// Waits for an item for a limited time, which may be zero. `None` says that the queue has no such call.
    async fn take_timeout(&mut self, _limit: Duration) -> Option<Fallible<Option<Vec<u8>>>> {
        None
    }
}

impl<C: Client> QueueRecipe for FifoQueue<C> {
    const CLEANS_UP_ON_DROP: bool = true;

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        match FifoQueue::put(self, payload).await {
            Ok(()) => Ok(Outcome::Done),
            Err(zksim_recipes::Error::SessionEnded) => Ok(Outcome::Refused),
            Err(error) => Err(error.into()),
        }
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        Ok(FifoQueue::take(self).await?)
    }

    async fn take_timeout(&mut self, limit: Duration) -> Option<Fallible<Option<Vec<u8>>>> {
        let taken = if limit.is_zero() { self.try_take().await } else { FifoQueue::take_timeout(self, limit).await };
        Some(taken.map_err(Into::into))
    }
}

impl Scenario {
    /// Tests the queue that `open` makes from a session and a path. It demands `delivery`, `fifo` and `no-orphans`.
    pub fn queue<Q: QueueRecipe>(open: impl Fn(SimClient, &str) -> Q + Send + Sync + 'static) -> Self {
        Self::new(QueueWorkload::new(async move |zk| Ok(open(zk, QUEUE_PATH))))
    }
}

/// The workload of [`Scenario::queue`]. Even clients put; odd clients take until the run has settled.
pub struct QueueWorkload<F>(Arc<F>);

impl<Q: QueueRecipe, F: AsyncFn(SimClient) -> Fallible<Q>> QueueWorkload<F> {
    /// Tests the queue on [`QUEUE_PATH`] that `open` makes.
    pub fn new(open: F) -> Self {
        Self(Arc::new(open))
    }
}

impl<Q: QueueRecipe, F: AsyncFn(SimClient) -> Fallible<Q> + Send + Sync + 'static> Workload for QueueWorkload<F> {
    fn cast(&self, case: &Case) -> Cast {
        let (open, load, items_put) = (self.0.clone(), case.load, Rc::new(Cell::new(0)));
        let starts_oddly = !case.run.cluster.presets.is_empty();
        Cast::new(async move |actor| {
            let mut user = User { actor, load, starts_oddly, open: &*open, opened: None };
            if user.actor.id().0.is_multiple_of(2) { user.produce(&items_put).await } else { user.consume().await }
        })
    }

    fn checkers(&self, _: &Demands) -> Vec<Box<dyn Checker>> {
        vec![Box::new(check::Delivery), Box::new(check::DequeueOrder), Box::new(check::NoOrphans)]
    }

    fn promises(&self) -> Vec<Property> {
        vec![Property::Delivery, Property::Fifo, Property::NoOrphans]
    }

    fn fewest_clients(&self) -> usize {
        2
    }

    fn counted_nodes(&self) -> Vec<String> {
        vec![QUEUE_PATH.into()]
    }
}

struct User<'a, F, Q> {
    actor: Actor,
    load: Load,
    /// A queue whose counter has run out may refuse to take more.
    starts_oddly: bool,
    open: &'a F,
    opened: Option<Q>,
}

impl<Q: QueueRecipe, F: AsyncFn(SimClient) -> Fallible<Q>> User<'_, F, Q> {
    async fn queue(&mut self) -> Fallible<&mut Q> {
        if self.actor.newest_session().session().state.is_terminal() {
            self.opened = None;
        }
        while self.opened.is_none() {
            let zk = live_session(&self.actor).await?;
            self.opened = Weather::before_call(&self.actor).excuse("opening the queue", (self.open)(zk).await)?;
        }
        Ok(self.opened.as_mut().expect("it has just been opened"))
    }

    async fn produce(&mut self, items_put: &Cell<u64>) -> Fallible {
        let (actor, load, starts_oddly) = (self.actor.clone(), self.load, self.starts_oddly);
        for _ in 0..load.rounds {
            spend(&actor, &load, load.think).await;
            let queue = self.queue().await?;
            let (item, weather) = (Item(items_put.replace(items_put.get() + 1)), Weather::before_call(&actor));
            actor.note(Note::Putting { item, priority: 0 });
            let result = queue
                .put(&item.payload())
                .await
                .or_else(|error| if starts_oddly { Ok(Outcome::Unknown) } else { Err(error) });
            actor.note(Note::Put(item, weather.excuse("put", result)?.unwrap_or(Outcome::Unknown)));
        }
        Ok(())
    }

    async fn consume(&mut self) -> Fallible {
        let (actor, load) = (self.actor.clone(), self.load);
        let mut impatient_takes = if load.varied { actor.random_below(2 * u64::from(load.rounds)) } else { 0 };
        loop {
            let queue = self.queue().await?;
            let weather = Weather::before_call(&actor);
            actor.note(Note::Taking);
            let result = if impatient_takes > 0 {
                impatient_takes -= 1;
                take_impatiently(queue, &actor).await
            } else {
                let settled = async {
                    actor.settled().await;
                    None
                };
                let Some(result) = async { Some(queue.take().await) }.or(settled).await else { return Ok(()) };
                result.map(Some)
            };
            let payload = weather.excuse("take", result)?.flatten();
            let item = payload
                .map(|payload| Item::find(&payload).ok_or("a take returned bytes that nobody put"))
                .transpose()?;
            actor.note(Note::Took(item));
            match item {
                Some(_) => spend(&actor, &load, load.hold).await,
                None => _ = actor.newest_session().connected().await,
            }
        }
    }
}

async fn take_impatiently<Q: QueueRecipe>(queue: &mut Q, actor: &Actor) -> Fallible<Option<Vec<u8>>> {
    let most_micros = [0, 2_000, 30_000, 1_000_000][actor.random_below(4) as usize];
    let limit = Duration::from_micros(actor.random_below(most_micros));
    if Q::CLEANS_UP_ON_DROP && actor.random_below(2) == 0 {
        return actor.zk().timeout(limit, queue.take()).await.ok().transpose();
    }
    queue.take_timeout(limit).await.unwrap_or(Ok(None))
}
