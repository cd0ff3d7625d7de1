//! The figures of `compare`, against those measured on real ZooKeeper and those that the locks promise.

use std::time::Duration;
use zksim::compare::{CompareError, Comparison, LockKind, Measurement, Setting, comparison_conclusion};
use zksim::sim::{Costs, Zone};
use zksim::{Client, CreateMode, Fallible, LockRecipe, Property, Scenario, SimClient, catalogue};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// One run in which each client takes the lock once, and spin polls evenly.
fn of(lock: LockKind, clients: usize) -> Comparison {
    Comparison { rounds: 1, seeds: 1, backoff: Duration::ZERO, jitter: 0, ..steady(&[lock], clients) }
}

fn steady(locks: &[LockKind], clients: usize) -> Comparison {
    Comparison { locks: locks.into(), clients: vec![clients], ..Comparison::default() }
}

fn rate(per_second: f64) -> Setting {
    Setting::Rate(per_second.try_into().unwrap())
}

#[track_caller]
fn assert_near(found: f64, expected: f64, percent: f64) {
    assert!((found / expected - 1.0).abs() <= percent / 100.0, "{found} is not within {percent}% of {expected}");
}

fn measure(comparison: Comparison) -> Measurement {
    comparison.run().unwrap().remove(0)
}

#[test]
fn the_fair_lock_costs_what_it_does_on_real_zookeeper() {
    for seed in 0..10 {
        let fair = measure(Comparison { seed, ..of(LockKind::Fair, 50) });
        assert!((fair.requests_per_acquire / 4.96 - 1.0).abs() < 0.05, "{fair:?}");
        assert_eq!((fair.notifications_per_acquire, fair.out_of_order_grants), (0.98, 0));
    }
}

#[test]
fn the_handoff_lock_stays_cheap_and_in_order() {
    for seed in 0..3 {
        let [few, many] = [50, 1000].map(|clients| measure(Comparison { seed, ..of(LockKind::Handoff, clients) }));
        for row in [&few, &many] {
            assert!(row.requests_per_acquire <= 3.3 && row.reply_bytes_per_acquire <= 450.0, "{row:?}");
            assert_eq!(row.out_of_order_grants, 0);
        }
        assert!(many.requests_per_acquire <= few.requests_per_acquire);
    }
}

#[test]
fn spin_and_herd_are_dear_and_out_of_order() {
    let [spin, herd] = [LockKind::Spin, LockKind::Herd].map(|lock| measure(of(lock, 50)));
    // With no jitter at all they would cost 26.5 and 51.
    assert!((10.0..=26.5).contains(&spin.requests_per_acquire) && spin.notifications_per_acquire == 0.0, "{spin:?}");
    assert!((40.0..=51.0).contains(&herd.requests_per_acquire) && herd.notifications_per_acquire > 19.0, "{herd:?}");
    assert!(spin.out_of_order_grants > 25 && herd.out_of_order_grants > 25);
}

#[test]
fn set_up_logins_and_pings_are_not_counted() {
    let rows = Comparison { clients: vec![1], rounds: 1, hold: Duration::from_secs(60), ..Comparison::default() }
        .run()
        .unwrap();
    // A hold this long pays one request to watch its own node.
    assert_eq!(rows.iter().map(|row| row.requests_per_acquire).collect::<Vec<_>>(), [3.0, 3.0, 4.0, 5.0]);
    // Five frames of 20 bytes: a path and a Stat, a list of one name, an empty list and a Stat, nothing, and an event.
    let (name, path) = (4 + 27, 4 + 33);
    assert_eq!(rows[2].reply_bytes_per_acquire, (5 * 20 + (path + 68) + (4 + name) + (4 + 68) + (8 + path)) as f64);
}

#[test]
fn all_contenders_ask_at_one_instant() {
    let history = of(LockKind::Fair, 1).history(LockKind::Handoff, 50, zksim::sim::Recording::Checks).unwrap();
    let asked: Vec<_> = zksim::families::lock::Attempts::of(&history)
        .all
        .iter()
        .map(|attempt| history.time_of(attempt.requested))
        .collect();
    // The first is set-up.
    assert_eq!(asked[1..], [asked[1]; 50]);
}

#[test]
fn over_many_rounds_only_a_line_shares_the_waiting_evenly() {
    let [spin, fair] = [LockKind::Spin, LockKind::Fair].map(|lock| measure(Comparison { rounds: 20, ..of(lock, 10) }));
    assert_eq!((spin.acquires, fair.acquires), (200, 200));
    assert!(fair.jain_index > 0.99 && spin.jain_index < 0.95, "{spin:?} {fair:?}");
}

