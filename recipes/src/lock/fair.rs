use super::{
    Contender, Guard, Lock,
    contenders::{Mark, REVOKE, contenders, line, unmarked},
    lock_path,
};
use crate::{
    Result, Wait,
    parts::{Place, found, retry, watch_ahead},
};
use zksim_models::{Client, NodePath};

/// What Curator's `InterProcessMutex` expects before the counter.
pub(crate) const CURATOR_LABEL: &str = "-lock-";
pub(super) const READER_LABEL: &str = "-read-";
/// What kazoo's `Lock` expects there.
const KAZOO_LABEL: &str = "__lock__";

/// A lock whose contenders stand in line, each watching the one ahead.
///
/// It is exclusive, grants in the order of arrival, and wakes one waiter a release. A waiter keeps its place across
/// dropped connections; if its node is deleted from outside, it goes to the back. The order holds even after the
/// parent's 32-bit counter has run out, at the cost of one more request for each contender in each listing.
///
/// It shares a path with Curator's `InterProcessMutex`. For kazoo, see [`FairLock::named_for_kazoo`].
///
/// ```
/// # use zksim_recipes::{Client, FairLock, Lock, Op, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// # client.create("/balance", b"0", zksim_models::CreateMode::Persistent).await?;
/// let guard = FairLock::new(&client, "/locks/balance")?.acquire().await?;
/// guard.multi([Op::set_data("/balance", b"42", None)]).await?;
/// guard.release().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct FairLock<C> {
    client: C,
    path: NodePath,
    label: &'static str,
    pub(super) data: Vec<u8>,
}

impl<C: Client> FairLock<C> {
    /// The lock at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { client: client.clone(), path: lock_path(client, path)?, label: CURATOR_LABEL, data: Vec::new() })
    }

    /// Names its nodes so that kazoo's `Lock` sees them as it is. Curator then does not put them in order.
    pub fn named_for_kazoo(self) -> Self {
        Self { label: KAZOO_LABEL, ..self }
    }

    /// Sets what others see of this client among the [contenders](FairLock::contenders).
    pub fn with_name(self, name: &[u8]) -> Result<Self> {
        unmarked(name).map(|data| Self { data, ..self })
    }

    /// The holder, and then the waiters in order.
    pub async fn contenders(&self) -> Result<Vec<Contender>> {
        contenders(&self.client, &self.path).await
    }

    /// Asks the holder to let go, which it learns from [`Guard::revoked`] or Curator's `makeRevocable`. Says whether
    /// there was one.
    pub async fn revoke(&self) -> Result<bool> {
        let client = &self.client;
        while let Some(holder) = line(client, &self.path).await?.first() {
            if found(retry(client, || client.set_data(holder, REVOKE, None)).await)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl<C: Client> Lock for FairLock<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    async fn contend(&self, wait: Wait) -> Result<Option<Guard<C>>> {
        take_turn(Place::new(&self.client, &self.path, self.label, &self.data), &self.path, wait, Access::Exclusive)
            .await
    }
}

/// Whom a contender must wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// All who are ahead.
    Exclusive,
    /// Those ahead who write.
    Shared,
}

/// Waits in line until nobody ahead is in the way.
pub(crate) async fn take_turn<C: Client>(
    mut place: Place<C>,
    parent: &NodePath,
    wait: Wait,
    access: Access,
) -> Result<Option<Guard<C>>> {
    loop {
        let standing = place.look().await?;
        let blocks = |name: &&String| access == Access::Exclusive || !name.contains(READER_LABEL);
        if let Some(blocker) = standing.ahead.iter().rfind(blocks).map(|name| parent.child(name)) {
            if wait == Wait::No && access == Access::Exclusive {
                return Ok(None);
            }
            match watch_ahead(place.node.client(), &blocker, standing.czxid).await? {
                // It has held as a writer, so no other writer is ahead of it.
                Some((data, _)) if access == Access::Shared && Mark::Downgraded.is_on(&data) => {
                    if place.node.client().session() != standing.session {
                        continue;
                    }
                }
                Some(_) if wait == Wait::No => return Ok(None),
                Some((_, watcher)) => {
                    watcher.await;
                    continue;
                }
                None => continue,
            }
        }
        return Ok(Some(Guard::new(place.node, standing.path, standing.czxid, standing.session)));
    }
}
