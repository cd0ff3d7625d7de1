use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{ClientId, EventKind, History};
use crate::zk::{Map, Set, Zxid};
/// No write wakes more than this many clients. As the promise does, it holds up to the first fault.
#[derive(Clone, Copy)]
pub(super) struct FanOut(pub usize);

impl Checker for FanOut {
    fn property(&self) -> Property {
        Property::Named("fan-out".into())
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let mut woken: Map<Zxid, Set<ClientId>> = Map::default();
        for (id, event) in history.before_any_fault() {
            if let EventKind::Notified { client, event, cause: Some(cause) } = &event.kind {
                let clients = woken.entry(*cause).or_default();
                if clients.insert(*client) && clients.len() > self.0 {
                    let summary = format!("a write to {} woke more than {} clients", event.path, self.0);
                    return Err(Violation::new(self.property(), id, summary));
                }
            }
        }
        coverage.count_judged(self.property(), woken.len());
        Ok(())
    }
}