#[test]
fn long_holds_and_slow_polls_are_not_hangs() {
    let (hold, poll) = (Duration::from_secs(10 * 3600), Duration::from_secs(60));
    let rows = Comparison { clients: vec![3], rounds: 1, seeds: 1, hold, poll, ..Comparison::default() }.run().unwrap();
    assert!(rows.iter().all(|row| row.acquires == 3 && row.wait_max_ms > 72e6), "{rows:?}");
}

#[test]
fn impossible_and_explosive_settings_are_refused() {
    let refused = [
        (of(LockKind::Fair, 0), "`clients` must be from 1"),
        (of(LockKind::Handoff, usize::MAX), "`clients` must be from 1"),
        (Comparison { clients: vec![], ..Comparison::default() }, "`clients` must list"),
        (Comparison { locks: vec![], ..Comparison::default() }, "`locks`"),
        (Comparison { seeds: 0, ..Comparison::default() }, "`seeds`"),
        (Comparison { jitter: 101, ..Comparison::default() }, "`jitter`"),
        (Comparison { think: Duration::MAX, ..Comparison::default() }, "`think`"),
        (Comparison::default().sweep([rate(51.0)]), "at most 50 grants a second"),
        (Comparison::default().sweep([Setting::Latency(Duration::MAX)]), "`latency` must be at most 476ms"),
        (Comparison::default().sweep([Setting::Servers(2)]), "`servers`"),
        (Comparison::default().sweep([Setting::Zones(vec![Zone::default()])]), "`zones`"),
        (Comparison::default().sweep((1..40).map(Setting::Rounds)), "100 combinations"),
        (Comparison::default().with_lock(catalogue::find("queue/fifo").unwrap().scenario()), "not a lock"),
        (
            Comparison::default().with_lock(Scenario::lock(|zk, _| Unlocked(zk)).named("fair")),
            "two that are called fair",
        ),
        (Comparison { poll: Duration::ZERO, ..Comparison::default() }, "`poll`"),
        (Comparison { hold: Duration::MAX, ..Comparison::default() }, "`hold`"),
        (of(LockKind::Herd, 10_000), "the herd lock at 10000"),
        (Comparison { hold: Duration::from_secs(3600), ..of(LockKind::Spin, 50) }, "the spin lock at 50"),
        (Comparison { hold: Duration::from_secs(86_400), ..of(LockKind::Fair, 50) }, "14 days"),
    ];
    for (comparison, cause) in refused {
        let error = comparison.run().unwrap_err();
        assert!(matches!(error, CompareError::Config(_)) && error.to_string().contains(cause), "{error}");
    }
}

/// A fair lock with fixed holds and Poisson arrivals is the queue M/D/1. At half load, half of the requests find it free.
#[test]
fn waits_at_a_rate_are_those_of_queueing_theory() {
    let comparison = Comparison { hold: ms(1000), rounds: 100, ..steady(&[LockKind::Fair], 50) };
    let row = measure(comparison.sweep([rate(0.5)]));
    assert_near(row.grants_per_second, 0.5, 5.0);
    assert_near(row.max_grants_per_second, 1.0, 1.0);
    // Erlang's formula for its waits reaches 99% at 3.34 holds.
    assert_near(row.wait_p99_ms, 3340.0, 12.0);
    assert!(row.wait_p50_ms < 100.0 && !row.overloaded, "{row:?}");
    assert!(row.wait_p99_low_ms < row.wait_p99_ms && row.wait_p99_ms < row.wait_p99_high_ms, "{row:?}");
}

#[test]
fn a_wait_counts_from_when_its_request_was_due() {
    // A lone client never waits for the lock, only for its own earlier requests.
    let rows = steady(&[LockKind::Fair], 1).sweep([rate(1.0), rate(100.0)]).run().unwrap();
    assert!(!rows[0].overloaded && rows[0].wait_p50_ms < 5.0, "{rows:?}");
    assert!(rows[1].overloaded && rows[1].wait_p50_ms > 1000.0, "{rows:?}");
    assert!(comparison_conclusion(&rows[1..]).contains("every lock is overloaded"));
}

