//! Takes out of a long plan the faults that its failure does not need.
//!
//! A fault aims at the nth step, and misses once an earlier fault has gone. So besides leaving faults out, this aims
//! what is left anew.

use super::faults::STEPS_AN_OPERATION;
use crate::Case;
use rand::{Rng as _, RngExt};
use std::{ops::Range, time::Duration};
use zksim_sim::{FaultPlan, Moment, Rng, Stream, Trigger};

/// How many plans that are aimed anew are tried, for each fault that is left, before none is taken to be needless.
const TRIES_A_FAULT: usize = 120;
/// The most faults that a failure commonly needs.
const FEW: usize = 4;

/// `plan` without some of its faults. One that followed them gets the trigger of the first.
pub(super) fn without(plan: &FaultPlan, faults: Range<usize>) -> FaultPlan {
    let mut rest = plan.clone();
    let when = rest.drain(faults.clone()).map(|fault| fault.when).rfind(|when| !when.follows());
    if let (Some(when), Some(next)) = (when, rest.get_mut(faults.start).filter(|next| next.when.follows())) {
        next.when = when;
    }
    rest
}

/// Leaves out ever shorter stretches of the plan, in one pass for each length. It stops once `fails` returns `None`.
pub(super) fn leave_out(mut best: Case, fails: &mut impl FnMut(&Case) -> Option<bool>) -> Case {
    let mut length = best.run.faults.len();
    while length > 0 {
        let mut end = best.run.faults.len();
        while end > 0 {
            let start = end.saturating_sub(length);
            let shorter = best.clone().with_faults(without(&best.run.faults, start..end));
            match fails(&shorter) {
                Some(true) => best = shorter,
                Some(false) => {}
                None => return best,
            }
            end = start;
        }
        length = if length == 1 { 0 } else { length.div_ceil(2) };
    }
    best
}

/// Tries parts of the plan at other steps and under other timings. It stops once `fails` returns `None`.
pub(super) fn aim_anew(mut best: Case, fails: &mut impl FnMut(&Case) -> Option<bool>) -> Case {
    let (mut rng, mut tries) = (Stream::Faults.of(!best.seed()), 0);
    while best.run.faults.len() > 1 && tries < TRIES_A_FAULT * best.run.faults.len() {
        let part = part_of(&best, &mut rng);
        match fails(&part) {
            Some(true) => (best, tries) = (leave_out(part, fails), 0),
            Some(false) => tries += 1,
            None => break,
        }
    }
    best
}

fn part_of(case: &Case, rng: &mut Rng) -> Case {
    let (mut part, count) = (case.clone(), case.run.faults.len());
    let plan = &mut part.run.faults;
    if rng.random() {
        let kept = rng.random_range(1..=FEW.min(count - 1));
        // The last fault is needed, or it would have gone, and those that lead up to it are likely to be.
        let end = if rng.random() { count } else { rng.random_range(kept..=count) };
        plan.truncate(end);
        *plan = without(plan, 0..end - kept);
    } else {
        let needless = rng.random_range(0..count);
        *plan = without(plan, needless..needless + 1);
    }
    let steps = STEPS_AN_OPERATION.saturating_mul(case.load.rounds).saturating_mul(case.run.clients as u32);
    for (position, fault) in plan.iter_mut().enumerate() {
        match &mut fault.when {
            when if position == 0 && when.follows() => {
                *when = Trigger::On { moment: Moment::Step, nth: rng.random_range(1..=steps), delay: Duration::ZERO };
            }
            Trigger::On { nth, .. } if rng.random() => *nth = rng.random_range(1..=nth.saturating_add(2)),
            Trigger::Then { nth, .. } if rng.random_ratio(1, 3) => *nth = rng.random_range(1..=nth.saturating_add(2)),
            _ => {}
        }
    }
    if rng.random() {
        (part.drawn_from, part.run.seed) = (Some(case.seed()), u64::from(rng.next_u32() >> 12));
    }
    part
}
