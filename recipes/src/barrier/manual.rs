use super::in_time;
use crate::{
    Result,
    parts::{Tries, catch_up, checked_path, create_path, found, is_passing, retry},
};
use std::time::Duration;
use zksim_models::{self as zk, Client, EventType, NodePath, Zxid};

/// A barrier that one client sets and removes, while any number wait for it to go.
///
/// It is a persistent node, as in Curator's `DistributedBarrier` and kazoo's `Barrier`, and shares a path with those.
///
/// ```
/// # use zksim_recipes::{Client, ManualBarrier, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let barrier = ManualBarrier::new(&client, "/barriers/maintenance")?;
/// barrier.set().await?;
/// futures_lite::future::try_zip(barrier.wait(), barrier.remove()).await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct ManualBarrier<C> {
    client: C,
    path: NodePath,
}

impl<C: Client> ManualBarrier<C> {
    /// The barrier at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { client: client.clone(), path: checked_path(path)? })
    }

    /// Sets it, unless it is set.
    pub async fn set(&self) -> Result<()> {
        Ok(create_path(&self.client, &self.path).await?)
    }

    /// Removes it, if it is set. A removal whose reply is lost spares a barrier that has been set again since.
    pub async fn remove(&self) -> Result<()> {
        let (set_at, mut tries) = (self.set_at().await?, Tries::default());
        while set_at.is_some() {
            match self.client.delete(&self.path, None).await {
                Err(error) if is_passing(error) => tries.failed(&self.client, error).await?,
                outcome => return Ok(found(outcome).map(drop)?),
            }
            if self.set_at().await? != set_at {
                break;
            }
        }
        Ok(())
    }

    /// Waits until it is not set, or has been removed since this call began, however briefly.
    pub async fn wait(&self) -> Result<()> {
        let (client, Some(set_at)) = (&self.client, self.set_at().await?) else { return Ok(()) };
        while let Some((_, stat, changed)) = found(retry(client, || client.get_and_watch_data(&self.path)).await)? {
            if stat.czxid != set_at || changed.await.event_type == EventType::NodeDeleted {
                break;
            }
        }
        Ok(())
    }

    /// Waits for at most `limit`, and says whether it went.
    pub async fn wait_timeout(&self, limit: Duration) -> Result<bool> {
        in_time(&self.client, limit, self.wait()).await
    }

    /// The transaction that set it, with all that had returned before this call.
    async fn set_at(&self) -> zk::Result<Option<Zxid>> {
        let client = &self.client;
        catch_up(client, &self.path).await?;
        Ok(retry(client, || client.check_stat(&self.path)).await?.map(|stat| stat.czxid))
    }
}
