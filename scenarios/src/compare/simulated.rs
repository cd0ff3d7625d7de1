//! Measures a lock on a simulated ensemble, with its checkers on.

use super::limits::{MAX_STEPS, MAX_TIME};
use super::observer::{Observer, Readings};
use super::{CompareError, Comparison, LockKind, point::Point, study::Entrant};
use crate::families::lock::Attempts;
use crate::harness::campaign::{HUNG, watched};
use crate::workload::Schedule;
use crate::{Case, Cast, Demands, Property, Run, Scenario, Workload};
use std::{rc::Rc, sync::Arc, time::Duration};
use zksim_models::check::Checker;
use zksim_models::history::{ClientId, History, Time};
use zksim_reports::{Sample, Turn};
use zksim_sim::{ConfigError, Recording};

/// A lock's contenders, and after them an observer.
struct Observed {
    lock: Arc<dyn Workload>,
    point: Point,
    crash_at: Option<Duration>,
    readings: Readings,
}

impl Observed {
    fn compared_cast(&self, seed: u64) -> Option<Cast> {
        let observer = Rc::new(Observer::new(&self.point, self.crash_at, self.readings.clone()));
        let cast = self.lock.compared_cast(&self.point.case(seed), observer.clone())?;
        Some(cast.with_service(ClientId(self.point.clients as u32), async move |actor| observer.observe(actor).await))
    }
}

impl Workload for Observed {
    fn cast(&self, case: &Case) -> Cast {
        self.compared_cast(case.run.seed).expect("the comparison was validated")
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        self.lock.checkers(demands)
    }

    fn promises(&self) -> Vec<Property> {
        self.lock.promises()
    }
}

impl Entrant {
    fn observed(&self, point: &Point, crash_at: Option<Duration>) -> Observed {
        Observed { lock: self.scenario.workload.clone(), point: point.clone(), crash_at, readings: Readings::default() }
    }

    /// `None` if the lock's code never yields.
    fn run(&self, observed: Observed, seed: u64, recording: Recording) -> Option<Result<Run, ConfigError>> {
        let mut case = observed.point.case(seed);
        (case.run.clients, case.run.engine) = (case.run.clients + 1, self.scenario.engine);
        (case.run.limits.time, case.run.limits.steps) = (2 * MAX_TIME, MAX_STEPS);
        let scenario = Scenario { workload: Arc::new(observed), ..self.scenario.clone() }.scripted_faults([]);
        watched(move |pulse| scenario.run_case(&case, &zksim_sim::Observer { recording, pulse }))
    }

    pub fn simulate(&self, point: &Point, seed: u64, crash_at: Option<Duration>) -> Result<Sample, CompareError> {
        let (lock, clients) = (self.scenario.name.clone(), point.clients);
        let unfinished = |why| CompareError::Unfinished { lock: lock.clone(), clients, why };
        let observed = self.observed(point, crash_at);
        let readings = observed.readings.clone();
        let run = self.run(observed, seed, Recording::Checks).ok_or_else(|| unfinished(HUNG.into()))??;
        if let Some(violation) = run.violation {
            return Err(CompareError::Broken { lock, clients, violation: violation.into() });
        }
        let readings = readings.lock().expect("nothing panics under this lock").take();
        match (run.summary.undecided, readings) {
            (None, Some((start, sample))) => {
                let turns = turns(&run.history, start, &Schedule::new(&point.load, clients, seed));
                Ok(Sample { turns, has_rate: point.load.rate.is_some(), ..sample })
            }
            (undecided, _) => Err(unfinished(undecided.map_or("its clients ended early".into(), |it| it.why))),
        }
    }
}

/// In the order of their grants. A wait takes in the attempts that failed before its grant.
fn turns(history: &History, start: Time, schedule: &Schedule) -> Vec<Turn> {
    let since_start = |event| history.time_of(event) - start;
    let mut clients = vec![(0, None); history.clients];
    let mut turns = Vec::new();
    for attempt in Attempts::of(history).all.iter().filter(|attempt| history.time_of(attempt.requested) >= start) {
        let (round, asked) = &mut clients[attempt.client.index()];
        let due = *asked.get_or_insert(schedule.due(attempt.client, *round).unwrap_or(since_start(attempt.requested)));
        let Some(grant) = attempt.grant else { continue };
        let (arrival, granted) = (attempt.arrived.unwrap_or(attempt.requested).0 as u64, since_start(grant.at));
        let released = attempt.ended.map_or(granted, since_start);
        turns.push((grant.at, Turn { client: attempt.client, arrival, due, granted, released }));
        (*round, *asked) = (*round + 1, None);
    }
    turns.sort_unstable_by_key(|(grant, _)| *grant);
    turns.into_iter().map(|(_, turn)| turn).collect()
}

impl Comparison {
    /// Whether `scenario` is that of a lock.
    pub(crate) fn can_measure(scenario: &Scenario) -> bool {
        let (lock, point) = (scenario.workload.clone(), Self::default().points(Duration::MAX).swap_remove(0));
        Observed { lock, point, crash_at: None, readings: Readings::default() }.compared_cast(0).is_some()
    }

    /// The history of one lock at one number of clients, at the first seed and the first value of each sweep.
    /// [`Recording::Messages`] suits a timeline.
    pub fn history(&self, lock: LockKind, clients: usize, recording: Recording) -> Result<History, ConfigError> {
        let one = Self { locks: vec![lock], other_locks: Vec::new(), clients: vec![clients], ..self.clone() };
        one.validate()?;
        let (entrant, point) = (&one.entrants()[0], &one.points(Duration::MAX)[0]);
        Ok(entrant.run(entrant.observed(point, None), self.seed, recording).expect("shipped locks yield")?.history)
    }
}
