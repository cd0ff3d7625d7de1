//! What the families' workloads share.

use super::live_session;
use super::{CallWindow, Fallible, Growth, OddStart, Workload};
use crate::{Case, Demands};
use futures_lite::FutureExt;
use std::{cell::Cell, ops::RangeInclusive, time::Duration};
use zksim_models::check::{Checker, Property};
use zksim_models::history::{Item, Remark};
use zksim_models::{Client, SessionState};
use zksim_sim::{Actor, Cast, SimClient};

/// How often a look at rest is tried, if each time a connection drops.
const LOOKS: usize = 4;
/// How long an object that is dropped has to close a session of its own.
const CLEANUP_TIME: Duration = Duration::from_secs(2);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// What only optional methods give evidence of.
const OPTIONAL: [Property; 2] = [Property::TimeLimit, Property::Freshness];

/// A workload that promises all that its checkers can judge, as far as the recipe has the methods for it.
pub struct Family<F> {
    /// Makes the code for one run.
    pub cast: F,
    /// Makes its checkers.
    pub checkers: fn() -> Vec<Box<dyn Checker>>,
    /// How many clients a seed draws. Shrinking stops at the fewest.
    pub clients: RangeInclusive<usize>,
    /// As [`Workload::odd_start`].
    pub odd_start: OddStart,
    /// As [`Workload::growth`].
    pub growth: Growth,
    /// As [`Workload::root`].
    pub root: &'static str,
    /// As [`Workload::optional_calls`].
    pub optional_calls: &'static [&'static str],
}

impl<F: Fn(&Case) -> Cast + Send + Sync + 'static> Workload for Family<F> {
    fn cast(&self, case: &Case) -> Cast {
        (self.cast)(case)
    }

    fn checkers(&self, _: &Demands) -> Vec<Box<dyn Checker>> {
        (self.checkers)()
    }

    fn promises(&self) -> Vec<Property> {
        (self.checkers)().iter().map(|checker| checker.property()).filter(|it| !OPTIONAL.contains(it)).collect()
    }

    fn optional_properties(&self) -> Vec<Property> {
        (self.checkers)().iter().map(|checker| checker.property()).filter(|it| OPTIONAL.contains(it)).collect()
    }

    fn optional_calls(&self) -> &'static [&'static str] {
        self.optional_calls
    }

    fn root(&self) -> Option<&'static str> {
        Some(self.root)
    }

    fn fewest_clients(&self) -> usize {
        *self.clients.start()
    }

    fn usual_clients(&self) -> RangeInclusive<usize> {
        self.clients.clone()
    }

    fn growth(&self) -> Growth {
        self.growth
    }

    fn odd_start(&self) -> Option<OddStart> {
        Some(self.odd_start)
    }
}

/// A client's recipe object. One is used for as long as it lasts.
pub struct Opened<F, R> {
    actor: Actor,
    open: F,
    outlasts_its_session: bool,
    /// The object, and the session that it was given.
    recipe: Option<(R, SimClient)>,
    /// How many objects there have been.
    pub count: usize,
}

impl<R, F: AsyncFn(SimClient) -> Fallible<R>> Opened<F, R> {
    /// Nothing is opened until it is needed.
    pub fn new(actor: &Actor, outlasts_its_session: bool, open: F) -> Self {
        Self { actor: actor.clone(), open, outlasts_its_session, recipe: None, count: 0 }
    }

    /// The object, or a new one on a new session if its own has ended.
    pub async fn get(&mut self) -> Fallible<&mut R> {
        // It may also depend on a session that it has opened itself.
        let has_ended = |zk: &SimClient| zk.session().state.is_terminal();
        let is_over = |zk: &SimClient| match self.actor.has_own_client() {
            true => self.actor.process().has_client_given_up(),
            false => has_ended(zk) || has_ended(&self.actor.newest_session()),
        };
        self.recipe.take_if(|(_, zk)| !self.outlasts_its_session && is_over(zk));
        while self.recipe.is_none() {
            let zk = self.session().await?;
            let opened = CallWindow::open(&self.actor).excuse("opening the recipe", (self.open)(zk.clone()).await)?;
            self.recipe = opened.map(|recipe| (recipe, zk));
            self.count += 1;
            if self.recipe.is_none() && self.actor.has_own_client() {
                reconnected(&self.actor).await;
            }
        }
        Ok(&mut self.recipe.as_mut().expect("it has just been opened").0)
    }

    /// The session for a new object. It may be one that the last object opened, so that what that left in it shows.
    async fn session(&self) -> Fallible<SimClient> {
        if self.actor.has_own_client() {
            return Ok(self.actor.zk().clone());
        }
        loop {
            self.give_up_if_refused().await;
            let zk = live_session(&self.actor).await?;
            let seen = zk.session();
            if zk.is_lasting() || zk.timeout(CLEANUP_TIME, zk.session_changed(seen)).await.is_err() {
                return Ok(zk);
            }
        }
    }

    /// An ensemble that has lost data may never take a session back. With no object, only the workload can give it up.
    async fn give_up_if_refused(&self) {
        let zk = self.actor.newest_session();
        while zk.session().state == SessionState::Disconnected {
            if zk.timeout(zk.session().timeout, zk.connected()).await.is_err() && self.actor.is_ahead_of_the_ensemble()
            {
                zk.close().await;
            }
        }
    }

    /// The object, once it has had its time to catch up and all is at rest. It waits for two settlings or more.
    pub async fn at_rest(&mut self) -> Fallible<&mut R> {
        self.actor.settled().await;
        self.get().await?;
        loop {
            let count = self.count;
            self.actor.settled().await;
            self.get().await?;
            if self.count == count {
                return self.get().await;
            }
        }
    }
}

/// What `look` sees of a run that has settled, once it has settled again. All clients must call this together.
///
/// A look may cost a client its connection, and the others would then see it in the middle of recovering. So they all
/// look again.
pub async fn look_at_rest<T>(actor: &Actor, mut look: impl AsyncFnMut() -> Fallible<T>) -> Fallible<Option<T>> {
    for _ in 0..LOOKS {
        let disconnects = actor.disconnects_of_all();
        let seen = look().await;
        actor.settled().await;
        if actor.disconnects_of_all() == disconnects {
            return seen.map(Some);
        }
        actor.note(Remark::Excused("a connection dropped during a check at rest"));
    }
    Ok(None)
}

/// Hands out the items of one run.
#[derive(Default)]
pub struct Items(Cell<u64>);

impl Items {
    /// One that has not been handed out.
    pub fn next(&self) -> Item {
        Item(self.0.replace(self.0.get() + 1))
    }
}

/// The item in something that a recipe returned.
pub fn item_in(bytes: &[u8]) -> Fallible<Item> {
    Ok(Item::find(bytes).ok_or("the recipe returned bytes that nobody gave it")?)
}

/// Waits out a dropped connection, so that a call that failed is not made again at the same instant.
pub async fn reconnected(actor: &Actor) {
    if actor.has_own_client() {
        // Such a client may connect only when it is next called.
        if actor.disconnects().is_none() {
            actor.process().sleep(RETRY_PAUSE).await;
        }
    } else if actor.newest_session().connected().await.is_ok_and(|session| session.state == SessionState::ReadOnly) {
        actor.process().sleep(RETRY_PAUSE).await;
    }
}

/// The value of `call`, unless the run settles first.
pub async fn unless_settled<T>(actor: &Actor, call: impl Future<Output = T>) -> Option<T> {
    let settled = async {
        actor.settled().await;
        None
    };
    async { Some(call.await) }.or(settled).await
}
