//! The simpler forms of a case, a plan and an ensemble, in the order in which shrinking tries them.

use super::fewer_faults::without;
use crate::{Case, Faults, Scenario};
use std::time::Duration;
use zksim_models::history::ClientId;
use zksim_sim::{ClientPick, ClusterConfig, Fault, FaultPlan, RunConfig, Trigger};

/// How many moments earlier or later a fault is tried once the timing has changed.
pub(crate) const MAX_SHIFT: i32 = 12;
/// How many other timings a smaller run is given to fail in.
const OTHER_TIMINGS: u64 = 24;
/// With more faults than this, as a long script may have, there are too many ways to retime them.
const FEW_FAULTS: usize = 12;

/// What shrinking must leave alone: the ensemble as far as a scenario fixes it, and all that a test's own code may
/// count on.
#[derive(Clone, Debug, Default)]
pub(super) struct Fixed {
    pub fewest_clients: usize,
    fewest_of_each_role: Vec<usize>,
    pub plan: bool,
    servers: bool,
    skew: bool,
    hiccups: bool,
    presets: bool,
}

impl Fixed {
    pub fn by(Scenario { definition, workload, .. }: &Scenario) -> Self {
        let (cluster, is_free_form) = (&definition.cluster, workload.is_free_form());
        Self {
            fewest_clients: definition.clients.filter(|_| is_free_form).unwrap_or(workload.fewest_clients()),
            fewest_of_each_role: workload.roles().iter().map(|(_, counts)| *counts.start()).collect(),
            plan: is_free_form && matches!(definition.faults, Faults::Scripted(_)),
            servers: cluster.fixed_servers().is_some(),
            skew: cluster.skew.is_some(),
            hiccups: cluster.hiccup_percent.is_some(),
            presets: cluster.presets.is_some(),
        }
    }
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

    fn add_unless(&mut self, is_fixed: bool, edit: impl FnOnce(&mut T)) {
        if !is_fixed {
            self.add(edit);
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
        edits.add(|edited| *edited = without(plan, position..position + 1));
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
            Trigger::Then { .. } => {}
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

pub(super) fn simpler_clusters(cluster: &ClusterConfig, fixed: &Fixed) -> Vec<ClusterConfig> {
    let mut edits = Edits::of(cluster);
    edits.add_unless(fixed.presets, |cluster| cluster.presets.clear());
    edits.add_unless(fixed.servers, |cluster| cluster.servers = cluster.servers.min(3));
    edits.add_unless(fixed.hiccups, |cluster| cluster.hiccup_percent = 0);
    edits.add_unless(fixed.skew, |cluster| cluster.skew = 1);
    edits.found
}

/// Changes how many play a role. Each fault stays with the role that it struck.
fn set_count(run: &mut RunConfig, role: usize, count: usize) {
    let before = run.roles.clone();
    run.roles.0[role].1 = count;
    for pick in run.faults.iter_mut().filter_map(|fault| fault.action.client_mut()) {
        if let ClientPick::Number(id) = pick
            && let Some((role, number)) = before.place(ClientId(*id % run.clients as u32))
        {
            let earlier: usize = run.roles.0[..role].iter().map(|(_, count)| count).sum();
            *id = (earlier + number.min(run.roles.0[role].1.saturating_sub(1))) as u32;
        }
    }
    run.clients = run.roles.clients();
}

/// The forms of `case` with fewer clients or operations.
pub(super) fn lighter_cases(case: &Case, fixed: &Fixed) -> Vec<Case> {
    let (mut edits, rounds) = (Edits::of(case), case.load.rounds);
    let below = |count: usize, fewest: usize| {
        [fewest, fewest + 1, count / 2, count - count.div_ceil(8)].map(|fewer| fewer.max(fewest).min(count))
    };
    for fewer in below(case.run.clients, fixed.fewest_clients) {
        edits.add_unless(!case.run.roles.is_empty(), |case| case.run.clients = fewer);
    }
    let names_a_client =
        case.run.faults.iter().any(|fault| matches!(fault.action.client(), Some(ClientPick::Number(_))));
    for (role, ((_, count), fewest)) in case.run.roles.0.iter().zip(&fixed.fewest_of_each_role).enumerate() {
        for fewer in below(*count, *fewest) {
            edits.add_unless(fixed.plan && names_a_client, |case| set_count(&mut case.run, role, fewer));
        }
    }
    for fewer in [1, rounds / 2, rounds - rounds.div_ceil(8)] {
        edits.add(|case| case.load.rounds = fewer.max(1));
    }
    edits.found
}

/// The forms of `case` that have less in them: faults, clients, operations or servers.
pub(super) fn smaller_cases(case: &Case, fixed: &Fixed) -> Vec<Case> {
    let mut edits = Edits::of(case);
    for plan in fewer_faults(&case.run.faults) {
        edits.add_unless(fixed.plan, |case| case.run.faults = plan);
    }
    edits.found.extend(lighter_cases(case, fixed));
    for cluster in simpler_clusters(&case.run.cluster, fixed) {
        edits.add(|case| case.run.cluster = cluster);
    }
    edits.found
}

pub(super) fn simpler_cases(case: &Case, fixed: &Fixed) -> Vec<Case> {
    let smaller = smaller_cases(case, fixed);
    let mut edits = Edits { of: case, found: smaller.clone() };
    edits.add(|case| case.load.varied = false);
    edits.add(|case| case.load.think = Duration::ZERO);
    for hold in [Duration::from_millis(20), half(case.load.hold).max(Duration::from_millis(20))] {
        edits.add(|case| case.load.hold = hold.min(case.load.hold));
    }
    for plan in [shorter_faults(&case.run.faults), retimed_faults(&case.run.faults)].concat() {
        edits.add_unless(fixed.plan, |case| case.run.faults = plan);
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
