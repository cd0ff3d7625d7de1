//! The client's side of watches: who waits for what, and what the server has been asked to keep.

use crate::world::Env;
use slotmap::SlotMap;
use std::{
    collections::VecDeque,
    task::{Poll, Waker},
};
use zksim_models::{AddWatchMode, EventType, Map, NodePath, Read, Request, WatchKind, WatchSet, WatchedEvent, Zxid};

/// The Java client ends a SetWatches frame once its paths have this many characters.
const SET_WATCHES_LENGTH: usize = 128 * 1024;

slotmap::new_key_type! {
    pub(crate) struct WatcherId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interest {
    Data,
    /// Set by exists on a missing node.
    Exist,
    Child,
    Lasting(AddWatchMode),
}

impl Interest {
    /// The watch that `request` sets if its node exists.
    #[inline]
    pub fn of(request: &Request) -> Option<(&NodePath, Self)> {
        match request {
            Request::Read { read: Read::Exists | Read::GetData, path, watch: true } => Some((path, Self::Data)),
            Request::Read { read: Read::GetChildren | Read::GetChildren2, path, watch: true } => {
                Some((path, Self::Child))
            }
            Request::AddWatch { path, mode } => Some((path, Self::Lasting(*mode))),
            _ => None,
        }
    }

    /// Whether it has an entry in the server's data table, and in its child table.
    fn tables(self) -> [bool; 2] {
        match self {
            Self::Data | Self::Exist | Self::Lasting(AddWatchMode::PersistentRecursive) => [true, false],
            Self::Child => [false, true],
            Self::Lasting(AddWatchMode::Persistent) => [true, true],
        }
    }
}

/// Which of the server's two tables an event comes from.
fn tables_of(event_type: EventType) -> [bool; 2] {
    let is_deletion = event_type == EventType::NodeDeleted;
    let is_about_children = event_type == EventType::NodeChildrenChanged;
    [!is_about_children, is_about_children || is_deletion]
}

#[derive(Debug)]
struct Watcher {
    path: NodePath,
    events: VecDeque<WatchedEvent>,
    waker: Option<Waker>,
}

#[derive(Debug, Default)]
struct OnPath {
    armed: Vec<(WatcherId, Interest)>,
    /// Requests that will set a watch here. A removal sent now would take theirs away too.
    in_flight: usize,
    /// Whether the server's data and child tables have an entry.
    on_server: [bool; 2],
}

impl OnPath {
    fn needed(&self, by: impl Fn(Interest) -> bool) -> [bool; 2] {
        [0, 1].map(|table| self.armed.iter().any(|(_, interest)| interest.tables()[table] && by(*interest)))
    }
}

#[derive(Debug, Default)]
pub(super) struct Watches {
    watchers: SlotMap<WatcherId, Watcher>,
    paths: Map<NodePath, OnPath>,
    has_had_recursive: bool,
    /// Requests to remove watches that nobody waits for any more.
    pub removals: Vec<Request>,
}

impl Watches {
    /// A request that sets a watch has been made.
    pub fn expect(&mut self, path: &NodePath) -> WatcherId {
        self.paths.entry(path.clone()).or_default().in_flight += 1;
        self.watchers.insert(Watcher { path: path.clone(), events: VecDeque::new(), waker: None })
    }

    /// That request is over, and has set `interest` or nothing.
    pub fn answered(&mut self, id: WatcherId, path: &NodePath, interest: Option<Interest>) {
        let on_path = &mut self.paths[path];
        on_path.in_flight -= 1;
        if let Some(interest) = interest {
            self.has_had_recursive |= interest == Interest::Lasting(AddWatchMode::PersistentRecursive);
            on_path.on_server = [0, 1].map(|table| on_path.on_server[table] || interest.tables()[table]);
            if self.watchers.contains_key(id) {
                on_path.armed.push((id, interest));
            }
        }
        self.tidy(path);
    }

    pub fn drop_watcher(&mut self, id: WatcherId) {
        if let Some(Watcher { path, .. }) = self.watchers.remove(id)
            && let Some(on_path) = self.paths.get_mut(&path)
        {
            on_path.armed.retain(|(armed, _)| *armed != id);
            self.tidy(&path);
        }
    }

    fn tidy(&mut self, path: &NodePath) {
        let Some((index, _, on_path)) = self.paths.get_full_mut(path).filter(|(_, _, on_path)| on_path.in_flight == 0)
        else {
            return;
        };
        let needed = on_path.needed(|_| true);
        for (table, kind) in [WatchKind::Data, WatchKind::Child].into_iter().enumerate() {
            if !needed[table] && std::mem::take(&mut on_path.on_server[table]) {
                self.removals.push(Request::RemoveWatches { path: path.clone(), kind });
            }
        }
        if on_path.armed.is_empty() {
            self.paths.swap_remove_index(index);
        }
    }

    /// Hands an event to those who wait for it.
    pub fn fire(&mut self, event: &WatchedEvent, env: &mut Env) {
        let tables = tables_of(event.event_type);

        let mut tell = |id: WatcherId| {
            let watcher = &mut self.watchers[id];
            watcher.events.push_back(event.clone());
            env.wake(watcher.waker.take());
        };
        if let Some(on_path) = self.paths.get_mut(&event.path) {
            let is_lasting = |interest| matches!(interest, Interest::Lasting(_));
            on_path.armed.retain(|(id, interest)| {
                let hears = (0..2).any(|table| tables[table] && interest.tables()[table]);
                if hears {
                    tell(*id);
                }
                !hears || is_lasting(*interest)
            });
            let lasting = on_path.needed(is_lasting);
            on_path.on_server = [0, 1].map(|table| on_path.on_server[table] && (!tables[table] || lasting[table]));
        }
        if self.has_had_recursive && tables[0] {
            let ancestors = event.path.ancestors().filter_map(|ancestor| self.paths.get(ancestor));
            for (id, interest) in ancestors.flat_map(|on_path| &on_path.armed) {
                if *interest == Interest::Lasting(AddWatchMode::PersistentRecursive) {
                    tell(*id);
                }
            }
        }
        self.tidy(&event.path);
    }

    /// What a new server must be told, in frames as the Java client cuts them.
    pub fn restore(&mut self, seen: Zxid) -> Vec<WatchSet> {
        // The old connection's watches went with it, and removing one now could take away a newer one.
        self.removals.clear();
        let mut lists: [Vec<NodePath>; 5] = Default::default();
        for (path, on_path) in &mut self.paths {
            on_path.on_server = on_path.needed(|_| true);
            for (_, interest) in &on_path.armed {
                let list = &mut lists[match interest {
                    Interest::Data => 0,
                    Interest::Exist => 1,
                    Interest::Child => 2,
                    Interest::Lasting(AddWatchMode::Persistent) => 3,
                    Interest::Lasting(AddWatchMode::PersistentRecursive) => 4,
                }];
                if list.last() != Some(path) {
                    list.push(path.clone());
                }
            }
        }
        let (mut frames, mut length) = (Vec::new(), SET_WATCHES_LENGTH);
        for (kind, path) in
            lists.into_iter().enumerate().flat_map(|(kind, list)| list.into_iter().map(move |path| (kind, path)))
        {
            if length >= SET_WATCHES_LENGTH {
                frames.push(WatchSet { seen, ..WatchSet::default() });
                length = 0;
            }
            length += path.encode_utf16().count();
            let WatchSet { data, exist, child, persistent, recursive, .. } = frames.last_mut().expect("one was begun");
            [data, exist, child, persistent, recursive][kind].push(path);
        }
        frames
    }

    pub fn poll(&mut self, id: WatcherId, session_is_over: bool, waker: &Waker) -> Poll<Option<WatchedEvent>> {
        let watcher = &mut self.watchers[id];
        match watcher.events.pop_front() {
            None if !session_is_over => {
                watcher.waker = Some(waker.clone());
                Poll::Pending
            }
            event => Poll::Ready(event),
        }
    }

    pub fn wake_all(&mut self, env: &mut Env) {
        self.watchers.values_mut().for_each(|watcher| env.wake(watcher.waker.take()));
    }
}
