//! Settings as one node each, on a client that replaces its session by itself.

use super::ConfigRecipe;
use crate::Property::{Convergence, Delivery};
use crate::families::textbook::*;
use crate::history::Outcome;
use crate::pitfalls::Pitfall;
use crate::zk::{Error, EventType, NodePath, Result};
use crate::{Client, CreateMode, Fallible, Scenario};
use futures_util::future::{select_all, try_join_all};

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/watch-lost-with-session",
        about: "Only a watch's own event refreshes the local copy, so nothing does once the session has been replaced",
        source: "CURATOR-311",
        breaks: &[Convergence],
        build: |version| config(version.with(Flaw::NeverWatchesOnNewSession)),
    },
    Pitfall {
        name: "pitfall/read-then-subscribe",
        about: "A subscriber reads first and sets its watch afterwards, and misses a write between the two",
        source: "tutorials: config centre",
        breaks: &[Convergence],
        build: |version| config(version.with(Flaw::ReadsBeforeWatching)),
    },
    Pitfall {
        name: "pitfall/write-applied-twice",
        about: "A write with no version is repeated after a lost reply, and can undo a later one",
        source: "tutorials: config centre",
        breaks: &[Delivery],
        build: |version| config(version.with(Flaw::RetriesWrites)),
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    NeverWatchesOnNewSession,
    ReadsBeforeWatching,
    RetriesWrites,
}

fn config(flaw: Option<Flaw>) -> Scenario {
    Scenario::config(async move |zk, path| {
        let zk = RENEWING.wrap(zk);
        ensure(&zk, path).await?;
        Ok(Config { zk, root: path.into(), flaw, values: Local::default(), subscription: None })
    })
}

struct Config {
    zk: Zk,
    root: NodePath,
    flaw: Option<Flaw>,
    values: Local<Vec<Vec<u8>>>,
    subscription: Option<Background>,
}

async fn upsert(zk: &impl Client, path: &str, value: &[u8]) -> Result<()> {
    while unless(Error::NoNode, zk.set_data(path, value, None).await)?.is_none()
        && unless(Error::NodeExists, zk.create(path, value, CreateMode::Persistent).await)?.is_none()
    {}
    Ok(())
}

async fn follow(zk: Zk, paths: Vec<NodePath>, values: Local<Vec<Vec<u8>>>, flaw: Option<Flaw>) -> Result<()> {
    let mut has_read = flaw == Some(Flaw::ReadsBeforeWatching);
    if has_read {
        values.set(read_all(&zk, &paths).await?);
    }
    loop {
        let watches = try_join_all(paths.iter().map(|path| zk.check_and_watch_stat(path))).await?;
        if !std::mem::take(&mut has_read) {
            values.set(read_all(&zk, &paths).await?);
        }
        let (event, ..) = select_all(watches.into_iter().map(|(_, watcher)| watcher)).await;
        if event.event_type == EventType::SessionEnded && flaw == Some(Flaw::NeverWatchesOnNewSession) {
            return Ok(());
        }
    }
}

impl ConfigRecipe for Config {
    const OUTLASTS_ITS_SESSION: bool = true;

    async fn set(&mut self, key: &str, value: &[u8]) -> Fallible<Outcome> {
        let path = self.root.child(key);
        self.zk.connected().await?;
        if self.flaw == Some(Flaw::RetriesWrites) {
            upsert(&self.zk, &path, value).await?;
        } else {
            upsert(&self.zk.plain(), &path, value).await?;
        }
        Ok(Outcome::Done)
    }

    async fn delete(&mut self, key: &str) -> Fallible {
        self.zk.connected().await?;
        Ok(unless(Error::NoNode, self.zk.plain().delete(&self.root.child(key), None).await).map(drop)?)
    }

    async fn subscribe(&mut self, keys: &[&str]) -> Fallible {
        let paths = keys.iter().map(|key| self.root.child(key)).collect();
        let follower = follow(self.zk.clone(), paths, self.values.clone(), self.flaw);
        self.subscription = Some(Background::start(&self.zk, follower));
        Ok(())
    }

    fn values(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.values.get())
    }
}