#[test]
fn on_slow_links_spin_has_the_better_median_and_fair_the_better_tail() {
    let comparison = Comparison { hold: ms(5), seeds: 1, ..steady(&[LockKind::Spin, LockKind::Fair], 200) };
    let rows = comparison.sweep([Setting::Latency(ms(30))]).sweep([rate(3.0)]).run().unwrap();
    let conclusion = comparison_conclusion(&rows);
    assert!(conclusion.contains("spin wins on median wait") && conclusion.contains("fair wins on p99"), "{conclusion}");
    assert_near(rows[0].read_p99_ms.unwrap(), 60.0, 6.0);
}

#[test]
fn the_default_load_tells_fair_locks_from_unfair_ones() {
    for row in Comparison::default().run().unwrap() {
        let is_fair = ["fair", "handoff"].contains(&&*row.lock);
        assert!(if is_fair { row.most_overtaken == 0 } else { row.most_overtaken > 3 }, "{row:?}");
    }
}

#[test]
fn each_setting_of_the_load_has_its_effect() {
    let pair = |lock, clients, settings: [Setting; 2]| -> [Measurement; 2] {
        Comparison { seeds: 1, ..steady(&[lock], clients) }.sweep(settings).run().unwrap().try_into().unwrap()
    };
    let [busy, thinking] = pair(LockKind::Fair, 4, [ms(0), ms(1000)].map(Setting::Think));
    assert!(thinking.wait_p50_ms < busy.wait_p50_ms / 10.0);
    assert_near(thinking.grants_per_second, 4.0 / 1.025, 2.0);
    assert_near(thinking.max_grants_per_second, busy.grants_per_second, 2.0);
    let [even, spread] = pair(LockKind::Fair, 4, [0, 100].map(Setting::HoldSpread));
    assert!(spread.wait_p99_ms > 2.0 * even.wait_p99_ms);
    assert_near(spread.grants_per_second, even.grants_per_second, 20.0);
    let [one, five] = pair(LockKind::Fair, 4, [1, 5].map(Setting::Servers));
    assert!(one.server_messages_per_acquire == Some(0.0) && five.server_messages_per_acquire > Some(24.0));

    let spin = |backoff, jitter| measure(Comparison { backoff, jitter, ..of(LockKind::Spin, 30) }).wait_max_ms;
    let in_step = spin(ms(0), 0);
    assert!(spin(ms(0), 50) < 0.6 * in_step, "{in_step}");
    let second_waits = |backoff| measure(Comparison { backoff, ..of(LockKind::Spin, 2) }).wait_max_ms;
    // It tries again after 5, 10 and 20 ms, or else after 100.
    assert!((20.0..50.0).contains(&second_waits(ms(5))) && second_waits(ms(0)) > 100.0);
}

#[test]
fn a_message_between_zones_takes_both_their_delays() {
    let zone = |servers, clients, delay| Zone { servers, clients, delay: ms(delay) };
    let layouts = [
        vec![zone(3, 1, 50)],
        vec![zone(3, 0, 10), zone(0, 1, 40)],
        vec![zone(1, 1, 0), zone(1, 0, 10), zone(1, 0, 200)],
    ];
    let rows = Comparison { seeds: 9, ..of(LockKind::Spin, 1) }.sweep(layouts.map(Setting::Zones)).run().unwrap();
    assert!(rows[0].wait_max_ms < 5.0, "{rows:?}");
    assert_near(rows[1].wait_p50_ms, 100.0, 5.0);
    // A client of the leader waits for the nearer follower, and one of the farther for that twice over.
    assert_near(rows[2].wait_p50_low_ms, 20.0, 10.0);
    assert_near(rows[2].wait_p50_high_ms, 820.0, 2.0);
}

#[test]
fn a_herd_overloads_busy_servers_and_slows_a_bystander() {
    let with = |costs| {
        let mut comparison = Comparison { hold: ms(1), seeds: 1, ..steady(&[LockKind::Herd, LockKind::Handoff], 60) };
        (comparison.cluster.costs, comparison.cluster.servers) = (costs, 1);
        <[_; 2]>::try_from(comparison.run().unwrap()).unwrap()
    };
    let [free_herd, _] = with(Costs::default());
    assert!(free_herd.leader_utilisation == Some(0.0) && free_herd.read_p99_ms < Some(1.1), "{free_herd:?}");
    let [herd, handoff] = with(Costs { request: ms(1), ..Costs::default() });
    assert!(herd.leader_utilisation > Some(0.95) && herd.read_p99_ms > Some(30.0), "{herd:?}");
    assert!(handoff.max_grants_per_second > 10.0 * herd.max_grants_per_second, "{handoff:?}");
    // A saturated server answers a request a millisecond, and a few are the bystander's.
    assert_near(herd.requests_per_second, 1000.0, 8.0);
}

