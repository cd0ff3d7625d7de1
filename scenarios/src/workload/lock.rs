//! Clients that take a lock, work under it, and let it go.

use super::{Fallible, Weather, Workload, live_session, spend};
use crate::{Case, Demands, Load, Scenario};
use futures_lite::FutureExt;
use std::{cell::Cell, rc::Rc, sync::Arc, time::Duration};
use zksim_models::{
    Client, CreateMode, Op,
    check::{self, Checker, Property},
    history::{Access, Item, Note, Token},
};
use zksim_recipes::{Guard, Lock};
use zksim_sim::{Actor, Cast, SimClient};

/// The path that a lock under test is given. It does not exist at first, unless the run starts oddly.
pub const LOCK_PATH: &str = "/lock";
/// The node that holders write to through [`LockRecipe::write`].
const GUARDED_PATH: &str = "/guarded";

/// A lock, as its workload uses it. The first three methods are enough; each of the others gets more of it tested.
///
/// A call may fail if the connection is down at any time during it. The workload then carries on, with a new lock on a
/// new session if the old session has ended.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait LockRecipe: 'static {
    /// What a holder has.
    type Guard;

    /// Whether dropping a pending acquire or a guard is a proper way to give it up. If so, the workload does both.
    const CLEANS_UP_ON_DROP: bool = false;
    /// Whether it has [`LockRecipe::acquire_shared`].
    const HAS_SHARED_ACCESS: bool = false;
    /// Whether it has [`LockRecipe::write`].
    const HAS_FENCED_WRITES: bool = false;

    /// Waits for the lock.
    async fn acquire(&self) -> Fallible<Self::Guard>;

    /// Returns when the holder must stop, which is at the latest when its connection drops.
    /// For a lock that never says so, use [`std::future::pending`].
    async fn lost(&self, guard: &Self::Guard);

    /// Lets go. It is called after a loss too.
    async fn release(&self, guard: Self::Guard) -> Fallible;

    /// The guard's fencing token.
    fn token(&self, _guard: &Self::Guard) -> Option<Token> {
        None
    }

    /// Takes the lock if it is free.
    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        self.acquire().await.map(Some)
    }

    /// Waits for the lock for a limited time.
    async fn acquire_timeout(&self, _limit: Duration) -> Fallible<Option<Self::Guard>> {
        self.acquire().await.map(Some)
    }

    /// Waits for the lock as a reader.
    async fn acquire_shared(&self) -> Fallible<Self::Guard> {
        self.acquire().await
    }

    /// Sets a node's data in a way that fails if the guard no longer holds.
    async fn write(&self, _guard: &Self::Guard, _path: &str, _data: &[u8]) -> Fallible {
        Ok(())
    }
}

/// Any [`Lock`] of `zksim-recipes` as a [`LockRecipe`].
#[derive(Debug)]
pub struct ShippedLock<L>(pub L);

impl<L: Lock + 'static> LockRecipe for ShippedLock<L> {
    type Guard = Guard<L::Client>;

    const CLEANS_UP_ON_DROP: bool = true;
    const HAS_FENCED_WRITES: bool = true;

    async fn acquire(&self) -> Fallible<Self::Guard> {
        Ok(self.0.acquire().await?)
    }

    async fn lost(&self, guard: &Self::Guard) {
        guard.lost().await;
    }

    async fn release(&self, guard: Self::Guard) -> Fallible {
        Ok(guard.release().await?)
    }

    fn token(&self, guard: &Self::Guard) -> Option<Token> {
        Some(guard.token())
    }

    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        Ok(self.0.try_acquire().await?)
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<Self::Guard>> {
        Ok(self.0.acquire_timeout(limit).await?)
    }

    async fn write(&self, guard: &Self::Guard, path: &str, data: &[u8]) -> Fallible {
        Ok(guard.multi([Op::set_data(path, data, None)]).await.map(drop)?)
    }
}

impl Scenario {
    /// Tests the lock that `open` makes from a session and a path. It demands `mutual-exclusion`, `fencing` and
    /// `no-orphans`; a fair lock should [demand](Scenario::demand) `fifo`, `fairness` and `herd` too.
    pub fn lock<L: LockRecipe>(open: impl Fn(SimClient, &str) -> L + Send + Sync + 'static) -> Self {
        Self::new(LockWorkload::new(1, async move |zk, _: &Load| Ok(open(zk, LOCK_PATH))))
    }
}

/// The workload of [`Scenario::lock`], for a lock with several permits or one that takes requests to open.
pub struct LockWorkload<F> {
    permits: usize,
    open: Arc<F>,
}

impl<L: LockRecipe, F: AsyncFn(SimClient, &Load) -> Fallible<L>> LockWorkload<F> {
    /// Tests the lock on [`LOCK_PATH`] that `open` makes, of which `permits` clients may hold at once.
    pub fn new(permits: usize, open: F) -> Self {
        Self { permits, open: Arc::new(open) }
    }
}

pub(super) fn checkers(permits: usize, demands: &Demands) -> Vec<Box<dyn Checker>> {
    let mut checkers: Vec<Box<dyn Checker>> = vec![
        Box::new(check::MutualExclusion { permits }),
        Box::new(check::Fifo { permits }),
        Box::new(check::Herd { max_wakeups: demands.max_wakeups }),
        Box::new(check::NoOrphans),
    ];
    if permits == 1 {
        checkers.push(Box::new(check::Fencing));
        checkers.push(Box::new(check::Fairness { max_overtakes: demands.max_overtakes }));
    }
    checkers
}

