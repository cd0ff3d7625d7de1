//! Turns a failing seed into a small run that replays, and its story.

use super::watchdog::{HUNG, watched};
use crate::harness::logging::quietly;
use crate::harness::search::shrink;
use crate::{Case, Run, SavedFailure, Scenario};
use std::cell::OnceCell;
use zksim_models::check::{Property, Violation, who_waits};
use zksim_models::history::{Event, History};
use zksim_reports::{Failure, TraceHash, story};
use zksim_sim::{ConfigError, Engine, Observer, Preset, Pulse, Recording};

/// With the verdict, the summary, the setting and how to replay, a report has at most 25 lines.
const MAX_STORY_LINES: usize = 20;
/// How often a run that did not repeat is tried again in search of the first difference.
const REPEATS: usize = 20;

/// A run that ends a campaign.
pub(super) enum Stop {
    Failed {
        case: Case,
        violation: Violation,
        trace_hash: u64,
    },
    /// It passed, and then gave another trace.
    Unrepeatable(Case),
    Hung(Case),
}

pub(super) fn explain(scenario: &Scenario, stop: Stop) -> SavedFailure {
    let (Stop::Failed { case, .. } | Stop::Unrepeatable(case) | Stop::Hung(case)) = &stop;
    let found = match &stop {
        Stop::Failed { violation, .. } => bare(case, violation.property.clone(), &violation.summary),
        Stop::Unrepeatable(_) => bare(case, Property::Repeatable, "one seed gave two different runs"),
        Stop::Hung(_) => bare(case, Property::Progress, HUNG),
    };
    let as_found = SavedFailure::new(scenario, case.clone(), TraceHash(0), found);
    if let Stop::Hung(_) = stop {
        return as_found;
    }
    let (scenario, mut saved) = (scenario.clone(), as_found.clone());
    let reproduced = watched(move |pulse| {
        let reproducer = Reproducer { scenario, pulse, adapter_error: OnceCell::new() };
        match stop {
            Stop::Failed { trace_hash, violation, .. } if reproducer.repeats(&saved.case, trace_hash) => {
                reproducer.shrink(&mut saved, &violation)
            }
            _ => reproducer.find_difference(&mut saved),
        }
        saved
    });
    reproduced.unwrap_or(as_found)
}

/// A failure without a story.
pub(super) fn bare(case: &Case, property: Property, summary: &str) -> Failure {
    Failure {
        seed: case.seed(),
        property,
        identity: None,
        run_seed: Some(case.run.seed).filter(|seed| *seed != case.seed()),
        faults: case.run.faults.len(),
        clients: case.run.clients,
        file: None,
        summary: summary.into(),
        setting: case.setting(),
        story: Vec::new(),
        remarks: Vec::new(),
    }
}

/// The failure of a run, with its story.
pub(super) fn tell(case: &Case, run: &Run) -> Option<Failure> {
    let violation = run.violation.as_ref()?;
    let mut failure = bare(case, violation.property.clone(), &violation.summary);
    (failure.faults, failure.clients) = case.counts_in(&run.history);
    failure.setting = case.setting_with(failure.faults, failure.clients);
    failure.identity = Some(violation.identity.clone());
    if case.run.cluster.presets.iter().any(Preset::is_near_the_limit) {
        let remark = "A counter starts near its 32-bit limit. To leave that out, turn off the odd-starts technique.";
        failure.remarks.push(remark.into());
    }
    failure.remarks.extend(who_waits(&run.history).map(|waits| format!("Meanwhile {waits}.")));
    failure.remarks.extend(run.history.remarks.iter().cloned());
    failure.story = story(&run.history, violation, MAX_STORY_LINES - failure.remarks.len());
    Some(failure)
}

struct Reproducer {
    scenario: Scenario,
    pulse: Pulse,
    adapter_error: OnceCell<ConfigError>,
}

impl Reproducer {
    fn run(&self, case: &Case, recording: Recording) -> Option<Run> {
        match quietly(|| self.scenario.run_case(case, &Observer { recording, pulse: self.pulse.clone() })) {
            Err(error) if error.key == "adapter" => self.adapter_error.set(error).ok().and(None),
            result => result.ok(),
        }
    }

    fn repeats(&self, case: &Case, trace_hash: u64) -> bool {
        self.run(case, Recording::Checks).is_some_and(|run| run.history.trace_hash == trace_hash)
    }

    fn shrink(&self, saved: &mut SavedFailure, violation: &Violation) {
        let mut hashes = Vec::new();
        let mut smallest = shrink(&self.scenario, saved.case.clone(), |case| {
            let run = self.run(case, Recording::Checks)?;
            let fails = run.violation.is_some_and(|found| found.is_same_failure(violation));
            if fails {
                hashes.push(run.history.trace_hash);
            }
            Some((fails, run.history.steps))
        });
        let run = self
            .run(&smallest, Recording::Calls)
            .filter(|run| smallest == saved.case || hashes.contains(&run.history.trace_hash));
        // A file names the clients and servers that its faults strike.
        if let Some(Run { history, .. }) = &run {
            let mut named = smallest.clone();
            named.run.faults.iter_mut().for_each(|it| it.action.wrap_numbers(history.clients.max(1), history.servers));
            if named != smallest && self.repeats(&named, history.trace_hash) {
                smallest = named;
            }
        }
        match run.and_then(|run| Some((tell(&smallest, &run)?, run.history.trace_hash))) {
            Some((failure, hash)) => {
                (saved.case, saved.failure, saved.trace_hash) = (smallest, failure, TraceHash(hash))
            }
            None => self.find_difference(saved),
        }
    }

    /// Shrinking and replay mean nothing for code that does not repeat, so this says where it strays.
    fn find_difference(&self, saved: &mut SavedFailure) {
        if let Some(ConfigError { problem, .. }) = self.adapter_error.get() {
            return saved.failure.remarks.push(format!("This was not repeated or shrunk: the adapter {problem}."));
        }
        let mut runs = (0..REPEATS).filter_map(|_| self.run(&saved.case, Recording::Calls));
        let first = runs.next();
        let difference = first.as_ref().and_then(|first| {
            runs.find_map(|other| first.history.events.iter().zip(other.history.events).find(|(a, b)| *a != b))
        });
        let words = |event: &Event, history: &History| {
            format!(
                "{} {} {}",
                event.at,
                event.kind.node().map(|node| history.name(node)).unwrap_or_default(),
                event.kind
            )
        };
        let remarks = &mut saved.failure.remarks;
        remarks.push("The code under test is not repeatable, so this seed may not fail again.".into());
        if let (Some((one, other)), Some(Run { history, .. })) = (difference, &first) {
            remarks.push(format!("  The first event that differs: {}", words(one, history)));
            remarks.push(format!("  In another run of this seed:  {}", words(&other, history)));
        }
        remarks.push(match saved.case.run.engine {
            _ if self.scenario.adapter.is_some() => "Look for state that outlives a run, such as a global, and for sets of objects that hash by their address.",
            Engine::Builtin => "Take time and randomness from the Client and iterate no HashMap, or use the madsim engine, which tames both.",
            Engine::Madsim => "Look for state that outlives a run, real threads or I/O, and build with `--cfg tokio_unstable` too, which seeds tokio::select! and watch channels.",
        }.into());
    }
}
