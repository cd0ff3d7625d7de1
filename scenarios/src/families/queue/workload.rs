//! Clients that put items into a queue and take them out.

use std::{rc::Rc, sync::Arc, time::Duration};

use super::{QueueNote, check::Delays, checkers};
use crate::check::{Checker, NoOrphans, TimeLimit};
use crate::history::{Item, Outcome};
use crate::recipes::Signal;
use crate::workload::item_in;
use crate::workload::{
    CallWindow, CounterLimit, Growth, Items, NotOffered, OddStart, Opened, count_write, one_in, reconnected, refusable,
    spend, timed, unless_settled,
};
use crate::{Actor, Case, Cast, Client, Demands, Fallible, Load, Property, Scenario, SimClient, Workload};

/// The path that a queue under test is given. It does not exist at first.
pub const QUEUE_PATH: &str = "/queue";

/// A queue, as its workload uses it. The first two methods are enough.
///
/// A call may fail if the connection is down at any time during it. The workload then carries on, with a new queue on
/// a new session if the old session has ended.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait QueueRecipe: 'static {
    /// Whether a pending take may be dropped at any time without losing an item. If so, the workload does that.
    const CLEANS_UP_ON_DROP: bool = false;
    /// Whether it has [`QueueRecipe::put_with_priority`].
    const HAS_PRIORITIES: bool = false;
    /// Whether it has [`QueueRecipe::put_with_delay`]. If so, `delay` is demanded in place of `fifo`.
    const HAS_DELAYS: bool = false;
    /// Whether it goes on serving when its node's sequence counter runs out. If not, a put may fail then.
    const OUTLASTS_THE_COUNTER: bool = false;

    /// Adds an item. Say `Outcome::Refused` only if it is sure to have had no effect; an error leaves that open.
    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome>;

    /// Waits for an item, and removes it.
    async fn take(&mut self) -> Fallible<Vec<u8>>;

    /// Waits for an item for a limited time, which may be zero. `None` says that the queue has no such call.
    async fn take_timeout(&mut self, _limit: Duration) -> Option<Fallible<Option<Vec<u8>>>> {
        None
    }

    /// Takes an item if there is one, and must see every put that has returned to any client. The workload has
    /// producers tell consumers of their puts outside ZooKeeper. `None` says that the queue has no such call.
    async fn try_take(&mut self) -> Option<Fallible<Option<Vec<u8>>>> {
        None
    }

    /// Adds an item that leaves before those with a higher `priority` number.
    async fn put_with_priority(&mut self, _priority: u8, payload: &[u8]) -> Fallible<Outcome> {
        self.put(payload).await
    }

    /// Adds an item that no take may return until `delay` has passed.
    async fn put_with_delay(&mut self, _delay: Duration, payload: &[u8]) -> Fallible<Outcome> {
        self.put(payload).await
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
        let (open, load, producers) = (self.0.clone(), case.load, Producers::new(case, Q::OUTLASTS_THE_COUNTER));
        Cast::new(async move |actor| {
            let mut queue = Opened::new(&actor, false, &*open);
            if actor.id().0.is_multiple_of(2) {
                let priorities = if Q::HAS_PRIORITIES { 3 } else { 1 };
                let put = async |queue: &mut Q, priority, item: Item| {
                    if !Q::HAS_DELAYS {
                        return queue.put_with_priority(priority, &item.payload()).await;
                    }
                    let delay = 5 * short_wait(&actor);
                    actor.note(QueueNote::Delays(item, delay));
                    queue.put_with_delay(delay, &item.payload()).await
                };
                producers.produce(&actor, &mut queue, priorities, put).await
            } else {
                consume(&actor, &load, &mut queue, &producers).await
            }
        })
    }

    fn checkers(&self, _: &Demands) -> Vec<Box<dyn Checker>> {
        let delays = Q::HAS_DELAYS.then(|| Box::new(Delays) as _);
        checkers().into_iter().chain([Box::new(NoOrphans) as _, Box::new(TimeLimit) as _]).chain(delays).collect()
    }

    fn promises(&self) -> Vec<Property> {
        vec![Property::Delivery, if Q::HAS_DELAYS { Property::Delay } else { Property::Fifo }, Property::NoOrphans]
    }

    fn optional_properties(&self) -> Vec<Property> {
        vec![Property::TimeLimit]
    }

    fn optional_calls(&self) -> &'static [&'static str] {
        &["try_take", "take_timeout"]
    }

    fn root(&self) -> Option<&'static str> {
        Some(QUEUE_PATH)
    }

    fn fewest_clients(&self) -> usize {
        2
    }

    fn growth(&self) -> Growth {
        Growth::Nodes
    }

    fn odd_start(&self) -> Option<OddStart> {
        Some(OddStart::Sequence)
    }
}

