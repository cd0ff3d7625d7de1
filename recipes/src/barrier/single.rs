use super::{gate::Gate, in_time};
use crate::{
    Error, MAX_PAYLOAD_BYTES, Result,
    parts::{Ephemeral, Tag, Tries, UNWATCHED_TIME, check_ops, checked_child, checked_path, children, until_changed},
};
use futures_lite::FutureExt;
use std::time::Duration;
use zksim_models::{self as zk, Client, CreateMode, EventType, Map, NodePath, Op};

/// More than a round's number, a tag and the framing add to an arrival's path, in the transaction that checks all of them.
const CHECK_OVERHEAD_BYTES: usize = 76;

/// A barrier that opens when enough members wait at it.
///
/// A round opens only at a moment when `parties` members of different names are all waiting for it. It then stays
/// open, as do all earlier rounds, so a slow or restarted member still passes. A member that times out, drops its
/// call or loses its session stops counting. One whose node is deleted from outside arrives again. Opening wakes every member at once; for hundreds of them, use
/// [`TreeBarrier`](super::TreeBarrier).
///
/// ```
/// # use zksim_recipes::{Barrier, Client, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let member = |name| Barrier::new(&client, "/barriers/step", 2, name);
/// let (left, right) = (member("left")?, member("right")?);
/// for round in 0..3 {
///     futures_lite::future::try_zip(left.wait(round), right.wait(round)).await?;
/// }
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct Barrier<C> {
    pub(super) client: C,
    pub(super) path: NodePath,
    parties: usize,
    member: String,
}

impl<C: Client> Barrier<C> {
    /// The barrier at `path` for `parties` members, of whom this one is called `member`.
    ///
    /// One transaction names every member, which with short names allows some 10,000 of them.
    pub fn new(client: &C, path: &str, parties: usize, member: &str) -> Result<Self> {
        if parties == 0 {
            return Err(Error::InvalidArgument("a barrier needs at least one party"));
        }
        let path = checked_path(path)?;
        let arrival = checked_child(&path, member)?;
        let size = parties.saturating_mul(arrival.len() + CHECK_OVERHEAD_BYTES);
        if size > MAX_PAYLOAD_BYTES {
            return Err(Error::TooLarge { what: "transaction that opens the barrier", size, limit: MAX_PAYLOAD_BYTES });
        }
        Ok(Self { client: client.clone(), path, parties, member: member.into() })
    }

    /// Waits until `round` opens.
    pub async fn wait(&self, round: u64) -> Result<()> {
        self.arrive(round).await.map(drop)
    }

    /// Waits for at most `limit`, and says whether `round` opened. It may open just as the time runs out.
    pub async fn wait_timeout(&self, round: u64, limit: Duration) -> Result<bool> {
        in_time(&self.client, limit, self.wait(round)).await
    }

    /// The nodes of those who have arrived for `round`.
    pub(super) async fn arrivals(&self, round: u64) -> Result<Vec<NodePath>> {
        let (prefix, names) = (format!("{round}-"), children(&self.client, &self.path).await?);
        Ok(names.iter().filter(|name| name.starts_with(&prefix)).map(|name| self.path.child(name)).collect())
    }

    /// Waits until `round` opens, and returns this member's node.
    pub(super) async fn arrive(&self, round: u64) -> Result<Ephemeral<C>> {
        let (client, mut tries) = (&self.client, Tries::default());
        let path = self.path.child(&format!("{round}-{}#{}", self.member, Tag::new(client)));
        let gate = Gate { client, path: self.path.clone(), round };
        let mut arrival = Ephemeral::tagged(client, path, b"", CreateMode::Ephemeral);
        loop {
            let (own, _) = arrival.create().await?.ok_or(zk::Error::NodeExists)?;
            let Some((stat, gate_changed)) = gate.watch_if_shut().await? else { return Ok(arrival) };
            if stat.num_children as usize >= self.parties {
                // A member's earlier try or earlier life may still have a node, and counts once.
                let arrivals = self.arrivals(round).await?;
                let by_member: Map<_, _> = arrivals
                    .iter()
                    .map(|path| (path.rsplit_once('#').map_or(&**path, |(member, _)| member), path))
                    .collect();
                if by_member.len() >= self.parties {
                    let checks: Vec<_> =
                        by_member.values().take(self.parties).map(|path| Op::check(path, None)).collect();
                    check_ops(&checks)?;
                    if gate.try_open(stat.version, checks, &mut tries).await? {
                        return Ok(arrival);
                    }
                    continue;
                }
            }
            let is_deleted = async {
                client.sleep(UNWATCHED_TIME).await;
                until_changed(client, &own).await.map(|()| true)
            };
            let is_parent_deleted = async { Ok(gate_changed.await.event_type == EventType::NodeDeleted) };
            if is_parent_deleted.or(is_deleted).await? {
                arrival.doubt();
            }
            if gate.is_open().await? {
                return Ok(arrival);
            }
        }
    }
}
