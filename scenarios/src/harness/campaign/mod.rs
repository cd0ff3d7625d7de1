//! Runs many seeds of a scenario, on many threads, with the result that one thread would give.

mod explain;
pub(crate) mod nearby;
mod replay;
mod watchdog;
mod worker;

pub use nearby::Nearby;
pub(crate) use watchdog::{HUNG, expect_breakpoints, watched};

use crate::{Failure, Property, check::Identity};
use crate::{SavedFailure, Scenario};
use explain::Stop;
use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    time::{Duration, Instant},
};
use worker::{Batch, Work, Worker};
use zksim_reports::{Summary, Undecided};
use zksim_sim::ConfigError;

/// The most threads that a campaign starts.
const MAX_JOBS: usize = 1024;

/// Consecutive seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Seeds {
    /// The lowest.
    pub first: u64,
    /// How many. They stop at the highest seed that there is.
    pub count: u64,
}

/// How to run a scenario's seeds.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// Which seeds.
    pub seeds: Seeds,
    /// The real time after which no more are started.
    pub time: Option<Duration>,
    /// How many threads run them. It makes no difference to the result.
    pub jobs: usize,
    /// Set this to stop early and keep what has been found. What was cut short is inconclusive.
    pub stop: Arc<AtomicBool>,
    /// Counts the runs that are done, for a progress bar.
    pub runs_done: Arc<AtomicU64>,
}

/// What a campaign found.
#[derive(Clone, Debug)]
pub struct Findings {
    /// The verdict, the counts and the story.
    pub summary: Summary,
    /// The failure, if there was one, in the form that replays.
    pub saved: Option<SavedFailure>,
}

impl Campaign {
    /// `count` seeds from `first`, on all cores.
    pub fn new(first: u64, count: u64) -> Self {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Self { seeds: Seeds { first, count }, time: None, jobs, stop: Arc::default(), runs_done: Arc::default() }
    }

    /// Runs the seeds as far as the lowest that fails, and shrinks and explains that one.
    pub fn run(&self, scenario: &Scenario) -> Result<Findings, ConfigError> {
        self.run_past(scenario, &[])
    }

    /// As [`Campaign::run`], but it goes on past a failure. `found` is given each distinct one, with the counts since the
    /// last, and then the counts of the remaining seeds. Code that hangs or does not repeat still ends it.
    pub fn keep_going(&self, scenario: &Scenario, mut found: impl FnMut(Findings)) -> Result<(), ConfigError> {
        let (mut rest, mut known, started) = (self.clone(), Vec::new(), Instant::now());
        loop {
            let findings = rest.run_past(scenario, &known)?;
            let (runs, failure) = (findings.summary.runs, findings.summary.failure.clone());
            found(findings);
            rest.time = self.time.map(|time| time.saturating_sub(started.elapsed()));
            let has_more = runs < rest.seeds.count && rest.time != Some(Duration::ZERO);
            let Some(Failure { property, identity: Some(identity), .. }) = failure.filter(|_| has_more) else {
                return Ok(());
            };
            known.push((property, identity));
            rest.seeds = Seeds { first: rest.seeds.first + runs, count: rest.seeds.count - runs };
        }
    }

    fn run_past(&self, scenario: &Scenario, known: &[(Property, Identity)]) -> Result<Findings, ConfigError> {
        scenario.validate()?;
        ConfigError::unless((1..=MAX_JOBS).contains(&self.jobs), "jobs", "must be from 1 to 1024")?;
        let (mut summary, stop) = self.search(scenario, known)?;
        let saved = stop.map(|stop| explain::explain(scenario, stop));
        if let Some(saved) = &saved {
            (summary.trace_hash, summary.failure) = (saved.trace_hash, Some(saved.failure.clone()));
        } else if summary.runs < self.seeds.count && self.stop.load(Relaxed) {
            let seed = self.seeds.first.saturating_add(summary.runs);
            summary.undecided.get_or_insert(Undecided { seed, why: "the campaign was interrupted".into() });
        }
        Ok(Findings { summary, saved })
    }

    fn search(
        &self,
        scenario: &Scenario,
        known: &[(Property, Identity)],
    ) -> Result<(Summary, Option<Stop>), ConfigError> {
        let work = Arc::new(Work::new(scenario.clone(), self.clone(), known.into()));
        let (sender, receiver) = mpsc::channel();
        let mut workers: Vec<_> = (0..work.jobs()).map(|_| Worker::start(&work, sender.clone())).collect();
        drop(sender);
        let mut summary = Summary { expected: scenario.expected(), ..scenario.empty_summary(self.seeds.first) };
        // Batches finish in any order, and count only once all before them have.
        let mut early: BTreeMap<u64, Batch> = BTreeMap::new();
        let (started, mut last_look) = (Instant::now(), Instant::now());
        loop {
            match receiver.recv_timeout(watchdog::INTERVAL) {
                Ok(batch) => _ = early.insert(batch.offset, batch),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    workers.into_iter().for_each(Worker::join);
                    return Ok((summary, None));
                }
            }
            if self.time.is_some_and(|time| started.elapsed() >= time) {
                work.wind_down();
            }
            if last_look.elapsed() >= watchdog::INTERVAL {
                last_look = Instant::now();
                early.extend(
                    workers.iter_mut().filter_map(|worker| worker.hung_batch(&work)).map(|batch| (batch.offset, batch)),
                );
            }
            while let Some(batch) = early.remove(&summary.runs) {
                summary.append(batch.summary);
                if let Some(end) = batch.end {
                    work.wind_down();
                    return end.map(|stop| (summary, Some(stop)));
                }
            }
        }
    }
}

impl Scenario {
    fn empty_summary(&self, first_seed: u64) -> Summary {
        Summary { scenario: self.name.clone(), first_seed, fault_kinds: self.fault_kinds(), ..Summary::default() }
    }
}
