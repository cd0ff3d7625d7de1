//! The harness as a user's tests meet it: campaigns, reports, replay, proptest and scripts.

use crate::doubles::{built_in, campaign, why_inconclusive as why};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestError, TestRunner},
};
use std::{
    cell::Cell,
    collections::HashSet,
    process::Command,
    rc::Rc,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};
use zksim::{
    Action, Actor, Campaign, Case, Cast, Client, ClientPick, CreateMode, Engine, Fallible, Fault, FaultKind, Moment,
    Property, Scenario, Verdict, catalogue,
    search::{cluster_configs, fault_plans},
    sim::Recording,
    zk::Error,
};

const SECOND: Duration = Duration::from_secs(1);

fn fair_lock() -> Scenario {
    built_in("lock/fair")
}

/// Takes a write that ends in ConnectionLoss for one that did not happen.
async fn miscounts(actor: Actor) -> Fallible {
    let (zk, path) = (actor.zk(), format!("/{}-{}", actor.id().0, actor.restarts()));
    let was_created = zk.create(&path, b"", CreateMode::Persistent).await.is_ok();
    if let (Ok(_), Ok(Some(_))) = (zk.connected().await, zk.check_stat(&path).await) {
        actor.always("a failed create made nothing", was_created);
    }
    Ok(())
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    for scenario in [fair_lock(), Scenario::actors(2, miscounts)] {
        for &engine in Engine::AVAILABLE {
            let run =
                |jobs| Campaign { jobs, ..Campaign::new(5, 150) }.run(&scenario.clone().on(engine)).unwrap().summary;
            assert_eq!(run(1), run(5));
        }
    }
}

#[test]
fn traces_are_pinned() {
    // A change here means that saved failures diverge: the model, the generator, rand or rustc-hash has changed.
    let hash =
        |name, engine| campaign(&catalogue::find(name).unwrap().scenario().on(engine), 20).trace_hash.to_string();
    assert_eq!(hash("bench/writes", Engine::Builtin), "8341763e608a10fb");
    assert_eq!(hash("lock/fair", Engine::Builtin), "41785ed728f681ce");
    #[cfg(madsim)]
    assert_eq!(hash("lock/fair", Engine::Madsim), "c888c9013a99e5a3");
}

#[test]
fn a_failure_is_that_of_the_lowest_seed_shrunk_and_replays() {
    let scenario = Scenario::actors(2, miscounts);
    let findings = Campaign::new(0, 1000).run(&scenario).unwrap();
    let (saved, failure) = (findings.saved.unwrap(), findings.summary.failure.unwrap());
    assert_eq!(failure.property, Property::Named("a failed create made nothing".into()));
    assert_eq!((failure.faults, findings.summary.runs), (1, failure.seed + 1));
    assert_eq!(campaign(&scenario, failure.seed).failure, None);
    let replay = saved.replay(&scenario, Recording::Calls).unwrap().summary;
    assert_eq!((replay.trace_hash, replay.failure), (saved.trace_hash, Some(failure)));
}

#[test]
fn a_saved_failure_is_a_regression_test() {
    let (broken, folder) = (Scenario::actors(2, miscounts), tempfile::tempdir().unwrap());
    let file = Campaign::new(0, 1000).run(&broken).unwrap().saved.unwrap().save(folder.path()).unwrap();
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| broken.check_saved(&file))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("The trace is the saved one"));
    Scenario::actors(2, async |actor| Ok(_ = actor.zk().create("/n", b"", CreateMode::Persistent).await))
        .check_saved(&file);
}

#[test]
#[ignore = "it fails on purpose, for the test below"]
fn a_users_failing_test() {
    Scenario::actors(2, miscounts).check();
}

