use super::{Checker, Coverage, Property, Violation};
use crate::{
    Set,
    history::{Ending, History, Mirror, Note},
};

/// When every client has finished and all is at rest, no ephemeral node or watch is left that nobody
/// [claims](Note::Claims). Sessions stay open to the end of a run, so closing them hides nothing.
#[derive(Clone, Copy, Debug)]
pub struct NoOrphans;

impl Checker for NoOrphans {
    fn property(&self) -> Property {
        Property::NoOrphans
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        if history.ending != Ending::Finished {
            return Ok(());
        }
        let claim = |(_, _, note)| if let Note::Claims(path) = note as &Note { Some(path.clone()) } else { None };
        let claimed: Set<_> = history.notes().filter_map(claim).collect();
        let violation = |summary| Violation::new(self.property(), history.last(), summary);
        for (path, node) in Mirror::at(history, history.last()).nodes {
            if let Some(session) = node.owner.filter(|_| !claimed.contains(&path)) {
                let owner = history.session_owners().get(&session).map_or("a session".into(), ToString::to_string);
                return Err(violation(format!("{owner} left the node {path} behind")).because([node.created]));
            }
        }
        match history.watches_left.iter().find(|(_, path)| !claimed.contains(path)) {
            Some((client, path)) => Err(violation(format!("{client} left a watch on {path} behind"))),
            None => Ok(()),
        }
    }
}
