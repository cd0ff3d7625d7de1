//! The client's side of watches: who waits for what, and what the server has been asked to keep.

use crate::{watch_kinds::WatchKinds, world::Env};
use slotmap::SlotMap;
use std::{
    collections::VecDeque,
    task::{Poll, Waker},
};
use zksim_models::{AddWatchMode, Map, NodePath, Read, Request, WatchKind, WatchSet, WatchedEvent, Zxid};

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

    fn kind(self) -> WatchKind {
        match self {
            Self::Data | Self::Exist => WatchKind::Data,
            Self::Child => WatchKind::Child,
            Self::Lasting(mode) => mode.into(),
        }
    }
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
    on_server: WatchKinds,
}

impl OnPath {
    fn needed(&self) -> WatchKinds {
        self.armed.iter().map(|(_, interest)| interest.kind()).collect()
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
            on_path.on_server = on_path.on_server.with(interest.kind());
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
        let unneeded = on_path.on_server.without(on_path.needed());
        on_path.on_server = on_path.on_server.without(unneeded);
        self.removals.extend(unneeded.iter().map(|kind| Request::RemoveWatches { path: path.clone(), kind }));
        if on_path.armed.is_empty() {
            self.paths.swap_remove_index(index);
        }
    }

    /// Hands an event to those who wait for it.
    pub fn fire(&mut self, event: &WatchedEvent, env: &mut Env) {
        let mut tell = |id: WatcherId| {
            let watcher = &mut self.watchers[id];
            watcher.events.push_back(event.clone());
            env.wake(watcher.waker.take());
        };
        if let Some(on_path) = self.paths.get_mut(&event.path) {
            let spent = WatchKinds::spent_by(event.event_type);
            on_path.armed.retain(|(id, interest)| {
                if interest.kind().hears(event.event_type) {
                    tell(*id);
                }
                !spent.has_any(interest.kind())
            });
            on_path.on_server = on_path.on_server.without(spent);
        }
        if self.has_had_recursive && WatchKind::PersistentRecursive.hears(event.event_type) {
            let ancestors = event.path.ancestors().filter_map(|ancestor| self.paths.get(ancestor));
            for (id, interest) in ancestors.flat_map(|on_path| &on_path.armed) {
                if *interest == Interest::Lasting(AddWatchMode::PersistentRecursive) {
                    tell(*id);
                }
            }
        }
        self.tidy(&event.path);
    }

    /// What a new server must be told, in frames that end once their paths have `batch` characters.
    pub fn restore(&mut self, seen: Zxid, batch: usize) -> Vec<WatchSet> {
        // The old connection's watches went with it, and removing one now could take away a newer one.
        self.removals.clear();
        let mut lists: [Vec<NodePath>; 5] = Default::default();
        for (path, on_path) in &mut self.paths {
            on_path.on_server = on_path.needed();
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
        let (mut frames, mut length) = (Vec::new(), batch);
        for (kind, path) in
            lists.into_iter().enumerate().flat_map(|(kind, list)| list.into_iter().map(move |path| (kind, path)))
        {
            if length >= batch {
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
