//! A shared counter, and ids drawn from it.

use crate::{
    Error, Result,
    parts::{Receipt, catch_up, checked_path, data, set_at_version},
};
use std::{ops::Range, time::Duration};
use zksim_models::{self as zk, Client, NodePath};

/// The longest pause after losing a race is one millisecond doubled this often.
const MOST_DOUBLINGS: u32 = 7;

/// A 64-bit counter that starts at zero. All of its calls are linearizable.
///
/// A change takes effect exactly once, even if its reply is lost. Only if the session ends just then does the call
/// fail with [`Error::OutcomeUnknown`]; after any other error nothing has changed. It keeps working when the node's
/// 32-bit version wraps round.
///
/// ```
/// # use zksim_recipes::{Client, Counter, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let visits = Counter::new(&client, "/counters/visits")?;
/// assert_eq!(visits.add(2).await?, 2);
/// assert!(visits.compare_and_set(2, 10).await?);
/// assert_eq!(visits.get().await?, 10);
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct Counter<C> {
    client: C,
    path: NodePath,
}

impl<C: Client> Counter<C> {
    /// The counter at `path`. The node holds eight big-endian bytes, or none for zero.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { client: client.clone(), path: checked_path(path)? })
    }

    /// The value.
    pub async fn get(&self) -> Result<i64> {
        catch_up(&self.client, &self.path).await?;
        Ok(self.read().await?.0)
    }

    /// Adds `delta` and returns the sum. A sum that does not fit is [`Error::InvalidArgument`].
    pub async fn add(&self, delta: i64) -> Result<i64> {
        let sum = self.update(|value| value.checked_add(delta)).await?;
        sum.ok_or(Error::InvalidArgument("the sum does not fit in 64 bits"))
    }

    /// Sets the value to `new` if it is `expected`, and says whether it was.
    pub async fn compare_and_set(&self, expected: i64, new: i64) -> Result<bool> {
        Ok(self.update(|value| (value == expected).then_some(new)).await?.is_some())
    }

    /// The value and its version, as this client's server knows them.
    async fn read(&self) -> Result<(i64, i32)> {
        let Some((bytes, stat)) = data(&self.client, &self.path).await? else { return Ok((0, 0)) };
        match <[u8; 8]>::try_from(bytes) {
            Ok(bytes) => Ok((i64::from_be_bytes(bytes), stat.version)),
            Err(bytes) if bytes.is_empty() => Ok((0, stat.version)),
            Err(_) => Err(Error::Incompatible(self.path.clone(), "does not hold a counter")),
        }
    }

    async fn update(&self, change: impl Fn(i64) -> Option<i64>) -> Result<Option<i64>> {
        let (client, mut races_lost, mut fresh) = (&self.client, 0, false);
        loop {
            let (value, version) = self.read().await?;
            match change(value) {
                None if fresh => return Ok(None),
                None => catch_up(client, &self.path).await?,
                Some(new) => {
                    let ops = set_at_version(&self.path, &new.to_be_bytes(), version);
                    match Receipt::new(client, &self.path).commit(&ops).await? {
                        Ok(_) => return Ok(Some(new)),
                        Err(refusal) if refusal.error == zk::Error::BadVersion => {}
                        Err(refusal) => return Err(refusal.error.into()),
                    }
                    races_lost = MOST_DOUBLINGS.min(races_lost + 1);
                    client.sleep(Duration::from_micros(client.random() % (1000 << races_lost))).await;
                }
            }
            fresh = true;
        }
    }
}

/// Hands out ids that no other generator on the same counter does.
///
/// It reserves a block at a time. Its ids rise, with gaps where a block was left unfinished or its fate was unknown.
///
/// ```
/// # use zksim_recipes::{Client, Counter, IdGenerator, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let mut ids = IdGenerator::new(Counter::new(&client, "/counters/orders")?, 100)?;
/// assert!(ids.next_id().await? < ids.next_id().await?);
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct IdGenerator<C> {
    counter: Counter<C>,
    block: i64,
    reserved: Range<i64>,
}

impl<C: Client> IdGenerator<C> {
    /// A generator that reserves `block` ids with each write. The counter must never be lowered.
    pub fn new(counter: Counter<C>, block: u32) -> Result<Self> {
        if block == 0 {
            return Err(Error::InvalidArgument("a block must hold at least one id"));
        }
        Ok(Self { counter, block: block.into(), reserved: 0..0 })
    }

    /// The next id.
    pub async fn next_id(&mut self) -> Result<i64> {
        loop {
            if let Some(id) = self.reserved.next() {
                return Ok(id);
            }
            let end = self.counter.add(self.block).await?;
            self.reserved = end - self.block..end;
        }
    }
}
