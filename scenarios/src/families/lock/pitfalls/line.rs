//! The textbook line of sequential nodes, on which locks and elections are built: join, wait for the node ahead, leave.

use crate::families::lock::Resource;
use crate::families::textbook::*;
use crate::zk::{Error, EventType, NodePath, SessionId};
use crate::{Client, CreateMode, Fallible};
use std::{future::pending, time::Duration};

/// The pitfalls of `line_lock` and `election` say what each of these is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    CreatesAgainAfterLoss,
    SortsByWholeName,
    ComparesCountersAsText,
    ReaderWaitsForLastWriter,
    WatchesTheHead,
    SleepsIfPredecessorIsGone,
    JoinsTwiceIfPredecessorIsGone,
    RejoinsIfPredecessorIsGone,
    IgnoresExpiry,
    TakesWakeUpForGrant,
    TrustsOldSessionsNode,
    TimeoutLeavesNode,
    RefusalLeavesNode,
    CleansUpOnce,
    NeverStepsDown,
    WritesThroughAnySession,
    IgnoresOwnNode,
    LooksUpWithoutCatchingUp,
}

#[derive(Debug, thiserror::Error)]
#[error("the node has gone")]
pub(crate) struct NodeIsGone;

pub(crate) struct Line {
    pub zk: Zk,
    pub path: NodePath,
    /// The data of its nodes.
    pub name: String,
    pub flaw: Option<Flaw>,
}

/// How a wait in line ends.
enum Turn {
    Mine,
    StartAgain,
    TimedOut,
}

impl Line {
    pub fn new(zk: Zk, path: &str, flaw: Option<Flaw>) -> Self {
        Self { zk, path: path.into(), name: String::new(), flaw }
    }

