//! A container that a child with a time to live keeps from being reaped.

use super::TtlNodeRecipe;
use crate::Property::NoOrphans;
use crate::families::textbook::*;
use crate::pitfalls::{Pitfall, Version};
use crate::zk::{Error, NodePath, Op, Result};
use crate::{Client, CreateMode, Fallible, Scenario};
use std::time::Duration;

pub(super) const PITFALLS: &[Pitfall] = &[Pitfall {
    name: "pitfall/container-never-touched",
    about: "A container and its child with a time to live are created one after the other, so a crash between leaves it for ever",
    source: "CURATOR-545",
    breaks: &[NoOrphans],
    build: |version| {
        Scenario::ttl_node(async move |zk, path| {
            let node = Node { zk: RENEWING.wrap(zk), path: path.into(), data: Local::default(), version };
            Ok(Owner { node, upkeep: None })
        })
    },
}];

#[derive(Clone)]
struct Node {
    zk: Zk,
    path: NodePath,
    data: Local<Vec<u8>>,
    version: Version,
}

impl Node {
    async fn touch(&self, ttl: Duration) -> Result<()> {
        let (zk, touch) = (&self.zk, self.path.child("touch"));
        let child = Op::create(&touch, b"", CreateMode::Ttl { millis: ttl.as_millis() as i64 });
        if unless(Error::NoNode, zk.set_data(&touch, b"", None).await)?.is_some() {
            return Ok(());
        }
        let container = Op::create(&self.path, &self.data.get(), CreateMode::Container);
        let first = if self.version == Version::Flawed { vec![container] } else { vec![container, child.clone()] };
        for ops in [first, vec![child]] {
            unless(Error::NodeExists, zk.multi(ops).await.map_err(Error::from))?;
        }
        Ok(())
    }

    async fn keep(self, ttl: Duration) -> Result<()> {
        loop {
            self.zk.sleep(ttl / 3).await;
            _ = self.touch(ttl).await;
        }
    }
}

struct Owner {
    node: Node,
    upkeep: Option<Background>,
}

impl TtlNodeRecipe for Owner {
    async fn start(&mut self, data: &[u8], ttl: Duration) -> Fallible {
        self.node.data.set(data.into());
        ensure(&self.node.zk, self.node.path.parent()).await?;
        self.node.touch(ttl).await?;
        self.upkeep = Some(Background::start(&self.node.zk, self.node.clone().keep(ttl)));
        Ok(())
    }

    async fn set_data(&mut self, data: &[u8]) -> Fallible {
        self.node.data.set(data.into());
        Ok(unless(Error::NoNode, self.node.zk.set_data(&self.node.path, data, None).await).map(drop)?)
    }
}
