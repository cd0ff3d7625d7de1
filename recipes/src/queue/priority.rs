use super::{
    folder::Folder,
    taker::{Order, Taker, take_methods},
};
use crate::{Result, Wait};
use zksim_models::{Client, NodePath};

/// A queue that hands out the lowest priority number first, and the oldest item within it.
///
/// Puts and takes have the guarantees of [`FifoQueue`](super::FifoQueue). A take never passes over a more urgent
/// item that was put before the take began. For that, each take lists the whole queue.
///
/// ```
/// # use zksim_recipes::{Client, PriorityQueue, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let mut queue = PriorityQueue::new(&client, "/queues/pages")?;
/// queue.put(9, b"disk filling").await?;
/// queue.put(0, b"site down").await?;
/// assert_eq!(queue.take().await?, b"site down");
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct PriorityQueue<C: Client> {
    taker: Taker<C, MostUrgent>,
}

impl<C: Client> PriorityQueue<C> {
    /// The queue at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { taker: Taker::new(Folder::new(client, path)?, MostUrgent) })
    }

    /// Adds an item, as [`FifoQueue::put`](super::FifoQueue::put) does. Priority 0 is the most urgent.
    pub async fn put(&self, priority: u8, payload: &[u8]) -> Result<()> {
        self.taker.folder.put(&format!("{priority:03}-"), payload).await
    }

    take_methods!();
}

#[derive(Debug)]
struct MostUrgent;

impl<C: Client> Order<C> for MostUrgent {
    async fn next(&mut self, folder: &Folder<C>, wait: Wait) -> Result<Option<NodePath>> {
        let mut items = folder.list_fresh().await?;
        if items.is_empty() && wait == Wait::Yes {
            items = folder.wait_for_items().await?;
        }
        // Of equals, this gives the first.
        Ok(items.iter().min_by_key(|name| name.split('-').next()).map(|name| folder.path.child(name)))
    }

    fn advance(&mut self) {}
}
