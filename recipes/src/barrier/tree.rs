use super::{gate::Gate, in_time};
use crate::{Error, Result, parts::checked_path};
use std::time::Duration;
use zksim_models::{Client, NodePath};

/// A barrier for many members, in which no write wakes more than a few.
///
/// The members, numbered from 0, form a tree. Word that a subtree has arrived goes up, and word that all have comes
/// down. Nobody passes a round before every member has come for it or a later one.
///
/// An arrival stands once it is made, whatever becomes of the session. Members pass the word on only while they
/// wait, so one that times out or restarts must ask for the same round again, or those below it stay shut in.
///
/// ```
/// # use zksim_recipes::{Client, Result, TreeBarrier};
/// # async fn example(client: impl Client) -> Result<()> {
/// let member = |number| TreeBarrier::new(&client, "/barriers/superstep", 2, number)?.with_fanout(4);
/// futures_lite::future::try_zip(member(0)?.wait(0), member(1)?.wait(0)).await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct TreeBarrier<C> {
    client: C,
    path: NodePath,
    parties: usize,
    member: usize,
    fanout: usize,
}

impl<C: Client> TreeBarrier<C> {
    /// The barrier at `path` for `parties` members, of whom this is number `member`. The fan-out is 8.
    pub fn new(client: &C, path: &str, parties: usize, member: usize) -> Result<Self> {
        if member >= parties {
            return Err(Error::InvalidArgument("a member's number must be below the number of parties"));
        }
        Ok(Self { client: client.clone(), path: checked_path(path)?, parties, member, fanout: 8 })
    }

    /// Sets how many members one write may wake. All members must set the same, and it must not be zero.
    pub fn with_fanout(self, fanout: usize) -> Result<Self> {
        if fanout == 0 {
            return Err(Error::InvalidArgument("the fan-out must be at least one"));
        }
        Ok(Self { fanout, ..self })
    }

    /// Waits until every member has come for `round`.
    pub async fn wait(&self, round: u64) -> Result<()> {
        let gate =
            |way, member| Gate { client: &self.client, path: self.path.child(&format!("{way}-{member}")), round };
        let first_child = self.member.saturating_mul(self.fanout).saturating_add(1);
        let children = first_child..first_child.saturating_add(self.fanout).min(self.parties);
        for child in children.clone() {
            gate("up", child).until_open().await?;
        }
        if self.member > 0 {
            let down = gate("down", (self.member - 1) / self.fanout);
            // The watch comes first, so that it tells if the word that goes up is deleted with the parent.
            while let Some((_, changed)) = down.watch_if_shut().await? {
                gate("up", self.member).open().await?;
                changed.await;
                if down.is_open().await? {
                    break;
                }
            }
        }
        if !children.is_empty() {
            gate("down", self.member).open().await?;
        }
        Ok(())
    }

    /// Waits for at most `limit`, and says whether `round` opened.
    pub async fn wait_timeout(&self, round: u64, limit: Duration) -> Result<bool> {
        in_time(&self.client, limit, self.wait(round)).await
    }
}
