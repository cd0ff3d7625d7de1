//! Each lock and queue checker can fail: a small wrong recipe trips it.

use crate::doubles::built_in;
use std::time::Duration;
use zksim::{
    Actor, Campaign, Client, CreateMode, Fallible, FaultKind, LockRecipe, Property, QueueRecipe, Scenario, SimClient,
    check::StaleCause,
    families::lock::{LockNote, Resource},
    history::{Outcome, Token},
    recipes::{FairLock, FifoQueue, Guard, Lock},
    search::Technique,
};

#[track_caller]
pub fn assert_breaks(scenario: Scenario, property: Property, words: &str) {
    let summary = Campaign::new(0, 3000).run(&scenario.without(Technique::OddStarts)).unwrap().summary;
    let failure = summary.failure.as_ref().unwrap_or_else(|| panic!("{summary}"));
    assert!(failure.property == property && failure.summary.contains(words), "{summary}");
    assert!(failure.faults <= 3, "{summary}");
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    OwnPath,
    HidesLoss,
    ConstantToken,
    UnfencedWrite,
    NeverReleases,
    LeavesNode,
    LeavesWatch,
}

/// The fair lock, but for one flaw.
struct Flawed {
    zk: SimClient,
    lock: FairLock<SimClient>,
    flaw: Flaw,
}

fn flawed(flaw: Flaw) -> Scenario {
    Scenario::lock(move |zk, path| {
        let path = if flaw == Flaw::OwnPath { format!("{path}-{}", zk.process().0) } else { path.into() };
        Flawed { lock: FairLock::new(&zk, &path).unwrap(), zk, flaw }
    })
}

impl LockRecipe for Flawed {
    type Guard = Guard<SimClient>;

    const HAS_FENCED_WRITES: bool = true;

    async fn acquire(&self) -> Fallible<Self::Guard> {
        match self.flaw {
            Flaw::LeavesNode => _ = self.zk.create("/scratch-", b"", CreateMode::EphemeralSequential).await?,
            Flaw::LeavesWatch => std::mem::forget(self.zk.check_and_watch_stat("/never").await?),
            _ => {}
        }
        Ok(self.lock.acquire().await?)
    }

    async fn lost(&self, guard: &Self::Guard) {
        if self.flaw == Flaw::HidesLoss { std::future::pending().await } else { guard.lost().await }
    }

    async fn release(&self, guard: Self::Guard) -> Fallible {
        if self.flaw == Flaw::NeverReleases {
            std::mem::forget(guard);
            return Ok(());
        }
        Ok(guard.release().await?)
    }

    fn token(&self, guard: &Self::Guard) -> Option<Token> {
        Some(if self.flaw == Flaw::ConstantToken { Token(1) } else { guard.token() })
    }

    async fn write(&self, guard: &Self::Guard, path: &str, data: &[u8]) -> Fallible {
        if self.flaw != Flaw::UnfencedWrite {
            return Ok(guard.multi([zksim::zk::Op::set_data(path, data, None)]).await.map(drop)?);
        }
        let (zk, path, data) = (self.zk.clone(), path.to_owned(), data.to_vec());
        self.zk.spawn(async move {
            zk.sleep(Duration::from_millis(50)).await;
            _ = zk.set_data(&path, &data, None).await;
        });
        Ok(())
    }
}

#[test]
fn mutual_exclusion_fails_for_two_holders_with_live_sessions() {
    assert_breaks(flawed(Flaw::OwnPath).waive(Property::Fencing), Property::MutualExclusion, "at once");
}

#[test]
fn mutual_exclusion_fails_for_a_holder_that_could_know_of_its_loss() {
    assert_breaks(flawed(Flaw::HidesLoss), Property::MutualExclusion, "its session has ended");
}

#[test]
fn fencing_fails_for_tokens_that_do_not_rise() {
    assert_breaks(flawed(Flaw::ConstantToken).random_faults([]), Property::Fencing, "token 1 after");
}

#[test]
fn fencing_fails_for_a_write_that_lands_after_the_next_grant() {
    assert_breaks(flawed(Flaw::UnfencedWrite).random_faults([]), Property::Fencing, "ZooKeeper accepted");
}