    pub fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }

    /// Returns the caller's node once nothing is ahead of it, or `None` if that takes longer than `limit`.
    pub async fn get_to_the_head(&self, resource: Resource, limit: Option<Duration>) -> Fallible<Option<NodePath>> {
        loop {
            let (node, session) = self.join(resource).await?;
            let turn = match limit {
                None => self.wait(&node, session).await?,
                Some(Duration::ZERO) => self.look(&node).await?.map_or(Turn::Mine, |_| Turn::TimedOut),
                Some(limit) => self.zk.timeout(limit, self.wait(&node, session)).await.unwrap_or(Ok(Turn::TimedOut))?,
            };
            match turn {
                Turn::Mine => return Ok(Some(node)),
                Turn::StartAgain => {}
                Turn::TimedOut => return self.give_up(&node, limit == Some(Duration::ZERO)).await.map(|()| None),
            }
        }
    }

    pub async fn wait_for_the_head(&self, resource: Resource) -> Fallible<NodePath> {
        Ok(self.get_to_the_head(resource, None).await?.expect("there was no limit"))
    }

    async fn join(&self, resource: Resource) -> Fallible<(NodePath, SessionId)> {
        let kind = if !resource.is_exclusive() { "r" } else { "w" };
        let stem = self.path.child(&format!("{kind}-{}-", tag(&self.zk)));
        let (node, session) = loop {
            let session = self.zk.connected().await?.id;
            match self.zk.plain().create(&stem, self.name.as_bytes(), CreateMode::EphemeralSequential).await {
                Ok((node, _)) => break (node, session),
                Err(Error::NoNode) => ensure(&self.zk, &self.path).await?,
                Err(error) if is_unsure(error) && self.has(Flaw::CreatesAgainAfterLoss) => {}
                Err(error) if is_unsure(error) => {
                    catch_up(&self.zk).await?;
                    if let Some(node) = self.zk.list_ephemerals(&stem).await?.pop() {
                        break (node, session);
                    }
                }
                Err(error) => return Err(error.into()),
            }
        };
        if counter(node.name()).is_none() && !self.has(Flaw::ComparesCountersAsText) {
            remove(&self.zk, &node).await?;
            return Err("the sequence counter has run out".into());
        }
        Ok((node, session))
    }

    async fn names(&self) -> Fallible<Vec<String>> {
        Ok(unless(Error::NoNode, self.zk.list_children(&self.path).await)?.unwrap_or_default())
    }

    /// The node at the head.
    pub async fn first(&self) -> Fallible<Option<NodePath>> {
        if !self.has(Flaw::LooksUpWithoutCatchingUp) {
            catch_up(&self.zk).await?;
        }
        let numbered = self.names().await?.into_iter().filter(|name| counter(name).is_some());
        Ok(numbered.min_by_key(|name| counter(name)).map(|name| self.path.child(&name)))
    }

    /// The node that `node` must wait for, if any.
    async fn look(&self, node: &NodePath) -> Fallible<Option<NodePath>> {
        let (names, mine) = (self.names().await?, node.name());
        if !names.iter().any(|name| name == mine) {
            return Err(NodeIsGone.into());
        }
        let is_reader = |name: &str| name.starts_with('r');
        let rivals = names.iter().map(String::as_str).filter(|name| !(is_reader(mine) && is_reader(name)));
        let is_earlier = |name: &&str| counter(name).is_some() && counter(name) < counter(mine);
        let ahead = match self.flaw {
            Some(Flaw::SortsByWholeName) => rivals.filter(|name| *name < mine).max(),
            Some(Flaw::ComparesCountersAsText) => {
                rivals.filter(|name| counter_text(name) < counter_text(mine)).max_by_key(|name| counter_text(name))
            }
            Some(Flaw::ReaderWaitsForLastWriter) if is_reader(mine) => rivals.max_by_key(|name| counter(name)),
            Some(Flaw::WatchesTheHead) => rivals.filter(is_earlier).min_by_key(|name| counter(name)),
            _ => rivals.filter(is_earlier).max_by_key(|name| counter(name)),
        };
        Ok(ahead.map(|name| self.path.child(name)))
    }

    async fn wait(&self, node: &NodePath, joined_in: SessionId) -> Fallible<Turn> {
        while let Some(ahead) = self.look(node).await? {
            let Some((_, _, watcher)) = unless(Error::NoNode, self.zk.get_and_watch_data(&ahead).await)? else {
                match self.flaw {
                    Some(Flaw::SleepsIfPredecessorIsGone) => pending().await,
                    Some(Flaw::JoinsTwiceIfPredecessorIsGone) => return Ok(Turn::StartAgain),
                    Some(Flaw::RejoinsIfPredecessorIsGone) => return self.rejoin(node).await,
                    _ => continue,
                }
            };
            match watcher.await.event_type {
                EventType::SessionEnded if self.has(Flaw::IgnoresExpiry) => pending().await,
                EventType::NodeDeleted if self.has(Flaw::TakesWakeUpForGrant) => break,
                _ => {}
            }
        }
        let is_renewed = self.zk.session().id != joined_in;
        if is_renewed && !self.has(Flaw::TrustsOldSessionsNode) { self.rejoin(node).await } else { Ok(Turn::Mine) }
    }

    async fn rejoin(&self, node: &NodePath) -> Fallible<Turn> {
        remove(&self.zk, node).await?;
        Ok(Turn::StartAgain)
    }

    async fn give_up(&self, node: &NodePath, was_refused: bool) -> Fallible {
        match self.flaw {
            Some(Flaw::TimeoutLeavesNode) if !was_refused => {}
            Some(Flaw::RefusalLeavesNode) if was_refused => {}
            Some(Flaw::CleansUpOnce) => _ = self.zk.plain().delete(node, None).await,
            _ => remove(&self.zk, node).await?,
        }
        Ok(())
    }

    /// Returns when the client at the head can no longer be sure that it is.
    pub async fn doubt(&self) {
        if self.has(Flaw::NeverStepsDown) { pending().await } else { self.zk.disconnected().await }
    }
}
