//! A pass needs evidence: things judged, calls that succeed, limits that are kept, faults that strike.

use crate::{
    checkers::assert_breaks,
    doubles::{LockFlaw, QueueFlaw, SECOND, built_in, campaign, failure, lock, queue, why_inconclusive},
};
use std::{
    cell::Cell,
    sync::Arc,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};
use zksim::{
    BarrierRecipe, Cast, Client, CounterRecipe, CreateMode, Engine, Fallible, FaultKind, LockRecipe, Property,
    Scenario, SimClient, Verdict,
    recipes::{FairLock, Lock, TreeBarrier},
};

/// It has the three methods that a lock must have, and excludes nobody.
struct AnyNode(SimClient, Cell<bool>);

impl LockRecipe for AnyNode {
    type Guard = ();

    async fn acquire(&self) -> Fallible {
        if !self.1.replace(true) {
            self.0.create("/n-", b"", CreateMode::PersistentSequential).await?;
        }
        Ok(())
    }

    async fn lost(&self, _: &()) {}

    async fn release(&self, _: ()) -> Fallible {
        Ok(())
    }
}

#[test]
fn holds_that_last_no_time_are_no_evidence() {
    for &engine in Engine::AVAILABLE {
        let scenario = Scenario::lock(|zk, _| AnyNode(zk, Cell::new(false))).on(engine);
        assert_eq!(failure(&scenario, 10).property, Property::NoFalseLoss);
        let why = why_inconclusive(campaign(&scenario.waive(Property::NoFalseLoss), 3));
        assert!(why.starts_with("mutual-exclusion is demanded and judged nothing: no hold lasted"), "{why}");
    }
    assert!(
        why_inconclusive(campaign(&built_in("lock/fair").hold(Duration::ZERO).scripted_faults([]), 1))
            .contains("no hold")
    );
}

#[test]
fn a_lock_that_nobody_contends_for_is_no_evidence() {
    let why = why_inconclusive(campaign(&built_in("lock/herd").clients(1), 10));
    assert!(why.contains("while more wanted it"), "{why}");
    assert!(why_inconclusive(campaign(&built_in("lock/semaphore").clients(2), 10)).contains("judged nothing"));
}

#[test]
fn a_loss_needs_a_cause() {
    assert_breaks(lock(LockFlaw::LostAtOnce), Property::NoFalseLoss, "with its connection sound");
    assert_breaks(lock(LockFlaw::LostAfterASecond), Property::NoFalseLoss, "with its connection sound");
}

#[test]
fn fencing_without_tokens_is_untested_and_no_pass_if_demanded() {
    let pitfall = zksim::pitfalls::all().find(|pitfall| pitfall.name.ends_with("holder-never-told")).unwrap();
    let summary = campaign(&pitfall.mended(), 100);
    assert_eq!(summary.verdict(), Verdict::Pass);
    let told = summary.to_string();
    assert!(
        told.contains(
            "not tested: fencing, time-limit, try_acquire, acquire_timeout, acquire_shared, downgrade, revoke, write"
        ),
        "{told}"
    );
    assert!(summary.coverage.judged[&Property::MutualExclusion] > 100 && told.contains("judged: mutual-exclusion "));
    let why = why_inconclusive(campaign(&pitfall.mended().demand([Property::Fencing]), 1));
    assert!(why.contains("no grant had a token"), "{why}");
}

#[test]
fn a_free_form_test_that_writes_no_notes_cannot_pass_a_demanded_property() {
    let scenario = Scenario::script(async |_| Ok(()));
    for property in [Property::MutualExclusion, Property::Fifo, Property::Herd, Property::Delivery] {
        assert!(why_inconclusive(campaign(&scenario.clone().demand([property]), 10)).contains("judged nothing"));
    }
}

struct NeverCounts;

impl CounterRecipe for NeverCounts {
    async fn increment(&mut self) -> Fallible<Option<i64>> {
        Ok(None)
    }

    async fn get(&mut self) -> Fallible<i64> {
        Ok(0)
    }
}

#[test]
fn a_call_that_may_refuse_must_sometimes_succeed() {
    for (scenario, call) in [
        (lock(LockFlaw::TryAlwaysRefuses), "try_acquire"),
        (lock(LockFlaw::TimeoutAlwaysRefuses).waive(Property::TimeLimit), "acquire_timeout"),
        (lock(LockFlaw::WriteDoesNothing), "write"),
        (queue(QueueFlaw::PutAlwaysRefuses), "put"),
        (Scenario::counter(async |_, _| Ok(NeverCounts)), "increment"),
    ] {
        let why = why_inconclusive(campaign(&scenario, 150));
        assert!(why.contains(" never succeeded in ") && (why.starts_with(call) || call == "put"), "{why}");
    }
    assert_eq!(campaign(&lock(LockFlaw::None), 150).verdict(), Verdict::Pass);
}

/// Its timed-out arrivals stand, and it does not say so.
struct KeepsArrivals(TreeBarrier<SimClient>, bool);

