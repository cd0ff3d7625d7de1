//! The figures of the recipes' page in the docs.

use crate::{WHILE, alone, pass, with_node};
use std::time::Duration;
use zksim_models::{Map, history::EventKind};
use zksim_recipes::*;
use zksim_sim::{Actor, ActorError, RunConfig};

/// The requests of `call`, cleanup included, the second time that it is made.
async fn cost<T>(actor: &Actor, mut call: impl AsyncFnMut() -> Result<T>) -> Result<u64, ActorError> {
    let mut before = 0;
    for _ in 0..2 {
        before = actor.cluster().traffic().requests;
        call().await?;
        actor.sleep(WHILE).await;
    }
    Ok(actor.cluster().traffic().requests - before)
}

async fn cycle(lock: &impl Lock) -> Result<()> {
    lock.acquire().await?.release().await
}

#[test]
fn uncontended_calls_cost_what_the_docs_say() {
    pass(&alone(), async |actor| {
        let (actor, zk) = (&actor, actor.zk());
        let handoff = HandoffLock::new(zk, "/handoff").await?;
        let locks = [
            cost(actor, async || cycle(&SpinLock::new(zk, "/spin")?).await).await?,
            cost(actor, async || cycle(&HerdLock::new(zk, "/herd")?).await).await?,
            cost(actor, async || cycle(&FairLock::new(zk, "/fair")?).await).await?,
            cost(actor, async || cycle(&handoff).await).await?,
            cost(actor, async || cycle(ReadWriteLock::new(zk, "/rw")?.read()).await).await?,
            cost(actor, async || cycle(&Semaphore::new(zk, "/leases", 2)?).await).await?,
        ];
        assert_eq!(locks, [2, 2, 3, 4, 3, 3]);

        let (election, master) = (Election::new(zk, "/election", b"")?, MasterElection::join(zk, "/race", "a").await?);
        let terms = [
            cost(actor, async || election.campaign().await?.resign().await).await?,
            cost(actor, async || master.campaign().await?.resign().await).await?,
        ];
        assert_eq!(terms, [3, 2]);

        let (mut fifo, mut work) = (FifoQueue::new(zk, "/fifo")?, WorkQueue::new(zk, "/work")?);
        let (mut priority, mut segmented) = (PriorityQueue::new(zk, "/ranked")?, SegmentedQueue::new(zk, "/long")?);
        let queues = [
            [cost(actor, async || fifo.put(b"").await).await?, cost(actor, async || fifo.take().await).await?],
            [
                cost(actor, async || priority.put(0, b"").await).await?,
                cost(actor, async || priority.take().await).await?,
            ],
            [
                cost(actor, async || segmented.put(b"").await).await?,
                cost(actor, async || segmented.take().await).await?,
            ],
            [
                cost(actor, async || work.put(b"").await).await?,
                cost(actor, async || work.claim().await?.acknowledge().await).await?,
            ],
        ];
        assert_eq!(queues, [[2, 3], [2, 5], [2, 3], [2, 7]]);

        let (config, counter) = (Config::new(zk, "/config")?, Counter::new(zk, "/counter")?);
        let group = Group::new(zk, "/group")?;
        let state = [
            cost(actor, async || config.set("key", b"").await).await?,
            cost(actor, async || config.get("key").await).await?,
            cost(actor, async || counter.add(1).await).await?,
            cost(actor, async || counter.get().await).await?,
            cost(actor, async || group.join("a", b"").await?.leave().await).await?,
            cost(actor, async || TreeCache::start(zk, "/counter").await).await?,
        ];
        assert_eq!(state, [2, 2, 3, 2, 4, 5]);

        let (both, lease) = (MultiLock::new(zk, ["/a", "/b"])?, Lease::new(zk, "/lease", "a")?);
        let (barrier, mut delayed) = (ManualBarrier::new(zk, "/manual")?, DelayQueue::new(zk, "/delayed")?);
        let mut member = Partitioner::new(zk, "/shares", ["a", "b"])?;
        let kept = TtlNode::start(zk, "/kept", b"", Duration::from_secs(3600)).await?;
        let others = [
            cost(actor, async || both.acquire().await?.release().await).await?,
            cost(actor, async || lease.try_acquire(WHILE / 2).await).await?,
            cost(actor, async || delayed.put(Duration::ZERO, b"").await).await?,
            cost(actor, async || delayed.take().await).await?,
            cost(actor, async || barrier.set().await.and(barrier.remove().await)).await?,
            cost(actor, async || barrier.wait().await).await?,
            cost(actor, async || member.acquire().await?.release().await).await?,
            cost(actor, async || kept.set_data(b"").await).await?,
        ];
        assert_eq!(others, [6, 3, 3, 6, 4, 2, 8, 2]);
        Ok(())
    });
}

