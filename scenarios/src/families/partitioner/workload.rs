//! Members that come and go, and hold their shares. In the end all stay, and must have every partition between them.

use crate::check::{Checker, NoOrphans};
use crate::families::lock::{self, LockNote, Resource};
use crate::history::ClientId;
use crate::recipes::Signal;
use crate::workload::{CallWindow, Opened, look_at_rest, random_pause, reconnected, spend};
use crate::zk::Map;
use crate::{Actor, Case, Cast, Demands, Fallible, Load, Property, Scenario, SimClient, Workload};
use futures_lite::{FutureExt, future::try_zip};
use std::{
    cell::RefCell,
    pin::pin,
    rc::{Rc, Weak},
    sync::Arc,
};

/// The path that a partitioner under test is given. It does not exist at first.
pub const PARTITIONER_PATH: &str = "/partitioner";
/// What is shared out.
pub const PARTITIONS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// One member of a partitioner, as its workload uses it. A call may fail if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait PartitionerRecipe: 'static {
    /// What a member has while it holds its share.
    type Share;

    /// Joins if need be, and waits for this member's share. If this is dropped, the next call is [`Self::leave`].
    async fn acquire(&mut self) -> Fallible<Self::Share>;

    /// The partitions in a share.
    fn partitions(&self, share: &Self::Share) -> Vec<String>;

    /// Returns when the share must be released, which is at the latest when the connection drops.
    async fn outdated(&self, share: &Self::Share);

    /// Lets go of a share.
    async fn release(&mut self, share: Self::Share) -> Fallible;

    /// Leaves the group. The object is then dropped.
    async fn leave(&mut self) -> Fallible;
}

impl Scenario {
    /// Tests the partitioner that `open` makes from a session, a path and the partitions. It demands `no-orphans`,
    /// `mutual-exclusion` for one partition that the seed picks, and that at rest all are shared out evenly.
    pub fn partitioner<P: PartitionerRecipe>(
        open: impl AsyncFn(SimClient, &'static str, &'static [&'static str]) -> Fallible<P> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Partitioning(Arc::new(open)))
    }
}

struct Partitioning<F>(Arc<F>);

impl<P: PartitionerRecipe, F> Workload for Partitioning<F>
where
    F: AsyncFn(SimClient, &'static str, &'static [&'static str]) -> Fallible<P> + Send + Sync + 'static,
{
    fn cast(&self, case: &Case) -> Cast {
        let (open, load, shares) = (self.0.clone(), case.load, RefCell::default());
        let judged = PARTITIONS[(case.run.seed % PARTITIONS.len() as u64) as usize];
        Cast::new(async move |actor| {
            let open = async |zk| open(zk, PARTITIONER_PATH, &PARTITIONS).await;
            Member { actor: &actor, judged, shares: &shares }.play(&load, &open).await
        })
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        let mut checkers = lock::checkers(1, demands);
        checkers.retain(|checker| checker.property() == Property::MutualExclusion);
        checkers.push(Box::new(NoOrphans));
        checkers
    }

    fn promises(&self) -> Vec<Property> {
        vec![Property::MutualExclusion, Property::NoOrphans]
    }

    fn root(&self) -> Option<&'static str> {
        Some(PARTITIONER_PATH)
    }

    fn usual_clients(&self) -> std::ops::RangeInclusive<usize> {
        2..=4
    }
}

struct Member<'a> {
    actor: &'a Actor,
    /// The partition that the history tells of as a lock.
    judged: &'static str,
    /// The latest share of each member, which is alive while it is held.
    shares: &'a RefCell<Map<ClientId, Weak<Vec<String>>>>,
}

impl Member<'_> {
    async fn play<P: PartitionerRecipe>(&self, load: &Load, open: &impl AsyncFn(SimClient) -> Fallible<P>) -> Fallible {
        let actor = self.actor;
        for _ in 1..load.rounds {
            random_pause(actor, load).await;
            self.take_part(open, spend(actor, load, load.hold)).await?;
        }
        random_pause(actor, load).await;
        let inspected = Signal::default();
        let inspect = async {
            actor.settled().await;
            if let Some(shares) = look_at_rest(actor, async || Ok(self.shares_held())).await? {
                let mut all = shares.concat();
                all.sort_unstable();
                let sizes = || shares.iter().map(Vec::len);
                let is_even = shares.len() == actor.clients() && sizes().max() <= sizes().min().map(|least| least + 1);
                actor.always("at rest, the partitions are shared out evenly", (all == PARTITIONS && is_even, &shares));
            }
            inspected.raise();
            Ok(())
        };
        try_zip(inspect, self.take_part(open, inspected.raised(1))).await.map(drop)
    }

    fn shares_held(&self) -> Vec<Vec<String>> {
        self.shares.borrow().values().filter_map(Weak::upgrade).map(|share| (*share).clone()).collect()
    }

    /// Holds one share after another until `stay` is over, and then leaves.
    async fn take_part<P: PartitionerRecipe>(
        &self,
        open: &impl AsyncFn(SimClient) -> Fallible<P>,
        stay: impl Future,
    ) -> Fallible {
        let (actor, mut stay) = (self.actor, pin!(stay));
        let mut opened = Opened::new(actor, false, open);
        loop {
            let (partitioner, window) = (opened.get().await?, CallWindow::open(actor));
            actor.note(LockNote::Requested(Resource::Partition));
            let acquired = async { Some(partitioner.acquire().await) }
                .or(async {
                    stay.as_mut().await;
                    None
                })
                .await;
            let is_staying = match acquired.map(|share| window.excuse("acquire", share)).transpose()? {
                Some(Some(share)) => {
                    let is_staying = self.hold(partitioner, &share, stay.as_mut()).await;
                    window.excuse("release", partitioner.release(share).await)?;
                    is_staying
                }
                failed => {
                    actor.note(LockNote::GaveUp(Resource::Partition));
                    reconnected(actor).await;
                    failed.is_some()
                }
            };
            if !is_staying {
                actor.say("leaves the group");
                return window.excuse("leave", partitioner.leave().await).map(drop);
            }
        }
    }

    /// Says whether the share was outdated before `stay` was over.
    async fn hold<P: PartitionerRecipe>(&self, partitioner: &P, share: &P::Share, stay: impl Future) -> bool {
        let (actor, partitions) = (self.actor, Rc::new(partitioner.partitions(share)));
        self.shares.borrow_mut().insert(actor.id(), Rc::downgrade(&partitions));
        let has_judged = partitions.iter().any(|partition| partition == self.judged);
        actor.say(format!("has the partitions [{}]", partitions.join(", ")));
        actor.note(if has_judged {
            LockNote::Granted(Resource::Partition, None)
        } else {
            LockNote::GaveUp(Resource::Partition)
        });
        let is_outdated = async {
            partitioner.outdated(share).await;
            true
        }
        .or(async {
            stay.await;
            false
        })
        .await;
        if has_judged {
            actor.note(LockNote::Released(Resource::Partition));
        }
        is_outdated
    }
}
