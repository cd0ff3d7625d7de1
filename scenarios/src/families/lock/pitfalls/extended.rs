//! Locks that build on a [`Line`]: several taken together, and one whose holder can be asked to let go.

use super::line::Line;
use crate::Property::Progress;
use crate::families::lock::{LOCK_PATH, Resource};
use crate::families::textbook::*;
use crate::pitfalls::{Pitfall, Version};
use crate::zk::{Error, NodePath};
use crate::{Client, Fallible, LockRecipe, Scenario};

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/locks-taken-in-given-order",
        about: "A multi-lock takes its locks in the order in which it was given them, so sets that overlap deadlock",
        source: "Curator's InterProcessMultiLock",
        breaks: &[Progress],
        build: |version| {
            Scenario::multi_lock(move |zk, mut paths| {
                if version == Version::Mended {
                    paths.sort_unstable();
                }
                let zk = RETRYING.wrap(zk);
                Several(paths.map(|path| Line::new(zk.clone(), path, None)))
            })
        },
    },
    Pitfall {
        name: "pitfall/revoked-before-watch",
        about: "A holder waits for its node to change, and misses a request to let go that came before its watch",
        source: "a mutant of Guard::revoked",
        breaks: &[Progress],
        build: |version| Scenario::lock(move |zk, path| Revocable(Line::new(RETRYING.wrap(zk), path, None), version)),
    },
];

struct Several([Line; 2]);

impl LockRecipe for Several {
    type Guard = Vec<NodePath>;

    async fn acquire(&self) -> Fallible<Vec<NodePath>> {
        let (zk, mut nodes) = (&self.0[0].zk, Vec::new());
        ensure(zk, LOCK_PATH).await?;
        for line in &self.0 {
            match line.wait_for_the_head(Resource::Lock).await {
                Ok(node) => nodes.push(node),
                Err(error) => return self.release(nodes).await.and(Err(error)),
            }
        }
        Ok(nodes)
    }

    async fn lost(&self, _: &Vec<NodePath>) {
        self.0[0].doubt().await;
    }

    async fn release(&self, nodes: Vec<NodePath>) -> Fallible {
        for node in nodes {
            remove(&self.0[0].zk, &node).await?;
        }
        Ok(())
    }
}

const LET_GO: &[u8] = b"let go";

struct Revocable(Line, Version);

impl LockRecipe for Revocable {
    type Guard = NodePath;

    async fn acquire(&self) -> Fallible<NodePath> {
        self.0.wait_for_the_head(Resource::Lock).await
    }

    async fn lost(&self, _: &NodePath) {
        self.0.doubt().await;
    }

    async fn release(&self, node: NodePath) -> Fallible {
        Ok(remove(&self.0.zk, &node).await?)
    }

    async fn revoke(&self) -> Fallible<bool> {
        let Some(holder) = self.0.first().await? else { return Ok(false) };
        Ok(unless(Error::NoNode, self.0.zk.set_data(&holder, LET_GO, None).await)?.is_some())
    }

    async fn revoked(&self, node: &NodePath) {
        if let Ok((data, _, changed)) = self.0.zk.get_and_watch_data(node).await
            && (data != LET_GO || self.1 == Version::Flawed)
        {
            changed.await;
        }
    }
}
