//! Makes a failing run smaller: faults first, then clients, operations and time.

use crate::{Case, Scenario};
use proptest::strategy::ValueTree;
use std::{cell::RefCell, fmt::Debug, sync::Arc, time::Duration};
use zksim_sim::{ClusterConfig, Fault, FaultPlan, Trigger};

/// Each of the three stages is bounded by work and not by time, so that its result is the same on every machine.
const STEPS_A_STAGE: u64 = 1_200_000;
/// What a run costs before its first step, in steps.
const STEPS_A_RUN: u64 = 1_000;
/// A story with more faults than this is hard to follow.
const TELLABLE_FAULTS: usize = 3;
/// How many later seeds may be looked at for a failure with fewer.
const OTHER_SEEDS: u64 = 5_000;
/// How many moments earlier or later a fault is tried once another has been taken away.
const MAX_SHIFT: i32 = 12;
/// How many other timings a smaller run is given to fail in.
const OTHER_TIMINGS: u64 = 24;

/// With more faults than this, as a long script may have, there are too many ways to retime them.
const FEW_FAULTS: usize = 12;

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

/// The last of the ever `simpler` forms of `case` that `fails` accepts. It stops early once `fails` returns `None`.
fn descend(
    case: Case,
    simpler: impl Fn(&Case) -> Vec<Case> + 'static,
    fails: &mut impl FnMut(&Case) -> Option<bool>,
) -> Case {
    let mut shrinker = Shrinker::new(case, simpler);
    shrinker.simplify();
    while let Some(failed) = shrinker.on_trial.as_ref().and_then(&mut *fails) {
        if failed {
            shrinker.simplify()
        } else {
            shrinker.complicate()
        };
    }
    shrinker.best
}

/// The smallest run of `scenario` that could be found to fail as `case` does.
///
/// `trial` says whether a run does so, and how many steps it took.
pub(crate) fn shrink(scenario: &Scenario, case: Case, trial: impl FnMut(&Case) -> Option<(bool, u64)>) -> Case {
    let (fewest_clients, seed, trial) = (scenario.workload.fewest_clients(), case.seed(), RefCell::new(trial));
    let within = |mut budget: u64| {
        let (trial, mut runs) = (&trial, 0);
        move |case: &Case| {
            // However long its runs, a failure is worth a few tries.
            runs += 1;
            let (fails, steps) = (budget > 0 || runs <= 20).then(|| trial.borrow_mut()(case))??;
            budget = budget.saturating_sub(STEPS_A_RUN + steps);
            Some(fails)
        }
    };
    let smaller = move |case: &Case| smaller_cases(case, fewest_clients);
    let mut best = descend(case, smaller, &mut within(STEPS_A_STAGE));

    // In a storm, each fault may owe its aim to all those before it. A seed with a calmer plan then does better.
    let mut fails = within(STEPS_A_STAGE);
    let others = (1..=OTHER_SEEDS).map(|later| scenario.case(seed.wrapping_add(later)));
    for other in others.filter(|other| other.run.faults.len() <= 2 * TELLABLE_FAULTS) {
        match (best.run.faults.len() > TELLABLE_FAULTS).then(|| fails(&other)).flatten() {
            None => break,
            Some(false) => {}
            Some(true) => {
                let other = descend(Case { drawn_from: Some(seed), ..other }, smaller, &mut fails);
                best = std::cmp::min_by_key(best, other, |case| case.run.faults.len());
            }
        }
    }
    descend(best, move |case| simpler_cases(case, fewest_clients), &mut within(STEPS_A_STAGE))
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
    if plan.len() > 3 {
        let (early, late) = plan.split_at(plan.len() / 2);
        edits.found.extend([early.to_vec(), late.to_vec()]);
    }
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

/// Taking a fault away changes the count of the moments after it, so these do that and aim the others anew.
fn retimed_faults(plan: &FaultPlan) -> Vec<FaultPlan> {
    let shifted = |faults: &[Fault], by: i32| {
        let mut plan = faults.to_vec();
        for fault in &mut plan {
            if let Trigger::On { nth, .. } = &mut fault.when {
                *nth = nth.saturating_add_signed(by).max(1);
            }
        }
        plan
    };
    let mut edits = Edits::of(plan);
    for by in (1..=MAX_SHIFT).flat_map(|by| [-by, by]).filter(|_| (2..=FEW_FAULTS).contains(&plan.len())) {
        for position in 0..plan.len() {
            edits.add(|edited| *edited = shifted(&plan[position..=position], by));
            if plan.len() > 2 {
                edits.add(|edited| *edited = shifted(&[&plan[..position], &plan[position + 1..]].concat(), by));
            }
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

/// The forms of `case` that have less in them: faults, clients, operations or servers.
fn smaller_cases(case: &Case, fewest_clients: usize) -> Vec<Case> {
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
    for cluster in simpler_clusters(&case.run.cluster) {
        edits.add(|case| case.run.cluster = cluster);
    }
    edits.found
}

pub(super) fn simpler_cases(case: &Case, fewest_clients: usize) -> Vec<Case> {
    let smaller = smaller_cases(case, fewest_clients);
    let mut edits = Edits { of: case, found: smaller.clone() };
    edits.add(|case| case.load.varied = false);
    edits.add(|case| case.load.think = Duration::ZERO);
    for hold in [Duration::from_millis(20), half(case.load.hold).max(Duration::from_millis(20))] {
        edits.add(|case| case.load.hold = hold.min(case.load.hold));
    }
    for plan in [shorter_faults(&case.run.faults), retimed_faults(&case.run.faults)].concat() {
        edits.add(|case| case.run.faults = plan);
    }
    // A fault or a client may have done no more than shift the timing, which another seed can do without it.
    if case.run.faults.len() <= FEW_FAULTS {
        for other in 1..=OTHER_TIMINGS {
            edits.found.extend(smaller.iter().cloned().map(|mut smaller| {
                (smaller.drawn_from, smaller.run.seed) = (Some(case.seed()), case.run.seed.wrapping_add(other));
                smaller
            }));
        }
    }
    edits.found
}
