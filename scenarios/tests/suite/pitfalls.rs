//! Each pitfall is found and told, and its mended twin passes. `.ci/steps` repeats both at length.

use zksim::{Campaign, Failure, Verdict, catalogue, pitfalls};

fn failure_of(name: &str) -> Failure {
    let scenario = catalogue::find(&format!("pitfall/{name}")).unwrap().scenario();
    Campaign::new(0, 1000).run(&scenario).unwrap().summary.failure.expect(name)
}

#[test]
fn each_pitfall_breaks_its_property_within_the_default_seeds() {
    for pitfall in pitfalls::all() {
        let entry = catalogue::find(pitfall.name).unwrap();
        let summary = Campaign::new(0, 1000).run(&entry.scenario()).unwrap().summary;
        let failure = summary.failure.as_ref().unwrap_or_else(|| panic!("{summary}"));
        assert_eq!(Some(&failure.property), entry.expect.as_ref(), "{summary}");
        assert!(failure.faults <= 3 && summary.to_string().lines().count() <= 23, "{summary}");
        assert!(failure.remarks.iter().all(|remark| !remark.contains("repeatable")), "{summary}");

        let twin = Campaign::new(0, summary.runs.max(100)).run(&pitfall.mended()).unwrap().summary;
        assert_eq!(twin.verdict(), Verdict::Pass, "{twin}");
    }
}

#[test]
fn a_hang_says_who_waits_on_whose_node() {
    let Failure { summary, story, .. } = failure_of("master-waits-for-itself");
    assert!(summary.contains("waits on /lock/owner, which it owns itself"), "{summary}");
    assert!(story.iter().any(|line| line.contains("FAULT")), "{story:#?}");
}

#[test]
fn a_holder_s_lost_node_is_named() {
    let summary = failure_of("leads-on-old-sessions-node").summary;
    assert!(summary.contains("has gone with an earlier session of client"), "{summary}");
}

#[test]
fn an_election_is_told_in_its_own_words() {
    let Failure { summary, story, .. } = failure_of("leader-never-steps-down");
    assert!(summary.contains("lead at once"), "{summary}");
    assert!(story.iter().filter(|line| line.contains("becomes the leader")).count() >= 2, "{story:#?}");
    assert!(story.iter().all(|line| !line.contains("the lock")), "{story:#?}");
}

#[test]
#[ignore = "takes a minute"]
fn each_mended_twin_passes_a_long_campaign() {
    let summaries = pitfalls::all().map(|pitfall| Campaign::new(0, 5000).run(&pitfall.mended()).unwrap().summary);
    let failed: Vec<_> = summaries.filter(|it| it.verdict() != Verdict::Pass).map(|it| it.to_string()).collect();
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}
