//! The faults and settings that a scenario must ask for, and the checks of leases and nodes with a time to live.

use crate::checkers::assert_breaks;
use crate::doubles::{SECOND, built_in, campaign, failure};
use std::time::Duration;
use zksim::{
    Action, Client, ClientPick, CreateMode, Fallible, Fault, FaultKind, LeaseRecipe, Moment, Property, Scenario,
    SimClient, Trigger, TtlNodeRecipe, Verdict, catalogue, history::EventKind, recipes::Lease, recipes::create_once,
    sim::Recording,
};

fn recipes() -> impl Iterator<Item = catalogue::Entry> {
    let is_recipe = |name: &str| !name.starts_with("bench/") && !name.starts_with("client/");
    catalogue::all().into_iter().filter(move |entry| entry.expect.is_none() && is_recipe(entry.name))
}

#[test]
fn every_recipe_outlasts_an_operator() {
    // No client can make its own root again.
    for entry in recipes().filter(|entry| entry.name != "queue/chroot") {
        let summary = campaign(&entry.scenario().with_fault(FaultKind::OperatorDelete), 200);
        assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
    }
}

#[test]
fn every_recipe_outlasts_read_only_servers() {
    for entry in recipes() {
        let summary = campaign(&entry.scenario().with_read_only_mode(), 100);
        assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
    }
}

#[test]
fn a_queue_is_held_to_the_size_that_it_states() {
    let sized = |name, nodes| built_in(name).most_nodes(nodes).random_faults([FaultKind::Reset]);
    assert_eq!(campaign(&sized("queue/fifo", 10_000), 17).verdict(), Verdict::Pass);
    assert_eq!(failure(&sized("queue/fifo", 60_000), 17).property, Property::NoUnexpectedError);
}

#[test]
fn a_fault_that_follows_another_counts_the_steps_of_that_one_s_client() {
    let reset = |when| Fault { when, action: Action::Reset { client: ClientPick::Subject }, lasts: Duration::ZERO };
    let first = reset(Trigger::On { moment: Moment::CreateSent, nth: 2, delay: Duration::ZERO });
    let scenario =
        built_in("lock/fair").scripted_faults([first, reset(Trigger::Then { moment: Moment::Step, nth: 2 })]);
    for seed in 0..10 {
        let history = scenario.replay(&scenario.case(seed), Recording::Calls).unwrap().history;
        let faults = history.events.iter().filter(|event| matches!(event.kind, EventKind::FaultBegan(..)));
        let told = Vec::from_iter(faults.map(|event| event.kind.to_string()));
        assert_eq!(told, [told[0].clone(), told[0].replace("fault 0", "fault 1")]);
    }
}

struct OverlongLease(Lease<SimClient>);

impl LeaseRecipe for OverlongLease {
    async fn try_acquire(&mut self, duration: Duration) -> Fallible<bool> {
        Ok(self.0.try_acquire(duration + 10 * SECOND).await?)
    }
}

#[test]
fn a_lease_must_run_out() {
    let scenario = Scenario::lease(async |zk, path, name| Ok(OverlongLease(Lease::new(&zk, path, &name)?)));
    assert_breaks(scenario, Property::Progress, "every other's had run out");
}

struct NeverTouched(SimClient, String);

impl TtlNodeRecipe for NeverTouched {
    async fn start(&mut self, data: &[u8], ttl: Duration) -> Fallible {
        create_once(&self.0, &self.1, data, CreateMode::Ttl { millis: ttl.as_millis() as i64 }).await?;
        Ok(())
    }

    async fn set_data(&mut self, data: &[u8]) -> Fallible {
        Ok(self.0.set_data(&self.1, data, None).await.map(drop)?)
    }
}

#[test]
fn a_node_must_stay_while_it_is_kept() {
    let scenario = Scenario::ttl_node(async |zk, path| Ok(NeverTouched(zk, path))).scripted_faults([]);
    let scenario = scenario.with(|it| (it.cluster.reap_interval, it.load.varied) = (Some(SECOND), Some(false)));
    assert_breaks(scenario, Property::Convergence, "");
}
