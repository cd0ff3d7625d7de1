//! Puts the checkers' findings together.

use super::{Checker, Coverage, Property, Violation, progress::Progress};
use crate::{
    Map,
    history::{EventKind, History, Remark},
};

/// Judges a run by `checkers`, and by what no run may do: hang, panic, or break the simulator's own invariants.
/// Returns what it broke first.
pub fn judge(history: &History, checkers: &[Box<dyn Checker>]) -> (Option<Violation>, Coverage) {
    let mut coverage = Coverage::default();
    let mut violations = Vec::new();
    let mut kinds = Map::default();
    for (id, event) in history.iter() {
        match &event.kind {
            EventKind::FaultBegan(fault, injected) => _ = kinds.insert(*fault, injected.kind),
            EventKind::FaultFired(fault) => *coverage.faults_fired.entry(kinds[fault]).or_default() += 1,
            EventKind::Note { note, .. } => match note.get() {
                Some(Remark::Sometimes(name, is_met)) => {
                    *coverage.sometimes.entry(name.clone()).or_default() += u64::from(*is_met);
                }
                Some(Remark::Called(name, succeeded)) => coverage.count_call(name, *succeeded),
                Some(Remark::Excused(why)) => coverage.count_excuse(why),
                _ => {}
            },
            EventKind::Broken { property, summary, identity } => {
                let identity = (**identity).clone();
                violations.push(Violation { identity, ..Violation::new(property.clone(), id, &**summary) });
            }
            _ => {}
        }
    }
    coverage.judged.extend(history.assertions.iter().map(|(name, count)| (Property::Named(name.clone()), *count)));
    violations.extend(Progress.check(history, &mut coverage).err());
    violations.extend(checkers.iter().filter_map(|checker| checker.check(history, &mut coverage).err()));
    // Once the simulator has gone wrong, nothing else in the run can be believed.
    let first =
        violations.into_iter().min_by_key(|violation| (violation.property != Property::Simulator, violation.at));
    (first, coverage)
}
