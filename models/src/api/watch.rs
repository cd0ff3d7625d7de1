use crate::NodePath;
use futures_lite::Stream;
use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

/// What a watch saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventType {
    /// The node was created.
    NodeCreated,
    /// The node was deleted.
    NodeDeleted,
    /// The node's data was set.
    NodeDataChanged,
    /// A child was created or deleted.
    NodeChildrenChanged,
    /// The session is over, and the watch with it. The path is empty.
    SessionEnded,
}

/// A watch event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WatchedEvent {
    /// What happened.
    pub event_type: EventType,
    /// To which node.
    pub path: NodePath,
}

/// The reach of a watch that outlasts its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddWatchMode {
    /// All four events of one node.
    Persistent,
    /// Creates, deletes and data changes of a whole subtree.
    PersistentRecursive,
}

/// Which watches on a path to check or remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WatchKind {
    /// One-shot watches set by a child listing.
    Child,
    /// One-shot watches set by exists or getData.
    Data,
    /// All of them.
    Any,
    /// Those set in [`AddWatchMode::Persistent`]. Servers before 3.9 do not know this kind.
    Persistent,
    /// Those set in [`AddWatchMode::PersistentRecursive`]. Servers before 3.9 do not know this kind.
    PersistentRecursive,
}

impl WatchKind {
    /// Whether such a watch on a node is told of this event at that node.
    pub fn hears(self, event_type: EventType) -> bool {
        match self {
            Self::Child => matches!(event_type, EventType::NodeChildrenChanged | EventType::NodeDeleted),
            Self::Data | Self::PersistentRecursive => event_type != EventType::NodeChildrenChanged,
            Self::Any | Self::Persistent => true,
        }
    }
}

impl From<AddWatchMode> for WatchKind {
    fn from(mode: AddWatchMode) -> Self {
        match mode {
            AddWatchMode::Persistent => Self::Persistent,
            AddWatchMode::PersistentRecursive => Self::PersistentRecursive,
        }
    }
}

/// The events of one watch, as a [`Client`](crate::Client) backend hands them over.
///
/// The stream ends when the session does. Dropping the last watcher of a watch removes it from the server.
pub struct Watcher(Pin<Box<dyn Stream<Item = WatchedEvent> + Send + Sync>>);

impl Watcher {
    /// Wraps a backend's stream of node events.
    pub fn new(events: impl Stream<Item = WatchedEvent> + Send + Sync + 'static) -> Self {
        Self(Box::pin(events))
    }

    fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<WatchedEvent> {
        let ended = || WatchedEvent { event_type: EventType::SessionEnded, path: NodePath::default() };
        self.0.as_mut().poll_next(cx).map(|event| event.unwrap_or_else(ended))
    }
}

impl Stream for Watcher {
    type Item = WatchedEvent;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<WatchedEvent>> {
        self.0.as_mut().poll_next(cx)
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Watcher")
    }
}

/// A watch that fires once, as a future. It survives reconnects, and dropping it removes the watch.
#[derive(Debug)]
#[must_use = "dropping a watcher removes its watch"]
pub struct OneshotWatcher(pub(crate) Watcher);

impl OneshotWatcher {
    /// Waits for the event, or for the end of the session. The same as awaiting the watcher.
    pub async fn changed(self) -> WatchedEvent {
        self.await
    }
}

impl Future for OneshotWatcher {
    type Output = WatchedEvent;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<WatchedEvent> {
        self.0.poll_event(cx)
    }
}

/// A watch that goes on firing. Changes made while the client is disconnected are never reported.
#[derive(Debug)]
#[must_use = "dropping a watcher removes its watch"]
pub struct PersistentWatcher(pub(crate) Watcher);

impl PersistentWatcher {
    /// Waits for the next event, or for the end of the session. Dropping the future loses no event.
    pub async fn changed(&mut self) -> WatchedEvent {
        std::future::poll_fn(|cx| self.0.poll_event(cx)).await
    }
}
