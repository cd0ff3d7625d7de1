//! The systematic search covers what it says.

use std::time::Duration;
use zksim::{
    Action, Campaign, Client, ClientPick, CreateMode, Fault, FaultKind, Moment, Property, Scenario, Verdict, catalogue,
    search::Exploration, sim::Recording,
};

fn explore(scenario: &Scenario, budget: u64) -> Exploration {
    Campaign::new(0, budget).explore(scenario).unwrap()
}

fn small_lock() -> Scenario {
    catalogue::find("lock/fair").unwrap().scenario().clients(2).rounds(1)
}

#[test]
fn it_tries_each_step_and_no_more() {
    let lock = small_lock().random_faults([FaultKind::Reset, FaultKind::Expiry]);
    let Exploration { findings, covered } = explore(&lock, 100_000);
    assert_eq!(findings.summary.verdict(), Verdict::Pass, "{}", findings.summary);
    assert_eq!((covered.faults, covered.singles_run), (2, 2 * u64::from(covered.steps)));
    assert_eq!(covered.pairs, Some(covered.pairs_run));
    assert_eq!(findings.summary.runs, 1 + covered.singles_run + covered.pairs_run);

    let strikes_at = |step| {
        let reset = Fault::on(Moment::Step, step, Action::Reset { client: ClientPick::Subject }, Duration::ZERO);
        let scripted = lock.clone().scripted_faults([reset]);
        scripted.replay(&scripted.case(0), Recording::Calls).unwrap().history.idle_faults.is_empty()
    };
    assert!(strikes_at(covered.steps) && !strikes_at(covered.steps + 1));
}

#[test]
fn a_budget_limits_the_pairs_and_must_cover_the_singles() {
    let Exploration { findings, covered } = explore(&small_lock(), 1000);
    assert_eq!(findings.summary.verdict(), Verdict::Pass, "{}", findings.summary);
    assert_eq!((covered.singles_run + covered.pairs_run, covered.pairs_within), (1000, 0));
    assert!(covered.pairs > Some(1000));

    let short = explore(&small_lock(), 10).findings.summary.verdict();
    assert!(matches!(short, Verdict::Inconclusive(why) if why.contains("only 10 of")));
}

#[test]
fn it_finds_a_bug_that_needs_one_fault() {
    let Exploration { findings, covered } =
        explore(&catalogue::find("pitfall/lost-create-reply").unwrap().scenario(), 5000);
    let failure = findings.summary.failure.unwrap();
    assert_eq!((failure.property, failure.faults, covered.pairs), (Property::Progress, 1, None));
}

#[test]
fn it_finds_a_bug_that_needs_two() {
    let tries_twice = Scenario::actors(1, async |actor| {
        let mut losses = 0;
        while actor.zk().create("/a", b"", CreateMode::Persistent).await == Err(zksim::zk::Error::ConnectionLoss) {
            losses += 1;
            actor.zk().connected().await?;
        }
        actor.always("one retry is enough", losses < 2);
        Ok(())
    });
    let Exploration { findings, covered } = explore(&tries_twice.random_faults([FaultKind::Reset]), 100);
    assert_eq!(findings.summary.failure.unwrap().faults, 2);
    assert!(covered.pairs_run > 0);
}

#[test]
fn it_refuses_a_scenario_without_random_faults() {
    let error = Campaign::new(0, 100).explore(&small_lock().scripted_faults([])).unwrap_err();
    assert_eq!(error.key, "faults");
}
