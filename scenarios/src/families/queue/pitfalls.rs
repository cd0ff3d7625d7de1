//! A queue of sequential nodes in a container.
//!
//! Each put and each take also creates a receipt, so that repeating it after a lost reply does nothing.

use super::{QUEUE_PATH, QueueRecipe, QueueWorkload};
use crate::Property::{Delay, Delivery, Fifo};
use crate::families::textbook::*;
use crate::history::Outcome;
use crate::pitfalls::Pitfall;
use crate::zk::{Error, MultiError, NodePath, Op};
use crate::{Client, CreateMode, Fallible, Scenario, SimClient};
use std::time::Duration;

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/consumer-sleeps-on-reaped-parent",
        about: "A take treats a missing container as an empty queue and waits, but the failed listing set no watch",
        source: "CURATOR-308",
        breaks: &[Delivery],
        build: |version| queue(version.with(Flaw::SleepsIfFolderIsGone)),
    },
    Pitfall {
        name: "pitfall/list-from-lagging-follower",
        about: "A worker that is told of new work outside ZooKeeper lists it on a server that has not caught up",
        source: "pravega/pravega#3985",
        breaks: &[Delivery],
        build: |version| queue(version.with(Flaw::ListsWithoutCatchingUp)),
    },
    Pitfall {
        name: "pitfall/retried-create-collides",
        about: "A transaction that is repeated after a lost reply collides with itself, and is reported as failed",
        source: "FLINK-24543",
        breaks: &[Delivery],
        build: |version| queue(version.with(Flaw::ReportsOwnWriteAsFailure)),
    },
    Pitfall {
        name: "pitfall/handled-before-deleted",
        about: "A consumer handles the first item and deletes it afterwards, so two consumers handle the same one",
        source: "tutorials: queue",
        breaks: &[Delivery, Fifo],
        build: |version| queue(version.with(Flaw::HandlesWithoutClaiming)),
    },
    Pitfall {
        name: "pitfall/delay-on-own-clocks",
        about: "An item is due by its producer's clock and taken by its consumer's, and the two can differ",
        source: "Curator's DistributedDelayQueue",
        breaks: &[Delay],
        build: |version| {
            let flaw = version.with(Flaw::TrustsOwnClock);
            Scenario::new(QueueWorkload::new(async move |zk| Ok(DelayQueue(Queue::open(zk, flaw).await?))))
        },
    },
];

const ITEMS: &str = "/queue/items";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    SleepsIfFolderIsGone,
    ListsWithoutCatchingUp,
    ReportsOwnWriteAsFailure,
    HandlesWithoutClaiming,
    TrustsOwnClock,
}

fn queue(flaw: Option<Flaw>) -> Scenario {
    Scenario::new(QueueWorkload::new(async move |zk| Queue::open(zk, flaw).await))
}

struct Queue {
    zk: Zk,
    flaw: Option<Flaw>,
}

impl Queue {
    async fn open(zk: SimClient, flaw: Option<Flaw>) -> Fallible<Self> {
        let queue = Self { zk: RETRYING.wrap(zk), flaw };
        ensure(&queue.zk, QUEUE_PATH).await?;
        queue.make_folder().await?;
        Ok(queue)
    }

    async fn make_folder(&self) -> Fallible {
        unless(Error::NodeExists, self.zk.create(ITEMS, b"", CreateMode::Container).await)?;
        Ok(())
    }

    /// Fails with `NodeExists` if it has been applied already.
    async fn with_receipt(&self, op: Op) -> Result<(), MultiError> {
        let receipt = Op::create(&format!("{QUEUE_PATH}/{}", tag(&self.zk)), b"", CreateMode::Persistent);
        self.zk.multi(vec![receipt, op]).await.map(drop)
    }

    async fn oldest_first(&self, names: Vec<String>) -> Fallible<Vec<NodePath>> {
        let mut items = Vec::new();
        for item in names.iter().map(|name| NodePath::from(ITEMS).child(name)) {
            // Once the counter has run out, only the transaction that made an item tells its age.
            let place = counter(item.name());
            let stat = if place.is_none() { self.zk.check_stat(&item).await? } else { None };
            items.push(((place.unwrap_or(i32::MAX), stat.map(|stat| stat.czxid)), item));
        }
        items.sort();
        Ok(items.into_iter().map(|(_, item)| item).collect())
    }

