use super::{
    folder::Folder,
    taker::{Order, Taker, take_methods},
};
use crate::{Result, Wait};
use std::collections::VecDeque;
use zksim_models::{Client, NodePath};

/// A first-in, first-out queue.
///
/// A put takes effect exactly once, even if its reply is lost. Items leave in the order in which their puts
/// committed, and each is handed out at most once. One is lost only if its taker's session or process dies in the
/// middle of that take.
///
/// ```
/// # use zksim_recipes::{Client, FifoQueue, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let mut queue = FifoQueue::new(&client, "/queues/mail")?;
/// queue.put(b"hello").await?;
/// assert_eq!(queue.take().await?, b"hello");
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct FifoQueue<C: Client> {
    taker: Taker<C, Oldest>,
}

impl<C: Client> FifoQueue<C> {
    /// The queue at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { taker: Taker::new(Folder::new(client, path)?, Oldest::default()) })
    }

    /// Adds an item at the back. If this call is dropped, the item is added once or not at all.
    ///
    /// # Errors
    /// After [`Error::OutcomeUnknown`](crate::Error::OutcomeUnknown) the item may be in the queue. After any other
    /// error it is not.
    pub async fn put(&self, payload: &[u8]) -> Result<()> {
        self.taker.folder.put("", payload).await
    }

    take_methods!();
}

/// The rest of the last listing. New items come after all of it, so it serves until it is used up.
#[derive(Debug, Default)]
struct Oldest(VecDeque<String>);

impl<C: Client> Order<C> for Oldest {
    async fn next(&mut self, folder: &Folder<C>, wait: Wait) -> Result<Option<NodePath>> {
        if self.0.is_empty() {
            self.0 = folder.list().await?.into();
        }
        if self.0.is_empty() {
            self.0 = match wait {
                Wait::Yes => folder.wait_for_items().await?.into(),
                Wait::No => folder.list_fresh().await?.into(),
            };
        }
        Ok(self.0.front().map(|name| folder.path.child(name)))
    }

    fn advance(&mut self) {
        self.0.pop_front();
    }
}
