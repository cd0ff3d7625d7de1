//! The figures of `compare`, against those measured on real ZooKeeper and those that the locks promise.

use std::time::Duration;
use zksim::compare::{CompareError, Comparison, LockKind, Measurement};

fn of(lock: LockKind, clients: usize) -> Comparison {
    Comparison { locks: vec![lock], clients: vec![clients], ..Comparison::default() }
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
    let rows = Comparison { clients: vec![1], hold: Duration::from_secs(60), ..Comparison::default() }.run().unwrap();
    // A hold this long pays one request to watch its own node.
    assert_eq!(rows.iter().map(|row| row.requests_per_acquire).collect::<Vec<_>>(), [3.0, 3.0, 4.0, 5.0]);
    // Five frames of 20 bytes: a path and a Stat, a list of one name, an empty list and a Stat, nothing, and an event.
    let (name, path) = (4 + 27, 4 + 33);
    assert_eq!(rows[2].reply_bytes_per_acquire, (5 * 20 + (path + 68) + (4 + name) + (4 + 68) + (8 + path)) as f64);
}

#[test]
fn all_contenders_ask_at_one_instant() {
    let history = Comparison::default().history(LockKind::Handoff, 50, zksim::sim::Recording::Checks).unwrap();
    let asked: Vec<_> = zksim::families::lock::Attempts::of(&history)
        .all
        .iter()
        .map(|attempt| history.time_of(attempt.requested))
        .collect();
    assert_eq!(asked, [asked[0]; 50]);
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
    let rows = Comparison { clients: vec![3], hold, poll, ..Comparison::default() }.run().unwrap();
    assert!(rows.iter().all(|row| row.acquires == 3 && row.wait_max_ms > 72e6), "{rows:?}");
}

#[test]
fn impossible_and_explosive_settings_are_refused() {
    let refused = [
        (of(LockKind::Fair, 0), "`clients` must be from 1"),
        (of(LockKind::Handoff, usize::MAX), "`clients` must be from 1"),
        (Comparison { clients: vec![], ..Comparison::default() }, "`clients` must list"),
        (Comparison { locks: vec![], ..Comparison::default() }, "`locks`"),
        (Comparison { rounds: 0, ..Comparison::default() }, "`rounds`"),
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
