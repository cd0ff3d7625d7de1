use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{Change, EventKind, History};
use crate::zk::{SessionId, Set, sequence_number};
/// A producer that fills a segment of this many items puts no more into it, up to the first fault.
#[derive(Clone, Copy)]
pub struct SegmentsOf(pub u64);

impl Checker for SegmentsOf {
    fn property(&self) -> Property {
        Property::Named("segment-size".into())
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut filled: Set<(SessionId, &str)> = Set::default();
        for (id, event) in history.before_any_fault() {
            let EventKind::Commit(txn) = &event.kind else { continue };
            for change in txn.changes() {
                if let Change::Create { path, mode, .. } = change
                    && mode.is_sequential()
                {
                    let is_full = sequence_number(path).is_some_and(|position| position + 1 >= self.0);
                    if is_full && !filled.insert((txn.session, path.parent())) {
                        let summary = format!("a producer filled {}, and put another item into it", path.parent());
                        return Err(Violation::new(self.property(), id, summary));
                    }
                    coverage.count_judged(self.property(), 1);
                }
            }
        }
        Ok(())
    }
}
