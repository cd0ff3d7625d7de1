//! Every recipe, with several sessions, on a real ZooKeeper.

use crate::zookeeper::{ZooKeeper, eventually};
use futures_lite::StreamExt;
use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};
use std::time::Duration;
use tokio::task::JoinSet;
use zksim_models::{self as zk, CreateMode};
use zksim_recipes::{real::RealClient, *};

const CLIENTS: usize = 4;
const ROUNDS: usize = 10;
const MOMENT: Duration = Duration::from_millis(50);

/// Runs `job` on several sessions at once, and checks that none of them is left with a node.
async fn together<T, F>(zookeeper: &ZooKeeper, job: impl Fn(RealClient, usize) -> F) -> Vec<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let (mut jobs, mut clients) = (JoinSet::new(), Vec::new());
    for _ in 0..CLIENTS {
        clients.push(zookeeper.connect().await);
    }
    clients.iter().enumerate().for_each(|(index, client)| drop(jobs.spawn(job(client.clone(), index))));
    let results = jobs.join_all().await.into_iter().map(Result::unwrap).collect();
    for client in clients {
        let is_clean = || futures_lite::future::block_on(client.list_ephemerals("/")).unwrap().is_empty();
        eventually("no ephemeral node is left", is_clean);
    }
    results
}

/// The most who were inside at once.
#[derive(Clone, Default)]
struct Crowd(Arc<(AtomicUsize, AtomicUsize)>);

impl Crowd {
    async fn visit(&self) {
        self.0.1.fetch_max(self.0.0.fetch_add(1, SeqCst) + 1, SeqCst);
        tokio::time::sleep(Duration::from_millis(5)).await;
        self.0.0.fetch_sub(1, SeqCst);
    }

    fn most(&self) -> usize {
        self.0.1.load(SeqCst)
    }
}

