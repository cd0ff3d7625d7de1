//! Clients that take a lock, work under it, and let it go.

use super::{
    Fallible, LockRecipe, OddStart, Weather, Workload, dares,
    family::{Items, Opened},
    impatience, operator, spend,
};
use crate::{Case, Demands, Load, Scenario};
use futures_lite::FutureExt;
use std::{cell::Cell, rc::Rc, sync::Arc};
use zksim_models::{
    Client, CreateMode,
    check::{self, Checker, Property},
    history::{Access, Note, Prize, Token},
};
use zksim_sim::{Actor, Cast, SimClient};

/// The path that a lock under test is given. It does not exist at first.
pub const LOCK_PATH: &str = "/lock";
/// The node that holders write to through [`LockRecipe::write`].
const GUARDED_PATH: &str = "/guarded";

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
    has_operator: bool,
    most_clients: usize,
}

impl<L: LockRecipe, F: AsyncFn(SimClient, &Load) -> Fallible<L>> LockWorkload<F> {
    /// Tests the lock on [`LOCK_PATH`] that `open` makes, of which `permits` clients may hold at once.
    pub fn new(permits: usize, open: F) -> Self {
        Self { permits, open: Arc::new(open), has_operator: false, most_clients: super::MOST_LISTING_CLIENTS }
    }

    /// Makes one of four or more clients an operator, who writes to the lock's nodes and deletes those of waiters.
    /// This is for an exclusive lock whose contenders are the sequential children of its path.
    pub fn with_operator(self) -> Self {
        Self { has_operator: true, ..self }
    }

    /// Allows up to `most_clients`, for a lock whose waiters do not each list the whole line.
    pub fn scaling_to(self, most_clients: usize) -> Self {
        Self { most_clients, ..self }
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
        let (open, load, has_operator) = (self.open.clone(), case.load, self.has_operator);
        contest::<L>(case, self.permits, async move |contender| {
            let actor = &contender.actor;
            if has_operator && load.varied && actor.id().0 == 3 {
                return operator::meddle(actor, &load).await;
            }
            let mut lock = Opened::new(actor, false, async |zk| open(zk, &load).await);
            for _ in 0..load.rounds {
                spend(actor, &load, load.think).await;
                contender.round(lock.get().await?).await?;
            }
            Ok(())
        })
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        checkers(self.permits, demands)
    }

    fn promises(&self) -> Vec<Property> {
        let fencing = (self.permits == 1).then_some(Property::Fencing);
        [Property::MutualExclusion, Property::NoOrphans].into_iter().chain(fencing).collect()
    }

    fn most_clients(&self) -> usize {
        self.most_clients
    }

    fn usual_clients(&self) -> std::ops::RangeInclusive<usize> {
        self.permits + 1..=self.permits + 4
    }

    fn prize(&self) -> Prize {
        if self.permits > 1 { Prize::Lease } else { Prize::Lock }
    }

    fn odd_start(&self) -> Option<OddStart> {
        Some(OddStart::Sequence)
    }
}

/// The cast in which each client plays `part` as a contender.
pub(super) fn contest<L: LockRecipe>(
    case: &Case,
    permits: usize,
    part: impl AsyncFn(Contender) -> Fallible + 'static,
) -> Cast {
    let (load, store, is_mutex) = (case.load, Rc::new(Store::default()), permits == 1);
    let may_refuse = !L::OUTLASTS_THE_COUNTER && !case.run.cluster.presets.is_empty();
    let cast =
        Cast::new(async move |actor| part(Contender { actor, load, is_mutex, may_refuse, store: store.clone() }).await);
    if !(L::HAS_FENCED_WRITES && load.varied) {
        return cast;
    }
    cast.with_setup(async |actor| Ok(actor.zk().create(GUARDED_PATH, b"", CreateMode::Persistent).await.map(drop)?))
}

/// A resource outside ZooKeeper that refuses any token lower than one that it has seen.
#[derive(Default)]
struct Store {
    highest: Cell<Option<Token>>,
    items: Items,
}

