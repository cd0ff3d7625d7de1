//! Every shipped recipe passes its scenario, on each engine.

use zksim::{Campaign, Engine, Verdict, catalogue};

#[test]
fn every_recipe_passes_its_scenario() {
    let is_recipe = |entry: &catalogue::Entry| entry.expect.is_none() && !entry.name.starts_with("bench/");
    for entry in catalogue::all().into_iter().filter(is_recipe) {
        for &engine in Engine::AVAILABLE {
            let seeds = if engine == Engine::Builtin { 400 } else { 40 };
            let summary = Campaign::new(0, seeds).run(&entry.scenario().on(engine)).unwrap().summary;
            assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
        }
    }
}