async fn most_holders<L, F>(zookeeper: &ZooKeeper, make: fn(RealClient) -> F) -> usize
where
    L: Lock + 'static,
    F: Future<Output = Result<L>> + Send + 'static,
{
    let crowd = Crowd::default();
    let contend = |client, _| {
        let crowd = crowd.clone();
        async move {
            let lock = make(client).await?;
            for _ in 0..ROUNDS {
                drop((lock.try_acquire().await?, lock.acquire_timeout(Duration::from_millis(2)).await?));
                let guard = lock.acquire().await?;
                guard.multi([Op::set_data("/", b"fenced", None)]).await?;
                crowd.visit().await;
                guard.release().await?;
            }
            Ok(())
        }
    };
    together(zookeeper, contend).await;
    crowd.most()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn locks_admit_as_many_as_they_should() -> Result<()> {
    let zookeeper = &ZooKeeper::start(3);
    assert_eq!(
        most_holders(zookeeper, |c| async move { SpinLock::new(&c, "/a/spin")?.with_poll(MOMENT / 10) }).await,
        1
    );
    assert_eq!(most_holders(zookeeper, |c| async move { HerdLock::new(&c, "/a/herd") }).await, 1);
    assert_eq!(most_holders(zookeeper, |c| async move { FairLock::new(&c, "/a/fair") }).await, 1);
    assert_eq!(most_holders(zookeeper, |c| async move { HandoffLock::new(&c, "/a/handoff").await }).await, 1);
    assert!(most_holders(zookeeper, |c| async move { Semaphore::new(&c, "/a/two", 2) }).await <= 2);

    let client = zookeeper.connect().await;
    let lock = ReadWriteLock::new(&client, "/a/rw")?;
    let readers = (lock.read().acquire().await?, lock.read().acquire().await?);
    assert!(lock.write().acquire_timeout(MOMENT).await?.is_none());
    drop(readers);
    let owner = Reentrant::new(lock.write().clone());
    let (outer, inner) = (owner.acquire().await?, owner.acquire().await?);
    outer.release().await?;
    assert!(lock.read().try_acquire().await?.is_none());
    inner.release().await?;
    lock.read().acquire().await?.release().await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn only_its_holder_can_hand_the_handoff_lock_over() -> Result<()> {
    let zookeeper = ZooKeeper::start(1);
    let (holder, waiter) = (zookeeper.connect().await, zookeeper.connect().await);
    let (first, second) = (HandoffLock::new(&holder, "/lock").await?, HandoffLock::new(&waiter, "/lock").await?);
    let guard = first.acquire().await?;
    assert_eq!(waiter.set_data(guard.path(), b"", None).await, Err(zk::Error::NoAuth));
    assert!(second.acquire_timeout(MOMENT).await?.is_none());
    // Without this, every release would fall back to a plain delete.
    holder.set_data(guard.path(), b"", None).await?;
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn queues_hand_out_each_item_once() -> Result<()> {
    let zookeeper = ZooKeeper::start(3);
    let taken = together(&zookeeper, |client, index| async move {
        let (mut fifo, mut work) = (FifoQueue::new(&client, "/fifo")?, WorkQueue::new(&client, "/work")?);
        let mut priority = PriorityQueue::new(&client, "/priority")?;
        let mut segmented = SegmentedQueue::new(&client, "/segmented")?.with_segment_items(3)?;
        let mut taken = Vec::new();
        for round in 0..ROUNDS {
            let item = |queue: u8| [queue, index as u8, round as u8];
            fifo.put(&item(0)).await?;
            priority.put(round as u8 % 3, &item(1)).await?;
            segmented.put(&item(2)).await?;
            work.put(&item(3)).await?;
            work.claim().await?.requeue().await?;
            let task = work.claim().await?;
            taken.extend([fifo.take().await?, priority.take().await?, segmented.take().await?, task.payload().into()]);
            task.acknowledge().await?;
        }
        Ok(taken)
    });
    let taken: std::collections::BTreeSet<_> = taken.await.concat().into_iter().collect();
    assert_eq!(taken.len(), 4 * CLIENTS * ROUNDS);
    let client = zookeeper.connect().await;
    assert_eq!(SegmentedQueue::new(&client, "/segmented")?.try_take().await?, None);
    assert!(WorkQueue::new(&client, "/work")?.try_claim().await?.is_none());

    let (mut queue, largest) = (FifoQueue::new(&client, "/fifo")?, vec![7; MAX_PAYLOAD_BYTES]);
    queue.put(&largest).await?;
    assert!(queue.take().await? == largest);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn barriers_keep_members_in_step() {
    let arrivals = Arc::new(AtomicUsize::new(0));
    together(&ZooKeeper::start(3), |client, index| {
        let arrivals = arrivals.clone();
        async move {
            let single = Barrier::new(&client, "/single", CLIENTS, &index.to_string())?;
            let mut double = DoubleBarrier::new(&client, "/double", CLIENTS, &index.to_string())?;
            let tree = TreeBarrier::new(&client, "/tree", CLIENTS, index)?.with_fanout(2)?;
            for step in 0..4 * ROUNDS {
                let round = step as u64 / 4;
                arrivals.fetch_add(1, SeqCst);
                match step % 4 {
                    0 => single.wait(round).await?,
                    1 => double.enter(round).await?,
                    2 => double.leave(round).await?,
                    _ => tree.wait(round).await?,
                }
                assert!(arrivals.load(SeqCst) >= (step + 1) * CLIENTS, "step {step} opened early");
            }
            Ok(())
        }
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn elections_have_one_leader_whom_all_can_name() {
    let (leaders, masters) = (Crowd::default(), Crowd::default());
    together(&ZooKeeper::start(3), |client, index| {
        let (leaders, masters, name) = (leaders.clone(), masters.clone(), index.to_string());
        async move {
            let election = Election::new(&client, "/election", name.as_bytes())?;
            let race = MasterElection::join(&client, "/race", &name).await?;
            for _ in 0..ROUNDS {
                let term = election.campaign().await?;
                assert_eq!(election.leader_changed(None).await?.as_deref(), Some(name.as_bytes()));
                leaders.visit().await;
                term.resign().await?;
                let term = race.campaign().await?;
                assert_eq!(race.master().await?.as_ref(), Some(&name));
                assert!(race.servers().await?.contains(&name));
                masters.visit().await;
                drop(term);
            }
            race.leave().await
        }
    })
    .await;
    assert_eq!((leaders.most(), masters.most()), (1, 1));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn counters_lose_no_update() {
    let zookeeper = ZooKeeper::start(3);
    let ids = together(&zookeeper, |client, _| async move {
        let (mut generator, mut ids) = (IdGenerator::new(Counter::new(&client, "/ids")?, 2)?, Vec::new());
        for _ in 0..ROUNDS {
            ids.push(generator.next_id().await?);
        }
        Ok(ids)
    });
    let mut ids = ids.await.concat();
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..(CLIENTS * ROUNDS) as i64));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn views_follow_the_tree_across_a_server_restart() -> Result<()> {
    let mut zookeeper = ZooKeeper::start(1);
    let (reader, writer) = (zookeeper.connect().await, zookeeper.connect().await);
    let cache = TreeCache::start(&reader, "/tree").await?;
    let settings = Config::new(&reader, "/config")?.subscribe().await?;
    let members = Group::new(&reader, "/group")?.watch().await?;
    let billing = Registry::new(&reader, "/services")?.discover("billing").await?;
    let mut events = members.events();

    let membership = Group::new(&writer, "/group")?.join("a", b"1").await?;
    assert_eq!(events.next().await, Some(GroupEvent::Joined("a".into(), b"1".into())));
    zookeeper.restart(0);
    membership.update(b"2").await?;
    assert_eq!(events.next().await, Some(GroupEvent::Updated("a".into(), b"2".into())));
    membership.leave().await?;
    assert_eq!(events.next().await, Some(GroupEvent::Left("a".into())));

    let config = Config::new(&writer, "/config")?;
    config.set("mode", b"old").await?;
    let old = config.get("mode").await?.unwrap().revision;
    assert!(config.delete("mode").await? && config.compare_and_set("mode", None, b"new").await?);
    assert!(!config.compare_and_set("mode", Some(old), b"stale").await?);
    let instance = ServiceInstance::new("billing", "b1", "10.0.0.1", 80);
    let _registration = Registry::new(&writer, "/services")?.register(&instance).await?;
    for path in ["/tree", "/tree/a", "/tree/a/b"] {
        writer.create(path, b"", CreateMode::Persistent).await?;
    }
    eventually("the views converge", || {
        cache.nodes().len() == 3
            && settings.get("mode").is_some_and(|setting| setting.value == b"new")
            && billing.instances() == [instance.clone()]
    });
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn multi_locks_in_opposite_orders_exclude_and_a_holder_can_be_revoked() -> Result<()> {
    let (zookeeper, crowd) = (ZooKeeper::start(3), Crowd::default());
    together(&zookeeper, |client, index| {
        let crowd = crowd.clone();
        async move {
            let both = MultiLock::new(&client, [["/a", "/b"], ["/b", "/a"]][index % 2])?;
            for _ in 0..ROUNDS {
                let guard = both.acquire().await?;
                guard.multi([Op::set_data("/", b"fenced", None)]).await?;
                crowd.visit().await;
                guard.release().await?;
            }
            Ok(())
        }
    })
    .await;
    assert_eq!(crowd.most(), 1);

    let (holder, rival) = (zookeeper.connect().await, zookeeper.connect().await);
    let (guard, lock) =
        (FairLock::new(&holder, "/a")?.with_name(b"one")?.acquire().await?, FairLock::new(&rival, "/a")?);
    assert_eq!(lock.contenders().await?[0].name, b"one");
    assert!(holder.timeout(MOMENT, guard.revoked()).await.is_err());
    assert!(lock.revoke().await?);
    guard.revoked().await;
    guard.release().await?;
    lock.acquire().await?.release().await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn leases_delays_and_times_to_live_run_out_and_not_before() -> Result<()> {
    const TIME: Duration = Duration::from_secs(2);
    let zookeeper = ZooKeeper::start_reaping(1, MOMENT);
    let (one, other) = (zookeeper.connect().await, zookeeper.connect().await);
    let kept = TtlNode::start(&one, "/kept", b"alive", TIME).await?;
    let (mut queue, rival) = (DelayQueue::new(&other, "/queue")?, Lease::new(&other, "/lease", "other")?);
    assert!(Lease::new(&one, "/lease", "one")?.try_acquire(TIME).await? && !rival.try_acquire(TIME).await?);
    let began = one.now();
    queue.put(2 * TIME, b"late").await?;
    queue.put(Duration::ZERO, b"early").await?;
    assert_eq!([queue.take().await?, queue.take().await?], [&b"early"[..], b"late"]);
    assert!(one.now() - began >= 2 * TIME);
    assert!(rival.try_acquire(TIME).await?);
    assert_eq!(other.get_data("/kept").await?.0, b"alive");
    drop(kept);
    eventually("the node is reaped", || futures_lite::future::block_on(other.check_stat("/kept")) == Ok(None));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn a_newcomer_gets_its_partitions_once_they_are_released() -> Result<()> {
    let zookeeper = ZooKeeper::start(3);
    let (one, other) = (zookeeper.connect().await, zookeeper.connect().await);
    let member = |client| Partitioner::new(client, "/shares", ["a", "b", "c", "d"]);
    let (mut first, mut second) = (member(&one)?, member(&other)?);
    let all = first.acquire().await?;
    assert_eq!(all.partitions().count(), 4);
    let share_again = async {
        all.outdated().await;
        all.release().await?;
        first.acquire().await
    };
    let (ours, theirs) = futures_lite::future::try_zip(share_again, second.acquire()).await?;
    let shared: std::collections::BTreeSet<_> = ours.partitions().chain(theirs.partitions()).collect();
    assert_eq!((ours.partitions().count(), theirs.partitions().count(), shared.len()), (2, 2, 4));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn a_manual_barrier_holds_until_it_is_removed() -> Result<()> {
    let zookeeper = ZooKeeper::start(3);
    let (one, other) = (zookeeper.connect().await, zookeeper.connect().await);
    let (set, awaited) = (ManualBarrier::new(&one, "/barrier")?, ManualBarrier::new(&other, "/barrier")?);
    set.set().await?;
    assert!(!awaited.wait_timeout(MOMENT).await?);
    futures_lite::future::try_zip(awaited.wait(), set.remove()).await.map(drop)
}
