//! The lock that is one ephemeral node with a fixed name: whoever creates it holds.

use crate::Property::{MutualExclusion, NoUnexpectedError};
use crate::families::lock::LockRecipe;
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::zk::{Error, NodePath};
use crate::{Client, CreateMode, Fallible, Scenario};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(100);

pub(crate) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/parent-checked-then-created",
        about: "Two first users both find the parent missing, and the slower one's create fails",
        source: "tutorials: spin lock",
        breaks: &[NoUnexpectedError],
        build: |version| lock(Waits::Polling, version.with(Flaw::ChecksThenCreatesParent)),
    },
    Pitfall {
        name: "pitfall/holder-never-told",
        about: "Session events go to an empty watcher, so a holder works on after its session has ended",
        source: "tutorials: spin lock",
        breaks: &[MutualExclusion],
        build: |version| lock(Waits::Polling, version.with(Flaw::IgnoresSessionEvents)),
    },
    Pitfall {
        name: "pitfall/release-retried",
        about: "A release whose reply was lost is sent again, and deletes the next holder's node",
        source: "tutorials: herd lock",
        breaks: &[MutualExclusion],
        build: |version| lock(Waits::Watching, version.with(Flaw::RetriesDelete)),
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    ChecksThenCreatesParent,
    IgnoresSessionEvents,
    RetriesDelete,
    MistakesOwnNodeForRivals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Waits {
    Polling,
    Watching,
}

fn lock(waits: Waits, flaw: Option<Flaw>) -> Scenario {
    Scenario::lock(move |zk, path| OneNode { zk: RETRYING.wrap(zk), parent: path.into(), waits, flaw })
}

pub(crate) struct OneNode {
    pub zk: Zk,
    pub parent: NodePath,
    pub waits: Waits,
    pub flaw: Option<Flaw>,
}

impl OneNode {
    fn node(&self) -> NodePath {
        self.parent.child("owner")
    }
}

impl LockRecipe for OneNode {
    type Guard = ();

    async fn acquire(&self) -> Fallible {
        let (zk, node) = (&self.zk, self.node());
        if self.flaw != Some(Flaw::ChecksThenCreatesParent) {
            ensure(zk, &self.parent).await?;
        } else if zk.check_stat(&self.parent).await?.is_none() {
            zk.create(&self.parent, b"", CreateMode::Persistent).await?;
        }
        while unless(Error::NodeExists, zk.create(&node, b"", CreateMode::Ephemeral).await)?.is_none() {
            // The client repeats a create whose reply was lost, so the node in the way may be its own.
            if self.flaw != Some(Flaw::MistakesOwnNodeForRivals) && is_mine(zk, &node).await? {
                break;
            }
            if self.waits == Waits::Polling {
                zk.sleep(POLL).await;
            } else if let Some((_, _, watcher)) = unless(Error::NoNode, zk.get_and_watch_data(&node).await)? {
                watcher.await;
            }
        }
        Ok(())
    }

    async fn lost(&self, (): &()) {
        match self.flaw {
            Some(Flaw::IgnoresSessionEvents) => std::future::pending().await,
            _ => self.zk.disconnected().await,
        }
    }

    async fn release(&self, (): ()) -> Fallible {
        let (zk, node) = (&self.zk, self.node());
        if self.flaw == Some(Flaw::RetriesDelete) {
            return Ok(remove(zk, &node).await?);
        }
        while zk.plain().delete(&node, None).await.is_err_and(is_unsure) {
            catch_up(zk).await?;
            if !is_mine(zk, &node).await? {
                break;
            }
        }
        Ok(())
    }
}
