//! One client's turns at a lock or in an election: it asks, works as the holder, and lets go.

use super::{FencedStore, revocation::Revocations};
use super::{LOCK_PATH, LockNote, LockRecipe, Resource};
use crate::history::{Remark, Time};
use crate::workload::{CallWindow, CounterLimit, Items, live_session, one_in, random_limit, spend, timed, tried};
use crate::zk::Error;
use crate::{Actor, Case, Cast, Client, CreateMode, Fallible, Load};
use futures_lite::FutureExt;
use std::{cell::Cell, rc::Rc, time::Duration};

/// The node that holders write to through [`LockRecipe::write`].
const GUARDED_PATH: &str = "/guarded";
/// A holder shows progress this often, or the polls during one long hold would look like a livelock.
const STINT: Duration = Duration::from_secs(60);

/// The cast in which each client plays `part` as a contender.
pub(crate) fn contest<L: LockRecipe>(
    case: &Case,
    resource: Resource,
    part: impl AsyncFn(Contender) -> Fallible + 'static,
) -> Cast {
    let (load, shared) = (case.load, Rc::new(Shared::default()));
    let counter_limit = CounterLimit::new(case, LOCK_PATH, L::OUTLASTS_THE_COUNTER);
    let cast = Cast::new(async move |actor| {
        part(Contender {
            actor,
            load,
            resource,
            counter_limit,
            has_downgraded: Cell::default(),
            shared: shared.clone(),
        })
        .await
    });
    if L::HAS_FENCED_WRITES && load.varied { cast.with_setup(create_guarded) } else { cast }
}

/// No fault strikes a set-up, but a slow network can still cost it a connection.
async fn create_guarded(actor: Actor) -> Fallible {
    loop {
        match live_session(&actor).await?.create(GUARDED_PATH, b"", CreateMode::Persistent).await {
            Ok(_) | Err(Error::NodeExists) => break,
            Err(Error::ConnectionLoss | Error::SessionExpired) => {}
            Err(error) => return Err(error.into()),
        }
    }
    if actor.has_own_client() {
        actor.newest_session().close().await;
    }
    Ok(())
}

/// What the contenders of one run share.
#[derive(Default)]
struct Shared {
    store: FencedStore<()>,
    items: Items,
    revocations: Revocations,
}

pub(crate) struct Contender {
    pub actor: Actor,
    pub counter_limit: CounterLimit,
    load: Load,
    /// What it asks for, unless it reads.
    resource: Resource,
    /// Whether its hold has become a reader's.
    has_downgraded: Cell<bool>,
    shared: Rc<Shared>,
}

impl Contender {
    fn one_in(&self, odds: u64) -> bool {
        one_in(&self.actor, &self.load, odds)
    }

    /// Asks for the lock in one of the ways that it offers, and works under it.
    pub async fn round<L: LockRecipe>(&self, lock: &L, hold: Duration) -> Fallible {
        let resource = match () {
            _ if L::HAS_SHARED_ACCESS && self.actor.random_below(2) == 0 => Resource::ReadLock,
            _ if L::HAS_SEVERAL_LEASES && self.resource == Resource::Lease && self.one_in(4) => Resource::Leases(2),
            _ => self.resource,
        };
        if resource == Resource::Lock && self.one_in(2) {
            self.shared.revocations.ask(&self.actor, lock).await?;
        }
        let asked = self.actor.time();
        let work = async |guard: &L::Guard| self.work(lock, guard, resource, hold, asked).await;
        self.turn(lock, resource, self.acquire(lock, resource), work).await.map(drop)
    }

    /// Waits for the lock, and does nothing under it for exactly `hold`. Says whether it got it.
    pub async fn plain_round<L: LockRecipe>(&self, lock: &L, hold: Duration) -> Fallible<bool> {
        let work = async |guard: &L::Guard| {
            self.write_to_store(lock, guard, self.resource);
            let mut left = hold;
            while !left.is_zero() {
                self.actor.sleep(left.min(STINT)).await;
                left = left.saturating_sub(STINT);
            }
            Ok(())
        };
        self.turn(lock, self.resource, async { lock.acquire().await.map(Some) }, work).await
    }

