//! The small steps that the textbook recipes share. These are right.

use crate::recipes::{Habits, Habitual};
use crate::zk::{Error, NodePath, OneshotWatcher, Op, Result, Session};
use crate::{Client, CreateMode, SimClient};
use futures_lite::future::or;
use futures_util::future::{AbortHandle, abortable};
use std::sync::{Arc, Mutex};

/// A client that repeats a request after a connection loss. `plain()` gives the one that does not.
pub(super) type Zk = Habitual<SimClient>;

pub(super) const RETRYING: Habits = Habits::NONE.retrying();
/// As ZkClient: it also replaces an expired session.
pub(super) const RENEWING: Habits = RETRYING.renewing();
/// As Curator: it also gives up a session that has been disconnected for its timeout.
pub(super) const IMPATIENT: Habits = RENEWING.giving_up_at(100);

/// Whether a write that failed in this way may have been applied.
pub(super) fn is_unsure(error: Error) -> bool {
    matches!(error, Error::ConnectionLoss | Error::SessionMoved)
}

/// Makes one expected error `None`.
pub(super) fn unless<T>(expected: Error, outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error == expected => Ok(None),
        _ => outcome.map(Some),
    }
}

/// Creates a persistent node unless it exists.
pub(super) async fn ensure(zk: &Zk, path: &str) -> Result<()> {
    unless(Error::NodeExists, zk.create(path, b"", CreateMode::Persistent).await).map(drop)
}

/// Deletes a node whose name nobody else will ever use.
pub(super) async fn remove(zk: &Zk, path: &str) -> Result<()> {
    unless(Error::NoNode, zk.delete(path, None).await).map(drop)
}

/// Makes later reads show all that is committed. Unlike `sync`, an empty write needs a quorum.
pub(super) async fn catch_up(zk: &Zk) -> Result<()> {
    Ok(zk.multi(vec![Op::check("/", None)]).await.map(drop)?)
}

/// Whether the node exists and belongs to the session that `zk` has now.
pub(super) async fn is_mine(zk: &Zk, path: &str) -> Result<bool> {
    Ok(zk.check_stat(path).await?.is_some_and(|stat| stat.ephemeral_owner == Some(zk.session().id)))
}

/// Waits on a child watch that was set during `session`. At the counter's limit, a reconnect can miss its event.
pub(super) async fn event_or_reconnect(zk: &Zk, session: Session, watcher: OneshotWatcher) {
    or(async { _ = watcher.await }, async { _ = zk.session_changed(session).await }).await;
}

/// A name that nobody else picks.
pub(super) fn tag(zk: &Zk) -> String {
    format!("{:08x}", zk.random() as u32)
}

/// What follows the tag in a sequential node's name, `KIND-TAG-COUNTER`.
pub(super) fn counter_text(name: &str) -> &str {
    name.splitn(3, '-').nth(2).unwrap_or_default()
}

/// A sequential node's counter. `None` once the parent's has run out: it then sticks at its limit or turns negative.
pub(super) fn counter(name: &str) -> Option<i32> {
    counter_text(name).parse().ok().filter(|counter| (0..i32::MAX).contains(counter))
}

/// The data of those of the nodes that exist.
pub(super) async fn read_all(zk: &Zk, paths: &[NodePath]) -> Result<Vec<Vec<u8>>> {
    let mut values = Vec::new();
    for path in paths {
        values.extend(unless(Error::NoNode, zk.get_data(path).await)?.map(|(value, _)| value));
    }
    Ok(values)
}

/// A task that runs until it returns, its session ends, or this is dropped.
pub(super) struct Background(AbortHandle);

impl Background {
    pub fn start(zk: &Zk, task: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        let (task, handle) = abortable(task);
        zk.spawn(async { _ = task.await });
        Self(handle)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A local copy that a background task keeps up to date.
#[derive(Clone, Default)]
pub(super) struct Local<T>(Arc<Mutex<T>>);

impl<T: Clone> Local<T> {
    pub fn get(&self) -> T {
        self.0.lock().expect("nothing panics under this lock").clone()
    }

    pub fn set(&self, value: T) {
        *self.0.lock().expect("nothing panics under this lock") = value;
    }
}