/// Requests and reply bytes an acquire, when all contenders arrive together and each holds for 20 ms.
fn contended<L: Lock>(clients: usize, make: impl AsyncFn(&Actor) -> Result<L> + Copy + Sync + 'static) -> (f64, f64) {
    let config = with_node(RunConfig::new(1, clients), "/l123456", 0, 0);
    let set_up = pass(&config, async move |actor| Ok(make(&actor).await.map(drop)?)).traffic;
    let history = pass(&config, async move |actor| {
        let lock = make(&actor).await?;
        actor.settled().await;
        let guard = lock.acquire().await?;
        actor.sleep(Duration::from_millis(20)).await;
        Ok(guard.release().await?)
    });
    let each = |total: u64, set_up: u64| (total - set_up) as f64 / clients as f64;
    (each(history.traffic.requests, set_up.requests), each(history.traffic.reply_bytes, set_up.reply_bytes))
}

#[test]
fn the_handoff_lock_stays_cheap_however_long_the_line() {
    let handoff = |clients| contended(clients, async |actor| HandoffLock::new(actor.zk(), "/l123456").await);
    let (fifty, thousand) = (handoff(50), handoff(1000));
    let fair = contended(50, async |actor| FairLock::new(actor.zk(), "/l123456"));
    let leases = contended(50, async |actor| Semaphore::new(actor.zk(), "/l123456", 5));
    println!("handoff {fifty:?}, at 1,000 {thousand:?}; fair {fair:?}; semaphore {leases:?}");
    assert!([fifty, thousand].iter().all(|&(requests, bytes)| requests <= 3.3 && bytes <= 450.0));
    assert!((fair.0 / 4.96 - 1.0).abs() < 0.05);
}

#[test]
fn a_barriers_round_costs_each_member_a_few_requests() {
    const MEMBERS: usize = 50;
    const ROUNDS: u64 = 4;
    for (is_double, most) in [(false, 5.5), (true, 9.5)] {
        let history = pass(&with_node(RunConfig::new(1, MEMBERS), "/barrier", 0, 0), async move |actor| {
            let (zk, name) = (actor.zk(), actor.id().0.to_string());
            let single = Barrier::new(zk, "/barrier", MEMBERS, &name)?;
            let mut double = DoubleBarrier::new(zk, "/barrier", MEMBERS, &name)?;
            for round in 0..ROUNDS {
                if is_double {
                    double.enter(round).await?;
                    double.leave(round).await?;
                } else {
                    single.wait(round).await?;
                }
            }
            Ok(())
        });
        // Each member reads the ACL once, as set-up.
        let each = (history.traffic.requests - MEMBERS as u64) as f64 / (MEMBERS as u64 * ROUNDS) as f64;
        println!("double {is_double}: {each} requests a member and round");
        assert!(each <= most);
    }
}

#[test]
fn no_write_of_a_tree_barrier_wakes_more_than_its_fanout() {
    const MEMBERS: usize = 500;
    const ROUNDS: u64 = 4;
    let history = pass(&RunConfig::new(1, MEMBERS), async |actor| {
        let barrier = TreeBarrier::new(actor.zk(), "/barrier", MEMBERS, actor.id().index())?;
        for round in 0..ROUNDS {
            barrier.wait(round).await?;
        }
        Ok(())
    });
    let mut woken = Map::<_, usize>::default();
    for event in &history.events {
        if let EventKind::Notified { cause, .. } = event.kind {
            *woken.entry(cause).or_default() += 1;
        }
    }
    println!("{} requests a member and round", history.traffic.requests as f64 / (MEMBERS as u64 * ROUNDS) as f64);
    assert_eq!(woken.into_values().max(), Some(8));
}

#[test]
fn a_segmented_queue_of_100_000_items_makes_no_large_reply() {
    const ITEMS: u32 = 100_000;
    let mut config = alone();
    config.cluster.servers = 1;
    let cast = || {
        zksim_sim::Cast::new(async |actor| {
            let (mut queue, mut most_bytes) = (SegmentedQueue::new(actor.zk(), "/queue")?, 0);
            for step in 0..2 * ITEMS {
                let before = actor.cluster().traffic().reply_bytes;
                match step.checked_sub(ITEMS) {
                    None => queue.put(&step.to_be_bytes()).await?,
                    Some(item) => assert_eq!(queue.take().await?, item.to_be_bytes()),
                }
                most_bytes = most_bytes.max(actor.cluster().traffic().reply_bytes - before);
                actor.progress();
            }
            println!("the dearest call got {most_bytes} bytes");
            assert!(most_bytes < 16_000);
            Ok(())
        })
    };
    let history = config.run(&zksim_sim::Recording::Nothing.into(), &cast).unwrap();
    println!("{:?}", history.traffic);
    assert_eq!(history.ending, zksim_models::history::Ending::Finished);
    assert!(history.traffic.requests < u64::from(ITEMS) * 505 / 100);
}
