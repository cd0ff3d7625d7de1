//! A lease as one node that says when it ends and whose it is.

use super::LeaseRecipe;
use crate::Property::MutualExclusion;
use crate::families::textbook::*;
use crate::pitfalls::{Pitfall, Version};
use crate::zk::{Error, NodePath};
use crate::{Client, CreateMode, Fallible, Scenario};
use std::time::Duration;

pub(super) const PITFALLS: &[Pitfall] = &[Pitfall {
    name: "pitfall/lease-end-rounded-down",
    about: "A lease's end is stored in whole seconds, so the next holder can come up to a second early",
    source: "kazoo's NonBlockingLease",
    breaks: &[MutualExclusion],
    build: |version| {
        Scenario::lease(async move |zk, path, name| {
            let (zk, root) = (RETRYING.wrap(zk), NodePath::from(path));
            ensure(&zk, &root).await?;
            unless(Error::NodeExists, zk.create(&root.child("holder"), b"0 nobody", CreateMode::Persistent).await)?;
            Ok(Lease { zk, root, name, version })
        })
    },
}];

struct Lease {
    zk: Zk,
    root: NodePath,
    name: String,
    version: Version,
}

impl LeaseRecipe for Lease {
    async fn try_acquire(&mut self, duration: Duration) -> Fallible<bool> {
        let (zk, path) = (&self.zk, self.root.child("holder"));
        loop {
            let now = zk.set_data(&self.root, b"", None).await?.mtime;
            let (record, stat) = zk.get_data(&path).await?;
            let (ends, holder) = str::from_utf8(&record)?.split_once(' ').ok_or("the record has no holder")?;
            if holder != self.name && ends.parse::<i64>()? > now {
                return Ok(false);
            }
            let ends = now + duration.as_millis() as i64 + 1;
            let ends = if self.version == Version::Flawed { ends - ends % 1000 } else { ends };
            let record = format!("{ends} {}", self.name);
            if unless(Error::BadVersion, zk.set_data(&path, record.as_bytes(), Some(stat.version)).await)?.is_some() {
                return Ok(true);
            }
        }
    }
}
