//! Locks on a [`Line`].

use super::line::{Flaw, Line};
use crate::Property::{Fairness, Fifo, Herd, MutualExclusion, NoOrphans, Progress};
use crate::families::lock::{LockRecipe, Resource};
use crate::families::textbook::{RETRYING, remove};
use crate::pitfalls::Pitfall;
use crate::zk::NodePath;
use crate::{Fallible, Scenario};
use std::time::Duration;

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/lost-create-reply",
        about: "A contender whose create was not answered creates again, and waits behind its own first node",
        source: "ZOOKEEPER-1262",
        breaks: &[Progress, NoOrphans, Fifo, Fairness],
        build: |version| lock(version.with(Flaw::CreatesAgainAfterLoss)),
    },
    Pitfall {
        name: "pitfall/sorted-by-prefix",
        about: "Contenders are sorted by their whole names, so a newcomer can sort ahead of the holder",
        source: "ZOOKEEPER-2931",
        breaks: &[MutualExclusion, Fifo, Fairness, Herd],
        build: |version| lock(version.with(Flaw::SortsByWholeName)),
    },
    Pitfall {
        name: "pitfall/predecessor-already-gone",
        about: "A waiter goes to sleep although the node that it meant to watch has just gone",
        source: "apache/helix#44",
        breaks: &[Progress],
        build: |version| lock(version.with(Flaw::SleepsIfPredecessorIsGone)),
    },
    Pitfall {
        name: "pitfall/waiter-ignores-expiry",
        about: "A waiter heeds only events about its predecessor, and sleeps through the end of its session",
        source: "twitter-archive/commons#20",
        breaks: &[Progress],
        build: |version| lock(version.with(Flaw::IgnoresExpiry)),
    },
    Pitfall {
        name: "pitfall/timeout-leaves-node",
        about: "An acquire that times out leaves its node in line",
        source: "zk-ruby/zk#49",
        breaks: &[Progress, NoOrphans],
        build: |version| lock(version.with(Flaw::TimeoutLeavesNode)),
    },
    Pitfall {
        name: "pitfall/cleanup-tried-once",
        about: "A contender that gives up tries once to delete its node, and swallows the error",
        source: "python-zk/kazoo#760",
        breaks: &[Progress, NoOrphans],
        build: |version| lock(version.with(Flaw::CleansUpOnce)),
    },
    Pitfall {
        name: "pitfall/reader-waits-for-later-writer",
        about: "A reader waits for the newest writer, even one that waits for the reader",
        source: "python-zk/kazoo#649",
        breaks: &[Progress],
        build: |version| read_write_lock(version.with(Flaw::ReaderWaitsForLastWriter)),
    },
    Pitfall {
        name: "pitfall/acquire-starts-over",
        about: "A waiter whose predecessor has just gone acquires from the top, and queues behind itself",
        source: "tutorials: fair lock",
        breaks: &[Progress, NoOrphans, Fifo, Fairness],
        build: |version| lock(version.with(Flaw::JoinsTwiceIfPredecessorIsGone)),
    },
    Pitfall {
        name: "pitfall/wake-up-taken-for-grant",
        about: "A waiter takes the lock when its predecessor goes, though that one may only have been waiting",
        source: "tutorials: sequential lock fragment",
        breaks: &[MutualExclusion, Fifo, Fairness],
        build: |version| lock(version.with(Flaw::TakesWakeUpForGrant)),
    },
    Pitfall {
        name: "pitfall/refused-try-leaves-node",
        about: "A try-lock that is refused leaves its node in line",
        source: "tutorials: reentrant fair lock",
        breaks: &[Progress, NoOrphans],
        build: |version| lock(version.with(Flaw::RefusalLeavesNode)),
    },
];

fn lock(flaw: Option<Flaw>) -> Scenario {
    line_lock::<false>(flaw).demand([Fifo, Fairness, Herd])
}

fn read_write_lock(flaw: Option<Flaw>) -> Scenario {
    line_lock::<true>(flaw).demand([Fifo, Fairness])
}

fn line_lock<const HAS_READERS: bool>(flaw: Option<Flaw>) -> Scenario {
    Scenario::lock(move |zk, path| LineLock::<HAS_READERS>(Line::new(RETRYING.wrap(zk), path, flaw)))
}

struct LineLock<const HAS_READERS: bool>(Line);

impl<const HAS_READERS: bool> LockRecipe for LineLock<HAS_READERS> {
    type Guard = NodePath;

    const HAS_SHARED_ACCESS: bool = HAS_READERS;

    async fn acquire(&self) -> Fallible<NodePath> {
        self.0.wait_for_the_head(Resource::Lock).await
    }

    async fn acquire_shared(&self) -> Fallible<NodePath> {
        self.0.wait_for_the_head(Resource::ReadLock).await
    }

    async fn try_acquire(&self) -> Fallible<Option<NodePath>> {
        self.acquire_timeout(Duration::ZERO).await
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<NodePath>> {
        self.0.get_to_the_head(Resource::Lock, Some(limit)).await
    }

    async fn lost(&self, _: &NodePath) {
        self.0.doubt().await;
    }

    async fn release(&self, node: NodePath) -> Fallible {
        Ok(remove(&self.0.zk, &node).await?)
    }
}
