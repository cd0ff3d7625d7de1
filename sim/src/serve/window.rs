//! Keeps the recent part of a history that has no end.

use crate::{World, wire};
use std::mem;
use zksim_models::{
    Map, Response, SessionId,
    history::{Event, EventId, EventKind, FaultId, History, Mirror, ServerId, Time},
};

/// At least this many events are kept, and at most twice as many.
const KEPT_EVENTS: usize = 100_000;
/// An event counts once more for each so many bytes of payload.
const BYTES_AN_EVENT: usize = 256;

/// Is told of each fault as it takes effect.
pub type TellFault = Box<dyn FnMut(Time, &str) + Send>;

/// What an old event may still have to say about the present.
#[derive(PartialEq, Eq, Hash)]
enum Lasting {
    Role(ServerId),
    Session(SessionId),
    FaultBegan(FaultId),
    FaultFired(FaultId),
}

pub(super) struct Window {
    tell: Option<TellFault>,
    /// The words of each fault that has yet to take effect.
    unfired: Map<FaultId, String>,
    /// How many of the recorder's events have been looked at.
    seen: usize,
    /// How many of those go next, and what the rest weigh.
    old: usize,
    recent_weight: usize,
    limit: usize,
    dropped: usize,
    /// The tree before the first commit that is kept.
    tree: Mirror,
}

impl Window {
    pub fn new(world: &World, tell: Option<TellFault>) -> Self {
        Self {
            tell,
            unfired: Map::default(),
            seen: 0,
            old: 0,
            recent_weight: 0,
            limit: KEPT_EVENTS,
            dropped: 0,
            tree: world.initial_tree(),
        }
    }

    /// Takes in the events that are new.
    pub fn update(&mut self, events: &mut Vec<Event>) {
        for Event { at, kind } in &events[self.seen..] {
            self.recent_weight += 1 + payload_bytes(kind) / BYTES_AN_EVENT;
            match (kind, &mut self.tell) {
                (EventKind::FaultBegan(id, fault), Some(_)) => _ = self.unfired.insert(*id, fault.description.clone()),
                (EventKind::FaultFired(id), Some(tell)) => {
                    self.unfired.swap_remove(id).into_iter().for_each(|words| tell(*at, &words))
                }
                (EventKind::FaultEnded(id), _) => _ = self.unfired.swap_remove(id),
                _ => {}
            }
        }
        if self.recent_weight >= self.limit {
            self.drop_old(events);
            (self.old, self.recent_weight) = (events.len(), 0);
        }
        self.seen = events.len();
    }

    fn drop_old(&mut self, events: &mut Vec<Event>) {
        let (recent, mut lasting) = (events.split_off(self.old), Map::default());
        for (position, event) in mem::take(events).into_iter().enumerate() {
            let (key, lasts) = match &event.kind {
                EventKind::Role { server, .. } => (Lasting::Role(*server), true),
                EventKind::Session { session, state, .. } => (Lasting::Session(*session), !state.is_terminal()),
                EventKind::FaultBegan(id, _) => (Lasting::FaultBegan(*id), true),
                EventKind::FaultFired(id) => (Lasting::FaultFired(*id), true),
                EventKind::FaultEnded(id) => {
                    lasting.swap_remove(&Lasting::FaultFired(*id));
                    (Lasting::FaultBegan(*id), false)
                }
                EventKind::Commit(txn) => {
                    self.tree.apply(EventId(0), txn);
                    continue;
                }
                _ => continue,
            };
            if lasts {
                lasting.insert(key, (position, event))
            } else {
                lasting.swap_remove(&key)
            };
        }
        lasting.sort_by_key(|_, (position, _)| *position);
        self.dropped += self.old - lasting.len();
        events.extend(lasting.into_values().map(|(_, event)| event).chain(recent));
    }

    /// The history, and how many earlier events it lacks.
    pub fn finish(self, world: &mut World) -> (History, usize) {
        let mut history = world.take_history();
        history.initial = self.tree;
        (history, self.dropped)
    }
}

fn payload_bytes(event: &EventKind) -> usize {
    fn of_response(response: &Response) -> usize {
        match response {
            Response::Data(data, _) => data.len(),
            Response::Children(names) | Response::Children2(names, _) => {
                names.iter().map(|name| size_of::<String>() + name.len()).sum()
            }
            Response::Paths(paths) => paths.iter().map(|path| path.len()).sum(),
            Response::MultiRead(items) => items.iter().flatten().map(of_response).sum(),
            _ => 0,
        }
    }
    match event {
        EventKind::Call { request, .. } => wire::request_size(request),
        EventKind::Return { result, .. } => result.as_ref().as_ref().map_or(0, of_response),
        EventKind::Message(message) => message.label.len(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Cast, Recording, RunConfig, ServerPick};
    use zksim_models::{Client, CreateMode};

    #[test]
    fn what_is_dropped_leaves_the_tree_the_owners_and_the_faults_in_place() {
        let actor = async |actor: crate::Actor| {
            let (zk, cluster) = (actor.zk(), actor.cluster());
            zk.create("/mine", b"old", CreateMode::Ephemeral).await?;
            let lag =
                cluster.inject(Action::Lag { server: ServerPick::Follower, by: std::time::Duration::from_millis(1) });
            for _ in 0..200 {
                zk.create("/n-", b"", CreateMode::PersistentSequential).await?;
            }
            lag.lift();
            Ok(())
        };
        let config = RunConfig::new(1, 1);
        let whole = config.run(&Recording::Messages.into(), &|| Cast::new(actor)).unwrap();
        let mut world = World::new(config.cluster, 1, Recording::Messages).unwrap();
        let (mut window, events) = (Window { limit: 100, ..Window::new(&world, None) }, &mut world.env.recorder.events);
        events.clear();
        for event in &whole.events {
            events.push(event.clone());
            window.update(events);
            assert!(events.len() < 220);
        }
        let (kept, dropped) = window.finish(&mut world);
        assert_eq!(kept.events.len() + dropped, whole.events.len());
        let nodes = |history: &History| {
            let nodes = Mirror::at(history, history.last()).nodes.into_iter();
            nodes.map(|(path, node)| (path, node.data, node.owner)).collect::<Vec<_>>()
        };
        assert_eq!((nodes(&kept), kept.session_owners()), (nodes(&whole), whole.session_owners()));
        assert!(kept.events.iter().any(|event| matches!(event.kind, EventKind::FaultBegan(..))));
    }
}
