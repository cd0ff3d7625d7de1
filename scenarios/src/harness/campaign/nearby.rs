//! Looks for a saved failure close to its saved timing, which any edit of the code can shift.

use super::watchdog::watched;
use crate::harness::logging::quietly;
use crate::harness::search::MAX_SHIFT;
use crate::{Case, Scenario};
use rand::RngExt;
use std::time::Duration;
use zksim_models::check::Violation;
use zksim_reports::Failure;
use zksim_sim::{Observer, Recording, Stream, Trigger};

/// The search is bounded by work and not by time, so that its result is the same on every machine.
const STEPS: u64 = 2_000_000;
const STEPS_A_RUN: u64 = 1_000;
/// However long the runs, this many are tried.
const FEWEST_RUNS: u64 = 30;

/// What came of the timings near a saved one.
#[derive(Clone, Debug, Default)]
pub struct Nearby {
    /// How many were run.
    pub tried: u64,
    /// Whether a fault of the plan took effect in any.
    pub has_struck: bool,
    /// One that fails: in the saved way if any does.
    pub failing: Option<Case>,
}

/// Whether `found` may be `saved` in edited code.
pub(crate) fn resembles(found: &Violation, saved: &Failure) -> bool {
    found.property == saved.property && saved.identity.as_ref().is_none_or(|saved| saved.resembles(&found.identity))
}

/// `None` if client code never yielded.
pub(crate) fn search(scenario: &Scenario, case: &Case, saved: &Failure) -> Option<Nearby> {
    let (scenario, case, saved) = (scenario.clone(), case.clone(), saved.clone());
    watched(move |pulse| {
        let observer = Observer { recording: Recording::Checks, pulse };
        let (mut nearby, mut steps) = (Nearby::default(), 0);
        for timing in timings(&case) {
            let Ok(run) = quietly(|| scenario.run_case(&timing, &observer)) else { continue };
            nearby.tried += 1;
            nearby.has_struck |= run.history.idle_faults.len() < timing.run.faults.len();
            if let Some(found) = &run.violation {
                if resembles(found, &saved) {
                    return Nearby { failing: Some(timing), ..nearby };
                }
                nearby.failing.get_or_insert(timing);
            }
            steps += STEPS_A_RUN + run.history.steps;
            if steps >= STEPS && nearby.tried >= FEWEST_RUNS {
                break;
            }
        }
        nearby
    })
}

/// First all faults a few moments earlier or later, and then other seeds with each fault shifted at random.
fn timings(case: &Case) -> impl Iterator<Item = Case> {
    let shifts = (1..=MAX_SHIFT).flat_map(|by| [by, -by]);
    let in_step = shifts.map(|by| shifted(case, || by)).filter(move |shifted| shifted != case);
    let mut rng = Stream::Faults.of(case.run.seed);
    let reseeded = (1..).map(move |later| {
        let most = MAX_SHIFT >> rng.random_range(0..5);
        let mut timing = shifted(case, || rng.random_range(-most..=most));
        // One in four keeps the seed, and with it the clients' own choices.
        if later % 4 != 0 || timing == *case {
            (timing.drawn_from, timing.run.seed) = (Some(case.seed()), case.run.seed.wrapping_add(later));
        }
        timing
    });
    in_step.chain(reseeded)
}

fn shifted(case: &Case, mut by: impl FnMut() -> i32) -> Case {
    let (mut case, step) = (case.clone(), case.run.cluster.max_latency);
    let moved = |time: Duration, by: i32| match by {
        ..0 => time.saturating_sub(step * by.unsigned_abs()),
        _ => time + step * by.unsigned_abs(),
    };
    for fault in &mut case.run.faults {
        match &mut fault.when {
            Trigger::On { nth, .. } | Trigger::Then { nth, .. } => *nth = nth.saturating_add_signed(by()).max(1),
            Trigger::At(time) => *time = moved(*time, by()),
            Trigger::After(_) => {}
        }
    }
    case
}
