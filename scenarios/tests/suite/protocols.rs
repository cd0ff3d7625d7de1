//! A test of a protocol of its own: roles, services, checks with values, and the parts that such tests share.

use crate::doubles::{SECOND, campaign, failure};
use std::{cell::Cell, future::pending};
use zksim::{
    Action, Actor, Campaign, Candidate, Catalogue, Client, ClientPick, CreateMode, Engine, Fallible, Fault, FaultKind,
    FencedStore, ProcessState, Property, Protocol, SavedFailure, Scenario, StepDown,
    check::StaleCause,
    equal,
    history::Token,
    recipes::{Error, Signal, create_once},
    sim::Recording,
    zk::SessionState,
};

fn on_each_engine(scenario: Scenario) -> impl Iterator<Item = Scenario> {
    Engine::AVAILABLE.iter().map(move |&engine| scenario.clone().on(engine))
}

async fn watches_for_ever(actor: Actor, (): &()) -> Fallible {
    loop {
        if let Ok((_, watcher)) = actor.live_session().await?.check_and_watch_stat("/orders").await {
            watcher.await;
        }
    }
}

#[test]
fn services_run_until_the_run_ends_and_are_started_again() {
    let restarts = Protocol::sharing(|| ()).service("broker", 1..=3, async |actor, shared| {
        actor.sometimes("a broker restarts", actor.restarts() > 0);
        watches_for_ever(actor, shared).await
    });
    for scenario in on_each_engine(Scenario::new(restarts)) {
        assert_eq!(scenario.check_seeds(200).unmet().count(), 0);
    }
}

#[test]
fn a_service_can_check_at_rest() {
    let protocol = Protocol::sharing(|| ()).service("broker", 2..=2, async |actor, _| {
        actor.eventually("it is looked at", async || true).await;
        pending().await
    });
    for scenario in on_each_engine(Scenario::new(protocol)) {
        assert_eq!(
            scenario.random_faults([]).check_seeds(5).coverage.judged[&Property::Named("it is looked at".into())],
            10
        );
    }
}

#[test]
fn a_service_that_talks_and_sleeps_hides_no_hang() {
    let protocol = Protocol::sharing(|| ())
        .service("broker", 1..=1, async |actor, _| {
            loop {
                actor.say("polls");
                actor.sleep(SECOND).await;
            }
        })
        .role("admin", 1..=1, watches_for_ever);
    let found = failure(&Scenario::new(protocol).scripted_faults([]), 1);
    assert_eq!(
        (&*found.summary, &found.remarks[..]),
        (
            "with no fault left, admin 0 waits on /orders, which does not exist",
            &["Meanwhile broker 0 sleeps.".into()][..]
        )
    );
}

/// Fails once a third broker has crashed, with any number of admins.
fn fragile() -> Scenario {
    let protocol = Protocol::sharing(|| Cell::new(false))
        .role("admin", 1..=6, async |actor, has_restarted| {
            actor
                .eventually("no late broker restarts", async || (!has_restarted.get(), actor.count_of("broker")))
                .await;
            Ok(())
        })
        .service("broker", 1..=8, async |actor, has_restarted| {
            has_restarted.set(has_restarted.get() || actor.number() >= 2 && actor.restarts() > 0);
            watches_for_ever(actor, &()).await
        });
    Scenario::new(protocol).random_faults([FaultKind::ClientCrash])
}

#[test]
fn each_role_shrinks_and_the_story_has_its_name() {
    for first in [0, 100, 200] {
        let saved = Campaign::new(first, 100).run(&fragile().count("admin", 40)).unwrap().saved.unwrap();
        let told = saved.failure.to_string();
        assert!(
            told.starts_with(
                "the check \"no late broker restarts\" failed: with all healed and at rest, admin 0 found 3."
            ),
            "{told}"
        );
        for words in [
            "1 fault, 1 admin, 3 brokers and",
            "broker 2 crashes",
            "Meanwhile broker 0 (like 2 others) waits on /orders",
        ] {
            assert!(told.contains(words), "{told}");
        }
        let folder = tempfile::tempdir().unwrap();
        let saved = SavedFailure::load(&saved.save(folder.path()).unwrap()).unwrap();
        let run = saved.replay(&fragile(), Recording::Messages).unwrap();
        assert_eq!(run.summary.trace_hash, saved.trace_hash);
        assert!(run.timeline(&saved.case).contains("\"admin 0\",\"broker 0\""));
        let error = saved.replay(&Scenario::actors(1, async |_| Ok(())), Recording::Calls).unwrap_err();
        assert!(error.to_string().contains("`roles` are [\"admin\", \"broker\"] in this run"), "{error}");
    }
}