pub(super) struct Contender {
    pub actor: Actor,
    load: Load,
    is_mutex: bool,
    /// A lock whose counter has run out may refuse to serve.
    pub may_refuse: bool,
    store: Rc<Store>,
}

impl Contender {
    fn dares(&self, odds: u64) -> bool {
        dares(&self.actor, &self.load, odds)
    }

    /// Asks for the lock in one of the ways that it offers, and works under it.
    pub async fn round<L: LockRecipe>(&self, lock: &L) -> Fallible {
        let access =
            if L::HAS_SHARED_ACCESS && self.actor.random_below(2) == 0 { Access::Shared } else { Access::Exclusive };
        let work = async |guard: &L::Guard| self.work(lock, guard, access).await;
        self.turn(lock, access, self.acquire(lock, access), work).await.map(drop)
    }

    /// Gets the lock by `acquire`, holds it until `work` is done or it is lost, and lets go. Says whether it got it.
    pub async fn turn<L: LockRecipe>(
        &self,
        lock: &L,
        access: Access,
        acquire: impl Future<Output = Fallible<Option<L::Guard>>>,
        work: impl AsyncFnOnce(&L::Guard) -> Fallible,
    ) -> Fallible<bool> {
        let weather = Weather::before_call(&self.actor);
        self.actor.note(Note::Requested(access));
        let result = acquire.await;
        let result = if self.may_refuse { Ok(result.unwrap_or(None)) } else { result };
        let Some(guard) = weather.excuse("acquire", result)?.flatten() else {
            self.actor.note(Note::GaveUp);
            return Ok(false);
        };
        self.actor.note(Note::Granted(lock.token(&guard)));
        let lost = async {
            lock.lost(&guard).await;
            None
        };
        let worked = lost.or(async { Some(work(&guard).await) }).await;
        self.actor.note(Note::Released);
        match worked {
            Some(result) => _ = weather.excuse("re-entry", result)?,
            // Real work has writes under way when the news comes, and fencing is all that stops them.
            None if self.dares(2) => {
                spend(&self.actor, &self.load, self.load.hold).await;
                self.write(lock, &guard, access, 1).await;
            }
            None => {}
        }
        if !(L::CLEANS_UP_ON_DROP && self.dares(6)) {
            weather.excuse("release", lock.release(guard).await)?;
        }
        Ok(true)
    }

    async fn acquire<L: LockRecipe>(&self, lock: &L, access: Access) -> Fallible<Option<L::Guard>> {
        let limit = || impatience(&self.actor, &self.load);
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

    async fn work<L: LockRecipe>(&self, lock: &L, guard: &L::Guard, access: Access) -> Fallible {
        self.write_to_store(lock, guard, access);
        if L::IS_REENTRANT && self.dares(2) {
            let inner = self.acquire(lock, access).await?.ok_or("the holder was refused its own lock")?;
            lock.release(inner).await?;
        }
        spend(&self.actor, &self.load, self.load.hold).await;
        self.write(lock, guard, access, 3).await;
        Ok(())
    }

    /// Writes to the store, and with a chance of one in `odds` to ZooKeeper.
    async fn write<L: LockRecipe>(&self, lock: &L, guard: &L::Guard, access: Access, odds: u64) {
        self.write_to_store(lock, guard, access);
        if L::HAS_FENCED_WRITES && self.is_mutex && access == Access::Exclusive && self.dares(odds) {
            let item = self.store.items.next();
            self.actor.note(Note::FencedWrite(item));
            // Whether it should have been accepted is for the checker to say.
            _ = lock.write(guard, GUARDED_PATH, &item.payload()).await;
        }
    }

    fn write_to_store<L: LockRecipe>(&self, lock: &L, guard: &L::Guard, access: Access) {
        let token = lock.token(guard);
        if token.is_some() && self.is_mutex && access == Access::Exclusive {
            let accepted = token >= self.store.highest.get();
            self.store.highest.set(token.max(self.store.highest.get()));
            self.actor.note(Note::StoreWrite { accepted });
            if !accepted {
                self.actor.sometimes("fencing refuses a stale holder", true);
            }
        }
    }
}
