use crate::{
    Error, Result, Sessions,
    parts::{check_payload, checked_path, found, prepare_parent, restore_parent, retry},
};
use futures_channel::oneshot;
use futures_lite::FutureExt;
use futures_util::lock::Mutex as Turnstile;
use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};
use zksim_models::{self as zk, Client, CreateMode, NodePath, Op};

/// So that the node outlasts a touch that is late or lost.
const TOUCHES_A_TTL: u32 = 3;
/// ZooKeeper stores a time to live in 40 bits of milliseconds.
const LONGEST_TTL: Duration = Duration::from_millis((1 << 40) - 1);
const SHORTEST_TTL: Duration = Duration::from_millis(100);

/// A node that stays while its owner lives, whatever becomes of its sessions, and goes some time after that.
///
/// It is a container with one child, `touch`, that has a time to live, as in Curator's `PersistentTtlNode`. So keeping
/// it wakes nobody who watches its data. The ensemble needs `extendedTypesEnabled`, and takes up to two of its rounds of
/// reaping beyond the time to live. Dropping this stops the touches.
///
/// ```
/// # use std::time::Duration;
/// # use zksim_recipes::{Client, Result, TtlNode};
/// # async fn example(client: impl Client) -> Result<()> {
/// let node = TtlNode::start(&client, "/agents/host-1", b"idle", Duration::from_secs(60)).await?;
/// node.set_data(b"busy").await?;
/// assert_eq!(client.get_data("/agents/host-1").await?.0, b"busy");
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
#[must_use = "the node runs out once this is dropped"]
pub struct TtlNode<C: Client> {
    kept: Arc<Kept<C>>,
    _stops_the_task: oneshot::Sender<()>,
}

#[derive(Debug)]
struct Kept<C: Client> {
    sessions: Sessions<C>,
    path: NodePath,
    ttl: Duration,
    /// Held for the length of a write, so that a node that is made anew gets the latest.
    data: Turnstile<Vec<u8>>,
    failure: Mutex<Option<Error>>,
}

impl<C: Client> TtlNode<C> {
    /// Makes the node, or takes over the one that is there, and returns once it has `data`.
    pub async fn start(sessions: impl Into<Sessions<C>>, path: &str, data: &[u8], ttl: Duration) -> Result<Self> {
        if !(SHORTEST_TTL..=LONGEST_TTL).contains(&ttl) {
            return Err(Error::InvalidArgument("a time to live must be from 100 ms to 34 years"));
        }
        let (sessions, path, (stop, stopped)) = (sessions.into(), checked_path(path)?, oneshot::channel());
        let kept = Arc::new(Kept { sessions, path, ttl, data: Turnstile::default(), failure: Mutex::default() });
        let node = Self { kept: kept.clone(), _stops_the_task: stop };
        node.set_data(data).await?;
        kept.sessions.newest().spawn(async move { async { _ = stopped.await }.or(kept.keep()).await });
        Ok(node)
    }

    /// Replaces the node's data.
    pub async fn set_data(&self, data: &[u8]) -> Result<()> {
        check_payload(data)?;
        let mut kept = self.kept.data.lock().await;
        *kept = data.into();
        self.kept.sessions.outlast(|client| self.kept.write(client, data)).await
    }

    /// Why the last touch failed, if it did. The next is tried all the same.
    pub fn failure(&self) -> Option<Error> {
        self.kept.failure.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl<C: Client> Kept<C> {
    async fn keep(&self) {
        loop {
            self.sessions.newest().sleep(self.ttl / TOUCHES_A_TTL).await;
            let failure = self.sessions.outlast(|client| self.touch(client)).await.err();
            failure.iter().for_each(|failure| tracing::warn!(path = %self.path, %failure, "the node was not touched"));
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = failure;
        }
    }

    async fn touch(&self, client: C) -> Result<()> {
        let touch = self.path.child("touch");
        match found(retry(&client, || client.set_data(&touch, b"", None)).await)? {
            Some(_) => Ok(()),
            None => self.write(client, &self.data.lock().await).await,
        }
    }

    /// Writes both nodes at once, since a container that has never had a child is never reaped.
    async fn write(&self, client: C, data: &[u8]) -> Result<()> {
        let (touch, mode) = (self.path.child("touch"), CreateMode::Ttl { millis: self.ttl.as_millis() as i64 });
        let (mut has_node, mut has_touch) = (false, false);
        loop {
            let acls = prepare_parent(&client, self.path.parent(), CreateMode::Persistent).await?;
            let put = |is_there, path: &NodePath, data: &[u8], mode| match is_there {
                true => Op::set_data(path, data, None),
                false => Op::Create { path: path.clone(), data: data.into(), acls: acls.clone(), mode },
            };
            let ops = vec![put(has_node, &self.path, data, CreateMode::Container), put(has_touch, &touch, b"", mode)];
            let attempt = || async {
                match client.multi(ops.clone()).await {
                    Err(zk::MultiError {
                        index: Some(index),
                        error: error @ (zk::Error::NoNode | zk::Error::NodeExists),
                    }) => Ok(Some((index, error == zk::Error::NodeExists))),
                    outcome => Ok(outcome.map(|_| None)?),
                }
            };
            match retry(&client, attempt).await? {
                None => return Ok(()),
                Some((0, false)) if !has_node => {
                    restore_parent(&client, self.path.parent(), CreateMode::Persistent).await?
                }
                Some((0, is_there)) => (has_node, has_touch) = (is_there, is_there),
                Some((_, is_there)) => has_touch = is_there,
            }
        }
    }
}