/// What the producers of one run share.
pub(super) struct Producers {
    load: Load,
    counter_limit: CounterLimit,
    items: Items,
    puts: Signal,
}

impl Producers {
    pub fn new(case: &Case, outlasts_the_counter: bool) -> Rc<Self> {
        let counter_limit = CounterLimit::new(case, QUEUE_PATH, outlasts_the_counter);
        Rc::new(Self { load: case.load, counter_limit, items: Items::default(), puts: Signal::default() })
    }

    /// Waits until client 0 has put the items with which a large run begins.
    pub async fn until_filled(&self) {
        self.puts.raised(self.load.nodes as usize).await;
    }

    pub async fn produce<Q>(
        &self,
        actor: &Actor,
        queue: &mut Opened<impl AsyncFn(SimClient) -> Fallible<Q>, Q>,
        priorities: u64,
        put: impl AsyncFn(&mut Q, u8, Item) -> Fallible<Outcome>,
    ) -> Fallible {
        if actor.id().0 > 0 {
            self.until_filled().await;
        }
        let backlog = if actor.id().0 == 0 { (self.load.nodes as usize).saturating_sub(self.puts.count()) } else { 0 };
        for _ in 0..backlog.max(self.load.rounds as usize) {
            spend(actor, &self.load, self.load.think).await;
            let queue = queue.get().await?;
            let (item, priority) = (self.items.next(), actor.random_below(priorities) as u8);
            let window = CallWindow::open(actor);
            actor.note(QueueNote::Putting { item, priority });
            let result = count_write(actor, "put", put(queue, priority, item).await);
            let result = self.counter_limit.excuse(actor, result, Outcome::Unknown);
            actor.note(QueueNote::Put(item, window.excuse("put", result)?.unwrap_or(Outcome::Unknown)));
            self.puts.raise();
        }
        Ok(())
    }
}

/// A time limit for a take, which may be zero.
pub(super) fn short_wait(actor: &Actor) -> Duration {
    Duration::from_micros(actor.random_below([0, 2_000, 30_000, 1_000_000][actor.random_below(4) as usize]))
}

async fn offered<T>(call: impl Future<Output = Option<Fallible<T>>>) -> Fallible<T> {
    call.await.unwrap_or_else(|| Err(NotOffered.into()))
}

async fn consume<Q: QueueRecipe>(
    actor: &Actor,
    load: &Load,
    queue: &mut Opened<impl AsyncFn(SimClient) -> Fallible<Q>, Q>,
    producers: &Producers,
) -> Fallible {
    producers.until_filled().await;
    let mut impatient_takes = if load.varied { actor.random_below(2 * u64::from(load.rounds)) } else { 0 };
    // A take that is dropped may finish in the next one, so the history shows the two as one.
    let mut was_dropped = false;
    loop {
        let is_impatient = impatient_takes > 0;
        impatient_takes -= u64::from(is_impatient);
        let tries = is_impatient && one_in(actor, load, 3);
        if tries {
            _ = actor
                .zk()
                .timeout(load.think + Duration::from_secs(1), producers.puts.raised(producers.puts.count() + 1))
                .await;
        }
        let queue = queue.get().await?;
        let window = CallWindow::open(actor);
        if !std::mem::take(&mut was_dropped) {
            actor.note(QueueNote::Taking);
        }
        let result = if tries && let Some(result) = refusable(actor, "try_take", offered(queue.try_take())).await {
            if matches!(result, Ok(None)) {
                actor.note(QueueNote::FoundEmpty);
            }
            result
        } else if !is_impatient {
            let Some(result) = unless_settled(actor, queue.take()).await else { return Ok(()) };
            result.map(Some)
        } else if Q::CLEANS_UP_ON_DROP && one_in(actor, load, 2) {
            let Ok(result) = actor.zk().timeout(short_wait(actor), queue.take()).await else {
                actor.note(QueueNote::DropsTake);
                was_dropped = true;
                continue;
            };
            result.map(Some)
        } else {
            let limit = short_wait(actor);
            timed(actor, "take_timeout", limit, offered(queue.take_timeout(limit))).await.unwrap_or(Ok(None))
        };
        let item = window.excuse("take", result)?.flatten().as_deref().map(item_in).transpose()?;
        actor.note(QueueNote::Took(item));
        match item {
            Some(_) => spend(actor, load, load.hold).await,
            None => reconnected(actor).await,
        }
    }
}
