//! The node that holds a queue's items.

use crate::{
    Result,
    parts::{Receipt, Tag, catch_up, check_payload, checked_path, children, in_order, watch_children},
};
use zksim_models::{self as zk, Client, CreateMode, NodePath, Op};

/// The parent of a queue's items. Its child `receipts` holds the receipts of writes in flight.
#[derive(Clone, Debug)]
pub(super) struct Folder<C> {
    pub client: C,
    pub path: NodePath,
    receipts: NodePath,
}

impl<C: Client> Folder<C> {
    pub fn new(client: &C, path: &str) -> Result<Self> {
        let path = checked_path(path)?;
        Ok(Self { client: client.clone(), receipts: path.child("receipts"), path })
    }

    pub fn receipt(&self) -> Receipt<C> {
        Receipt::new(&self.client, &self.receipts)
    }

    /// The create of an item below `parent`. The tag keeps its name from being used again, whatever the counter does.
    pub fn new_item(&self, parent: &NodePath, prefix: &str, payload: &[u8]) -> Op {
        let stem = parent.child(&[prefix, &Tag::new(&self.client), "-"].concat());
        Op::create(&stem, payload, CreateMode::PersistentSequential)
    }

    /// Adds an item whose name starts with `prefix`, exactly once.
    pub async fn put(&self, prefix: &str, payload: &[u8]) -> Result<()> {
        check_payload(payload)?;
        let outcome = self.receipt().commit(&[self.new_item(&self.path, prefix, payload)]).await?;
        Ok(outcome.map(drop).map_err(zk::Error::from)?)
    }

    /// The names of the items, oldest first, as this client's server knows them.
    pub async fn list(&self) -> Result<Vec<String>> {
        Ok(in_order(&self.client, &self.path, children(&self.client, &self.path).await?).await?)
    }

    /// As [`Folder::list`], but with every item whose put had returned before this call.
    pub async fn list_fresh(&self) -> Result<Vec<String>> {
        catch_up(&self.client, &self.path).await?;
        self.list().await
    }

    /// Waits until there is an item, and lists them.
    pub async fn wait_for_items(&self) -> Result<Vec<String>> {
        let client = &self.client;
        loop {
            let (names, watcher) = watch_children(client, &self.path).await?;
            let mut items = in_order(client, &self.path, names).await?;
            if items.is_empty() {
                watcher.await;
                items = self.list().await?;
            }
            if !items.is_empty() {
                return Ok(items);
            }
        }
    }
}
