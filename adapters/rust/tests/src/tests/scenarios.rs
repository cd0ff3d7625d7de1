//! The catalogue, on a few seeds.

use zksim::{Campaign, Verdict, sim::Recording};

const SEEDS: u64 = 60;

#[test]
fn each_recipe_passes() {
    for entry in crate::catalogue().entries().iter().filter(|entry| entry.expect.is_none()) {
        let summary = Campaign::new(0, SEEDS).run(&entry.scenario()).unwrap().summary;
        assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
    }
}

/// A node that is left behind blocks others or is an orphan, so the first failure may be of either kind.
#[test]
fn each_flawed_lock_breaks_what_it_expects() {
    for entry in crate::catalogue().entries().iter().filter(|entry| entry.expect.is_some()) {
        let scenario = entry.scenario();
        let broken = |seed| scenario.replay(&scenario.case(seed), Recording::Checks).unwrap().violation;
        assert!((0..SEEDS).filter_map(broken).any(|it| Some(it.property) == entry.expect), "{}", entry.name);
    }
}