#[test]
fn a_failing_test_prints_its_story_and_a_command_that_replays_it() {
    let folder = tempfile::tempdir().unwrap();
    let run = |variables: &[(&str, &str)]| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--ignored", "--exact", "harness::a_users_failing_test", "--test-threads=2"]).env_clear();
        String::from_utf8(test.env("ZKSIM_OUT", folder.path()).envs(variables.iter().copied()).output().unwrap().stdout)
            .unwrap()
    };
    let report = |output: &str| {
        output[output.find("the check \"a failed create made nothing\" failed").unwrap()
            ..output.find("Replay it").unwrap()]
            .to_owned()
    };
    let first = run(&[]);
    let command = first.lines().find_map(|line| line.strip_prefix("Replay it: ZKSIM_SEED=")).unwrap();
    let (seed, rest) = command.split_once(' ').unwrap();
    assert_eq!(rest, "cargo test -- --include-ignored --exact harness::a_users_failing_test");
    assert!(report(&first).contains("FAULT") && report(&first).lines().count() <= 23, "{first}");
    let page = first.lines().find_map(|line| line.split_once(", and drawn in ")).unwrap().1;
    assert!(std::fs::read_to_string(page).unwrap().contains("a failed create made nothing"));
    assert_eq!(report(&run(&[("ZKSIM_SEED", seed)])), report(&first));

    let logged = run(&[("ZKSIM_SEED", seed), ("RUST_LOG", "debug")]);
    assert_eq!(logged.matches("the workload starts").count(), 1, "{logged}");
    assert!(logged.lines().any(|line| line.contains("s node=client 1}: sends create /1-0")), "{logged}");
    assert!(run(&[("ZKSIM_SEED", "seven")]).contains("ZKSIM_SEED=seven is not valid"));
}

#[test]
fn code_that_does_not_repeat_is_told_so() {
    let scenario = Scenario::script(async |actor| {
        for name in (0..20).collect::<HashSet<_>>() {
            actor.zk().create(&format!("/{name}"), b"", CreateMode::Persistent).await?;
        }
        Ok(())
    });
    let failure = campaign(&scenario, 1).failure.unwrap();
    assert_eq!(failure.property, Property::Repeatable);
    let told = failure.to_string();
    assert!(
        told.contains("first event that differs") && told.contains("sends create /") && told.contains("madsim"),
        "{told}"
    );
    #[cfg(madsim)]
    scenario.on(Engine::Madsim).check_seeds(2);
}

#[test]
fn code_that_never_yields_fails_with_its_seed() {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let scenario = Scenario::script(async |_| {
        while RUNS.load(Ordering::Relaxed) == 4 {
            std::thread::park();
        }
        RUNS.fetch_add(1, Ordering::Relaxed);
        Ok(())
    });
    let summary = Campaign { jobs: 1, ..Campaign::new(1, 100) }.run(&scenario).unwrap().summary;
    let failure = summary.failure.unwrap();
    assert_eq!((failure.property, failure.seed, summary.runs), (Property::Progress, 5, 5));
}

#[test]
fn a_fault_that_takes_no_effect_is_no_pass() {
    let too_late = Fault::on(Moment::Granted, 1000, Action::Pause { client: ClientPick::Subject }, SECOND);
    assert!(why(campaign(&fair_lock().scripted_faults([too_late]), 1)).contains("never took effect"));
    assert!(
        why(campaign(
            &Scenario::script(async |actor| {
                actor.cluster().lose_reply(actor.zk());
                Ok(())
            }),
            1
        ))
        .contains("reply is lost")
    );
    let reader =
        Scenario::actors(1, async |actor| Ok(_ = actor.zk().get_data("/").await)).random_faults([FaultKind::LostReply]);
    assert_eq!(campaign(&reader, 19).verdict(), Verdict::Pass);
    assert!(why(campaign(&reader, 20)).ends_with("lost-reply"));
}

