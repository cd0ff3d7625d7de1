use super::{Checker, Coverage, Property, Violation};
use crate::{
    Map, SessionId,
    history::{ClientId, Ending, EventId, EventKind, History, Mirror, Waiting},
};

/// How many stuck clients a summary describes.
const DESCRIBED: usize = 3;

/// After healing, every call returns. A failure says who waits on which node, and who owns it.
#[derive(Clone, Copy, Debug)]
pub struct Progress;

struct Scene<'a> {
    history: &'a History,
    tree: Mirror,
    owners: Map<SessionId, ClientId>,
    evidence: Vec<EventId>,
}

impl Scene<'_> {
    fn describe(&mut self, waiting: &Waiting) -> String {
        let client = waiting.client;
        let last_note = self.history.notes().rfind(|(_, noter, _)| *noter == client);
        self.evidence.extend(last_note.map(|(id, ..)| id));
        if waiting.busy {
            let last_request = self.history.events.iter().rev().find_map(|event| match &event.kind {
                EventKind::Call { client: caller, request, .. } if *caller == client => Some(request),
                _ => None,
            });
            let Some(request) = last_request else { return format!("{client} keeps trying and gets nowhere") };
            let node = request.ops().first().filter(|op| self.tree.nodes.contains_key(op.path()));
            let whose = node.map(|op| format!(", {}", self.whose(op.path(), client))).unwrap_or_default();
            return format!("{client} keeps sending {request}{whose}");
        }
        match waiting.watches.first() {
            Some(path) => format!("{client} waits on {path}, {}", self.whose(path, client)),
            None => format!("{client} waits with no watch, request or timer that could wake it"),
        }
    }

    fn whose(&mut self, path: &str, waiter: ClientId) -> String {
        let Some(node) = self.tree.nodes.get(path) else { return "which does not exist".into() };
        self.evidence.push(node.created);
        match node.owner.and_then(|session| self.owners.get(&session)) {
            Some(owner) if *owner == waiter => "which it owns itself".into(),
            Some(owner) => format!("which {owner} owns"),
            None => "which nobody owns".into(),
        }
    }
}

impl Checker for Progress {
    fn property(&self) -> Property {
        Property::Progress
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let violation = |summary| Violation::new(self.property(), history.last(), summary);
        match &history.ending {
            Ending::Spinning(client) => Err(violation(format!("{client} runs on and on without letting time pass"))),
            Ending::Stuck(stuck) => {
                let (tree, owners) = (Mirror::at(history, history.last()), history.session_owners());
                let mut scene = Scene { history, tree, owners, evidence: Vec::new() };
                let mut parts: Vec<_> = stuck.iter().take(DESCRIBED).map(|waiting| scene.describe(waiting)).collect();
                if stuck.len() > DESCRIBED {
                    parts.push(format!("{} more are stuck", stuck.len() - DESCRIBED));
                }
                Err(violation(format!("with no fault left, {}", parts.join("; "))).because(scene.evidence))
            }
            _ => Ok(()),
        }
    }
}