    /// Gets the lock by `acquire`, holds it until `work` is done or it is lost, and lets go. Says whether it got it.
    pub async fn turn<L: LockRecipe>(
        &self,
        lock: &L,
        resource: Resource,
        acquire: impl Future<Output = Fallible<Option<L::Guard>>>,
        work: impl AsyncFnOnce(&L::Guard) -> Fallible,
    ) -> Fallible<bool> {
        let waiting = CallWindow::open(&self.actor);
        self.actor.note(LockNote::Requested(resource));
        let result = self.counter_limit.excuse(&self.actor, acquire.await, None);
        let Some(guard) = waiting.excuse("acquire", result)?.flatten() else {
            self.actor.note(LockNote::GaveUp(resource));
            return Ok(false);
        };
        self.has_downgraded.set(false);
        let holding = waiting.renewed();
        self.actor.note(LockNote::Granted(resource, lock.token(&guard)));
        let lost = async {
            lock.lost(&guard).await;
            self.actor.note(LockNote::Lost);
            None
        };
        let worked = lost.or(async { Some(work(&guard).await) }).await;
        self.actor.note(LockNote::Released(resource));
        // A connection that dropped during the wait explains a failed release only if the lock called the hold lost.
        let window = if worked.is_some() { holding } else { waiting };
        match worked {
            Some(result) => _ = window.excuse("a call by the holder", result)?,
            // Real work has writes under way when the news comes, and fencing is all that stops them.
            None if !self.has_downgraded.get() && self.one_in(2) => {
                spend(&self.actor, &self.load, self.load.hold).await;
                self.write(lock, &guard, resource, 1).await;
            }
            None => {}
        }
        if !(L::CLEANS_UP_ON_DROP && self.one_in(6)) {
            window.excuse("release", lock.release(guard).await)?;
        }
        Ok(true)
    }

    async fn acquire<L: LockRecipe>(&self, lock: &L, resource: Resource) -> Fallible<Option<L::Guard>> {
        let (actor, limit) = (&self.actor, || random_limit(&self.actor, &self.load));
        let wait = async {
            let (name, guard) = match resource {
                Resource::ReadLock => ("acquire_shared", lock.acquire_shared().await?),
                Resource::Leases(count) => ("acquire_several", lock.acquire_several(count.into()).await?),
                _ => return lock.acquire().await.map(Some),
            };
            actor.note(Remark::Called(name, true));
            Ok(Some(guard))
        };
        let result = match () {
            _ if L::CLEANS_UP_ON_DROP && self.one_in(8) => {
                return actor.zk().timeout(limit(), wait).await.unwrap_or(Ok(None));
            }
            _ if resource.permits() == 1 && self.one_in(7) => tried(actor, "try_acquire", lock.try_acquire()).await,
            _ if resource.permits() == 1 && self.one_in(6) => {
                let limit = limit();
                let name = if resource == Resource::Leadership { "campaign_timeout" } else { "acquire_timeout" };
                timed(actor, name, limit, lock.acquire_timeout(limit)).await
            }
            _ => None,
        };
        match result {
            Some(result) => result,
            None => wait.await,
        }
    }

    async fn work<L: LockRecipe>(
        &self,
        lock: &L,
        guard: &L::Guard,
        resource: Resource,
        hold: Duration,
        asked: Time,
    ) -> Fallible {
        self.write_to_store(lock, guard, resource);
        if L::IS_REENTRANT && self.one_in(2) {
            let inner = self.acquire(lock, resource).await?.ok_or("the holder was refused its own lock")?;
            lock.release(inner).await?;
        }
        if L::HAS_DOWNGRADE && resource == Resource::Lock && self.one_in(3) {
            self.has_downgraded.set(true);
            self.actor.note(LockNote::Downgrades);
            lock.downgrade(guard).await?;
            self.actor.note(Remark::Called("downgrade", true));
            spend(&self.actor, &self.load, hold).await;
            return Ok(());
        }
        let revoked = async {
            // A holder may have other things to do before it listens.
            if self.shared.revocations.are_offered() && self.one_in(2) {
                spend(&self.actor, &self.load, hold).await;
            }
            lock.revoked(guard).await;
        };
        self.shared.revocations.hold(&self.actor, revoked, asked, spend(&self.actor, &self.load, hold)).await;
        self.write(lock, guard, resource, 3).await;
        Ok(())
    }

    /// Writes to the store, and with a chance of one in `odds` to ZooKeeper.
    async fn write<L: LockRecipe>(&self, lock: &L, guard: &L::Guard, resource: Resource, odds: u64) {
        self.write_to_store(lock, guard, resource);
        if L::HAS_FENCED_WRITES && is_mutex(resource) && self.one_in(odds) {
            let item = self.shared.items.next();
            self.actor.note(LockNote::FencedWrite(resource, item));
            // Whether it should have been accepted is for the checker to say.
            _ = lock.write(guard, GUARDED_PATH, &item.payload()).await;
        }
    }

    fn write_to_store<L: LockRecipe>(&self, lock: &L, guard: &L::Guard, resource: Resource) {
        if let Some(token) = lock.token(guard).filter(|_| is_mutex(resource)) {
            self.shared.store.write_now(&self.actor, token, ());
        }
    }
}

fn is_mutex(resource: Resource) -> bool {
    matches!(resource, Resource::Lock | Resource::Leadership)
}
