//! The catalogue, on a few seeds.

use zksim::{Campaign, Verdict};

#[test]
fn each_scenario_does_what_it_expects() {
    for entry in crate::catalogue().entries() {
        let summary = Campaign::new(0, 60).run(&entry.scenario()).unwrap().summary;
        assert!(!matches!(summary.verdict(), Verdict::Inconclusive(_)), "{summary}");
        assert_eq!(summary.failure.as_ref().map(|failure| &failure.property), entry.expect.as_ref(), "{summary}");
    }
}

#[test]
fn a_new_session_that_expires_as_it_opens_is_replaced() {
    assert_passes("election/master", 2194);
}

#[test]
fn a_create_that_was_queued_for_an_earlier_attempt_is_no_place_in_line() {
    assert_passes("lock/reentrant", 9899);
}

fn assert_passes(name: &str, seed: u64) {
    let summary = Campaign::new(seed, 1).run(&crate::catalogue().find(name).unwrap().scenario()).unwrap().summary;
    assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
}
