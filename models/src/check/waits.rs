//! Says who waits on which node, and who owns it.

use super::Identity;
use crate::{
    Map, NodePath, SessionId, Set,
    history::{
        AnyNote, ClientId, EventId, EventKind, History, Mirror, MirrorNode, Pending, ProcessChange, Remark, Waiting,
    },
};

/// How many waits, or children of a node, a summary describes.
pub(super) const DESCRIBED: usize = 3;

/// Tells [`History::waits`], if there are any.
pub fn who_waits(history: &History) -> Option<String> {
    (!history.waits.is_empty())
        .then(|| Waits { are_stuck: false, ..Waits::at_the_end(history) }.describe_all(&history.waits))
}

pub(super) struct Waits<'a> {
    history: &'a History,
    tree: Mirror,
    owners: Map<SessionId, ClientId>,
    pub evidence: Vec<EventId>,
    /// Whether those who wait are known to get nowhere.
    are_stuck: bool,
}

impl<'a> Waits<'a> {
    pub fn at_the_end(history: &'a History) -> Self {
        Self {
            history,
            tree: Mirror::at(history, history.last()),
            owners: history.session_owners(),
            evidence: Vec::new(),
            are_stuck: true,
        }
    }

    /// Clients that wait for the same thing share a sentence, so that the one that holds them all up is not crowded out.
    pub fn describe_all(&mut self, stuck: &[Waiting]) -> String {
        let mut groups: Map<_, Vec<&Waiting>> = Map::default();
        for waiting in stuck {
            let watch = waiting.watches.first();
            let is_own = watch.and_then(|path| self.owner(self.tree.nodes.get(path)?)) == Some(waiting.client);
            groups
                .entry((waiting.busy, watch, is_own, waiting.pending.filter(|_| !waiting.busy)))
                .or_default()
                .push(waiting);
        }
        // Whoever watches nothing, or a node of its own, is the likeliest cause of the others' waits.
        groups.sort_by_key(|(busy, watch, is_own, _), _| *busy || watch.is_some() && !is_own);
        let mut parts = Vec::new();
        for group in groups.values().take(DESCRIBED) {
            let others = match &group[1..] {
                [] => String::new(),
                [other] => format!(" (like {})", self.history.name(other.client)),
                others => format!(" (like {} others)", others.len()),
            };
            group.iter().take(DESCRIBED).for_each(|waiting| self.cite_last_note(waiting.client));
            parts.push(format!("{}{others} {}", self.history.name(group[0].client), self.describe(group[0])));
        }
        match groups.values().skip(DESCRIBED).map(Vec::len).sum() {
            0 => {}
            1 => parts.push("1 more waits".into()),
            more => parts.push(format!("{more} more wait")),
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
        match (waiting.watches.first(), waiting.pending) {
            (_, Some(Pending::Connection)) => "is still trying to connect".into(),
            (_, Some(Pending::LaterZxid)) => {
                "never gives up its session, though every server refuses it for having seen a later zxid".into()
            }
            (Some(path), _) => format!("waits on {path}, {}", self.whose(path, client)),
            (None, Some(Pending::Reply)) => "waits for a reply".into(),
            (None, Some(Pending::Timer)) if !self.are_stuck => "sleeps".into(),
            (None, Some(Pending::Timer)) => "sleeps, wakes and gets nowhere".into(),
            (None, None) => "waits with no watch, request or timer that could wake it".into(),
        }
    }

    /// What is waited for at the end of the chain of waits, since who queues up behind that varies from run to run.
    pub fn identity(&self, stuck: &[Waiting]) -> Identity {
        let clients: Set<_> = stuck.iter().map(|waiting| waiting.client).collect();
        let last_notes: Map<_, _> = self.own_notes().map(|(_, client, note)| (client, note)).collect();
        let rank = |waiting: &Waiting| {
            let after = || last_notes.get(&waiting.client).map_or("it starts".into(), |note| note.kind());
            match waiting.watches.first() {
                None if !waiting.busy => (0, format!("waits for {:?} after {}", waiting.pending, after())),
                _ if waiting.busy => (2, format!("keeps trying {}", waiting.last_path.as_deref().unwrap_or_default())),
                path => {
                    let owner = path.and_then(|path| self.owner(self.tree.nodes.get(path)?));
                    let is_behind_another = owner.is_some_and(|it| it != waiting.client && clients.contains(&it));
                    (if is_behind_another { 3 } else { 1 }, format!("waits on {}", path.map_or("", |path| path)))
                }
            }
        };
        let ranked = stuck.iter().map(rank).map(|(rank, words)| (rank, Identity::of_kind(&words)));
        ranked.min().map(|(_, identity)| identity).unwrap_or_default()
    }

    fn whose(&mut self, path: &str, waiter: ClientId) -> String {
        let Some(node) = self.tree.nodes.get(path) else { return "which does not exist".into() };
        let Some(owner) = self.owner(node) else { return self.children(path) };
        self.evidence.push(node.created);
        match owner {
            _ if owner == waiter => "which it owns itself".into(),
            _ if self.has_finished(owner) => {
                self.cite_last_note(owner);
                format!("which {} owns, though it has finished", self.history.name(owner))
            }
            _ => format!("which {} owns", self.history.name(owner)),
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
            Some(owner) => format!("{} (of {})", path.name(), self.history.name(owner)),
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

    /// A stall is done to a client, and says nothing of how far it has come.
    fn own_notes(&self) -> impl DoubleEndedIterator<Item = (EventId, ClientId, &'a AnyNote)> + use<'a> {
        self.history.told_notes().filter(|(.., note)| !matches!(note.get(), Some(Remark::Stalled(_))))
    }

    fn cite_last_note(&mut self, client: ClientId) {
        let last_note = self.own_notes().rfind(|(_, noter, _)| *noter == client);
        self.evidence.extend(last_note.map(|(id, ..)| id));
    }
}
