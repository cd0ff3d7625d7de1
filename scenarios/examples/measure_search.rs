//! Measures the search on the pitfalls, and prints the tables of `docs/pitfalls.md` and `docs/search.md`.
//!
//! `cargo run --example measure_search -- pitfalls|techniques`

use std::{
    collections::BTreeSet,
    error::Error,
    time::{Duration, Instant},
};
use strum::VariantArray;
use zksim::{Campaign, Scenario, pitfalls, search::Technique, sim::Recording};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const FIRST_SEEDS: u64 = 20;
const MAX_RUNS: u64 = 5000;
const MAX_FAULTS: usize = 3;
/// Of the 25 lines that a report may have, two say where the failure is saved and how to replay it.
const MAX_LINES: usize = 23;

fn main() -> Outcome {
    match std::env::args().nth(1).as_deref() {
        Some("pitfalls") => measure_pitfalls(),
        Some("techniques") => measure_techniques(),
        _ => Err("say what to measure: pitfalls or techniques".into()),
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Fails unless every campaign finds its pitfall's property, and tells it briefly.
fn measure_pitfalls() -> Outcome {
    println!(
        "| Pitfall | What is wrong | Breaks | Source | Median runs | Worst | Most faults |\n|---|---|---|---|--:|--:|--:|"
    );
    let (mut medians, mut slowest) = (Vec::new(), Duration::ZERO);
    for pitfall in pitfalls::all() {
        let (mut runs, mut faults) = (Vec::new(), 0);
        for first in (0..FIRST_SEEDS).map(|nth| nth * 1_000_000) {
            let summary = Campaign::new(first, MAX_RUNS).run(&pitfall.flawed())?.summary;
            let is_brief = summary.to_string().lines().count() <= MAX_LINES;
            let failure = summary.failure.as_ref();
            let failure = failure.filter(|it| it.property == pitfall.property() && it.faults <= MAX_FAULTS && is_brief);
            let failure = failure.ok_or_else(|| format!("from seed {first}, this is not as promised:\n{summary}"))?;
            let began = Instant::now();
            Campaign::new(failure.seed, 1).run(&pitfall.flawed())?;
            slowest = slowest.max(began.elapsed());
            faults = faults.max(failure.faults);
            runs.push(summary.runs as f64);
        }
        let (worst, middle) = (runs.iter().copied().fold(0.0, f64::max), median(runs));
        let (name, property) = (pitfall.name.trim_start_matches("pitfall/"), pitfall.property());
        println!("| `{name}` | {} | {property} | {} | {middle} | {worst} | {faults} |", pitfall.about, pitfall.source);
        medians.push(middle);
    }
    println!("\nMedian pitfall: {} runs. Slowest shrink and story: {slowest:.2?}.", median(medians));
    Ok(())
}

/// The mean runs between failures, over seeds from 0 until there have been 20 failures or 5,000 runs, and their steps.
fn runs_a_failure(scenario: &Scenario) -> Outcome<(f64, f64)> {
    let (mut runs, mut failures, mut steps) = (0, 0, 0);
    while runs < MAX_RUNS && failures < FIRST_SEEDS {
        let run = scenario.replay(&scenario.case(runs), Recording::Checks)?;
        failures += u64::from(run.violation.is_some());
        steps += run.history.steps;
        runs += 1;
    }
    Ok((runs as f64 / failures as f64, steps as f64 / runs as f64))
}

fn measure_techniques() -> Outcome {
    let all: BTreeSet<_> = Technique::VARIANTS.iter().copied().collect();
    let mut rows = vec![("None".to_owned(), BTreeSet::new())];
    rows.extend(all.iter().map(|one| (format!("Only `{one}`"), BTreeSet::from([*one]))));
    rows.extend(all.iter().map(|one| (format!("All but `{one}`"), &all - &BTreeSet::from([*one]))));
    rows.push(("All".into(), all));
    println!("| Techniques | Geometric mean | Median | Worst | Never found | Steps a run |\n|---|--:|--:|--:|--:|--:|");
    for (title, techniques) in rows {
        let with_them = |it: &pitfalls::Pitfall| it.flawed().with(|it| it.techniques.clone_from(&techniques));
        let measured = pitfalls::all().map(|pitfall| runs_a_failure(&with_them(pitfall)));
        let (runs, steps): (Vec<_>, Vec<_>) = measured.collect::<Outcome<_>>()?;
        let missed = runs.iter().filter(|runs| runs.is_infinite()).count();
        let runs: Vec<_> = runs.iter().map(|runs| runs.min(MAX_RUNS as f64)).collect();
        let mean = (runs.iter().map(|runs| runs.ln()).sum::<f64>() / runs.len() as f64).exp();
        let (worst, steps) = (runs.iter().copied().fold(0.0, f64::max), steps.iter().sum::<f64>() / steps.len() as f64);
        println!("| {title} | {mean:.1} | {:.1} | {worst:.0} | {missed} | {steps:.0} |", median(runs));
    }
    Ok(())
}