#[test]
fn fencing_fails_for_a_store_that_takes_a_deposed_holders_write() {
    let actor = async |actor: Actor| {
        let is_first = actor.id().0 == 0;
        actor.sleep(Duration::from_secs(if is_first { 0 } else { 1 })).await;
        actor.note(LockNote::Requested(Resource::Lock));
        actor.note(LockNote::Granted(Resource::Lock, None));
        if is_first {
            actor.cluster().expire(actor.zk());
            actor.sleep(Duration::from_secs(2)).await;
        }
        actor.note(LockNote::StoreWrite { accepted: true });
        Ok(())
    };
    assert_breaks(
        Scenario::actors(2, actor).scripted_faults([]).demand([Property::Fencing]),
        Property::Fencing,
        "the store accepted",
    );
}

#[test]
fn progress_fails_and_says_who_waits_for_whom() {
    assert_breaks(
        flawed(Flaw::NeverReleases).random_faults([]).clients(2).rounds(1),
        Property::Progress,
        "which client",
    );
}

#[test]
fn no_orphans_fails_for_a_node_and_for_a_watch() {
    assert_breaks(flawed(Flaw::LeavesNode), Property::NoOrphans, "left the node /scratch-");
    assert_breaks(flawed(Flaw::LeavesWatch), Property::NoOrphans, "left a watch on /never");
}

#[test]
fn the_spin_lock_is_neither_fair_nor_first_come_first_served() {
    let lenient = built_in("lock/spin").demand([Property::Fairness]).with(|it| it.demands.max_overtakes = 3);
    assert_breaks(lenient, Property::Fairness, "the limit is 3");
    assert_breaks(built_in("lock/spin").demand([Property::Fifo]), Property::Fifo, "which had asked first");
}

#[test]
fn the_herd_lock_wakes_a_herd() {
    assert_breaks(built_in("lock/herd").demand([Property::Herd]), Property::Herd, "woke 2 clients");
}

#[test]
fn a_correct_lock_has_stale_holders_of_both_kinds_and_passes() {
    let kinds = [FaultKind::Pause, FaultKind::Partition];
    let scenario = built_in("lock/fair").random_faults(kinds).servers(3).hold(Duration::from_secs(30)).with(|it| {
        (it.cluster.session_timeout, it.cluster.sync_limit) = (Some(Duration::from_secs(4)), Some(5));
    });
    let stale = scenario.check_seeds(500).coverage.stale_holds;
    assert!(stale.contains_key(&StaleCause::Paused) && stale.contains_key(&StaleCause::CutOffServer), "{stale:?}");
}

#[derive(Clone, Copy, PartialEq)]
enum QueueFlaw {
    PutsTwice,
    DeniesPut,
    DropsFirst,
    PutsBack,
}

struct FlawedQueue(FifoQueue<SimClient>, QueueFlaw, bool);

fn flawed_queue(flaw: QueueFlaw) -> Scenario {
    Scenario::queue(move |zk, path| FlawedQueue(FifoQueue::new(&zk, path).unwrap(), flaw, true)).random_faults([])
}

impl QueueRecipe for FlawedQueue {
    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        for _ in 0..if self.1 == QueueFlaw::PutsTwice { 2 } else { 1 } {
            FifoQueue::put(&self.0, payload).await?;
        }
        Ok(if self.1 == QueueFlaw::DeniesPut { Outcome::Refused } else { Outcome::Done })
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        if matches!(self.1, QueueFlaw::DropsFirst | QueueFlaw::PutsBack) && std::mem::take(&mut self.2) {
            let first = self.0.take().await?;
            if self.1 == QueueFlaw::PutsBack {
                FifoQueue::put(&self.0, &first).await?;
            }
        }
        Ok(self.0.take().await?)
    }
}

#[test]
fn delivery_fails_for_a_duplicate_a_false_refusal_and_a_loss() {
    assert_breaks(flawed_queue(QueueFlaw::PutsTwice).waive(Property::Fifo), Property::Delivery, "twice");
    assert_breaks(flawed_queue(QueueFlaw::DeniesPut), Property::Delivery, "reported as failed");
    assert_breaks(flawed_queue(QueueFlaw::DropsFirst), Property::Delivery, "is lost");
}

#[test]
fn fifo_fails_for_a_queue_that_reorders() {
    assert_breaks(flawed_queue(QueueFlaw::PutsBack), Property::Fifo, "was put first");
}
