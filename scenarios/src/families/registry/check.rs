use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::history::{Ending, History, Item, Mirror};
/// Once everyone has unregistered, no node holds a record.
#[derive(Clone, Copy, Debug)]
pub struct NoRecordsLeft;

impl Checker for NoRecordsLeft {
    fn property(&self) -> Property {
        Property::NoOrphans
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        if history.ending != Ending::Finished {
            return Ok(());
        }
        for (path, node) in Mirror::at(history, history.last()).nodes {
            if let Some(item) = Item::find(&node.data) {
                let summary = format!("everyone has unregistered, yet {path} still holds {item}");
                let violation = Violation::new(self.property(), history.last(), summary).of_kind("a record is left");
                return Err(violation.because([node.created]));
            }
        }
        Ok(())
    }
}
