//! Settings whose subscriber reads in tasks of their own, and keeps only the answer to its latest read.

use super::ConfigRecipe;
use crate::Property::Convergence;
use crate::families::textbook::*;
use crate::history::Outcome;
use crate::pitfalls::{Pitfall, Version};
use crate::zk::{Error, EventType, NodePath, Result};
use crate::{Client, CreateMode, Fallible, Scenario};
use futures_lite::future::yield_now;

pub(super) const PITFALLS: &[Pitfall] = &[Pitfall {
    name: "pitfall/answer-before-record",
    about: "A task spawns a read and only then records it as the latest, so an answer that comes first is thrown away",
    source: "apache/pulsar#25246",
    breaks: &[Convergence],
    build: |version| {
        Scenario::config(async move |zk, path| {
            let zk = RETRYING.wrap(zk);
            ensure(&zk, path).await?;
            Ok(Settings { zk, root: path.into(), version, followed: Vec::new() })
        })
    },
}];

type Value = Local<Option<Vec<u8>>>;

struct Settings {
    zk: Zk,
    root: NodePath,
    version: Version,
    followed: Vec<(Value, Background)>,
}

async fn follow(zk: Zk, path: NodePath, value: Value, version: Version) -> Result<()> {
    let latest = Local::<u64>::default();
    for number in 1.. {
        let (_, watcher) = zk.check_and_watch_stat(&path).await?;
        if version == Version::Mended {
            latest.set(number);
        }
        let (read, value, awaited) = (zk.get_data(&path), value.clone(), latest.clone());
        zk.spawn(async move {
            if let Ok(found) = unless(Error::NoNode, read.await)
                && awaited.get() == number
            {
                value.set(found.map(|(data, _)| data));
            }
        });
        yield_now().await;
        latest.set(number);
        if watcher.await.event_type == EventType::SessionEnded {
            break;
        }
    }
    Ok(())
}

impl ConfigRecipe for Settings {
    async fn set(&mut self, key: &str, value: &[u8]) -> Fallible<Outcome> {
        let (zk, path) = (self.zk.plain(), self.root.child(key));
        while unless(Error::NoNode, zk.set_data(&path, value, None).await)?.is_none()
            && unless(Error::NodeExists, zk.create(&path, value, CreateMode::Persistent).await)?.is_none()
        {}
        Ok(Outcome::Done)
    }

    async fn delete(&mut self, key: &str) -> Fallible {
        Ok(remove(&self.zk, &self.root.child(key)).await?)
    }

    async fn subscribe(&mut self, keys: &[&str]) -> Fallible {
        for key in keys {
            let value = Value::default();
            let task = follow(self.zk.clone(), self.root.child(key), value.clone(), self.version);
            self.followed.push((value, Background::start(&self.zk, task)));
        }
        Ok(())
    }

    fn values(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.followed.iter().filter_map(|(value, _)| value.get()).collect())
    }
}
