//! One thread's share of a campaign.

use super::explain::Stop;
use super::watchdog::Watchdog;
use super::{Campaign, watchdog};
use crate::Scenario;
use crate::harness::logging::quietly;
use crate::{Property, check::Identity};
use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::Sender,
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};
use zksim_reports::Summary;
use zksim_sim::{ConfigError, Observer, Recording};

/// Passing seeds that are a multiple of this are run twice, to prove that they repeat.
const REPEAT_EVERY: u64 = 128;
/// A worker's batches grow until they take about this long: long enough to cost nothing, short enough to stop soon.
const BATCH_TIME: Duration = Duration::from_millis(10);

/// What the workers share. Seeds are counted by their offset from the first.
pub(super) struct Work {
    scenario: Scenario,
    campaign: Campaign,
    /// The failures that have been reported, and do not end the campaign.
    known: Vec<(Property, Identity)>,
    next: AtomicU64,
    /// No seed from here on is started.
    end: AtomicU64,
}

/// The result of consecutive seeds.
#[derive(Default)]
pub(super) struct Batch {
    pub offset: u64,
    pub summary: Summary,
    /// Why its last seed ends the campaign, if it does.
    pub end: Option<Result<Stop, ConfigError>>,
}

impl Work {
    pub fn new(scenario: Scenario, campaign: Campaign, known: Vec<(Property, Identity)>) -> Self {
        let count = campaign.seeds.count.min((u64::MAX - campaign.seeds.first).saturating_add(1));
        Self { scenario, campaign, known, next: AtomicU64::new(0), end: AtomicU64::new(count) }
    }

    pub fn jobs(&self) -> u64 {
        self.end.load(Relaxed).min(self.campaign.jobs as u64)
    }

    /// Lets the batches that have begun finish, and starts no more.
    pub fn wind_down(&self) {
        self.end.fetch_min(self.next.load(Relaxed), Relaxed);
    }

    fn run(&self, current: &Mutex<Batch>, observer: &Observer, results: &Sender<Batch>) {
        let mut size = 1;
        while !self.campaign.stop.load(Relaxed) {
            let (offset, began) = (self.next.fetch_add(size, Relaxed), Instant::now());
            lock(current).offset = offset;
            for offset in (offset..offset + size).take_while(|offset| *offset < self.end.load(Relaxed)) {
                let outcome = self.run_seed(self.campaign.seeds.first + offset, observer, current);
                if let Some(end) = outcome.transpose() {
                    self.end.fetch_min(offset + 1, Relaxed);
                    lock(current).end = Some(end);
                }
            }
            let batch = std::mem::take(&mut *lock(current));
            self.campaign.runs_done.fetch_add(batch.summary.runs, Relaxed);
            if batch.summary.runs == 0 && batch.end.is_none() || results.send(batch).is_err() {
                return;
            }
            size = if began.elapsed() < BATCH_TIME { size * 2 } else { size.div_ceil(2) };
        }
    }

    fn run_seed(&self, seed: u64, observer: &Observer, current: &Mutex<Batch>) -> Result<Option<Stop>, ConfigError> {
        let case = self.scenario.case(seed);
        let run = self.scenario.run_case(&case, observer)?;
        let trace_hash = run.history.trace_hash;
        let stop = match run.violation {
            Some(violation) if self.known.contains(&(violation.property.clone(), violation.identity.clone())) => None,
            Some(violation) => Some(Stop::Failed { case, violation, trace_hash }),
            _ if seed.is_multiple_of(REPEAT_EVERY) => {
                let again = quietly(|| self.scenario.run_case(&case, observer))?;
                (again.history.trace_hash != trace_hash).then_some(Stop::Unrepeatable(case))
            }
            _ => None,
        };
        lock(current).summary.append(run.summary);
        Ok(stop)
    }
}

fn lock(batch: &Mutex<Batch>) -> MutexGuard<'_, Batch> {
    batch.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Worker {
    thread: JoinHandle<()>,
    watchdog: Option<Watchdog>,
    /// The batch so far, where the campaign can get at it if the thread hangs.
    current: Arc<Mutex<Batch>>,
}

impl Worker {
    pub fn start(work: &Arc<Work>, results: Sender<Batch>) -> Self {
        let (watchdog, current) = (Watchdog::default(), Arc::<Mutex<Batch>>::default());
        let observer = Observer { recording: Recording::Checks, pulse: watchdog.pulse.clone() };
        let (work, batch) = (work.clone(), current.clone());
        let thread = watchdog::spawn(move || {
            let _stops_the_rest = WindDownOnExit(&work);
            work.run(&batch, &observer, &results);
        });
        Self { thread, watchdog: Some(watchdog), current }
    }

    /// Its batch, ending in the seed that hangs, the first time that it is found to hang.
    pub fn hung_batch(&mut self, work: &Work) -> Option<Batch> {
        self.watchdog.take_if(Watchdog::is_hung)?;
        let mut batch = std::mem::take(&mut *lock(&self.current));
        let offset = batch.offset + batch.summary.runs;
        work.end.fetch_min(offset + 1, Relaxed);
        batch.summary.runs += 1;
        batch.end = Some(Ok(Stop::Hung(work.scenario.case(work.campaign.seeds.first + offset))));
        Some(batch)
    }

    /// Passes on the panic of a checker or workload that broke outside any run.
    pub fn join(self) {
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
}

/// A worker that panics leaves a gap, past which nothing can count.
struct WindDownOnExit<'a>(&'a Work);

impl Drop for WindDownOnExit<'_> {
    fn drop(&mut self) {
        self.0.wind_down();
    }
}
