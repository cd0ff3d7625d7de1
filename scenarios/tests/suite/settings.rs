//! No legal setting makes a recipe that is right fail.

use crate::doubles::{SECOND, built_in, campaign};
use proptest::{
    option,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestError, TestRunner},
};
use std::time::Duration;
use zksim::sim::{Costs, Zone};
use zksim::{
    Action, Campaign, ClientPick, ClusterChoices, Fault, LoadChoices, Scenario, ServerPick, Verdict, catalogue,
    sim::{Direction, Placement, Preset},
};

const MILLISECOND: Duration = Duration::from_millis(1);
const MINUTE: Duration = Duration::from_secs(60);

/// From `least` to `most`, each doubling about as likely as the next, and the two ends more so.
fn between(least: Duration, most: Duration) -> impl Strategy<Value = Duration> {
    let doublings = most.div_duration_f64(least.max(Duration::from_micros(10))).log2();
    (-0.1..1.1).prop_map(move |share: f64| match share {
        ..0.0 => least,
        1.0.. => most,
        _ => Duration::from_micros(most.div_f64((share * doublings).exp2()).as_micros() as u64).max(least),
    })
}

fn sometimes<T: Strategy>(setting: T) -> option::OptionStrategy<T> {
    option::weighted(0.35, setting)
}

fn presets() -> impl Strategy<Value = Vec<Preset>> {
    let roots = select(&["guarded", "other", "lock", "queue", "barrier", "cache", "config", "registry", "counter"]);
    let (below, counter) = (select(&["", "", "/a", "/lock", "/colour", "/a/x"]), select(&[0, 0, 7, i32::MAX - 1]));
    let preset = (roots, below, select(&["", "", "text"]), counter).prop_map(|(root, below, data, counter)| Preset {
        path: format!("/{root}{below}"),
        data: data.into(),
        sequence: counter,
        version: counter,
        on_first_use: false,
    });
    prop::collection::vec(preset, 1..8)
}

fn clusters() -> impl Strategy<Value = ClusterChoices> {
    let timeouts = (
        sometimes(between(10 * MILLISECOND, MINUTE)),
        sometimes(select(&[1, 2, 10, 100])),
        sometimes(select(&[1, 2, 5, 100])),
        sometimes(between(MILLISECOND, 60 * MINUTE)),
        sometimes(between(MILLISECOND, 1440 * MINUTE)),
    );
    let delay = || sometimes(between(Duration::ZERO, 15 * SECOND));
    let network = (delay(), delay(), delay(), sometimes(select(&[1, 3, 20, 100])), sometimes(select(&[0, 5, 30, 100])));
    let placement = sometimes(select(&[Placement::Anywhere, Placement::Followers]));
    let shape = (sometimes(select(&[1, 3, 5, 7])), sometimes(select(&[0, 1, 500])), placement, sometimes(presets()));
    let cost = || between(Duration::ZERO, 100 * MILLISECOND);
    let costs = (cost(), cost(), cost(), cost()).prop_map(|(request, write, notification, kibibyte)| Costs {
        request,
        write,
        notification,
        kibibyte,
    });
    let zones =
        (select(&[0, 1, 2]), 0..3usize, between(Duration::ZERO, 15 * SECOND)).prop_map(|(servers, clients, delay)| {
            vec![Zone { servers: 3 - servers, clients: 1, delay: Duration::ZERO }, Zone { servers, clients, delay }]
        });
    (timeouts, network, shape, sometimes(costs), sometimes(zones)).prop_map(
        |(timeouts, network, shape, costs, zones)| {
            let (tick, init_limit, sync_limit, session_timeout, reap_interval) = timeouts;
            let (min_latency, max_latency, fsync, skew, hiccup_percent) = network;
            let (servers, diff_window, placement, presets) = shape;
            ClusterChoices {
                servers,
                tick,
                init_limit,
                sync_limit,
                session_timeout,
                min_latency,
                max_latency,
                skew,
                hiccup_percent,
                fsync,
                diff_window,
                max_frame_bytes: None,
                read_only: None,
                reap_interval,
                placement,
                presets,
                zones: zones.unwrap_or_default(),
                costs,
            }
        },
    )
}