impl<L: LockRecipe, F: AsyncFn(SimClient, &Load) -> Fallible<L> + Send + Sync + 'static> Workload for LockWorkload<F> {
    fn cast(&self, case: &Case) -> Cast {
        let (open, load, is_mutex) = (self.open.clone(), case.load, self.permits == 1);
        let starts_oddly = !case.run.cluster.presets.is_empty();
        let store = Rc::new(Store::default());
        let cast = Cast::new(async move |actor| {
            Contender { actor, load, is_mutex, starts_oddly, store: store.clone() }.run(&*open).await
        });
        if !(L::HAS_FENCED_WRITES && load.varied) {
            return cast;
        }
        cast.with_setup(async |actor| {
            Ok(actor.zk().create(GUARDED_PATH, b"", CreateMode::Persistent).await.map(drop)?)
        })
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        checkers(self.permits, demands)
    }

    fn promises(&self) -> Vec<Property> {
        let fencing = (self.permits == 1).then_some(Property::Fencing);
        [Property::MutualExclusion, Property::NoOrphans].into_iter().chain(fencing).collect()
    }

    fn usual_clients(&self) -> std::ops::RangeInclusive<usize> {
        self.permits + 1..=self.permits + 4
    }

    fn counted_nodes(&self) -> Vec<String> {
        vec![LOCK_PATH.into()]
    }
}

/// A resource outside ZooKeeper that refuses any token lower than one that it has seen.
#[derive(Default)]
struct Store {
    highest: Cell<Option<Token>>,
    items_written: Cell<u64>,
}

struct Contender {
    actor: Actor,
    load: Load,
    is_mutex: bool,
    /// A lock whose counter has run out may refuse to serve.
    starts_oddly: bool,
    store: Rc<Store>,
}

impl Contender {
    async fn run<L: LockRecipe>(&self, open: &impl AsyncFn(SimClient, &Load) -> Fallible<L>) -> Fallible {
        let mut opened = None;
        for _ in 0..self.load.rounds {
            spend(&self.actor, &self.load, self.load.think).await;
            if opened.is_none() || self.actor.newest_session().session().state.is_terminal() {
                let zk = live_session(&self.actor).await?;
                let weather = Weather::before_call(&self.actor);
                opened = weather.excuse("opening the lock", open(zk, &self.load).await)?;
            }
            if let Some(lock) = &opened {
                self.round(lock).await?;
            }
        }
        Ok(())
    }

    /// Whether to do something unusual, with a chance of one in `odds`.
    fn dares(&self, odds: u64) -> bool {
        self.load.varied && self.actor.random_below(odds) == 0
    }

    async fn round<L: LockRecipe>(&self, lock: &L) -> Fallible {
        let access =
            if L::HAS_SHARED_ACCESS && self.actor.random_below(2) == 0 { Access::Shared } else { Access::Exclusive };
        let weather = Weather::before_call(&self.actor);
        self.actor.note(Note::Requested(access));
        let result = self.acquire(lock, access).await;
        let result = if self.starts_oddly { Ok(result.unwrap_or(None)) } else { result };
        let Some(guard) = weather.excuse("acquire", result)?.flatten() else {
            self.actor.note(Note::GaveUp);
            return Ok(());
        };
        self.actor.note(Note::Granted(lock.token(&guard)));
        lock.lost(&guard).or(self.work(lock, &guard, self.is_mutex && access == Access::Exclusive)).await;
        self.actor.note(Note::Released);
        if !(L::CLEANS_UP_ON_DROP && self.dares(6)) {
            weather.excuse("release", lock.release(guard).await)?;
        }
        Ok(())
    }

    async fn acquire<L: LockRecipe>(&self, lock: &L, access: Access) -> Fallible<Option<L::Guard>> {
        // From less than a round trip up to a few holds.
        let limit = || {
            let most = [Duration::from_millis(2), Duration::from_millis(30), 2 * self.load.hold]
                [self.actor.random_below(3) as usize];
            Duration::from_micros(self.actor.random_below(most.as_micros() as u64))
        };
        let wait = async {
            if access == Access::Shared { lock.acquire_shared().await } else { lock.acquire().await }.map(Some)
        };
        match access {
            _ if L::CLEANS_UP_ON_DROP && self.dares(8) => {
                self.actor.zk().timeout(limit(), wait).await.unwrap_or(Ok(None))
            }
            Access::Exclusive if self.dares(7) => lock.try_acquire().await,
            Access::Exclusive if self.dares(6) => lock.acquire_timeout(limit()).await,
            _ => wait.await,
        }
    }

    async fn work<L: LockRecipe>(&self, lock: &L, guard: &L::Guard, is_sole_holder: bool) {
        let token = lock.token(guard).filter(|_| is_sole_holder);
        self.write_to_store(token);
        spend(&self.actor, &self.load, self.load.hold).await;
        self.write_to_store(token);
        if L::HAS_FENCED_WRITES && is_sole_holder && self.dares(3) {
            let item = Item(self.store.items_written.replace(self.store.items_written.get() + 1));
            self.actor.note(Note::FencedWrite(item));
            // Whether it should have been accepted is for the checker to say.
            _ = lock.write(guard, GUARDED_PATH, &item.payload()).await;
        }
    }

    fn write_to_store(&self, token: Option<Token>) {
        if token.is_some() {
            let accepted = token >= self.store.highest.get();
            self.store.highest.set(token.max(self.store.highest.get()));
            self.actor.note(Note::StoreWrite { accepted });
            if !accepted {
                self.actor.sometimes("fencing refuses a stale holder", true);
            }
        }
    }
}
