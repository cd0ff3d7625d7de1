use super::{
    folder::Folder,
    taker::{Order, Taker, take_methods},
};
use crate::{
    Result, Wait,
    parts::{check_payload, ensemble_time, in_order, time_after, watch_children},
};
use futures_lite::{FutureExt, future};
use std::time::Duration;
use zksim_models::{Client, NodePath};

/// A queue that keeps each item back until it is due, and hands out the earliest first.
///
/// Puts and takes have the guarantees of [`FifoQueue`](super::FifoQueue). Delays run on the ensemble's clock, so the
/// clients' own need not agree. Each take lists the whole queue.
///
/// ```
/// # use std::time::Duration;
/// # use zksim_recipes::{Client, DelayQueue, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let mut queue = DelayQueue::new(&client, "/queues/retries")?;
/// queue.put(Duration::from_secs(2), b"try again").await?;
/// assert_eq!(queue.try_take().await?, None);
/// assert_eq!(queue.take().await?, b"try again");
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct DelayQueue<C: Client> {
    taker: Taker<C, Earliest>,
}

impl<C: Client> DelayQueue<C> {
    /// The queue at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { taker: Taker::new(Folder::new(client, path)?, Earliest) })
    }

    /// Adds an item that no take returns until `delay` has passed, as [`FifoQueue::put`](super::FifoQueue::put) does.
    pub async fn put(&self, delay: Duration, payload: &[u8]) -> Result<()> {
        check_payload(payload)?;
        let due = time_after(now(&self.taker.folder).await?, delay);
        self.taker.folder.put(&format!("{due}-"), payload).await
    }

    take_methods!();
}

async fn now<C: Client>(folder: &Folder<C>) -> Result<i64> {
    Ok(ensemble_time(&folder.client, &folder.path.child("clock")).await?)
}

/// The item that is due first, and when. Of equals, the oldest.
fn earliest(items: &[String]) -> Option<(i64, &String)> {
    items.iter().filter_map(|name| Some((name.split('-').next()?.parse().ok()?, name))).min_by_key(|(due, _)| *due)
}

#[derive(Debug)]
struct Earliest;

impl<C: Client> Order<C> for Earliest {
    async fn next(&mut self, folder: &Folder<C>, wait: Wait) -> Result<Option<NodePath>> {
        let client = &folder.client;
        loop {
            let (now, read_at) = (now(folder).await?, client.now());
            let (items, changed) = match wait {
                Wait::No => (folder.list().await?, None),
                Wait::Yes => {
                    let (names, changed) = watch_children(client, &folder.path).await?;
                    (in_order(client, &folder.path, names).await?, Some(changed))
                }
            };
            let (first, changed) = match (earliest(&items), changed) {
                (Some((due, name)), _) if due <= now => return Ok(Some(folder.path.child(name))),
                (_, None) => return Ok(None),
                (first, Some(changed)) => (first, changed),
            };
            let is_due = async {
                let Some((due, _)) = first else { return future::pending().await };
                let left = Duration::from_millis(due.abs_diff(now));
                client.sleep(left.saturating_sub(client.now() - read_at)).await;
            };
            changed.or(is_due).await;
        }
    }

    fn advance(&mut self) {}
}