impl BarrierRecipe for KeepsArrivals {
    async fn enter(&mut self, round: u64) -> Fallible {
        Ok(self.0.wait(round).await?)
    }

    async fn enter_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
        Ok(self.0.wait_timeout(round, if self.1 { limit } else { 3600 * SECOND }).await?)
    }
}

fn barrier(keeps_limit: bool) -> Scenario {
    Scenario::barrier(async move |zk, path, me| {
        Ok(KeepsArrivals(TreeBarrier::new(&zk, path, me.parties, me.number)?, keeps_limit))
    })
}

#[test]
fn a_time_limit_must_be_kept() {
    assert_breaks(lock(LockFlaw::IgnoresLimit), Property::TimeLimit, "called acquire_timeout with a limit of");
    assert_breaks(lock(LockFlaw::TimeoutAlwaysRefuses), Property::TimeLimit, "timed out already");
    assert_breaks(queue(QueueFlaw::TakeIgnoresLimit), Property::TimeLimit, "take_timeout");
    assert_breaks(barrier(false), Property::TimeLimit, "enter_timeout");
}

#[test]
fn a_member_that_has_timed_out_no_longer_counts() {
    assert_breaks(barrier(true), Property::Barrier, "had timed out and left");
}

struct TryWaits(FairLock<SimClient>);

impl LockRecipe for TryWaits {
    type Guard = zksim::recipes::Guard<SimClient>;

    async fn acquire(&self) -> Fallible<Self::Guard> {
        Ok(Lock::acquire(&self.0).await?)
    }

    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        self.acquire().await.map(Some)
    }

    async fn lost(&self, guard: &Self::Guard) {
        guard.lost().await;
    }

    async fn release(&self, guard: Self::Guard) -> Fallible {
        Ok(guard.release().await?)
    }
}

#[test]
fn a_try_must_not_wait_for_the_holder() {
    let scenario = Scenario::lock(|zk, path| TryWaits(FairLock::new(&zk, path).unwrap()));
    assert_breaks(scenario, Property::TimeLimit, "called try_acquire, and it returned only after");
}

#[test]
fn a_counters_properties_can_be_waived_and_demanded() {
    let frozen = built_in("pitfall/version-overflow-freezes-counter");
    assert_eq!(failure(&frozen, 200).property, Property::Convergence);
    assert_eq!(campaign(&frozen.clone().waive(Property::Convergence), 200).verdict(), Verdict::Pass);
    assert_eq!(
        failure(&frozen.waive(Property::Convergence).demand([Property::Convergence]), 200).property,
        Property::Convergence
    );
}

#[test]
fn faults_that_cannot_strike_are_no_pass() {
    let alone = built_in("lock/fair").servers(1);
    for kinds in [vec![FaultKind::Partition], vec![FaultKind::Reset, FaultKind::Lag]] {
        assert!(why_inconclusive(campaign(&alone.clone().random_faults(kinds), 1)).contains("one server"));
    }
    assert_eq!(campaign(&alone, 50).verdict(), Verdict::Pass);
    let reader = Scenario::actors(1, async |actor| Ok(_ = actor.zk().get_data("/").await));
    let two_kinds = reader.random_faults([FaultKind::LostReply, FaultKind::Reset]);
    assert!(campaign(&two_kinds, 99).to_string().contains("never fired: lost-reply"));
    assert!(why_inconclusive(campaign(&two_kinds, 100)).ends_with("lost-reply"));
}

/// Each actor starts a service that takes the lock and works under it without heeding its loss, and returns.
fn spawned_services(starts: Arc<AtomicU32>) -> Scenario {
    Scenario::cast(2, move || {
        let (working, starts) = (Arc::new(AtomicU32::new(0)), starts.clone());
        Cast::new(async move |actor| {
            starts.fetch_max(actor.restarts(), Relaxed);
            let (zk, working) = (actor.zk().clone(), working.clone());
            actor.zk().spawn(async move {
                let Ok(guard) = FairLock::new(&zk, "/lock").unwrap().acquire().await else { return };
                let turn = working.fetch_add(1, Relaxed);
                zk.sleep(20 * SECOND).await;
                assert!(working.load(Relaxed) == turn + 1, "a deposed holder wrote");
                drop(guard);
            });
            Ok(())
        })
    })
}

#[test]
fn faults_strike_a_service_whose_actor_has_returned() {
    for &engine in Engine::AVAILABLE {
        let most_restarts = Arc::new(AtomicU32::new(0));
        let scenario = spawned_services(most_restarts.clone()).on(engine);
        let found = failure(&scenario.clone().random_faults([FaultKind::Pause]), 300);
        assert!(found.summary.contains("a deposed holder wrote"), "{found}");
        campaign(&scenario.random_faults([FaultKind::ClientCrash]), 20);
        assert!(most_restarts.load(Relaxed) > 0, "a crashed service is started again");
    }
}
