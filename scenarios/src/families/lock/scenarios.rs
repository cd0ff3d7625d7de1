use super::check::Handovers;
use super::recipe::shipped_lock;
use super::{LOCK_PATH, LockRecipe, LockWorkload, ShippedLock, overlapping_paths};
use crate::recipes::{
    FairLock, Guard, HandoffLock, HerdLock, Lock, MultiGuard, MultiLock, ReadWriteLock, Reentrant, ReentrantGuard,
    Semaphore, SpinLock,
};
use crate::zk::Op;
use crate::{Catalogue, Client, Connect, Fallible, Load, Property, Scenario};
use std::time::Duration;

pub(crate) const FAIR: [Property; 3] = [Property::Fifo, Property::Fairness, Property::Herd];
const PERMITS: usize = 2;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    let spin = async |zk, load: &Load| Ok(ShippedLock(spin_lock(&C::connect(zk).await?, LOCK_PATH, load)?));
    let herd = async |zk, _: &Load| Ok(ShippedLock(HerdLock::new(&C::connect(zk).await?, LOCK_PATH)?));
    Catalogue::new()
        .with("lock/spin", "One ephemeral node, which waiters poll for", Scenario::new(LockWorkload::new(1, spin)))
        .with("lock/herd", "One ephemeral node, which all waiters watch", Scenario::new(LockWorkload::new(1, herd)))
        .with("lock/fair", "A line of sequential nodes, each watching the one before it", fair::<C>())
        .with(
            "lock/handoff",
            "A fair lock that its holder hands on, so that waiters do not list the line",
            handoff::<C>(),
        )
        .with("lock/reentrant", "A fair lock that its holder may take again", reentrant::<C>())
        .with("lock/read-write", "Many readers or one writer, in order of arrival", read_write::<C>())
        .with("lock/semaphore", "At most two leases, to the first two in line", semaphore::<C>())
        .with("lock/multi", "Several fair locks taken together, in sets that overlap", multi::<C>())
        .with("lock/revocable", "A fair lock whose holder can be asked to let go", revocable::<C>())
}

fn multi<C: Connect>() -> Scenario {
    Scenario::new(LockWorkload::new(1, async |zk, _: &Load| {
        let paths = overlapping_paths(&zk);
        Ok(MultiLock::new(&C::connect(zk).await?, paths)?)
    }))
}

fn revocable<C: Connect>() -> Scenario {
    let open =
        async |zk, _: &Load| Ok(Revocable(FairLock::new(&C::connect(zk).await?, LOCK_PATH)?.with_name(b"a name")?));
    Scenario::new(LockWorkload::new(1, open)).demand(FAIR)
}

/// The spin lock at `path`, with the pauses of `load`.
pub(crate) fn spin_lock<C: Client>(zk: &C, path: &str, load: &Load) -> crate::recipes::Result<SpinLock<C>> {
    SpinLock::new(zk, path)?.with_poll(load.poll)?.with_backoff(load.backoff).with_jitter(load.jitter)
}

fn handoff<C: Connect>() -> Scenario {
    let open = async |zk, _: &Load| Ok(ShippedLock(HandoffLock::new(&C::connect(zk).await?, LOCK_PATH).await?));
    Scenario::new(LockWorkload::new(1, open).with_operator().scaling_to(20_000)).demand(FAIR).judged_by(Handovers)
}

fn reentrant<C: Connect>() -> Scenario {
    let open = async |zk, _: &Load| Ok(Reentrant::new(FairLock::new(&C::connect(zk).await?, LOCK_PATH)?));
    Scenario::new(LockWorkload::new(1, open).with_operator()).demand(FAIR)
}

fn read_write<C: Connect>() -> Scenario {
    let open = async |zk, _: &Load| Ok(ReadWriteLock::new(&C::connect(zk).await?, LOCK_PATH)?);
    Scenario::new(LockWorkload::new(1, open)).demand([Property::Fifo, Property::Fairness])
}

fn semaphore<C: Connect>() -> Scenario {
    let open = async |zk, _: &Load| Ok(Leases(Semaphore::new(&C::connect(zk).await?, LOCK_PATH, PERMITS)?));
    // A waiter whose turn comes just as it sets its watch may be woken along with the next.
    Scenario::new(LockWorkload::new(PERMITS, open))
        .demand([Property::Fifo, Property::Herd])
        .with(|definition| definition.demands.max_wakeups = PERMITS + 1)
}

pub(crate) fn fair<C: Connect>() -> Scenario {
    Scenario::new(LockWorkload::new(1, async |zk, _: &Load| {
        Ok(ShippedLock(FairLock::new(&C::connect(zk).await?, LOCK_PATH)?))
    }))
    .demand(FAIR)
}

impl<C: Client> LockRecipe for ReadWriteLock<C> {
    type Guard = Guard<C>;

    const HAS_SHARED_ACCESS: bool = true;
    const HAS_DOWNGRADE: bool = true;

    shipped_lock!(|lock| lock.write());

    async fn acquire_shared(&self) -> Fallible<Self::Guard> {
        Ok(self.read().acquire().await?)
    }

    async fn downgrade(&self, guard: &Self::Guard) -> Fallible {
        Ok(Self::downgrade(self, guard).await?)
    }
}

struct Leases<C>(Semaphore<C>);

impl<C: Client> LockRecipe for Leases<C> {
    type Guard = Guard<C>;

    const HAS_SEVERAL_LEASES: bool = true;

    shipped_lock!(|lock| lock.0);

    async fn acquire_several(&self, leases: usize) -> Fallible<Self::Guard> {
        Ok(self.0.acquire_several(leases).await?)
    }
}

struct Revocable<C>(FairLock<C>);

impl<C: Client> LockRecipe for Revocable<C> {
    type Guard = Guard<C>;

    shipped_lock!(|lock| lock.0);

    async fn revoke(&self) -> Fallible<bool> {
        Ok(self.0.revoke().await?)
    }

    async fn revoked(&self, guard: &Self::Guard) {
        guard.revoked().await;
    }
}

impl<C: Client> LockRecipe for MultiLock<C> {
    type Guard = MultiGuard<C>;

    const CLEANS_UP_ON_DROP: bool = true;
    const HAS_FENCED_WRITES: bool = true;
    const OUTLASTS_THE_COUNTER: bool = true;

    async fn acquire(&self) -> Fallible<Self::Guard> {
        Ok(Self::acquire(self).await?)
    }

    async fn lost(&self, guard: &Self::Guard) {
        guard.lost().await;
    }

    async fn release(&self, guard: Self::Guard) -> Fallible {
        Ok(guard.release().await?)
    }

    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        Ok(Self::try_acquire(self).await?)
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<Self::Guard>> {
        Ok(Self::acquire_timeout(self, limit).await?)
    }

    async fn write(&self, guard: &Self::Guard, path: &str, data: &[u8]) -> Fallible {
        Ok(guard.multi([Op::set_data(path, data, None)]).await.map(drop)?)
    }
}

impl<L: Lock + 'static> LockRecipe for Reentrant<L> {
    type Guard = ReentrantGuard<L::Client>;

    const IS_REENTRANT: bool = true;

    shipped_lock!(|lock| lock);
}
