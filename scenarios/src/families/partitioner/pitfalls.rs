//! A partitioner whose members work their shares out from the list of members.

use super::PartitionerRecipe;
use crate::Property::MutualExclusion;
use crate::families::textbook::*;
use crate::pitfalls::{Pitfall, Version};
use crate::recipes::{FairLock, Guard, Lock};
use crate::zk::{Error, NodePath};
use crate::{Client, CreateMode, Fallible, Scenario, SimClient};
use futures_lite::future::{Boxed, or};
use futures_util::future::{FutureExt, Shared};

pub(super) const PITFALLS: &[Pitfall] = &[Pitfall {
    name: "pitfall/share-taken-without-locks",
    about: "A member starts on its share as soon as it has seen the new list, while another still works from the old one",
    source: "a mutant of Partitioner",
    breaks: &[MutualExclusion],
    build: |version| {
        Scenario::partitioner(async move |zk, path, partitions| {
            let (zk, root) = (RETRYING.wrap(zk), NodePath::from(path));
            ensure(&zk, &root).await?;
            ensure(&zk, &root.child("members")).await?;
            Ok(Member { node: root.child("members").child(&tag(&zk)), zk, root, partitions, version })
        })
    },
}];

struct Member {
    zk: Zk,
    root: NodePath,
    node: NodePath,
    partitions: &'static [&'static str],
    version: Version,
}

struct Share {
    partitions: Vec<String>,
    changed: Shared<Boxed<()>>,
    _locks: Vec<Guard<SimClient>>,
}

impl Member {
    async fn lock(&self, partitions: &[String]) -> Fallible<Vec<Guard<SimClient>>> {
        let mut locks = Vec::new();
        for partition in partitions.iter().filter(|_| self.version == Version::Mended) {
            locks.push(FairLock::new(&self.zk.plain(), &self.root.child(partition))?.acquire().await?);
        }
        Ok(locks)
    }
}

impl PartitionerRecipe for Member {
    type Share = Share;

    async fn acquire(&mut self) -> Fallible<Share> {
        unless(Error::NodeExists, self.zk.create(&self.node, b"", CreateMode::Ephemeral).await)?;
        loop {
            let (zk, session) = (self.zk.clone(), self.zk.connected().await?);
            let (mut members, watcher) = zk.list_and_watch_children(self.node.parent()).await?;
            let changed = async move { event_or_reconnect(&zk, session, watcher).await }.boxed().shared();
            members.sort_unstable();
            let place = members.iter().position(|member| member == self.node.name()).ok_or("the node has gone")?;
            let own = self.partitions.iter().skip(place).step_by(members.len());
            let partitions: Vec<_> = own.map(ToString::to_string).collect();
            if let Some(locks) = or(changed.clone().map(|()| None), self.lock(&partitions).map(Some)).await {
                return Ok(Share { partitions, changed, _locks: locks? });
            }
        }
    }

    fn partitions(&self, share: &Share) -> Vec<String> {
        share.partitions.clone()
    }

    async fn outdated(&self, share: &Share) {
        share.changed.clone().await;
    }

    async fn release(&mut self, _: Share) -> Fallible {
        Ok(())
    }

    async fn leave(&mut self) -> Fallible {
        Ok(remove(&self.zk, &self.node).await?)
    }
}