#[test]
fn each_cost_is_charged_for_its_own_work() {
    let (free, cost) = (Costs::default(), Duration::from_micros(100));
    type Work = fn(&Measurement) -> f64;
    let cases: [(Costs, Work); 3] = [
        (Costs { write: cost, ..free }, |_| 2.0),
        (Costs { notification: cost, ..free }, |row| row.notifications_per_acquire),
        (Costs { kibibyte: cost, ..free }, |row| row.reply_bytes_per_acquire / 1024.0),
    ];
    for (costs, work) in cases {
        let mut comparison = Comparison { rounds: 2, ..of(LockKind::Fair, 200) };
        (comparison.cluster.costs, comparison.cluster.servers) = (costs, 1);
        let row = measure(comparison);
        assert_near(row.leader_utilisation.unwrap(), work(&row) * row.grants_per_second * 1e-4, 8.0);
    }
}

#[test]
fn a_failover_stalls_every_lock_and_loses_no_request() {
    let comparison = Comparison { clients: vec![20], failover: true, ..Comparison::default() };
    let rows = comparison.sweep([rate(20.0)]).run().unwrap();
    let (calm, failed_over) = rows.split_at(4);
    assert_eq!(failed_over.len(), 4);
    for (calm, row) in calm.iter().zip(failed_over) {
        assert!(row.failover && !calm.failover && calm.stall_ms.is_none() && row.acquires == calm.acquires);
        assert!(
            (200.0..3000.0).contains(&row.stall_ms.unwrap()) && row.wait_max_ms >= row.stall_ms.unwrap(),
            "{row:?}"
        );
        // A handoff lock costs no more under a backlog, so its burst is only that of its greatest rate.
        let least =
            if row.lock == "handoff" { 2.5 * calm.max_grants_per_second } else { 2.0 * calm.requests_per_second };
        assert!(row.burst_requests_per_second > Some(least), "{row:?}");
    }
}

#[test]
fn a_load_curve_goes_past_its_knee() {
    for row in (Comparison { clients: vec![10], seeds: 1, load_curves: true, ..Comparison::default() }).run().unwrap() {
        let [light, .., last] = row.load_curve[..] else { panic!("{row:?}") };
        assert!(!light.is_overloaded && last.is_overloaded && last.wait_p99_ms > 20.0 * light.wait_p99_ms, "{row:?}");
    }
}

/// Takes the path itself as its node, and polls for it.
struct Polling(SimClient, String);

impl LockRecipe for Polling {
    type Guard = ();

    async fn acquire(&self) -> Fallible {
        while self.0.create(&self.1, b"", CreateMode::Ephemeral).await.is_err() {
            self.0.sleep(ms(30)).await;
        }
        Ok(())
    }

    async fn lost(&self, (): &()) {
        self.0.disconnected().await;
    }

    async fn release(&self, (): ()) -> Fallible {
        Ok(self.0.delete(&self.1, None).await?)
    }
}

struct Unlocked(SimClient);

impl LockRecipe for Unlocked {
    type Guard = ();

    async fn acquire(&self) -> Fallible {
        Ok(())
    }

    async fn lost(&self, (): &()) {
        self.0.disconnected().await;
    }

    async fn release(&self, (): ()) -> Fallible {
        Ok(())
    }
}

#[test]
fn a_users_lock_is_measured_and_judged() {
    let mine = Scenario::lock(|zk, path| Polling(zk, path.into())).named("=<b>mine");
    let rows = Comparison { clients: vec![1, 5], ..steady(&[], 1) }.with_lock(mine.clone()).run().unwrap();
    assert!(rows[0].requests_per_acquire == 2.0 && rows[1].requests_per_acquire > 2.0, "{rows:?}");
    assert!(zksim::compare::comparison_csv(&rows).contains("\n'=<b>mine,"));
    assert!(!zksim::compare::comparison_html("", &rows).contains("<b>mine"));

    let broken = |scenario| match steady(&[], 5).with_lock(scenario).run() {
        Err(CompareError::Broken { violation, .. }) => violation.property,
        other => panic!("{other:?}"),
    };
    assert_eq!(broken(mine.demand([Property::Fifo])), Property::Fifo);
    assert_eq!(broken(Scenario::lock(|zk, _| Unlocked(zk))), Property::MutualExclusion);
}
