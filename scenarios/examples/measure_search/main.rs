//! Measures the search on the pitfalls, and prints the tables of `docs/pitfalls.md` and `docs/search.md`.
//!
//! `cargo run --example measure_search -- pitfalls|techniques|hard`

mod hard;
mod mutant;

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
        Some("hard") => hard::measure(),
        _ => Err("say what to measure: pitfalls, techniques or hard".into()),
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

/// What it takes on average to get one failure.
#[derive(Clone, Copy)]
struct Effort {
    runs: f64,
    steps: f64,
    seconds: f64,
}

impl Effort {
    /// Over seeds from 0, until there have been `enough` failures or `most_runs` runs. None counts as half of one.
    fn of(scenario: &Scenario, enough: u32, most_runs: u64) -> Outcome<Self> {
        let (mut runs, mut failures, mut steps, began) = (0, 0, 0, Instant::now());
        while runs < most_runs && failures < enough {
            let run = scenario.replay(&scenario.case(runs), Recording::Checks)?;
            failures += u32::from(run.violation.is_some());
            steps += run.history.steps;
            runs += 1;
        }
        let each = |total: f64| total / f64::from(failures).max(0.5);
        Ok(Self { runs: each(runs as f64), steps: each(steps as f64), seconds: each(began.elapsed().as_secs_f64()) })
    }

    fn geometric_mean(efforts: &[Self]) -> Self {
        let mean =
            |of: fn(&Self) -> f64| (efforts.iter().map(|it| of(it).ln()).sum::<f64>() / efforts.len() as f64).exp();
        Self { runs: mean(|it| it.runs), steps: mean(|it| it.steps), seconds: mean(|it| it.seconds) }
    }
}

fn measure_techniques() -> Outcome {
    let all: BTreeSet<_> = Technique::VARIANTS.iter().copied().collect();
    let mut rows = vec![("All".to_owned(), all.clone())];
    rows.extend(all.iter().map(|one| (format!("All but `{one}`"), &all - &BTreeSet::from([*one]))));
    println!("| Techniques | Pitfalls: runs | Steps | Untuned mutants: runs | Steps |\n|---|--:|--:|--:|--:|");
    for (title, techniques) in rows {
        let with_them = |scenario: Scenario| scenario.with(|it| it.techniques.clone_from(&techniques));
        let easy = pitfalls::all().map(|pitfall| Effort::of(&with_them(pitfall.flawed()), 10, MAX_RUNS));
        let easy = Effort::geometric_mean(&easy.collect::<Outcome<Vec<_>>>()?);
        let hard = hard::UNTUNED.iter().map(|flaw| Effort::of(&with_them(flaw.scenario()?), 8, MAX_RUNS));
        let hard = Effort::geometric_mean(&hard.collect::<Outcome<Vec<_>>>()?);
        println!("| {title} | {:.1} | {:.0} | {:.0} | {:.0} |", easy.runs, easy.steps, hard.runs, hard.steps);
    }
    Ok(())
}
