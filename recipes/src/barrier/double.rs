use super::{Barrier, in_time};
use crate::{
    Result,
    parts::{Ephemeral, catch_up, until_changed},
};
use std::time::Duration;
use zksim_models::Client;

/// A barrier that members enter together and leave together.
///
/// Entering is [`Barrier::wait`]. Leaving waits until every member that was counted in has begun to leave, has been
/// dropped, or has lost its session.
///
/// ```
/// # use zksim_recipes::{Client, DoubleBarrier, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let work = async |name| {
///     let mut barrier = DoubleBarrier::new(&client, "/barriers/job", 2, name)?;
///     barrier.enter(0).await?;
///     barrier.leave(0).await
/// };
/// futures_lite::future::try_zip(work("left"), work("right")).await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct DoubleBarrier<C: Client> {
    entrance: Barrier<C>,
    inside: Option<Ephemeral<C>>,
}

impl<C: Client> DoubleBarrier<C> {
    /// The barrier at `path` for `parties` members, of whom this one is called `member`.
    pub fn new(client: &C, path: &str, parties: usize, member: &str) -> Result<Self> {
        Ok(Self { entrance: Barrier::new(client, path, parties, member)?, inside: None })
    }

    /// Waits until all have come for `round`. If this member is inside a round, it first stops being so.
    pub async fn enter(&mut self, round: u64) -> Result<()> {
        self.inside = None;
        self.inside = Some(self.entrance.arrive(round).await?);
        Ok(())
    }

    /// Enters within `limit`, or says that it did not.
    pub async fn enter_timeout(&mut self, round: u64, limit: Duration) -> Result<bool> {
        in_time(&self.entrance.client.clone(), limit, self.enter(round)).await
    }

    /// Says that this member is done with `round`, and waits until all are.
    pub async fn leave(&mut self, round: u64) -> Result<()> {
        let client = &self.entrance.client;
        match self.inside.take() {
            Some(mut node) => node.remove().await?,
            None => catch_up(client, &self.entrance.path).await?,
        }
        loop {
            let remaining = self.entrance.arrivals(round).await?;
            if remaining.is_empty() {
                return Ok(());
            }
            // A random one halves the rest on average, so a member wakes about log n times.
            until_changed(client, &remaining[client.random() as usize % remaining.len()]).await?;
        }
    }

    /// Leaves, and says whether all did so within `limit`.
    pub async fn leave_timeout(&mut self, round: u64, limit: Duration) -> Result<bool> {
        in_time(&self.entrance.client.clone(), limit, self.leave(round)).await
    }
}
