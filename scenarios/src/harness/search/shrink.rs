//! Makes a failing run smaller, and keeps its failure.

use super::fewer_faults::{aim_anew, leave_out};
use super::simpler::{Fixed, lighter_cases, simpler_cases, smaller_cases};
use crate::{Case, Scenario};
use proptest::strategy::ValueTree;
use std::{cell::RefCell, fmt::Debug, sync::Arc};

/// Each stage is bounded by work and not by time, so that its result is the same on every machine.
const STEPS_A_STAGE: u64 = 1_200_000;
/// What a run costs before its first step, in steps.
const STEPS_A_RUN: u64 = 1_000;
/// How much more a step counts when an adapter runs the code. It takes far longer still.
const ADAPTER_WEIGHT: u64 = 4;
/// A story with more faults than this is hard to follow.
const TELLABLE_FAULTS: usize = 3;
/// How many later seeds may be looked at for a failure with fewer.
const OTHER_SEEDS: u64 = 5_000;
/// More rounds than a seed draws.
const MANY_ROUNDS: u32 = 4;

type Simpler<T> = Arc<dyn Fn(&T) -> Vec<T>>;
type Filter<T> = Arc<dyn Fn(&T) -> bool>;

/// Tries the simpler forms of a value in turn, and starts again from each one that still fails.
#[derive(Clone)]
pub struct Shrinker<T> {
    best: T,
    on_trial: Option<T>,
    untried: std::vec::IntoIter<T>,
    is_exhausted: bool,
    simpler: Simpler<T>,
    is_worth_trying: Filter<T>,
}

impl<T> Shrinker<T> {
    pub(super) fn new(value: T, simpler: impl Fn(&T) -> Vec<T> + 'static) -> Self {
        Self {
            best: value,
            on_trial: None,
            untried: Vec::new().into_iter(),
            is_exhausted: false,
            simpler: Arc::new(simpler),
            is_worth_trying: Arc::new(|_| true),
        }
    }

    /// Offers only the forms that pass `test`.
    pub(super) fn only(self, test: impl Fn(&T) -> bool + 'static) -> Self {
        Self { is_worth_trying: Arc::new(test), ..self }
    }

    fn try_next(&mut self) {
        self.on_trial = self.untried.find(|form| (self.is_worth_trying)(form));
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
        self.try_next();
        self.on_trial.is_some()
    }

    fn complicate(&mut self) -> bool {
        // Going back to the best is a change too, after which proptest moves on to a test's other arguments.
        let had_one = self.on_trial.is_some();
        self.try_next();
        self.is_exhausted = self.on_trial.is_none();
        had_one
    }
}

/// The last of the ever `simpler` forms of `case` that `fails` accepts. It stops early once `fails` returns `None`.
fn descend(
    mut best: Case,
    simpler: impl Fn(&Case) -> Vec<Case>,
    fails: &mut impl FnMut(&Case) -> Option<bool>,
) -> Case {
    loop {
        match simpler(&best).into_iter().map_while(|case| Some((fails(&case)?, case))).find(|(failed, _)| *failed) {
            Some((_, case)) => best = case,
            None => return best,
        }
    }
}

/// The smallest run of `scenario` that could be found to fail as `case` does.
///
/// `trial` says whether a run does so, and how many steps it took.
pub(crate) fn shrink(scenario: &Scenario, case: Case, trial: impl FnMut(&Case) -> Option<(bool, u64)>) -> Case {
    let (fixed, seed, trial) = (&Fixed::by(scenario), case.seed(), RefCell::new(trial));
    let weight = if scenario.adapter.is_some() { ADAPTER_WEIGHT } else { 1 };
    let within = |mut budget: u64| {
        let (trial, mut runs) = (&trial, 0);
        move |case: &Case| {
            // However long its runs, a failure is worth a few tries.
            runs += 1;
            let (fails, steps) = (budget > 0 || runs <= 20).then(|| trial.borrow_mut()(case))??;
            budget = budget.saturating_sub(weight * (STEPS_A_RUN + steps));
            Some(fails)
        }
    };
    // A large run uses up a stage in a few tries, and its faults aim at steps that a small run never reaches. So the
    // failure is first looked for in small runs with plans of their own.
    let (mut scenario, mut best) = (scenario.clone(), case);
    let usual_clients = fixed.fewest_clients.max(*scenario.workload.usual_clients().end());
    if (best.run.clients > usual_clients || best.load.rounds > MANY_ROUNDS)
        && scenario.sweep.is_none()
        && best.run.roles.is_empty()
    {
        let (rounds, most) = (best.load.rounds.min(MANY_ROUNDS), usual_clients.min(best.run.clients));
        let found = (fixed.fewest_clients..=most).find_map(|clients| {
            let (small, mut fails) = (scenario.clone().clients(clients).rounds(rounds), within(STEPS_A_STAGE / 2));
            let mut own = best.clone();
            (own.run.clients, own.load.rounds) = (clients, rounds);
            let others =
                (0..OTHER_SEEDS).map(|later| Case { drawn_from: Some(seed), ..small.case(seed.wrapping_add(later)) });
            let mut tried = [own].into_iter().chain(others).map_while(|case| Some((fails(&case)?, case)));
            tried.find(|(failed, _)| *failed).map(|(_, case)| (small.clone(), case))
        });
        match found {
            Some(found) => (scenario, best) = found,
            None => best = descend(best, move |case| lighter_cases(case, fixed), &mut within(STEPS_A_STAGE)),
        }
    }
    let smaller = move |case: &Case| smaller_cases(case, fixed);
    if !fixed.plan {
        best = leave_out(best, &mut within(STEPS_A_STAGE));
    }
    best = descend(best, smaller, &mut within(STEPS_A_STAGE));
    if !fixed.plan {
        best = aim_anew(best, &mut within(2 * STEPS_A_STAGE));
    }

    // The failure may have a shorter way to it than any part of this plan.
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
    descend(best, move |case| simpler_cases(case, fixed), &mut within(STEPS_A_STAGE))
}
