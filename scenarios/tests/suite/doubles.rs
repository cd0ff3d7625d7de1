//! Shipped recipes that go wrong in one chosen way, and shorthand for campaigns.

use std::{cell::Cell, time::Duration};
use zksim::{
    Campaign, Client, CreateMode, Failure, Fallible, LockRecipe, QueueRecipe, Scenario, SimClient, Summary, Verdict,
    catalogue,
    history::Outcome,
    recipes::{FairLock, FifoQueue, Guard, Lock},
    zk::Op,
};

pub const SECOND: Duration = Duration::from_secs(1);

pub fn built_in(name: &str) -> Scenario {
    catalogue::find(name).unwrap().scenario()
}

pub fn campaign(scenario: &Scenario, seeds: u64) -> Summary {
    Campaign::new(0, seeds).run(scenario).unwrap().summary
}

#[track_caller]
pub fn failure(scenario: &Scenario, seeds: u64) -> Failure {
    let summary = campaign(scenario, seeds);
    summary.failure.clone().unwrap_or_else(|| panic!("{summary}"))
}

#[track_caller]
pub fn why_inconclusive(summary: Summary) -> String {
    if let Verdict::Inconclusive(why) = summary.verdict() { why } else { panic!("{summary}") }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LockFlaw {
    None,
    LostAtOnce,
    LostAfterASecond,
    TryAlwaysRefuses,
    TimeoutAlwaysRefuses,
    IgnoresLimit,
    WriteDoesNothing,
    ReleaseFailsAfterABlip,
    KeepsASessionAnAcquire,
    DropsASessionAnAcquire,
    LogsInAnew,
    LeavesPersistentNode,
}

/// The fair lock, but for one flaw.
pub struct TestLock {
    zk: SimClient,
    lock: FairLock<SimClient>,
    flaw: LockFlaw,
    had_a_blip: Cell<bool>,
}

pub fn lock(flaw: LockFlaw) -> Scenario {
    Scenario::lock(move |zk, path| TestLock {
        lock: FairLock::new(&zk, path).unwrap(),
        zk,
        flaw,
        had_a_blip: Cell::new(false),
    })
}

impl LockRecipe for TestLock {
    type Guard = Guard<SimClient>;

    const HAS_FENCED_WRITES: bool = true;

    async fn acquire(&self) -> Fallible<Self::Guard> {
        let zk = &self.zk;
        match self.flaw {
            LockFlaw::KeepsASessionAnAcquire => std::mem::forget(zk.new_session().await?),
            LockFlaw::DropsASessionAnAcquire => drop(zk.new_session().await?),
            LockFlaw::LogsInAnew => zk.auth("digest", format!("me:{}", zk.random()).as_bytes()).await?,
            LockFlaw::LeavesPersistentNode => _ = zk.create("/note-", b"", CreateMode::PersistentSequential).await?,
            _ => {}
        }
        let before = zk.session();
        let guard = self.lock.acquire().await?;
        self.had_a_blip.set(zk.session() != before);
        Ok(guard)
    }

    async fn lost(&self, guard: &Self::Guard) {
        match self.flaw {
            LockFlaw::LostAtOnce => {}
            LockFlaw::LostAfterASecond => _ = self.zk.timeout(SECOND, guard.lost()).await,
            _ => guard.lost().await,
        }
    }

    async fn release(&self, guard: Self::Guard) -> Fallible {
        guard.release().await?;
        if self.flaw == LockFlaw::ReleaseFailsAfterABlip && self.had_a_blip.take() {
            return Err("a count went wrong".into());
        }
        Ok(())
    }

    fn token(&self, guard: &Self::Guard) -> Option<zksim::history::Token> {
        Some(guard.token())
    }

    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        self.had_a_blip.set(false);
        Ok(if self.flaw == LockFlaw::TryAlwaysRefuses { None } else { self.lock.try_acquire().await? })
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<Self::Guard>> {
        self.had_a_blip.set(false);
        Ok(match self.flaw {
            LockFlaw::TimeoutAlwaysRefuses => None,
            LockFlaw::IgnoresLimit => Some(self.lock.acquire().await?),
            _ => self.lock.acquire_timeout(limit).await?,
        })
    }

    async fn write(&self, guard: &Self::Guard, path: &str, data: &[u8]) -> Fallible {
        if self.flaw != LockFlaw::WriteDoesNothing {
            guard.multi([Op::set_data(path, data, None)]).await?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueueFlaw {
    PutAlwaysRefuses,
    TakeIgnoresLimit,
    /// The take that removes an item fails because its connection has dropped, though the session lives on.
    LosesItemAndFails,
    /// The first take forgets its item, and goes on waiting.
    LosesItemAndWaits,
}

/// The FIFO queue, but for one flaw.
pub struct TestQueue {
    zk: SimClient,
    queue: FifoQueue<SimClient>,
    flaw: QueueFlaw,
}

pub fn queue(flaw: QueueFlaw) -> Scenario {
    Scenario::queue(move |zk, path| TestQueue { queue: FifoQueue::new(&zk, path).unwrap(), zk, flaw })
}

impl QueueRecipe for TestQueue {
    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        if self.flaw == QueueFlaw::PutAlwaysRefuses {
            return Ok(Outcome::Refused);
        }
        QueueRecipe::put(&mut self.queue, payload).await
    }

    async fn take(&mut self) -> Fallible<Vec<u8>> {
        let before = self.zk.session();
        let item = self.queue.take().await?;
        match self.flaw {
            QueueFlaw::LosesItemAndFails if self.zk.session() != before => Err("the connection dropped".into()),
            QueueFlaw::LosesItemAndWaits => Ok(self.queue.take().await?),
            _ => Ok(item),
        }
    }

    async fn take_timeout(&mut self, limit: Duration) -> Option<Fallible<Option<Vec<u8>>>> {
        let limit = if self.flaw == QueueFlaw::TakeIgnoresLimit { 20 * SECOND } else { limit };
        QueueRecipe::take_timeout(&mut self.queue, limit).await
    }
}
