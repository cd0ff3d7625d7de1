//! A double barrier. To enter, and again to leave, each member adds a node to a folder and waits until all have.

use super::{BARRIER_PATH, BarrierRecipe, Member};
use crate::Property::{Barrier, Progress};
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::zk::{NodePath, Result};
use crate::{Client, CreateMode, Fallible, Scenario};
use futures_lite::FutureExt;
use std::time::Duration;

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/leaves-before-others-count",
        about: "Leaving deletes the member's node and nothing records that all had come, so a slow member never sees it",
        source: "ZOOKEEPER-1011",
        breaks: &[Progress],
        build: |version| barrier(version.with(Flaw::LeavesByDeleting)),
    },
    Pitfall {
        name: "pitfall/any-wake-up-opens-barrier",
        about: "A timed enter succeeds if its watcher fires, and that also fires for a change of the connection",
        source: "apache/curator#1290",
        breaks: &[Barrier],
        build: |version| barrier(version.with(Flaw::OpensOnConnectionEvent)),
    },
    Pitfall {
        name: "pitfall/barrier-counts-nodes",
        about: "Members add sequential nodes, so one that restarts or repeats a create is counted twice",
        source: "tutorials: barrier",
        breaks: &[Barrier],
        build: |version| barrier(version.with(Flaw::CountsNodes)),
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    LeavesByDeleting,
    OpensOnConnectionEvent,
    CountsNodes,
}

fn barrier(flaw: Option<Flaw>) -> Scenario {
    Scenario::barrier(async move |zk, path, member| {
        let zk = RETRYING.wrap(zk);
        ensure(&zk, path).await?;
        Ok(DoubleBarrier { zk, member, flaw, joined: None })
    })
}

struct DoubleBarrier {
    zk: Zk,
    member: Member,
    flaw: Option<Flaw>,
    /// The last folder to which it has added its node.
    joined: Option<NodePath>,
}

fn folder(way: &str, round: u64) -> NodePath {
    NodePath::from(BARRIER_PATH).child(&format!("{way}-{round}"))
}

impl DoubleBarrier {
    fn node_in(&self, folder: &NodePath) -> NodePath {
        folder.child(&format!("member-{}", self.member.number))
    }

    async fn join(&mut self, folder: &NodePath) -> Result<()> {
        if self.joined.as_ref() != Some(folder) {
            ensure(&self.zk, folder).await?;
            if self.flaw == Some(Flaw::CountsNodes) {
                let stem = folder.child(&format!("member-{}-", tag(&self.zk)));
                self.zk.create(&stem, b"", CreateMode::PersistentSequential).await?;
            } else {
                ensure(&self.zk, &self.node_in(folder)).await?;
            }
            self.joined = Some(folder.clone());
        }
        Ok(())
    }

    async fn until(&self, folder: &str, is_enough: impl Fn(usize) -> bool) -> Result<()> {
        loop {
            let session = self.zk.connected().await?;
            let (nodes, watcher) = self.zk.list_and_watch_children(folder).await?;
            if is_enough(nodes.len()) {
                return Ok(());
            }
            event_or_reconnect(&self.zk, session, watcher).await;
        }
    }

    async fn until_full(&self, folder: &str) -> Result<()> {
        self.until(folder, |nodes| nodes >= self.member.parties).await
    }
}

impl BarrierRecipe for DoubleBarrier {
    const IS_DOUBLE: bool = true;
    const ARRIVALS_STAND: bool = true;

    async fn enter(&mut self, round: u64) -> Fallible {
        let entry = folder("in", round);
        self.join(&entry).await?;
        Ok(self.until_full(&entry).await?)
    }

    async fn enter_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
        let entry = folder("in", round);
        self.join(&entry).await?;
        let connection_event = async {
            if self.flaw != Some(Flaw::OpensOnConnectionEvent) {
                std::future::pending::<()>().await;
            }
            self.zk.session_changed(self.zk.session()).await;
            Ok(())
        };
        let woken = self.zk.timeout(limit, self.until_full(&entry).or(connection_event)).await;
        Ok(woken.ok().transpose()?.is_some())
    }

    async fn leave(&mut self, round: u64) -> Fallible {
        if self.flaw == Some(Flaw::LeavesByDeleting) {
            let entry = folder("in", round);
            remove(&self.zk, &self.node_in(&entry)).await?;
            return Ok(self.until(&entry, |nodes| nodes == 0).await?);
        }
        let exit = folder("out", round);
        self.join(&exit).await?;
        Ok(self.until_full(&exit).await?)
    }
}