    /// Removes the oldest of these items that is still there.
    async fn take_one_of(&self, names: Vec<String>) -> Fallible<Option<Vec<u8>>> {
        for item in self.oldest_first(names).await? {
            let Some((payload, _)) = unless(Error::NoNode, self.zk.get_data(&item).await)? else { continue };
            match self.with_receipt(Op::delete(&item, None)).await.map_err(Error::from) {
                Ok(()) | Err(Error::NodeExists) => return Ok(Some(payload)),
                Err(Error::NoNode) if self.flaw == Some(Flaw::HandlesWithoutClaiming) => return Ok(Some(payload)),
                Err(Error::NoNode) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    async fn take_if_any(&self) -> Fallible<Option<Vec<u8>>> {
        if self.flaw != Some(Flaw::ListsWithoutCatchingUp) {
            catch_up(&self.zk).await?;
        }
        self.take_one_of(unless(Error::NoNode, self.zk.list_children(ITEMS).await)?.unwrap_or_default()).await
    }

    async fn put_as(&self, kind: &str, payload: &[u8]) -> Fallible<Outcome> {
        let stem = format!("{ITEMS}/{kind}-{}-", tag(&self.zk));
        loop {
            let create = Op::create(&stem, payload, CreateMode::PersistentSequential);
            match self.with_receipt(create).await.map_err(Error::from) {
                Err(Error::NodeExists) if self.flaw == Some(Flaw::ReportsOwnWriteAsFailure) => {
                    return Ok(Outcome::Refused);
                }
                Ok(()) | Err(Error::NodeExists) => return Ok(Outcome::Done),
                Err(Error::NoNode) => self.make_folder().await?,
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl QueueRecipe for Queue {
    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        self.put_as("item", payload).await
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        loop {
            let session = self.zk.connected().await?;
            match unless(Error::NoNode, self.zk.list_and_watch_children(ITEMS).await)? {
                None if self.flaw == Some(Flaw::SleepsIfFolderIsGone) => std::future::pending().await,
                None => self.make_folder().await?,
                Some((names, watcher)) => match self.take_one_of(names).await? {
                    Some(payload) => return Ok(payload),
                    None => event_or_reconnect(&self.zk, session, watcher).await,
                },
            }
        }
    }

    async fn try_take(&mut self) -> Option<Fallible<Option<Vec<u8>>>> {
        Some(self.take_if_any().await)
    }
}

/// The name of each item begins with the millisecond after which it is due.
struct DelayQueue(Queue);

impl DelayQueue {
    async fn now(&self) -> Fallible<u64> {
        if self.0.flaw == Some(Flaw::TrustsOwnClock) {
            return Ok(self.0.zk.now().as_millis() as u64);
        }
        Ok(self.0.zk.set_data(QUEUE_PATH, b"", None).await?.mtime as u64)
    }
}

impl QueueRecipe for DelayQueue {
    const HAS_DELAYS: bool = true;

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        self.put_with_delay(Duration::ZERO, payload).await
    }

    async fn put_with_delay(&mut self, delay: Duration, payload: &[u8]) -> Fallible<Outcome> {
        let due = self.now().await? + delay.as_millis() as u64 + 1;
        self.0.put_as(&due.to_string(), payload).await
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        let (zk, due) = (&self.0.zk, |name: &String| name.split('-').next().and_then(|due| due.parse::<u64>().ok()));
        loop {
            let (now, session) = (self.now().await?, zk.connected().await?);
            let Some((names, watcher)) = unless(Error::NoNode, zk.list_and_watch_children(ITEMS).await)? else {
                self.0.make_folder().await?;
                continue;
            };
            let (ready, later): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| due(name) < Some(now));
            if let Some(payload) = self.0.take_one_of(ready).await? {
                return Ok(payload);
            }
            let changed = event_or_reconnect(zk, session, watcher);
            match later.iter().filter_map(due).min() {
                Some(due) => _ = zk.timeout(Duration::from_millis(due + 1 - now), changed).await,
                None => changed.await,
            }
        }
    }
}
