//! What each client of a comparison does, on a simulated ensemble or a real one.

use super::{Comparison, LockKind};
use crate::families::lock::{LockNote, Resource};
use std::time::Duration;
use zksim_models::Client;
use zksim_recipes::{FairLock, HandoffLock, HerdLock, Lock, Result, SpinLock};

/// Where a contender runs: the means to meet the others, and to report.
pub(super) trait Harness {
    /// Returns when every contender has opened its lock.
    async fn gather(&self);

    /// Records what the contender does at this instant.
    fn note(&self, note: LockNote);

    /// Spends `time` under the lock.
    async fn work(&self, time: Duration);
}

impl Comparison {
    /// Opens the lock at `path`, arrives together with the others, and takes the lock for each round.
    pub(super) async fn contend(
        &self,
        kind: LockKind,
        zk: &impl Client,
        path: &str,
        harness: &impl Harness,
    ) -> Result<()> {
        // Set-up, which a lock would otherwise do in the background while the count has begun.
        zk.remember_acl(path, Some(zk.get_acl(path).await?.0));
        match kind {
            LockKind::Spin => self.take_turns(SpinLock::new(zk, path)?.with_poll(self.poll)?, harness).await,
            LockKind::Herd => self.take_turns(HerdLock::new(zk, path)?, harness).await,
            LockKind::Fair => self.take_turns(FairLock::new(zk, path)?, harness).await,
            LockKind::Handoff => self.take_turns(HandoffLock::new(zk, path).await?, harness).await,
        }
    }

    async fn take_turns(&self, lock: impl Lock, harness: &impl Harness) -> Result<()> {
        harness.gather().await;
        for _ in 0..self.rounds {
            harness.note(LockNote::Requested(Resource::Lock));
            let guard = lock.acquire().await?;
            harness.note(LockNote::Granted(Resource::Lock, Some(guard.token())));
            harness.work(self.hold).await;
            harness.note(LockNote::Released(Resource::Lock));
            guard.release().await?;
        }
        Ok(())
    }
}
