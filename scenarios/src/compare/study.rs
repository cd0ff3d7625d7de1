//! Which runs a comparison makes, and how their figures become rows.

use super::limits::MAX_WORK;
use super::point::{Point, distinct};
use super::{CompareError, Comparison, LockKind, Measurement};
use crate::{Catalogue, Load, Scenario};
use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::Duration,
};
use strum::VariantArray;
use zksim_reports::{LoadPoint, Sample};

/// The loads of a curve, as shares of the lock's greatest rate. It ends with the first that overloads the lock.
const CURVE: [f64; 11] = [0.05, 0.2, 0.4, 0.6, 0.75, 0.85, 0.95, 1.1, 1.4, 2.0, 3.0];

/// A lock in a comparison.
pub(super) struct Entrant {
    pub scenario: Scenario,
    pub kind: Option<LockKind>,
    /// Which colour it has.
    series: usize,
}

/// One lock at one point.
pub(super) type Job<'a> = (&'a Entrant, &'a Point);

impl Entrant {
    pub fn figures(&self, point: &Point, samples: &[Sample]) -> Measurement {
        Measurement {
            lock: self.scenario.name.clone(),
            series: self.series,
            ..point.describe(Measurement::of(samples))
        }
    }
}

impl Comparison {
    pub(super) fn entrants(&self) -> Vec<Entrant> {
        let catalogue = Catalogue::built_in();
        let shipped = distinct(&self.locks).into_iter().map(|kind| {
            let entry = catalogue.find(&format!("lock/{kind}")).expect("each kind is built in");
            Entrant { scenario: entry.scenario().named(kind.to_string()), kind: Some(*kind), series: *kind as usize }
        });
        let other = |(series, scenario): (usize, &Scenario)| Entrant { scenario: scenario.clone(), kind: None, series };
        shipped.chain((LockKind::VARIANTS.len()..).zip(&self.other_locks).map(other)).collect()
    }

    /// Measures each lock at each combination of the settings, on simulated servers.
    pub fn run(&self) -> Result<Vec<Measurement>, CompareError> {
        self.validate()?;
        self.run_at(&self.entrants(), &self.points(Duration::MAX))
    }

    pub(super) fn run_at(&self, entrants: &[Entrant], points: &[Point]) -> Result<Vec<Measurement>, CompareError> {
        let mut rows = measure_all(entrants, points, |jobs| in_parallel(jobs, |job| self.measure(job, None)))?;
        let jobs = jobs(entrants, points);
        let calm = |(entrant, point): Job| {
            let is_it = |row: &&Measurement| row.swept == point.swept && row.lock == entrant.scenario.name;
            rows.iter().find(is_it).expect("each job has a row")
        };
        let failovers = in_parallel(if self.failover { &jobs } else { &[] }, |job| {
            let calm = calm(job);
            let crash_at = Duration::from_secs_f64(calm.acquires as f64 / calm.grants_per_second / 3.0);
            Ok(Measurement { failover: true, ..self.measure(job, Some(crash_at))?.with_capacity_of(calm) })
        })?;
        if self.load_curves {
            let focus = zksim_reports::focus(&rows);
            let jobs: Vec<_> = jobs.iter().copied().filter(|(_, point)| point.swept == focus).collect();
            let curves = in_parallel(&jobs, |job| self.load_curve(job, calm(job).max_grants_per_second))?;
            rows.iter_mut().filter(|row| row.swept == focus).zip(curves).for_each(|(row, it)| row.load_curve = it);
        }
        rows.extend(failovers);
        Ok(rows)
    }

    fn measure(&self, (entrant, point): Job, crash_at: Option<Duration>) -> Result<Measurement, CompareError> {
        let seeds = (0..self.seeds).map(|step| self.seed.wrapping_add(step.into()));
        let samples: Result<Vec<_>, _> = seeds.map(|seed| entrant.simulate(point, seed, crash_at)).collect();
        Ok(entrant.figures(point, &samples?))
    }

    fn load_curve(&self, (entrant, point): Job, greatest_rate: f64) -> Result<Vec<LoadPoint>, CompareError> {
        let mut curve: Vec<LoadPoint> = Vec::new();
        for offered in CURVE.map(|share| share * greatest_rate) {
            let Ok(rate) = offered.try_into() else { continue };
            let mut point =
                Point { load: Load { rate: Some(rate), think: Duration::ZERO, ..point.load }, ..point.clone() };
            point.choose_rounds(Duration::MAX);
            if curve.last().is_some_and(|last| last.is_overloaded) || entrant.bounded_work(&point).is_err() {
                continue;
            }
            let figures = Measurement::of(&[entrant.simulate(&point, self.seed, None)?]);
            let Measurement { wait_p50_ms, wait_p99_ms, overloaded, .. } = figures;
            curve.push(LoadPoint { offered, wait_p50_ms, wait_p99_ms, is_overloaded: overloaded });
        }
        Ok(curve)
    }
}

fn jobs<'a>(entrants: &'a [Entrant], points: &'a [Point]) -> Vec<Job<'a>> {
    points.iter().flat_map(|point| entrants.iter().map(move |entrant| (entrant, point))).collect()
}

/// A row for each lock at each point, with its greatest rate from the saturated form of that point.
pub(super) fn measure_all(
    entrants: &[Entrant],
    points: &[Point],
    measure: impl FnOnce(&[Job]) -> Result<Vec<Measurement>, CompareError>,
) -> Result<Vec<Measurement>, CompareError> {
    let all = distinct(points.iter().cloned().chain(points.iter().map(Point::saturated)));
    let rows = measure(&jobs(entrants, &all))?;
    let at = |point: &Point| rows.chunks(entrants.len()).zip(&all).find(|(_, it)| *it == point).map(|(rows, _)| rows);
    let pairs = points.iter().filter_map(|point| Some(at(point)?.iter().zip(at(&point.saturated())?))).flatten();
    Ok(pairs.map(|(row, saturated)| row.clone().with_capacity_of(saturated)).collect())
}

/// The results in the order of `jobs`, or the first error in that order. All workers together keep to one run's memory.
fn in_parallel<T: Send>(
    jobs: &[Job],
    work: impl Fn(Job) -> Result<T, CompareError> + Sync,
) -> Result<Vec<T>, CompareError> {
    let sizes = jobs.iter().map(|(entrant, point)| entrant.bounded_work(point).unwrap_or(MAX_WORK));
    let room = (MAX_WORK / sizes.fold(1.0, f64::max)) as usize;
    let workers = thread::available_parallelism().map_or(1, usize::from).min(room).min(jobs.len()).max(1);
    let (next, log) = (AtomicUsize::new(0), tracing::dispatcher::get_default(Clone::clone));
    let take_jobs = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|place| *place < jobs.len());
        let run = |place: usize| (place, work(jobs[place]).inspect_err(|_| next.store(jobs.len(), Relaxed)));
        tracing::dispatcher::with_default(&log, || places.map(run).collect::<Vec<_>>())
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(take_jobs)).collect();
        workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}
