use super::{Checker, Coverage, Property, Violation};
use crate::{
    Map, SessionId, Set,
    history::{ClientId, Ending, EventId, EventKind, History, Mirror, ProcessChange, Remark},
};

/// When every client has finished and all is at rest, no ephemeral node or watch is left that nobody
/// [claims](Remark::Claims), no process has a second session, and no session has gained a login with call after call.
/// Each process keeps its first session open to the end, so closing that hides nothing.
#[derive(Clone, Copy, Debug)]
pub struct NoOrphans;

impl NoOrphans {
    /// What is added in this many calls, and never taken away, grows without bound.
    pub const PILE: usize = 3;
}

/// A session that is still open.
struct Open {
    opened: EventId,
    /// Its first login in each call of the workload that added one.
    logins: Vec<EventId>,
}

fn open_sessions(history: &History) -> Map<ClientId, Map<SessionId, Open>> {
    let mut open: Map<ClientId, Map<SessionId, Open>> = Map::default();
    let mut logged_in_since_note: Set<ClientId> = Set::default();
    for (id, event) in history.iter() {
        match event.kind {
            EventKind::Session { client, session, state, .. } if state.is_terminal() => {
                open.entry(client).or_default().shift_remove(&session);
            }
            EventKind::Session { client, session, .. } => {
                open.entry(client).or_default().entry(session).or_insert(Open { opened: id, logins: Vec::new() });
            }
            EventKind::Process { client, change: ProcessChange::Crashed } => _ = open.swap_remove(&client),
            EventKind::Note { client, .. } => _ = logged_in_since_note.swap_remove(&client),
            EventKind::Login { client, session } if logged_in_since_note.insert(client) => {
                open.entry(client).or_default().entry(session).and_modify(|open| open.logins.push(id));
            }
            _ => {}
        }
    }
    open
}

impl Checker for NoOrphans {
    fn property(&self) -> Property {
        Property::NoOrphans
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        if history.ending != Ending::Finished {
            return Ok(());
        }
        let claim = |(_, _, note)| if let Remark::Claims(path) = note as &Remark { Some(path.clone()) } else { None };
        let claimed: Set<_> = history.notes().filter_map(claim).collect();
        let violation = |summary| Violation::new(self.property(), history.last(), summary);
        let mut in_use: Set<SessionId> = Set::default();
        for (path, node) in Mirror::at(history, history.last()).nodes {
            if let Some(session) = node.owner.filter(|_| !claimed.contains(&path)) {
                let owner =
                    history.session_owners().get(&session).map_or("a session".into(), |owner| history.name(*owner));
                return Err(violation(format!("{owner} left the node {path} behind")).because([node.created]));
            }
            in_use.extend(node.owner);
        }
        if let Some((client, path)) = history.watches_left.iter().find(|(_, path)| !claimed.contains(path)) {
            return Err(violation(format!("{} left a watch on {path} behind", history.name(*client))));
        }
        for (client, sessions) in open_sessions(history) {
            let client = || history.name(client);
            let unused = || sessions.iter().filter(|(session, _)| !in_use.contains(*session));
            if unused().count() > 1 {
                let summary = format!("{} left {} sessions open, and it needs one", client(), sessions.len());
                return Err(violation(summary).because(unused().skip(1).take(Self::PILE).map(|(_, open)| open.opened)));
            }
            if let Some(Open { logins, .. }) = sessions.values().find(|open| open.logins.len() >= Self::PILE) {
                let summary = format!("{} added a login to one session in each of {} calls", client(), logins.len());
                return Err(violation(summary).because(logins.iter().copied().take(Self::PILE)));
            }
        }
        coverage.count_judged(self.property(), history.clients);
        Ok(())
    }
}