#[test]
fn named_properties_are_judged_and_reported() {
    let scenario = |expected| {
        Scenario::cast(3, move || {
            let total = Rc::new(Cell::new(0));
            Cast::new(async move |actor| {
                actor.zk().sync("/").await?;
                actor.sometimes("client 2 is first", actor.id().0 == 2 && total.get() == 0);
                actor.sometimes("pigs fly", false);
                total.set(total.get() + 1);
                actor.eventually("all have counted", async || total.get() == expected).await;
                Ok(())
            })
        })
        .random_faults([])
    };
    let summary = scenario(3).check_seeds(50);
    assert_eq!((summary.unmet().collect::<Vec<_>>(), summary.traffic.requests), (vec!["pigs fly"], 150));
    assert_eq!(campaign(&scenario(4), 1).failure.unwrap().property, Property::Named("all have counted".into()));
}

#[test]
fn a_race_can_be_scripted_message_by_message() {
    Scenario::script(async |actor| {
        let (cluster, writer) = (actor.cluster(), actor.zk());
        let reader = cluster.connect().await;
        let held = cluster.hold_requests(&reader);
        let (early, late) = (reader.check_stat("/n"), reader.check_stat("/n"));
        held.release_one();
        assert_eq!(early.await?, None);
        cluster.lose_reply(writer);
        assert_eq!(writer.create("/n", b"", CreateMode::Persistent).await, Err(Error::ConnectionLoss));
        cluster.advance(SECOND).await;
        held.lift();
        assert!(late.await?.is_some());
        Ok(())
    })
    .check_seeds(50);
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

#[test]
fn a_proptest_campaign_passes_a_correct_lock_on_any_cluster() {
    let runs =
        (any::<u64>(), cluster_configs().prop_flat_map(|cluster| (fault_plans(cluster.clone(), 3), Just(cluster))));
    let outcome = runner(100).run(&runs, |(seed, (plan, cluster))| {
        let scenario = fair_lock().clients(3).cluster(cluster);
        scenario.check_case(&scenario.case(seed).with_faults(plan));
        Ok(())
    });
    assert!(outcome.is_ok(), "{outcome:?}");
}

#[test]
fn proptest_shrinks_a_failure_to_one_fault() {
    let scenario = Scenario::actors(2, miscounts);
    let passes = |case: &Case| {
        prop_assert!(scenario.replay(case, Recording::Calls).unwrap().violation.is_none());
        Ok(())
    };
    let Err(TestError::Fail(_, case)) = runner(1000).run(&scenario.cases(), |case| passes(&case)) else {
        panic!("it passed")
    };
    assert!(case.run.faults.len() == 1 && passes(&case).is_err(), "{case:?}");

    let base = scenario.clone().scripted_faults([]).case(0);
    let plans = fault_plans(base.run.cluster.clone(), 2);
    let Err(TestError::Fail(_, plan)) = runner(1000).run(&plans, |plan| passes(&base.clone().with_faults(plan))) else {
        panic!("it passed")
    };
    assert_eq!(plan.len(), 1);
}

#[test]
fn a_checker_that_a_test_adds_judges_every_run() {
    let strict = fair_lock().judged_by(zksim::families::lock::Herd { max_wakeups: 0 });
    assert_eq!(campaign(&strict, 100).failure.unwrap().property, Property::Herd);
}

#[test]
fn a_campaign_that_keeps_going_reports_each_failure_once() {
    let scenario = Scenario::script(async |actor| {
        let draw = actor.random_below(4);
        actor.always("not zero", draw != 0);
        actor.always("not one", draw != 1);
        Ok(())
    });
    let (mut broken, mut runs) = (Vec::new(), 0);
    let found = |findings: zksim::Findings| {
        runs += findings.summary.runs;
        broken.extend(findings.summary.failure.map(|failure| failure.property.to_string()));
    };
    Campaign::new(0, 100).keep_going(&scenario, found).unwrap();
    broken.sort();
    assert_eq!((runs, broken), (100, vec!["not one".to_string(), "not zero".to_string()]));
}
