//! Runs a second of every correct scenario, with all checks on.

use std::time::{Duration, Instant};
use zksim::{Campaign, Engine, Scenario, Verdict, catalogue};

/// Runs a second, and nanoseconds a message or timer.
fn measure(scenario: &Scenario, jobs: usize) -> (f64, f64) {
    let campaign = Campaign { jobs, time: Some(Duration::from_secs(2)), ..Campaign::new(1, u64::MAX) };
    let start = Instant::now();
    let summary = campaign.run(scenario).expect("built-in scenarios are valid").summary;
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(summary.verdict(), Verdict::Pass, "{summary}");
    (summary.runs as f64 / seconds, seconds * 1e9 / summary.steps as f64)
}

pub fn print() {
    println!("\n| Scenario | Engine | Jobs | Runs a second | ns an event |\n|---|---|--:|--:|--:|");
    let row = |scenario: Scenario, jobs| {
        let (rate, cost) = measure(&scenario, jobs);
        println!("| `{}` | {} | {jobs} | {rate:.0} | {cost:.0} |", scenario.name, scenario.engine);
    };
    let writes = catalogue::find("bench/writes").expect("it is built in").scenario();
    for &engine in Engine::AVAILABLE {
        row(writes.clone().on(engine), 1);
        row(writes.clone().on(engine), 2);
    }
    for entry in catalogue::all().iter().filter(|entry| entry.expect.is_none() && entry.name != writes.name) {
        row(entry.scenario(), 1);
    }
}
