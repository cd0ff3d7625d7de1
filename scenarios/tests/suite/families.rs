//! Each check of the barrier, view, counter, election and other queue workloads can fail: a shipped recipe that is
//! used wrongly in one way trips it.

use crate::checkers::assert_breaks;
use std::time::Duration;
use zksim::{
    BarrierRecipe, CacheRecipe, Client, ConfigRecipe, CounterRecipe, ElectionRecipe, Fallible, Property, QueueRecipe,
    RegistryRecipe, Scenario, SimClient, WorkQueueRecipe, history::Outcome, recipes::*,
};

/// A recipe with the flaw numbered `N`.
struct Flawed<R, const N: u8 = 0>(R);

impl BarrierRecipe for Flawed<DoubleBarrier<SimClient>> {
    const IS_DOUBLE: bool = true;

    async fn enter(&mut self, round: u64) -> Fallible {
        Ok(self.0.enter(round).await?)
    }
}

#[test]
fn barrier_catches_an_early_entry_and_an_early_exit() {
    let one_short =
        Scenario::barrier(async |zk, path, me| Ok(Barrier::new(&zk, path, me.parties - 1, &me.number.to_string())?));
    assert_breaks(one_short, Property::Barrier, "have come");
    let no_exit = Scenario::barrier(async |zk, path, me| {
        Ok(Flawed(DoubleBarrier::new(&zk, path, me.parties, &me.number.to_string())?))
    });
    assert_breaks(no_exit, Property::Barrier, "still inside");
}

/// Reads once, and never again.
struct Snapshot<const IS_RECURSIVE: bool>(Vec<CachedNode>);

impl<const IS_RECURSIVE: bool> CacheRecipe for Snapshot<IS_RECURSIVE> {
    const IS_RECURSIVE: bool = IS_RECURSIVE;

    fn nodes(&mut self) -> Fallible<Vec<(String, Vec<u8>)>> {
        Ok(self.0.iter().map(|node| (node.path.to_string(), node.data.to_vec())).collect())
    }
}

#[test]
fn convergence_catches_a_stale_cache() {
    let tree = Scenario::cache(async |zk, path| Ok(Snapshot::<true>(TreeCache::start(&zk, path).await?.nodes())));
    assert_breaks(tree, Property::Convergence, " item ");
    let children = Scenario::cache(async |zk, path| Ok(Snapshot::<false>(TreeCache::start(&zk, path).await?.nodes())));
    assert_breaks(children, Property::Convergence, " /cache/");
}

const LEAVES_AT_ONCE: u8 = 0;
const NEVER_LEAVES: u8 = 1;

impl<const N: u8> RegistryRecipe for Flawed<(Group<SimClient>, Vec<Membership>), N> {
    async fn register(&mut self, record: &str) -> Fallible {
        let membership = self.0.0.join(record, record.as_bytes()).await?;
        self.0.1.extend((N == NEVER_LEAVES).then_some(membership));
        Ok(())
    }

    async fn unregister(&mut self) -> Fallible {
        Ok(())
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.0.0.members().await?.into_values().collect())
    }
}

fn registry<const N: u8>() -> Scenario {
    Scenario::registry(async |zk, path, _| Ok(Flawed::<_, N>((Group::new(&zk, path)?, Vec::new()))))
}

#[test]
fn convergence_catches_a_record_that_is_missing_or_lingers() {
    assert_breaks(registry::<LEAVES_AT_ONCE>(), Property::Convergence, "is listed, and it is not");
    assert_breaks(registry::<NEVER_LEAVES>(), Property::Convergence, "is no longer listed");
}

const WRITES_TWICE: u8 = 0;
const DENIES_ITS_WRITE: u8 = 1;
const SKIPS_ITS_WRITE: u8 = 2;
const NEVER_COMPARES: u8 = 3;

impl<const N: u8> ConfigRecipe for Flawed<(Config<SimClient>, Option<Subscription>), N> {
    async fn set(&mut self, key: &str, value: &[u8]) -> Fallible<Outcome> {
        for _ in 0..[2, 1, 0, 1][usize::from(N)] {
            self.0.0.set(key, value).await?;
        }
        Ok(if N == DENIES_ITS_WRITE { Outcome::Refused } else { Outcome::Done })
    }

    async fn delete(&mut self, key: &str) -> Fallible {
        Ok(self.0.0.delete(key).await.map(drop)?)
    }

    async fn subscribe(&mut self, _: &[&str]) -> Fallible {
        self.0.1 = Some(self.0.0.subscribe().await?);
        Ok(())
    }

    fn values(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.0.1.as_ref().unwrap().settings().into_values().map(|setting| setting.value).collect())
    }

    async fn compare_and_set(&mut self, key: &str, _: Option<&[u8]>, value: &[u8]) -> Fallible<Outcome> {
        self.set(key, value).await
    }
}

fn config<const N: u8>() -> Scenario {
    Scenario::config(async |zk, path| Ok(Flawed::<_, N>((Config::new(&zk, path)?, None))))
}

#[test]
fn delivery_catches_a_write_that_is_not_as_reported() {
    assert_breaks(config::<WRITES_TWICE>(), Property::Delivery, "took effect twice");
    assert_breaks(config::<DENIES_ITS_WRITE>(), Property::Delivery, "reported as failed");
    assert_breaks(config::<SKIPS_ITS_WRITE>(), Property::Delivery, "reported as stored");
    assert_breaks(config::<NEVER_COMPARES>(), Property::Delivery, "was to replace");
}

const ADDS_TWO: u8 = 0;
const ADDS_NOTHING: u8 = 1;
const READS_ZERO: u8 = 2;

