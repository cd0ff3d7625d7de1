//! Rest is observed: neither taken too soon, nor taken for granted when patience runs out.

use crate::doubles::{SECOND, campaign, failure, why_inconclusive};
use std::time::Duration;
use zksim::{
    Actor, Client, CreateMode, ElectionRecipe, Engine, Fallible, Property, RegistryRecipe, Scenario, SimClient,
    Verdict,
    recipes::{Election, Leadership},
    zk::{MAX_FRAME_BYTES, NodePath},
};

fn on_each_engine(scenario: Scenario) -> impl Iterator<Item = Scenario> {
    Engine::AVAILABLE.iter().map(move |&engine| scenario.clone().on(engine))
}

async fn x_comes_to_exist(actor: &Actor) {
    actor.eventually("/x exists", async || matches!(actor.zk().check_stat("/x").await, Ok(Some(_)))).await;
}

fn creates_x_after(delay: Duration) -> Scenario {
    Scenario::script(async move |actor| {
        let zk = actor.zk().clone();
        actor.zk().spawn(async move {
            if !delay.is_zero() {
                zk.sleep(delay).await;
            }
            _ = zk.create("/x", b"", CreateMode::Persistent).await;
        });
        x_comes_to_exist(&actor).await;
        Ok(())
    })
}

#[test]
fn rest_waits_for_a_spawned_task() {
    for delay in [Duration::ZERO, 5 * SECOND, 1000 * SECOND] {
        for scenario in on_each_engine(creates_x_after(delay)) {
            assert_eq!(scenario.check_seeds(10).coverage.judged[&Property::Named("/x exists".into())], 10);
        }
    }
}

#[test]
#[cfg(madsim)]
fn rest_and_patience_wait_for_madsims_own_timers() {
    let in_the_background = Scenario::script(async |actor| {
        let zk = actor.zk().clone();
        madsim::task::spawn(async move {
            for _ in 0..2 {
                madsim::time::sleep(25 * SECOND).await;
                zk.sync("/").await.unwrap();
            }
            zk.create("/x", b"", CreateMode::Persistent).await.unwrap();
        });
        x_comes_to_exist(&actor).await;
        Ok(())
    });
    in_the_background.on(Engine::Madsim).check_seeds(10);
    let in_the_actor = Scenario::script(async |actor| {
        madsim::time::sleep(600 * SECOND).await;
        Ok(actor.zk().sync("/").await?)
    });
    in_the_actor.on(Engine::Madsim).check_seeds(10);
}

#[test]
fn a_client_that_is_asleep_is_not_stuck() {
    let sleeps = |times: u32, each: Duration| {
        Scenario::script(async move |actor| {
            for _ in 0..times {
                actor.zk().sleep(each).await;
            }
            Ok(())
        })
    };
    on_each_engine(sleeps(2, 600 * SECOND)).for_each(|scenario| _ = scenario.check_seeds(2));
    assert!(why_inconclusive(campaign(&sleeps(1, 100_000 * SECOND), 1)).contains("limit of 1day"));
    for scenario in on_each_engine(sleeps(u32::MAX, SECOND)) {
        assert!(failure(&scenario, 1).summary.contains("client 0 sleeps, wakes and gets nowhere"));
    }
    for scenario in on_each_engine(Scenario::script(async |_| std::future::pending().await)) {
        assert!(failure(&scenario, 1).summary.contains("waits with no watch, request or timer"));
    }
}

/// Rewrites `write` at each event on `watch`, after `pause`.
async fn echo(zk: SimClient, watch: String, write: String, pause: Duration) -> zksim::zk::Result<()> {
    _ = zk.create(&write, b"", CreateMode::Persistent).await;
    loop {
        let (_, changed) = zk.check_and_watch_stat(&watch).await?;
        zk.set_data(&write, b"again", None).await?;
        changed.await;
        if !pause.is_zero() {
            zk.sleep(pause).await;
        }
    }
}

struct RestlessLeader(Election<SimClient>, SimClient);

impl ElectionRecipe for RestlessLeader {
    type Term = Leadership<SimClient>;

    async fn campaign(&self) -> Fallible<Self::Term> {
        Ok(self.0.campaign().await?)
    }

    async fn lost(&self, term: &Self::Term) {
        let rewrites = async { _ = echo(self.1.clone(), "/state".into(), "/state".into(), Duration::ZERO).await };
        futures_lite::future::or(term.lost(), rewrites).await;
    }