#[test]
fn a_file_sets_the_counts_of_roles() {
    let (catalogue, folder) = (Catalogue::new().with("Mine_1", "", fragile()), tempfile::tempdir().unwrap());
    let load = |text: &str| {
        std::fs::write(folder.path().join("it.toml"), text).unwrap();
        catalogue.load(&folder.path().join("it.toml")).map_err(|error| error.to_string())
    };
    let read = load("recipe = 'Mine_1'\nstep_down_within = 'Session Timeout'\n[Roles]\nBroker = 20").unwrap();
    assert_eq!(
        (read.case(3).run.roles.0[1].1, read.definition.demands.step_down_within),
        (20, StepDown::SessionTimeout)
    );
    assert_eq!(load(&read.to_toml().unwrap()).unwrap().definition, read.definition);
    for (line, problem) in [
        ("[roles]\nbrokr = 2", "3: unknown key `brokr`; did you mean `broker`?"),
        ("[roles]\nadmin = 0", "3: `admin` must be at least 1"),
        ("clients = 3", "2: `clients` cannot be set for a workload with roles"),
        ("step_down_within = 5", "2: `step_down_within`: expected \"session-timeout\""),
    ] {
        let error = load(&format!("recipe = 'mine-1'\n{line}")).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
    assert!(fragile().count("brokers", 2).validate().unwrap_err().to_string().contains("are admin, broker"));
}

#[test]
fn a_check_shows_its_values() {
    let found = |check: fn(&Actor)| {
        failure(
            &Scenario::script(async move |actor| {
                check(&actor);
                Ok(())
            }),
            1,
        )
        .summary
    };
    assert_eq!(found(|actor| actor.always("it", equal(vec![1], [2]))), "client 0 found [1], and expected [2]");
    assert_eq!(found(|actor| actor.always("it", (false, "why"))), "client 0 found \"why\"");
    assert_eq!(found(|actor| actor.always("it", Err::<bool, _>("no node"))), "client 0 found an error: no node");
    assert!(found(|actor| actor.always("it", (false, "é".repeat(100_000)))).len() < 1100);
    Scenario::script(async |actor| {
        actor.always("it", Fallible::Ok(equal(1, 1)));
        Ok(())
    })
    .check_seeds(1);
}

#[test]
fn a_crash_clears_what_a_process_has_in_memory_and_not_the_store() {
    let protocol = Protocol::sharing(<(ProcessState<u32>, FencedStore<u32>, Signal)>::default)
        .service("broker", 2..=2, async |actor, (state, store, written)| {
            assert_eq!(state.get(&actor), None);
            state.set(&actor, actor.restarts());
            let is_accepted = store.write(&actor, Token(5 - i64::from(actor.restarts())), actor.restarts()).await;
            assert_eq!(is_accepted, actor.restarts() == 0);
            written.raise();
            pending().await
        })
        .role("admin", 1..=1, async |actor, (state, store, written)| {
            written.raised(2).await;
            let crash = actor.cluster().inject(Action::ClientCrash { client: ClientPick::Number(0) });
            assert_eq!(Vec::from_iter(state.all()), [("broker 1".into(), 0)]);
            crash.lift();
            written.raised(3).await;
            assert_eq!((Vec::from_iter(state.all().into_values()), store.value()), (vec![1, 0], Some(0)));
            Ok(())
        });
    on_each_engine(Scenario::new(protocol).scripted_faults([])).for_each(|scenario| _ = scenario.check_seeds(5));
}

/// Each looks at its session and its node once in `period`.
fn polling_leaders(period: std::time::Duration) -> Scenario {
    let protocol = Protocol::sharing(|| ()).service("leader", 2..=2, async move |actor, _| {
        let candidate = Candidate::new(&actor);
        loop {
            let zk = actor.live_session().await?;
            if let Ok(Some(_)) = create_once(&zk, "/leader", b"", CreateMode::Ephemeral).await {
                candidate.leads(None);
                while {
                    actor.sleep(period).await;
                    zk.session().state == SessionState::Connected
                } {}
                candidate.steps_down();
            } else {
                actor.sleep(SECOND / 10).await;
            }
        }
    });
    let expiry = Fault::at(SECOND / 2, Action::Expiry { client: ClientPick::Holder }, SECOND);
    Scenario::new(protocol).demand([Property::MutualExclusion]).scripted_faults([expiry])
}

#[test]
fn a_leader_that_polls_passes_only_with_time_to_step_down() {
    assert!(failure(&polling_leaders(SECOND), 5).summary.contains("lead at once"));
    assert!(failure(&polling_leaders(SECOND).step_down_within(SECOND / 10), 5).summary.contains("lead at once"));
    for limit in [SECOND.into(), StepDown::SessionTimeout] {
        assert_eq!(
            polling_leaders(SECOND).step_down_within(limit).check_seeds(5).coverage.stale_holds
                [&StaleCause::SteppingDown],
            5
        );
    }
    assert!(
        failure(&polling_leaders(15 * SECOND).step_down_within(StepDown::SessionTimeout), 5)
            .summary
            .contains("lead at once")
    );
}

#[test]
fn create_once_makes_one_node_and_says_whose_it_is() {
    use CreateMode::{Ephemeral, EphemeralSequential, Persistent, PersistentSequential};
    for mode in [Persistent, Ephemeral, PersistentSequential, EphemeralSequential] {
        let scenario = Scenario::actors(2, async move |actor| {
            let (zk, data) = (actor.zk(), actor.name());
            let outcome = create_once(zk, "/a/b/n", data.as_bytes(), mode).await;
            let own_nodes = async || -> Fallible<_> {
                let (zk, mut own) = (actor.live_session().await?, Vec::new());
                for name in zk.list_children("/a/b").await.unwrap_or_default() {
                    let path = format!("/a/b/{name}");
                    own.extend((zk.get_data(&path).await?.0 == data.as_bytes()).then_some(path));
                }
                let is_gone = mode.is_ephemeral() && actor.zk().session().state.is_terminal();
                let is_right = match &outcome {
                    Ok(Some((path, _))) if !is_gone => own == [&**path],
                    Err(Error::OutcomeUnknown) => own.len() <= 1,
                    _ => own.is_empty(),
                };
                Ok((is_right, (own, outcome.clone())))
            };
            actor.eventually("it made what it says", own_nodes).await;
            Ok(())
        });
        let summary = scenario.without_fault(FaultKind::ClientCrash).check_seeds(300);
        assert!(summary.coverage.faults_fired[&FaultKind::LostReply] > 10);
    }
    let refused = Scenario::script(async |actor| Ok(_ = create_once(actor.zk(), "n", b"", Persistent).await?));
    assert!(campaign(&refused, 1).failure.unwrap().summary.contains("not a legal path"));
}