impl<const N: u8> CounterRecipe for Flawed<Counter<SimClient>, N> {
    async fn increment(&mut self) -> Fallible<Option<i64>> {
        Ok(Some(self.0.add([2, 0, 1][usize::from(N)]).await?.max(1)))
    }

    async fn get(&mut self) -> Fallible<i64> {
        Ok(if N == READS_ZERO { 0 } else { self.0.get().await?.max(1) })
    }
}

fn counter<const N: u8>() -> Scenario {
    Scenario::counter(async |zk, path| Ok(Flawed::<_, N>(Counter::new(&zk, path)?)))
}

#[test]
fn a_counter_must_count() {
    assert_breaks(counter::<ADDS_TWO>(), Property::Delivery, "after at most");
    assert_breaks(counter::<ADDS_NOTHING>(), Property::Delivery, "as another increment was");
    assert_breaks(counter::<READS_ZERO>(), Property::Convergence, "must be at least");
}

const NAMES_NOBODY: u8 = 0;
const LISTS_NOBODY: u8 = 1;

impl<const N: u8> ElectionRecipe for Flawed<Election<SimClient>, N> {
    type Term = Leadership<SimClient>;

    const OUTLASTS_ITS_SESSION: bool = true;

    async fn campaign(&self) -> Fallible<Self::Term> {
        Ok(self.0.campaign().await?)
    }

    async fn lost(&self, term: &Self::Term) {
        term.lost().await;
    }

    async fn resign(&self, term: Self::Term) -> Fallible {
        Ok(term.resign().await?)
    }

    async fn leader(&self) -> Option<Fallible<Option<String>>> {
        (N == NAMES_NOBODY).then_some(Ok(None))
    }

    async fn members(&self) -> Option<Fallible<Vec<String>>> {
        Some(Ok(Vec::new()))
    }
}

fn election<const N: u8>() -> Scenario {
    Scenario::election(async |zk, path, name| Ok(Flawed::<_, N>(Election::new(&zk, path, name.as_bytes())?)))
}

#[test]
fn candidates_must_know_their_leader_and_each_other() {
    assert_breaks(election::<NAMES_NOBODY>(), Property::Convergence, "says that nobody leads");
    assert_breaks(election::<LISTS_NOBODY>(), Property::Convergence, "lists []");
}

const IGNORES_PRIORITY: u8 = 0;
const ALWAYS_EMPTY: u8 = 1;

impl<const N: u8> QueueRecipe for Flawed<FifoQueue<SimClient>, N> {
    const HAS_PRIORITIES: bool = N == IGNORES_PRIORITY;

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        QueueRecipe::put(&mut self.0, payload).await
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        Ok(self.0.take().await?)
    }

    async fn try_take(&mut self) -> Option<Fallible<Option<Vec<u8>>>> {
        (N == ALWAYS_EMPTY).then_some(Ok(None))
    }
}

fn queue<const N: u8>() -> Scenario {
    Scenario::queue(|zk, path| Flawed::<_, N>(FifoQueue::new(&zk, path).unwrap()))
}

#[test]
fn a_take_must_see_the_puts_that_have_returned() {
    assert_breaks(queue::<IGNORES_PRIORITY>(), Property::Fifo, "more urgent");
    assert_breaks(queue::<ALWAYS_EMPTY>(), Property::Delivery, "found the queue empty");
}

const HOLDS_NO_CLAIM: u8 = 0;
const REQUEUES_ON_ACKNOWLEDGE: u8 = 1;
const ACKNOWLEDGES_ON_REQUEUE: u8 = 2;

impl<const N: u8> WorkQueueRecipe for Flawed<(WorkQueue<SimClient>, SimClient), N> {
    type Task = (Vec<u8>, Option<Task<SimClient>>);

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        WorkQueueRecipe::put(&mut self.0.0, payload).await
    }

    async fn claim(&mut self) -> Fallible<Self::Task> {
        let task = self.0.0.claim().await?;
        Ok((task.payload().into(), (N != HOLDS_NO_CLAIM).then_some(task)))
    }

    fn payload(&self, task: &Self::Task) -> Vec<u8> {
        task.0.clone()
    }

    async fn acknowledge(&mut self, task: Self::Task) -> Fallible<Outcome> {
        match task.1 {
            Some(task) if N == REQUEUES_ON_ACKNOWLEDGE => task.requeue().await?,
            Some(task) => task.acknowledge().await?,
            None => {}
        }
        // These flaws keep a task going round, so they give up in the end.
        if self.0.1.now() > Duration::from_secs(20) && N != ACKNOWLEDGES_ON_REQUEUE {
            return Err("the task never goes".into());
        }
        Ok(if N == HOLDS_NO_CLAIM { Outcome::Unknown } else { Outcome::Done })
    }

    async fn requeue(&mut self, task: Self::Task) -> Fallible {
        if let Some(task) = task.1.filter(|_| N == ACKNOWLEDGES_ON_REQUEUE) {
            task.acknowledge().await?;
        }
        Ok(())
    }
}

fn work_queue<const N: u8>() -> Scenario {
    Scenario::work_queue(async |zk, path| Ok(Flawed::<_, N>((WorkQueue::new(&zk, path)?, zk))))
}

#[test]
fn delivery_catches_a_task_that_is_shared_repeated_or_lost() {
    let unclaimed = work_queue::<HOLDS_NO_CLAIM>().clients(3).hold(Duration::from_secs(1));
    assert_breaks(unclaimed.scripted_faults([]), Property::Delivery, "had it");
    assert_breaks(
        work_queue::<REQUEUES_ON_ACKNOWLEDGE>().hold(Duration::from_secs(1)).scripted_faults([]),
        Property::Delivery,
        "acknowledged",
    );
    assert_breaks(work_queue::<ACKNOWLEDGES_ON_REQUEUE>(), Property::Delivery, "nobody acknowledged it");
}
