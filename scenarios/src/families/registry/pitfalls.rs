//! A registry in which each provider keeps one ephemeral node with a fixed name.

use super::RegistryRecipe;
use crate::Property::Convergence;
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::zk::{Error, NodePath, Result};
use crate::{Client, CreateMode, Fallible, Scenario};

pub(super) const PITFALLS: &[Pitfall] = &[Pitfall {
    name: "pitfall/registration-trusts-old-node",
    about: "A provider on a new session takes \"already exists\" for success, and then its old session's node goes",
    source: "apache/dubbo#5125",
    breaks: &[Convergence],
    build: |version| registry(version.with(Flaw::TrustsExistingNode)),
}];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    TrustsExistingNode,
}

fn registry(flaw: Option<Flaw>) -> Scenario {
    Scenario::registry(async move |zk, path, name| {
        let zk = IMPATIENT.wrap(zk);
        ensure(&zk, path).await?;
        Ok(Registry { provider: Provider { zk, node: NodePath::from(path).child(&name), flaw }, upkeep: None })
    })
}

#[derive(Clone)]
struct Provider {
    zk: Zk,
    node: NodePath,
    flaw: Option<Flaw>,
}

impl Provider {
    async fn publish(&self, record: &[u8]) -> Result<()> {
        while unless(Error::NodeExists, self.zk.create(&self.node, record, CreateMode::Ephemeral).await)?.is_none() {
            if self.flaw == Some(Flaw::TrustsExistingNode) {
                break;
            }
            remove(&self.zk, &self.node).await?;
        }
        Ok(())
    }

    async fn keep_published(self, record: Vec<u8>) -> Result<()> {
        loop {
            let session = self.zk.connected().await?;
            if self.flaw == Some(Flaw::TrustsExistingNode) {
                self.zk.session_changed(session).await;
            } else if let (Some(stat), watcher) = self.zk.check_and_watch_stat(&self.node).await?
                && stat.ephemeral_owner == Some(self.zk.session().id)
            {
                watcher.await;
                continue;
            }
            self.publish(&record).await?;
        }
    }
}

struct Registry {
    provider: Provider,
    upkeep: Option<Background>,
}

impl RegistryRecipe for Registry {
    const OUTLASTS_ITS_SESSION: bool = true;

    async fn register(&mut self, record: &str) -> Fallible {
        self.provider.publish(record.as_bytes()).await?;
        self.upkeep = Some(Background::start(&self.provider.zk, self.provider.clone().keep_published(record.into())));
        Ok(())
    }

    async fn unregister(&mut self) -> Fallible {
        self.upkeep = None;
        Ok(remove(&self.provider.zk, &self.provider.node).await?)
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        let (zk, root) = (&self.provider.zk, NodePath::from(self.provider.node.parent()));
        let paths: Vec<_> = zk.list_children(&root).await?.iter().map(|name| root.child(name)).collect();
        Ok(read_all(zk, &paths).await?)
    }
}