    async fn resign(&self, term: Self::Term) -> Fallible {
        Ok(term.resign().await?)
    }
}

/// Slow links and little patience, so that a loop is soon over.
fn briefly(scenario: Scenario) -> Scenario {
    scenario.scripted_faults([]).with(|it| {
        (it.cluster.max_latency, it.cluster.init_limit) = (Some(Duration::from_millis(10)), Some(1));
        it.limits.patience = SECOND;
    })
}

#[test]
fn a_feedback_loop_is_named_and_fails() {
    let leader = Scenario::election(async |zk, path, _| Ok(RestlessLeader(Election::new(&zk, path, b"")?, zk)));
    for scenario in on_each_engine(briefly(leader).rounds(1)) {
        let found = failure(&scenario, 1);
        assert_eq!(found.property, Property::Progress);
        assert!(found.summary.contains("never comes to rest") && found.summary.contains("setData /state"), "{found}");
    }
    let two_clients = Scenario::actors(2, async |actor| {
        let [watch, write] = [0, 1].map(|other| format!("/{}", actor.id().0 ^ other));
        let (zk, ticker) = (actor.zk().clone(), actor.zk().clone());
        actor.zk().spawn(async { _ = echo(zk, watch, write, Duration::ZERO).await });
        // A timer that has nothing to do with the loop must not hide it.
        actor.zk().spawn(async move {
            while ticker.sync("/").await.is_ok() {
                ticker.sleep(SECOND / 10).await;
            }
        });
        Ok(())
    });
    for scenario in on_each_engine(briefly(two_clients)) {
        let summary = failure(&scenario, 1).summary;
        assert!(summary.contains("client 0 keeps sending") && summary.contains("client 1 keeps sending"), "{summary}");
    }
}

#[test]
fn clients_that_poll_are_no_loop_and_are_judged_between_polls() {
    for pause in [Duration::from_millis(2), SECOND] {
        let pollers = Scenario::actors(3, async move |actor| {
            let (zk, path) = (actor.zk().clone(), format!("/{}", actor.id().0));
            actor.zk().spawn(async move { _ = echo(zk, path.clone(), path, pause).await });
            actor.settled().await;
            Ok(())
        });
        on_each_engine(briefly(pollers)).for_each(|scenario| _ = scenario.check_seeds(2));
    }
}

/// Registers again after each reconnect, and its first listing costs it its connection.
struct Reconnecting {
    zk: SimClient,
    node: NodePath,
    record: Option<String>,
    has_listed: bool,
}

impl RegistryRecipe for Reconnecting {
    async fn register(&mut self, record: &str) -> Fallible {
        _ = self.zk.create("/registry", b"", CreateMode::Persistent).await;
        self.record = Some(record.into());
        Ok(self.zk.create(&self.node, record.as_bytes(), CreateMode::Ephemeral).await.map(drop)?)
    }

    async fn unregister(&mut self) -> Fallible {
        self.record = None;
        Ok(self.zk.delete(&self.node, None).await?)
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        if let Some(record) = self.record.clone().filter(|_| !std::mem::replace(&mut self.has_listed, true)) {
            _ = self.zk.set_data("/", &vec![0; MAX_FRAME_BYTES], None).await;
            self.zk.connected().await?;
            self.zk.delete(&self.node, None).await?;
            let (zk, node) = (self.zk.clone(), self.node.clone());
            self.zk.spawn(async move {
                zk.sleep(SECOND).await;
                zk.create(&node, record.as_bytes(), CreateMode::Ephemeral).await.unwrap();
            });
        }
        let mut records = Vec::new();
        for name in self.zk.list_children("/registry").await? {
            records.push(self.zk.get_data(&format!("/registry/{name}")).await?.0);
        }
        Ok(records)
    }
}

#[test]
fn a_registry_is_not_judged_in_the_middle_of_registering_again() {
    let scenario = Scenario::registry(async |zk, path, name| {
        Ok(Reconnecting { zk, node: NodePath::from(path).child(&name), record: None, has_listed: false })
    });
    let summary = campaign(&scenario.scripted_faults([]), 10);
    assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
    assert_eq!(summary.coverage.excuses["a connection dropped during a check at rest"], 30);
}
