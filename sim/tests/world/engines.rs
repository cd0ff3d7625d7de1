//! What both engines promise: one trace a seed, and an end to every run.

use crate::{broken, pass, run};
use std::time::Duration;
use zksim_models::{
    Client, CreateMode,
    history::{ClientId, Ending},
};
use zksim_sim::{Action, Actor, ActorError, ClientPick, Engine, Fault, RunConfig, ServerPick};

const SECOND: Duration = Duration::from_secs(1);

fn on_each_engine(clients: usize) -> impl Iterator<Item = RunConfig> {
    Engine::AVAILABLE.iter().map(move |&engine| RunConfig { engine, ..RunConfig::new(7, clients) })
}

async fn create_nodes(actor: Actor) -> Result<(), ActorError> {
    for _ in 0..10 {
        _ = actor.zk().create("/n-", b"", CreateMode::EphemeralSequential).await;
        actor.sleep_up_to(SECOND).await;
    }
    Ok(())
}

#[test]
fn one_seed_gives_one_trace_under_faults() {
    for mut config in on_each_engine(3) {
        config.faults = vec![
            Fault::at(SECOND, Action::Crash { server: ServerPick::Leader }, 2 * SECOND),
            Fault::at(SECOND / 2, Action::ClientCrash { client: ClientPick::Number(1) }, SECOND),
            Fault::at(SECOND / 2, Action::Pause { client: ClientPick::Number(2) }, 30 * SECOND),
        ];
        for servers in [1, 3, 5, 7] {
            config.cluster.servers = servers;
            let (first, second) = (pass(&config, create_nodes), pass(&config, create_nodes));
            assert_eq!(first.events, second.events);
            assert_eq!(first.trace_hash, second.trace_hash);
            assert_eq!(first.idle_faults, [0; 0]);
            assert_ne!(first.trace_hash, pass(&RunConfig { seed: 8, ..config.clone() }, create_nodes).trace_hash);
        }
    }
}

#[test]
fn a_panic_in_a_spawned_task_is_recorded_with_its_place() {
    for config in on_each_engine(1) {
        let history = run(&config, async |actor| {
            actor.zk().spawn(async { panic!("out of cheese") });
            actor.sleep(SECOND).await;
            Ok(())
        });
        let said = broken(&history).unwrap();
        assert!(
            said.contains("client 0 panicked at") && said.contains("engines.rs") && said.contains("cheese"),
            "{said}"
        );
    }
}

#[test]
fn a_client_that_waits_for_ever_is_stuck() {
    for config in on_each_engine(1) {
        let history = run(&config, async |actor| {
            actor.zk().check_and_watch_stat("/never").await?.1.await;
            Ok(())
        });
        let Ending::Stuck(waiting) = history.ending else { panic!("{:?}", history.ending) };
        assert_eq!((&*waiting[0].watches[0], waiting[0].busy), ("/never", false));
    }
}

#[test]
fn a_loop_that_lets_no_time_pass_is_broken_off() {
    for config in on_each_engine(1) {
        let history = run(&config, async |actor| {
            let deadline = actor.zk().now() + SECOND;
            while actor.zk().now() < deadline {}
            Ok(())
        });
        assert_eq!(history.ending, Ending::Spinning(ClientId(0)));
    }
}

#[test]
fn a_workload_that_never_runs_out_meets_its_budget() {
    for mut config in on_each_engine(1) {
        config.limits.time = 600 * SECOND;
        let history = run(&config, async |actor| {
            loop {
                actor.sleep(SECOND).await;
            }
        });
        assert!(matches!(history.ending, Ending::OutOfBudget(why) if why.contains("10m")));
    }
}

#[test]
fn settling_waits_for_a_dead_clients_session_to_expire() {
    for config in on_each_engine(1) {
        pass(&config, async |actor| {
            let other = actor.cluster().connect().await;
            other.create("/mine", b"", CreateMode::Ephemeral).await?;
            actor.cluster().crash_client(&other);
            actor.zk().sync("/").await?;
            assert!(actor.zk().check_stat("/mine").await?.is_some());
            actor.settled().await;
            assert_eq!(actor.zk().check_stat("/mine").await?, None);
            Ok(())
        });
    }
}

#[cfg(madsim)]
#[test]
fn madsim_makes_hash_maps_and_instants_repeatable() {
    #[expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "they are what is tested")]
    async fn actor(actor: Actor) -> Result<(), ActorError> {
        let start = std::time::Instant::now();
        for name in (0..20).collect::<std::collections::HashSet<_>>() {
            actor.zk().create(&format!("/{name}"), b"", CreateMode::Persistent).await?;
        }
        actor.say(format!("took {:?}", start.elapsed()));
        Ok(())
    }
    let config = RunConfig { engine: Engine::Madsim, ..RunConfig::new(1, 1) };
    assert_eq!(pass(&config, actor).events, pass(&config, actor).events);
    let config = RunConfig::new(1, 1);
    assert_ne!(pass(&config, actor).trace_hash, pass(&config, actor).trace_hash);
}

#[test]
fn a_client_that_is_resumed_finishes_its_step_before_the_run_settles() {
    for seed in 0..20 {
        let mut config = RunConfig::new(seed, 1);
        let pause = Action::Pause { client: ClientPick::Subject };
        config.faults.push(Fault::on(zksim_sim::Moment::ReadAnswered, 1, pause, SECOND));
        pass(&config, async |actor| {
            let (zk, mut settled) = (actor.zk(), actor.settled());
            let work = async {
                zk.get_data("/").await?;
                zk.create("/a", b"", CreateMode::Persistent).await.map(|_| true)
            };
            let too_soon = async {
                (&mut settled).await;
                Ok(false)
            };
            assert!(futures_lite::future::or(work, too_soon).await?);
            Ok(())
        });
    }
}

#[test]
fn a_watch_dropped_with_its_connection_does_not_take_a_newer_one_along() {
    pass(&RunConfig::new(1, 1), async |actor| {
        let (zk, cluster) = (actor.zk(), actor.cluster());
        let (_, watcher) = zk.list_and_watch_children("/").await?;
        let unanswered = zk.list_and_watch_children("/");
        drop((watcher, unanswered));
        cluster.reset(zk);
        zk.disconnected().await;
        let (_, watcher) = zk.list_and_watch_children("/").await?;
        zk.create("/a", b"", CreateMode::Persistent).await?;
        zk.timeout(SECOND, watcher).await?;
        Ok(())
    });
}
