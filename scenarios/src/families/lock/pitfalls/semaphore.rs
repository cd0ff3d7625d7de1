//! A semaphore of lease nodes. Under an inner mutex, a client adds its lease and waits until there are few enough.

use crate::Property::{NoOrphans, Progress};
use crate::families::lock::{LOCK_PATH, LockRecipe, LockWorkload};
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::recipes::{FairLock, Habits, Lock};
use crate::zk::{Error, NodePath, OneshotWatcher, Result};
use crate::{Client, CreateMode, Fallible, Load, Scenario};

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/stale-lease-returned",
        about: "After starting again on a new session, acquire returns the dead lease, so the live one is never released",
        source: "CURATOR-315",
        breaks: &[Progress, NoOrphans],
        build: |version| semaphore(RENEWING, version.with(Flaw::ReturnsFirstLease)),
    },
    Pitfall {
        name: "pitfall/refused-try-takes-lease-later",
        about: "A refused try-acquire leaves a watch, whose callback takes a lease that nobody knows of",
        source: "python-zk/kazoo#213",
        breaks: &[Progress, NoOrphans],
        build: |version| semaphore(RETRYING, version.with(Flaw::RefusalLeavesWatch)),
    },
];

/// As in both reports. With more, a lost lease would slow the others down without stopping them.
const PERMITS: usize = 1;
const MUTEX: &str = "/lock/mutex";
const LEASES: &str = "/lock/leases";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    ReturnsFirstLease,
    RefusalLeavesWatch,
}

fn semaphore(habits: Habits, flaw: Option<Flaw>) -> Scenario {
    Scenario::new(LockWorkload::new(PERMITS, async move |zk, _: &Load| {
        let zk = habits.wrap(zk);
        ensure(&zk, LOCK_PATH).await?;
        ensure(&zk, LEASES).await?;
        Ok(Semaphore { zk, flaw })
    }))
}

struct Semaphore {
    zk: Zk,
    flaw: Option<Flaw>,
}

async fn add_lease(zk: &Zk) -> Result<NodePath> {
    let lease = NodePath::from(LEASES).child(&tag(zk));
    unless(Error::NodeExists, zk.create(&lease, b"", CreateMode::Ephemeral).await)?;
    Ok(lease)
}

/// A watch on the leases if there are more than `most`.
async fn crowd(zk: &Zk, most: usize) -> Result<Option<OneshotWatcher>> {
    let (leases, watcher) = zk.list_and_watch_children(LEASES).await?;
    Ok((leases.len() > most).then_some(watcher))
}

async fn take_lease_when_free(zk: Zk) -> Result<NodePath> {
    while let Some(watcher) = crowd(&zk, PERMITS - 1).await? {
        watcher.await;
    }
    add_lease(&zk).await
}

impl Semaphore {
    /// One try, within one session. The lease goes into `leases` as soon as it exists.
    async fn attempt(&self, waits: bool, leases: &mut Vec<NodePath>) -> Fallible<bool> {
        let zk = RETRYING.wrap(self.zk.plain());
        let mutex = FairLock::new(&zk.plain(), MUTEX)?;
        let Some(_turn) = (if waits { Some(mutex.acquire().await?) } else { mutex.try_acquire().await? }) else {
            return Ok(false);
        };
        let lease = add_lease(&zk).await?;
        leases.push(lease.clone());
        while let Some(watcher) = crowd(&zk, PERMITS).await? {
            if !waits {
                remove(&zk, &lease).await?;
                if self.flaw == Some(Flaw::RefusalLeavesWatch) {
                    self.zk.spawn(async { _ = take_lease_when_free(zk).await });
                }
                return Ok(false);
            }
            watcher.await;
        }
        Ok(true)
    }

    async fn lease(&self, waits: bool) -> Fallible<Option<NodePath>> {
        let mut leases = Vec::new();
        loop {
            let session = self.zk.connected().await?.id;
            match self.attempt(waits, &mut leases).await {
                Ok(is_granted) => return Ok(leases.into_iter().next().filter(|_| is_granted)),
                Err(error) if self.zk.connected().await?.id == session => return Err(error),
                Err(_) if self.flaw == Some(Flaw::ReturnsFirstLease) => {}
                Err(_) => leases.clear(),
            }
        }
    }
}

impl LockRecipe for Semaphore {
    type Guard = NodePath;

    async fn acquire(&self) -> Fallible<NodePath> {
        Ok(self.lease(true).await?.expect("it waits until it has one"))
    }

    async fn try_acquire(&self) -> Fallible<Option<NodePath>> {
        self.lease(false).await
    }

    async fn lost(&self, _: &NodePath) {
        self.zk.disconnected().await;
    }

    async fn release(&self, lease: NodePath) -> Fallible {
        Ok(remove(&self.zk, &lease).await?)
    }
}
