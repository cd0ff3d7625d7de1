//! Shares a set of partitions out among the members of a group.

use crate::{
    Error, FairLock, Guard, Lock, Result,
    parts::{Ephemeral, Tag, checked_child, checked_path, watch_children},
};
use futures_lite::{FutureExt, future::Boxed};
use futures_util::future::{FutureExt as _, Shared, select_all, try_join_all};
use std::collections::{BTreeMap, BTreeSet};
use zksim_models::{Client, CreateMode, NodePath};

/// One member of a group that shares partitions out evenly, and again whenever a member comes or goes.
///
/// A member has a partition only while it holds that partition's lock, so no two have one at once, in the sense of
/// [`Guard`]. All members must name the same partitions. Dropping this leaves the group.
///
/// ```
/// # use zksim_recipes::{Client, Partitioner, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let mut member = Partitioner::new(&client, "/consumers/orders", ["0", "1", "2"])?;
/// let share = member.acquire().await?;
/// assert_eq!(share.partitions().count(), 3);
/// // Work on them until `share.outdated()`, then release the share and acquire again.
/// share.release().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct Partitioner<C: Client> {
    members: NodePath,
    membership: Ephemeral<C>,
    locks: BTreeMap<String, FairLock<C>>,
}

impl<C: Client> Partitioner<C> {
    /// A member of the group at `path`. It joins with its first [`Partitioner::acquire`].
    pub fn new<'a>(client: &C, path: &str, partitions: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let path = checked_path(path)?;
        let (members, parent) = (path.child("members"), path.child("locks"));
        let lock = |name: &str| Ok((name.into(), FairLock::new(client, &checked_child(&parent, name)?)?));
        let locks = partitions.into_iter().map(lock).collect::<Result<_>>()?;
        let membership = Ephemeral::tagged(client, members.child(&Tag::new(client)), b"", CreateMode::Ephemeral);
        Ok(Self { members, membership, locks })
    }

    /// Waits until this member holds its share, which may be empty. The last share must have been released or dropped.
    pub async fn acquire(&mut self) -> Result<Share<C>> {
        loop {
            let (own, _) = self.membership.create().await?.ok_or(Error::ZooKeeper(zksim_models::Error::NodeExists))?;
            let (members, changed) = watch_children(self.membership.client(), &self.members).await?;
            let members: BTreeSet<_> = members.into_iter().collect();
            let Some(place) = members.iter().position(|member| member == own.name()) else {
                self.membership.doubt();
                continue;
            };
            let changed = (Box::pin(changed) as Boxed<()>).shared();
            let share = self.locks.iter().skip(place).step_by(members.len());
            // They can be waited for together, since a member that waits in vain sees the members change.
            let locks = share.map(|(name, lock)| async move { Result::<_>::Ok((name.clone(), lock.acquire().await?)) });
            let locks: Vec<_> = locks.collect();
            let acquired = async { try_join_all(locks).await.map(Some) };
            if let Some(guards) = changed.clone().map(|()| Ok(None)).or(acquired).await? {
                return Ok(Share { guards: guards.into_iter().collect(), changed });
            }
        }
    }

    /// Leaves the group, and returns once the others can see that. Another acquire joins again.
    pub async fn leave(&mut self) -> Result<()> {
        Ok(self.membership.remove().await?)
    }
}

/// The partitions that one member holds. Dropping it releases them in the background.
#[derive(Debug)]
#[must_use = "dropping a share releases its partitions"]
pub struct Share<C: Client> {
    guards: BTreeMap<String, Guard<C>>,
    changed: Shared<Boxed<()>>,
}

impl<C: Client> Share<C> {
    /// Their names, in order.
    pub fn partitions(&self) -> impl Iterator<Item = &str> {
        self.guards.keys().map(String::as_str)
    }

    /// The hold on one of them, for its token and its fenced writes.
    pub fn guard(&self, partition: &str) -> Option<&Guard<C>> {
        self.guards.get(partition)
    }

    /// Waits until the share must be released: the members may have changed, or a partition is lost.
    pub async fn outdated(&self) {
        let lost = self.guards.values().map(|guard| Box::pin(guard.lost()) as Boxed<()>);
        _ = select_all(lost.chain([Box::pin(self.changed.clone()) as _])).await;
    }

    /// Releases the partitions, and returns once their locks are free or the session has ended.
    pub async fn release(self) -> Result<()> {
        try_join_all(self.guards.into_values().map(Guard::release)).await.map(drop)
    }
}
