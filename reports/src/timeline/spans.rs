//! The bars and bands of a timeline: who leads, waits and holds, and which faults are in place.

use super::{Words, lane};
use serde::Serialize;
use zksim_models::{
    Map, SessionId, SessionState, Set,
    history::{Activity, EventId, EventKind, FaultId, History, NodeId, ProcessChange, Role},
};

const STALE: &str = "holds, but its session has ended";

/// What a node is doing. `look.js` has a colour for each.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Leads,
    Follows,
    Looks,
    Down,
    Waits,
    Holds,
    /// It believes that it holds, and its session has ended.
    Stale,
    Disconnected,
}

/// A lane, a state, the first and last event of that state, and its words.
#[derive(Serialize)]
pub(super) struct Span(usize, State, usize, usize, usize);

/// A fault, from the event that set it to the one that lifted it.
#[derive(Serialize)]
pub(super) struct Band {
    /// Empty if it strikes everyone.
    lanes: Vec<usize>,
    from: usize,
    to: usize,
    kind: String,
    fired: bool,
}

/// A node can be in one state of each track at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Track {
    Activity,
    Connection,
}

struct Bars<'a> {
    history: &'a History,
    words: &'a mut Words,
    spans: Vec<Span>,
    open: Map<(NodeId, Track), usize>,
    /// The session that each open hold depends on.
    holders: Map<NodeId, SessionId>,
    ended: Set<SessionId>,
}

impl Bars<'_> {
    fn begin(&mut self, node: NodeId, track: Track, at: EventId, state: State, words: impl ToString) {
        self.end(node, track, at);
        self.open.insert((node, track), self.spans.len());
        self.spans.push(Span(lane(self.history, node), state, at.0, self.history.last().0, self.words.id(words)));
    }

    fn end(&mut self, node: NodeId, track: Track, at: EventId) {
        if track == Track::Activity {
            self.holders.swap_remove(&node);
        }
        if let Some(index) = self.open.swap_remove(&(node, track)) {
            let Span(_, _, _, to, _) = &mut self.spans[index];
            *to = at.0;
        }
    }

    fn follow(&mut self, node: NodeId, at: EventId, event: &EventKind) {
        match event {
            EventKind::Role { role, .. } => {
                let state = match role {
                    Role::Leading { .. } => State::Leads,
                    Role::Following { .. } => State::Follows,
                    Role::Looking => State::Looks,
                    Role::Down => State::Down,
                };
                self.begin(node, Track::Activity, at, state, event);
            }
            EventKind::Note { note, session, .. } => match note.activity() {
                Some(Activity::Waits) => self.begin(node, Track::Activity, at, State::Waits, note.bar()),
                Some(Activity::Holds) if self.ended.contains(session) => {
                    self.begin(node, Track::Activity, at, State::Stale, STALE)
                }
                Some(Activity::Holds) => {
                    self.begin(node, Track::Activity, at, State::Holds, note.bar());
                    self.holders.insert(node, *session);
                }
                Some(Activity::Idle) => self.end(node, Track::Activity, at),
                None => {}
            },
            EventKind::Process { change: ProcessChange::Restarted, .. } => self.end(node, Track::Activity, at),
            EventKind::Process { change: ProcessChange::Crashed, .. } => {
                self.end(node, Track::Connection, at);
                self.begin(node, Track::Activity, at, State::Down, "is down");
            }
            EventKind::Session { state: SessionState::Disconnected, .. } => {
                self.begin(node, Track::Connection, at, State::Disconnected, "");
            }
            EventKind::Session { .. } => self.end(node, Track::Connection, at),
            _ => {}
        }
    }

    /// Turns the holds that depend on `session` stale.
    fn end_session(&mut self, session: SessionId, at: EventId) {
        self.ended.insert(session);
        for (node, _) in self.holders.extract_if(.., |_, held_on| *held_on == session).collect::<Vec<_>>() {
            self.begin(node, Track::Activity, at, State::Stale, STALE);
        }
    }
}

pub(super) fn spans(history: &History, words: &mut Words) -> Vec<Span> {
    let mut bars = Bars {
        history,
        words,
        spans: Vec::new(),
        open: Map::default(),
        holders: Map::default(),
        ended: Set::default(),
    };
    for (id, event) in history.iter() {
        match (&event.kind, event.kind.node()) {
            (EventKind::Commit(txn), _) if txn.ends_session() => bars.end_session(txn.session, id),
            (kind, Some(node)) => bars.follow(node, id, kind),
            _ => {}
        }
    }

    bars.spans
}

pub(super) fn bands(history: &History) -> Vec<Band> {
    let mut bands: Map<FaultId, Band> = Map::default();
    for (id, event) in history.iter() {
        match &event.kind {
            EventKind::FaultBegan(fault, injected) => {
                let lanes = injected.targets.iter().map(|node| lane(history, *node)).collect();
                let kind = injected.kind.to_string();
                bands.insert(*fault, Band { lanes, from: id.0, to: history.last().0, kind, fired: false });
            }
            EventKind::FaultFired(fault) => bands[fault].fired = true,
            EventKind::FaultEnded(fault) => bands[fault].to = id.0,
            _ => {}
        }
    }
    bands.into_values().collect()
}
