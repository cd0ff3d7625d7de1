//! Makes a failing run smaller: faults first, then clients, operations and time.

use crate::Case;
use proptest::strategy::ValueTree;
use std::{fmt::Debug, sync::Arc, time::Duration};
use zksim_sim::{ClusterConfig, Fault, FaultPlan, Trigger};

type Simpler<T> = Arc<dyn Fn(&T) -> Vec<T>>;

/// Tries the simpler forms of a value in turn, and starts again from each one that still fails.
#[derive(Clone)]
pub struct Shrinker<T> {
    best: T,
    on_trial: Option<T>,
    untried: std::vec::IntoIter<T>,
    is_exhausted: bool,
    simpler: Simpler<T>,
}

impl<T> Shrinker<T> {
    pub(super) fn new(value: T, simpler: impl Fn(&T) -> Vec<T> + 'static) -> Self {
        Self {
            best: value,
            on_trial: None,
            untried: Vec::new().into_iter(),
            is_exhausted: false,
            simpler: Arc::new(simpler),
        }
    }
}

impl<T: Clone + Debug> ValueTree for Shrinker<T> {
    type Value = T;

    fn current(&self) -> T {
        self.on_trial.as_ref().unwrap_or(&self.best).clone()
    }

    fn simplify(&mut self) -> bool {
        if self.is_exhausted {
            return false;
        }
        if let Some(still_failing) = self.on_trial.take() {
            self.best = still_failing;
        }
        self.untried = (self.simpler)(&self.best).into_iter();
        self.on_trial = self.untried.next();
        self.on_trial.is_some()
    }

    fn complicate(&mut self) -> bool {
        // Going back to the best is a change too, after which proptest moves on to a test's other arguments.
        let had_one = self.on_trial.is_some();
        self.on_trial = self.untried.next();
        self.is_exhausted = self.on_trial.is_none();
        had_one
    }
}

/// The smallest form of `case` that `fails` accepts. It stops early once `fails` returns `None`.
pub(crate) fn shrink(case: Case, fewest_clients: usize, mut fails: impl FnMut(&Case) -> Option<bool>) -> Case {
    let mut shrinker = Shrinker::new(case, move |case| simpler_cases(case, fewest_clients));
    shrinker.simplify();
    while let Some(failed) = shrinker.on_trial.as_ref().and_then(&mut fails) {
        if failed {
            shrinker.simplify()
        } else {
            shrinker.complicate()
        };
    }
    shrinker.best
}

/// Collects the edits of a value that change it.
struct Edits<'a, T> {
    of: &'a T,
    found: Vec<T>,
}

impl<'a, T: Clone + PartialEq> Edits<'a, T> {
    fn of(value: &'a T) -> Self {
        Self { of: value, found: Vec::new() }
    }

    fn add(&mut self, edit: impl FnOnce(&mut T)) {
        let mut edited = self.of.clone();
        edit(&mut edited);
        if edited != *self.of && self.found.last() != Some(&edited) {
            self.found.push(edited);
        }
    }
}

fn fewer_faults(plan: &FaultPlan) -> Vec<FaultPlan> {
    let mut edits = Edits::of(plan);
    edits.add(Vec::clear);
    edits.found.extend(plan.iter().filter(|_| plan.len() > 2).map(|fault| vec![fault.clone()]));
    for position in (0..plan.len()).rev() {
        edits.add(|plan| _ = plan.remove(position));
        // The next fault may have needed only this one's trigger.
        if let Some(Fault { when: Trigger::After(_), .. }) = plan.get(position + 1) {
            edits.add(|plan| {
                let when = plan.remove(position).when;
                plan[position].when = when;
            });
        }
    }
    edits.found
}

fn half(duration: Duration) -> Duration {
    Duration::from_millis(duration.as_millis() as u64 / 2)
}

fn shorter_faults(plan: &FaultPlan) -> Vec<FaultPlan> {
    let mut edits = Edits::of(plan);
    for (position, fault) in plan.iter().enumerate() {
        match fault.when {
            Trigger::On { moment, nth, delay } => {
                edits.add(|plan| plan[position].when = Trigger::On { moment, nth, delay: Duration::ZERO });
                for nth in [1, nth.div_ceil(2), nth.saturating_sub(1).max(1)] {
                    edits.add(|plan| plan[position].when = Trigger::On { moment, nth, delay });
                }
            }
            Trigger::At(time) => edits.add(|plan| plan[position].when = Trigger::At(half(time))),
            Trigger::After(delay) => edits.add(|plan| plan[position].when = Trigger::After(half(delay))),
        }
        if fault.lasts > Duration::from_millis(100) {
            edits.add(|plan| plan[position].lasts = half(fault.lasts));
        }
    }
    edits.found
}

pub(super) fn simpler_plans(plan: &FaultPlan) -> Vec<FaultPlan> {
    [fewer_faults(plan), shorter_faults(plan)].concat()
}

pub(super) fn simpler_clusters(cluster: &ClusterConfig) -> Vec<ClusterConfig> {
    let mut edits = Edits::of(cluster);
    edits.add(|cluster| cluster.servers = cluster.servers.min(3));
    edits.add(|cluster| cluster.hiccup_percent = 0);
    edits.add(|cluster| cluster.skew = 1);
    edits.found
}

pub(super) fn simpler_cases(case: &Case, fewest_clients: usize) -> Vec<Case> {
    let mut edits = Edits::of(case);
    for plan in fewer_faults(&case.run.faults) {
        edits.add(|case| case.run.faults = plan);
    }
    // Only a counter near its limit is drawn; a preset that a scenario gives may be what its workload stands on.
    edits.add(|case| case.run.cluster.presets.retain(|preset| preset.sequence < i32::MAX / 2));
    for clients in [fewest_clients, fewest_clients + 1, case.run.clients / 2, case.run.clients - 1] {
        edits.add(|case| case.run.clients = clients.max(fewest_clients).min(case.run.clients));
    }
    for rounds in [1, case.load.rounds / 2, case.load.rounds - 1] {
        edits.add(|case| case.load.rounds = rounds.max(1));
    }
    edits.add(|case| case.load.varied = false);
    for cluster in simpler_clusters(&case.run.cluster) {
        edits.add(|case| case.run.cluster = cluster);
    }
    edits.add(|case| case.load.think = Duration::ZERO);
    for hold in [Duration::from_millis(20), half(case.load.hold).max(Duration::from_millis(20))] {
        edits.add(|case| case.load.hold = hold.min(case.load.hold));
    }
    for plan in shorter_faults(&case.run.faults) {
        edits.add(|case| case.run.faults = plan);
    }
    edits.found
}
