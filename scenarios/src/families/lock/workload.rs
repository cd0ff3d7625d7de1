//! Clients that take a lock, work under it, and let it go.

use std::{rc::Rc, sync::Arc, time::Duration};

use super::contender::contest;
use super::operator;
use super::{LockRecipe, Resource, checkers};
use crate::check::Checker;
use crate::history::Time;
use crate::workload::{MOST_LISTING_CLIENTS, OddStart, Opened, Schedule, Stopwatch, reconnected, spend};
use crate::{Actor, Case, Cast, Client, Demands, Fallible, Load, Property, Scenario, SimClient, Workload};

/// The path that a lock under test is given. It does not exist at first.
pub const LOCK_PATH: &str = "/lock";

impl Scenario {
    /// Tests the lock that `open` makes from a session and a path. It demands `mutual-exclusion` and `no-orphans`, and
    /// judges `fencing`, `time-limit` and `no-false-loss` as far as the lock's methods allow. A fair lock should
    /// [demand](Scenario::demand) `fifo`, `fairness` and `herd` too.
    pub fn lock<L: LockRecipe>(open: impl Fn(SimClient, &str) -> L + Send + Sync + 'static) -> Self {
        Self::new(LockWorkload::new(1, async move |zk, _: &Load| Ok(open(zk, LOCK_PATH))))
    }

    /// Tests the lock on several paths that `open` makes. The clients' sets overlap, and come in different orders.
    /// It demands what [`Scenario::lock`] does.
    pub fn multi_lock<L: LockRecipe>(open: impl Fn(SimClient, [&'static str; 2]) -> L + Send + Sync + 'static) -> Self {
        Self::new(LockWorkload::new(1, async move |zk: SimClient, _: &Load| {
            Ok(open(zk.clone(), overlapping_paths(&zk)))
        }))
    }
}

/// The paths that the process of `zk` locks together. Any two clients have one in common, so only one may hold.
pub fn overlapping_paths(zk: &SimClient) -> [&'static str; 2] {
    const PATHS: [&str; 3] = ["/lock/a", "/lock/b", "/lock/c"];
    [0, 1].map(|offset| PATHS[(zk.process().index() + offset) % PATHS.len()])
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
        Self { permits, open: Arc::new(open), has_operator: false, most_clients: MOST_LISTING_CLIENTS }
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

    fn resource(&self) -> Resource {
        if self.permits > 1 { Resource::Lease } else { Resource::Lock }
    }
}

pub(crate) fn promises<L: LockRecipe>(permits: usize) -> Vec<Property> {
    let fencing = (permits == 1 && L::HAS_FENCED_WRITES).then_some(Property::Fencing);
    [Property::MutualExclusion, Property::NoOrphans].into_iter().chain(fencing).collect()
}

/// Thinks, and then waits until `due` after `start`, if the load has a rate.
async fn await_turn(actor: &Actor, load: &Load, start: Time, due: Option<Duration>) {
    spend(actor, load, load.think).await;
    if let Some(left) = due.map(|due| start + due - actor.time()).filter(|left| !left.is_zero()) {
        actor.sleep(left).await;
    }
}

impl<L: LockRecipe, F: AsyncFn(SimClient, &Load) -> Fallible<L> + Send + Sync + 'static> Workload for LockWorkload<F> {
    fn cast(&self, case: &Case) -> Cast {
        let (open, load, has_operator) = (self.open.clone(), case.load, self.has_operator);
        let schedule = Schedule::new(&load, case.run.clients, case.run.seed);
        contest::<L>(case, self.resource(), async move |contender| {
            let actor = &contender.actor;
            if has_operator && load.varied && actor.id().0 == 3 {
                return operator::tamper(actor, &load).await;
            }
            let mut lock = Opened::new(actor, false, async |zk| open(zk, &load).await);
            let start = actor.time();
            for round in 0..load.rounds {
                await_turn(actor, &load, start, schedule.due(actor.id(), round)).await;
                contender.round(lock.get().await?, schedule.hold(actor.id(), round)).await?;
            }
            Ok(())
        })
    }

    fn compared_cast(&self, case: &Case, stopwatch: Rc<dyn Stopwatch>) -> Option<Cast> {
        let (open, load) = (self.open.clone(), case.load);
        let schedule = Schedule::new(&load, case.run.clients, case.run.seed);
        Some(contest::<L>(case, self.resource(), async move |contender| {
            let actor = &contender.actor;
            let mut lock = Opened::new(actor, false, async |zk| open(zk, &load).await);
            let opened = lock.get().await?;
            // One turn makes the lock's parents, and a client reads their ACL once. Neither is to be measured.
            if actor.id().0 == 0 {
                contender.plain_round(opened, Duration::ZERO).await?;
            }
            actor.settled().await;
            if !actor.has_own_client() {
                let zk = actor.newest_session();
                zk.remember_acl(LOCK_PATH, zk.get_acl(LOCK_PATH).await.ok().map(|(acls, _)| acls));
            }
            actor.settled().await;
            stopwatch.start(actor);
            let start = actor.time();
            for round in 0..load.rounds {
                await_turn(actor, &load, start, schedule.due(actor.id(), round)).await;
                while !contender.plain_round(lock.get().await?, schedule.hold(actor.id(), round)).await? {
                    reconnected(actor).await;
                }
            }
            stopwatch.stop(actor);
            // Closing the lock may take requests too.
            actor.settled().await;
            Ok(())
        }))
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        checkers(self.permits, demands)
    }

    fn promises(&self) -> Vec<Property> {
        promises::<L>(self.permits)
    }

    fn optional_properties(&self) -> Vec<Property> {
        let fencing = (self.permits == 1).then_some(Property::Fencing);
        [Property::TimeLimit, Property::NoFalseLoss].into_iter().chain(fencing).collect()
    }

    fn optional_calls(&self) -> &'static [&'static str] {
        if self.permits > 1 {
            &["try_acquire", "acquire_timeout", "acquire_several"]
        } else {
            &["try_acquire", "acquire_timeout", "acquire_shared", "downgrade", "revoke", "write"]
        }
    }

    fn root(&self) -> Option<&'static str> {
        Some(LOCK_PATH)
    }

    fn most_clients(&self) -> usize {
        self.most_clients
    }

    fn usual_clients(&self) -> std::ops::RangeInclusive<usize> {
        self.permits + 1..=self.permits + 4
    }

    fn odd_start(&self) -> Option<OddStart> {
        Some(OddStart::Sequence)
    }
}
