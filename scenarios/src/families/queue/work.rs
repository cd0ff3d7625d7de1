//! Producers, and consumers that claim tasks and then acknowledge them or give them back.

use std::{sync::Arc, time::Duration};

use super::check::Tasks;
use super::workload::{Producers, short_wait};
use super::{QUEUE_PATH, QueueNote};
use crate::check::{Checker, NoOrphans, TimeLimit};
use crate::history::Outcome;
use crate::workload::{
    CallWindow, Family, Growth, NotOffered, OddStart, Opened, count_write, item_in, one_in, reconnected, spend, timed,
    unless_settled,
};
use crate::{Actor, Case, Cast, Fallible, Load, Scenario, SimClient};

/// A queue whose tasks stay until they are acknowledged, as its workload uses it. The first five methods are enough.
///
/// A write says `Outcome::Refused` only if it is sure to have had no effect; an error leaves that open. A call may fail
/// if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait WorkQueueRecipe: 'static {
    /// A claimed task.
    type Task;

    /// Whether dropping a task is a proper way to give it back. If so, the workload does that.
    const CLEANS_UP_ON_DROP: bool = false;
    /// Whether it goes on serving when its node's sequence counter runs out. If not, a put may fail then.
    const OUTLASTS_THE_COUNTER: bool = false;

    /// Adds a task.
    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome>;

    /// Waits for a task that nobody else has, and claims it.
    async fn claim(&mut self) -> Fallible<Self::Task>;

    /// What the producer put.
    fn payload(&self, task: &Self::Task) -> Vec<u8>;

    /// Removes the task for good.
    async fn acknowledge(&mut self, task: Self::Task) -> Fallible<Outcome>;

    /// Gives the task back.
    async fn requeue(&mut self, task: Self::Task) -> Fallible;

    /// Waits for a task for a limited time, which may be zero.
    async fn claim_timeout(&mut self, _limit: Duration) -> Fallible<Option<Self::Task>> {
        Err(NotOffered.into())
    }
}

impl Scenario {
    /// Tests the work queue that `open` makes from a session and a path. It demands `delivery` and `no-orphans`.
    pub fn work_queue<Q: WorkQueueRecipe>(
        open: impl AsyncFn(SimClient, &'static str) -> Fallible<Q> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load, producers) = (open.clone(), case.load, Producers::new(case, Q::OUTLASTS_THE_COUNTER));
            Cast::new(async move |actor| {
                let mut queue = Opened::new(&actor, false, async |zk| open(zk, QUEUE_PATH).await);
                if actor.id().0.is_multiple_of(3) {
                    producers
                        .produce(&actor, &mut queue, 1, async |queue, _, item| queue.put(&item.payload()).await)
                        .await
                } else {
                    producers.until_filled().await;
                    consume(&actor, &load, &mut queue).await
                }
            })
        };
        let checkers = || -> Vec<Box<dyn Checker>> { vec![Box::new(Tasks), Box::new(NoOrphans), Box::new(TimeLimit)] };
        Self::new(Family {
            cast,
            growth: Growth::Nodes,
            checkers,
            clients: 2..=5,
            odd_start: OddStart::Sequence,
            root: QUEUE_PATH,
            optional_calls: &["claim_timeout"],
        })
    }
}

async fn consume<Q: WorkQueueRecipe>(
    actor: &Actor,
    load: &Load,
    queue: &mut Opened<impl AsyncFn(SimClient) -> Fallible<Q>, Q>,
) -> Fallible {
    loop {
        let queue = queue.get().await?;
        let window = CallWindow::open(actor);
        actor.note(QueueNote::Taking);
        let result = if one_in(actor, load, 3) {
            let limit = short_wait(actor);
            timed(actor, "claim_timeout", limit, queue.claim_timeout(limit)).await.unwrap_or(Ok(None))
        } else {
            let Some(result) = unless_settled(actor, queue.claim()).await else { return Ok(()) };
            result.map(Some)
        };
        let Some(task) = window.excuse("claim", result)?.flatten() else {
            actor.note(QueueNote::Took(None));
            reconnected(actor).await;
            continue;
        };
        let item = item_in(&queue.payload(&task))?;
        actor.note(QueueNote::Took(Some(item)));
        let window = window.renewed();
        spend(actor, load, load.hold).await;
        if one_in(actor, load, 4) {
            actor.note(QueueNote::GivesBack(item));
            if !(Q::CLEANS_UP_ON_DROP && one_in(actor, load, 2)) {
                window.excuse("requeue", queue.requeue(task).await)?;
            }
        } else {
            actor.note(QueueNote::Acknowledging(item));
            let result = count_write(actor, "acknowledge", queue.acknowledge(task).await);
            let outcome = window.excuse("acknowledge", result)?;
            actor.note(QueueNote::Acknowledged(item, outcome.unwrap_or(Outcome::Unknown)));
        }
    }
}
