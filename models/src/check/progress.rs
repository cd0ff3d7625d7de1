use super::{Checker, Coverage, Property, Violation};
use crate::{
    Map, NodePath, SessionId,
    history::{ClientId, Ending, EventId, EventKind, History, Mirror, MirrorNode, Note, ProcessChange, Waiting},
};

/// How many waits, or children of a node, a summary describes.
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
    /// Clients in the same plight are told together, so that the one that holds them all up is not crowded out.
    fn describe_all(&mut self, stuck: &[Waiting]) -> String {
        let mut groups: Map<_, Vec<&Waiting>> = Map::default();
        for waiting in stuck {
            groups.entry((waiting.busy, waiting.watches.first())).or_default().push(waiting);
        }
        // Whoever watches nothing is the likeliest cause of the others' waits.
        groups.sort_by_key(|(busy, watch), _| *busy || watch.is_some());
        let mut parts = Vec::new();
        for group in groups.values().take(DESCRIBED) {
            let others = match &group[1..] {
                [] => String::new(),
                [other] => format!(" (like {})", other.client),
                others => format!(" (like {} others)", others.len()),
            };
            group.iter().take(DESCRIBED).for_each(|waiting| self.cite_last_note(waiting.client));
            parts.push(format!("{}{others} {}", group[0].client, self.describe(group[0])));
        }
        match groups.values().skip(DESCRIBED).map(Vec::len).sum() {
            0 => {}
            1 => parts.push("1 more is stuck".into()),
            more => parts.push(format!("{more} more are stuck")),
        }
        parts.join("; ")
    }

    /// The words follow the client's name.
    fn describe(&mut self, waiting: &Waiting) -> String {
        let client = waiting.client;
        if waiting.busy {
            let last_request = self.history.events.iter().rev().find_map(|event| match &event.kind {
                EventKind::Call { client: caller, request, .. } if *caller == client => Some(request),
                _ => None,
            });
            let Some(request) = last_request else { return "keeps trying and gets nowhere".into() };
            let node = request.ops().first().filter(|op| self.tree.nodes.contains_key(op.path()));
            let whose = node.map(|op| format!(", {}", self.whose(op.path(), client))).unwrap_or_default();
            return format!("keeps sending {request}{whose}");
        }
        let last_news = self.history.iter().rfind(|(_, event)| {
            matches!(event.kind, EventKind::Return { client: to, .. } | EventKind::Session { client: to, .. } if to == client)
        });
        self.evidence.extend(last_news.map(|(id, _)| id));
        match waiting.watches.first() {
            Some(path) => format!("waits on {path}, {}", self.whose(path, client)),
            None => "waits with no watch, request or timer that could wake it".into(),
        }
    }

    fn whose(&mut self, path: &str, waiter: ClientId) -> String {
        let Some(node) = self.tree.nodes.get(path) else { return "which does not exist".into() };
        let Some(owner) = self.owner(node) else { return self.children(path) };
        self.evidence.push(node.created);
        match owner {
            _ if owner == waiter => "which it owns itself".into(),
            _ if self.has_finished(owner) => {
                self.cite_last_note(owner);
                format!("which {owner} owns, though it has finished")
            }
            _ => format!("which {owner} owns"),
        }
    }

    fn owner(&self, node: &MirrorNode) -> Option<ClientId> {
        self.owners.get(&node.owner?).copied()
    }

    /// A wait on a persistent node is usually a wait on its children.
    fn children(&mut self, parent: &str) -> String {
        let nodes = self.tree.nodes.iter();
        let children: Vec<_> = nodes.filter(|(path, _)| path.parent() == parent && &***path != parent).collect();
        let name = |(path, node): &(&NodePath, &MirrorNode)| match self.owner(node) {
            Some(owner) => format!("{} (of {owner})", path.name()),
            None => path.name().into(),
        };
        let names: Vec<_> = children.iter().take(DESCRIBED).map(name).collect();
        self.evidence.extend(children.iter().take(DESCRIBED).map(|(_, node)| node.created));
        let unnamed = children.len().saturating_sub(DESCRIBED);
        let owners: Vec<_> = children.iter().take(DESCRIBED).filter_map(|(_, node)| self.owner(node)).collect();
        owners.into_iter().for_each(|owner| self.cite_last_note(owner));
        match unnamed {
            _ if names.is_empty() => "which nobody owns".into(),
            0 => format!("which holds {}", names.join(", ")),
            more => format!("which holds {} and {more} more", names.join(", ")),
        }
    }

    fn has_finished(&self, client: ClientId) -> bool {
        let finish = EventKind::Process { client, change: ProcessChange::Finished };
        self.history.events.iter().any(|event| event.kind == finish)
    }

    fn cite_last_note(&mut self, client: ClientId) {
        let is_told = |note: &Note| !matches!(note, Note::Sometimes(..));
        let last_note = self.history.notes().rfind(|(_, noter, note)| *noter == client && is_told(note));
        self.evidence.extend(last_note.map(|(id, ..)| id));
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
                let summary = format!("with no fault left, {}", scene.describe_all(stuck));
                Err(violation(summary).because(scene.evidence))
            }
            _ => Ok(()),
        }
    }
}