fn loads() -> impl Strategy<Value = LoadChoices> {
    let wait = || sometimes(between(Duration::ZERO, 60 * MINUTE));
    let pause = || sometimes(between(MILLISECOND, MINUTE));
    let rate = sometimes(select(&[0.001, 1.0, 50.0, 1e6]).prop_map(|rate| rate.try_into().unwrap()));
    let (hold_spread, jitter, varied) = (sometimes(0..1000u32), sometimes(0..=100u32), sometimes(any::<bool>()));
    (sometimes(1..6u32), wait(), wait(), pause(), varied, rate, hold_spread, pause(), jitter).prop_map(
        |(rounds, hold, think, poll, varied, rate, hold_spread, backoff, jitter)| LoadChoices {
            rounds,
            hold,
            think,
            poll,
            varied,
            rate,
            hold_spread,
            backoff,
            jitter,
        },
    )
}

fn faults() -> impl Strategy<Value = Fault> {
    let (client, server) = (ClientPick::Holder, ServerPick::Leader);
    let action = between(MILLISECOND, 59 * MINUTE).prop_flat_map(move |by| {
        select(vec![
            Action::LatencySpike { by },
            Action::Lag { server: ServerPick::Host, by },
            Action::Partition { servers: vec![server], direction: Direction::Inbound },
            Action::CutOff { client, direction: Direction::Outbound },
            Action::Crash { server },
            Action::Pause { client },
            Action::ClientCrash { client },
            Action::ClockDrift { client, percent: 10 },
            Action::ClockDrift { client, percent: 1000 },
        ])
    });
    let time = |most| between(Duration::ZERO, most);
    (time(10 * SECOND), action, time(60 * MINUTE)).prop_map(|(at, action, lasts)| Fault::at(at, action, lasts))
}

fn scenarios() -> impl Strategy<Value = Scenario> {
    let recipes: Vec<_> = catalogue::all().into_iter().filter(|entry| entry.expect.is_none()).collect();
    let (plan, patience) = (prop::collection::vec(faults(), 0..3), between(Duration::ZERO, 60 * MINUTE));
    let settings = (clusters(), loads(), sometimes(1..9usize), sometimes(plan), sometimes(patience));
    (select(recipes), settings).prop_map(|(entry, (cluster, load, clients, plan, patience))| {
        let scenario = entry.scenario().with(|it| {
            (it.cluster, it.load, it.clients) = (cluster, load, clients);
            it.limits.patience = patience.unwrap_or(it.limits.patience);
            it.limits.steps = 200_000;
        });
        if let Some(plan) = plan { scenario.scripted_faults(plan) } else { scenario }
    })
}

fn no_setting_fails(cases: u32) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        max_global_rejects: u32::MAX,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&(scenarios(), any::<u32>()), |(scenario, seed)| {
        prop_assume!(scenario.validate().is_ok());
        let summary = Campaign { jobs: 1, ..Campaign::new(seed.into(), 2) }.run(&scenario).unwrap().summary;
        prop_assert!(summary.failure.is_none(), "{summary}\n{:?}", scenario.definition);
        Ok(())
    });
    if let Err(TestError::Fail(why, _) | TestError::Abort(why)) = outcome {
        panic!("{why}");
    }
}

#[test]
fn no_legal_setting_makes_a_shipped_recipe_fail() {
    no_setting_fails(300);
}

#[test]
#[ignore = "takes a minute"]
fn no_legal_setting_makes_a_shipped_recipe_fail_at_length() {
    no_setting_fails(5_000);
}

#[test]
fn slow_networks_and_presets_pass_or_say_why_not() {
    let with = |name, change: fn(&mut ClusterChoices)| built_in(name).with(|it| change(&mut it.cluster));
    let spike = Fault::at(Duration::ZERO, Action::LatencySpike { by: 5 * MINUTE }, 30 * SECOND);
    let too_slow = ["too long for session_timeout", "the latency is too high for the timeouts"];
    for scenario in [
        with("lock/fair", |it| (it.max_latency, it.hiccup_percent) = (Some(100 * MILLISECOND), Some(5))),
        with("queue/fifo", |it| (it.max_latency, it.skew) = (Some(20 * MILLISECOND), Some(100))),
        with("queue/fifo", |it| {
            (it.max_latency, it.session_timeout) = (Some(20 * MILLISECOND), Some(100 * MILLISECOND))
        }),
        with("lock/fair", |it| it.presets = Some(vec![Preset { path: "/guarded".into(), ..Preset::default() }])),
        built_in("lock/fair").scripted_faults([spike]),
    ] {
        let summary = campaign(&scenario, 100);
        match summary.verdict() {
            Verdict::Inconclusive(why) => assert!(too_slow.iter().any(|cause| why.contains(cause)), "{why}"),
            verdict => assert_eq!(verdict, Verdict::Pass, "{summary}"),
        }
    }
}
