//! Shrinking and replay keep a failure's identity, and say what they did.

use crate::doubles::{SECOND, built_in, failure};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use std::time::Duration;
use zksim::{
    Action, Actor, Campaign, Client, ClientPick, CreateMode, Fallible, Fault, FaultKind, Property, SavedFailure,
    Scenario, Verdict, history::ServerId, sim::Recording, zk::Error,
};

#[derive(Clone, Copy, Debug)]
enum Symptom {
    Panic,
    Error,
    Hang,
}

/// Goes wrong in one way if its connection drops, and in another if not. Taking the fault away would swap the two.
fn two_bugs(symptom: Symptom) -> Scenario {
    let actor = async move |actor: Actor| -> Fallible {
        let zk = actor.zk();
        let has_dropped = zk.timeout(SECOND, zk.disconnected()).await.is_ok();
        zk.connected().await?;
        match (symptom, has_dropped) {
            (Symptom::Panic, true) => panic!("out of range"),
            (Symptom::Panic, false) => panic!("out of range"),
            (Symptom::Error, _) => Err(format!("error {}", u8::from(has_dropped)).into()),
            (Symptom::Hang, _) => {
                zk.check_and_watch_stat(if has_dropped { "/one" } else { "/other" }).await?.1.await;
                Ok(())
            }
        }
    };
    Scenario::actors(1, actor).random_faults([FaultKind::Reset])
}

#[test]
fn one_bug_never_shrinks_into_another_of_its_property() {
    for symptom in [Symptom::Panic, Symptom::Error, Symptom::Hang] {
        let (scenario, mut faults) = (two_bugs(symptom), 0);
        for seed in 0..12 {
            let found = scenario.replay(&scenario.case(seed), Recording::Calls).unwrap().violation.unwrap();
            let shrunk = Campaign::new(seed, 1).run(&scenario).unwrap().summary.failure.unwrap();
            assert_eq!(shrunk.summary, found.summary, "{symptom:?}");
            faults += shrunk.faults;
        }
        assert!(faults > 0, "{symptom:?} never needed a fault");
    }
}

#[test]
fn proptest_keeps_the_failure_too() {
    let scenario = two_bugs(Symptom::Error);
    let summary = |case: &zksim::Case| scenario.replay(case, Recording::Calls).unwrap().violation.unwrap().summary;
    let has_failed = std::cell::Cell::new(false);
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&scenario.cases(), |case| {
        // From the first run with a dropped connection on, any failure counts, as it does for `check_case`.
        has_failed.set(has_failed.get() || summary(&case).contains("error 1"));
        if has_failed.get() { Err(TestCaseError::fail("it fails")) } else { Ok(()) }
    });
    let Err(TestError::Fail(_, case)) = outcome else { panic!("it passed") };
    assert!(summary(&case).contains("error 1") && case.run.faults.len() == 1, "{case:?}");
}

#[test]
fn a_run_of_another_seed_is_called_so() {
    let mut others = 0;
    for pitfall in zksim::pitfalls::all().take(10) {
        let saved = Campaign::new(0, 1000).run(&pitfall.flawed()).unwrap().saved.unwrap();
        let (failure, seed) = (&saved.failure, saved.case.run.seed);
        assert_eq!(failure.run_seed.unwrap_or(failure.seed), seed);
        assert_eq!(failure.to_string().contains(&format!(", in a run of seed {seed}:")), seed != failure.seed);
        others += u32::from(seed != failure.seed);
    }
    assert!(others > 0);
}

#[test]
fn a_large_run_shrinks_to_what_the_bug_needs() {
    let found = failure(&built_in("pitfall/lost-create-reply").clients(200), 20);
    assert!(found.clients == 1 && found.faults <= 3, "{found}");
}

#[test]
fn what_a_script_fixes_is_left_alone_and_counted() {
    let script = Scenario::script(async |actor| {
        let (cluster, other) = (actor.cluster(), actor.cluster().connect().await);
        cluster.crash(ServerId(4));
        cluster.reset(&other);
        actor.sleep(SECOND).await;
        actor.always("this is not reached", false);
        Ok(())
    });
    let pause = Fault::at(Duration::ZERO, Action::Pause { client: ClientPick::Number(0) }, SECOND);
    let saved = Campaign::new(0, 1).run(&script.servers(5).scripted_faults([pause.clone()])).unwrap().saved.unwrap();
    assert!(saved.failure.setting.starts_with("3 faults, 2 clients and 5 servers"), "{}", saved.failure);
    assert_eq!((saved.case.run.faults, saved.failure.faults), (vec![pause], 3));
    let crowd = Scenario::actors(1, async |actor| {
        actor.always("never", false);
        Ok(())
    })
    .clients(4);
    assert_eq!(failure(&crowd, 1).clients, 4);
}

/// Takes a create that ends in an error for one that did not happen, unless it `is_mended`.
fn orders(extra_reads: u32, is_mended: bool) -> Scenario {
    let scenario = Scenario::actors(1, async move |actor| {
        let zk = actor.zk();
        for _ in 0..2 + extra_reads {
            _ = zk.check_stat("/").await;
        }
        zk.connected().await?;
        if zk.create("/order", b"", CreateMode::Persistent).await == Err(Error::ConnectionLoss) && !is_mended {
            zk.connected().await?;
            actor.always("a failed order is not stored", !matches!(zk.check_stat("/order").await, Ok(Some(_))));
        }
        Ok(())
    });
    scenario.random_faults([FaultKind::Reset])
}

fn saved_order() -> SavedFailure {
    let mut saved = Campaign::new(0, 1000).run(&orders(0, false)).unwrap().saved.unwrap();
    assert_eq!(saved.failure.property, Property::Named("a failed order is not stored".into()));
    // Aim by a count that an extra read shifts, whichever way the search happened to aim.
    let aimed = |micros| {
        let when = zksim::Trigger::On { moment: zksim::Moment::Step, nth: 5, delay: Duration::from_micros(micros) };
        saved.case.clone().with_faults(vec![Fault { when, ..saved.case.run.faults[0].clone() }])
    };
    let fails = |case: &zksim::Case| orders(0, false).replay(case, Recording::Calls).unwrap().violation.is_some();
    saved.case = (1..200).map(|step| aimed(100 * step)).find(fails).unwrap();
    saved
}

#[test]
fn a_saved_failure_is_found_again_when_an_extra_read_shifts_the_timing() {
    let saved = saved_order();
    for extra_reads in 1..=3 {
        let replay = saved.replay(&orders(extra_reads, false), Recording::Calls).unwrap();
        assert!(saved.divergence(&replay).ends_with("this nearby one fails in the same way."), "{}", replay.summary);
        assert_eq!(replay.summary.verdict(), Verdict::Fail);
    }
    let mended = saved.replay(&orders(1, true), Recording::Calls).unwrap();
    assert_eq!(mended.summary.verdict(), Verdict::Pass);
    assert!(saved.divergence(&mended).ends_with("nearby timings fails either."));
}

#[test]
fn a_saved_plan_that_no_longer_strikes_is_no_pass() {
    let replay = saved_order().replay(&Scenario::script(async |_| Ok(())), Recording::Calls).unwrap();
    assert!(matches!(replay.summary.verdict(), Verdict::Inconclusive(why) if why.contains("no fault of the saved")));
}
