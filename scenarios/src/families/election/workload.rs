//! Candidates that lead for a while, resign and stand again. In the end all stand, and must agree on who leads.

use super::check::{FreshLeader, KnownLeader};
use super::note::{ElectionNote, Lookup};
use crate::check::Checker;
use crate::families::lock;
use crate::families::lock::contender::{Contender, contest};
use crate::families::lock::workload::promises;
use crate::families::lock::{LOCK_PATH, LockRecipe, Resource};
use crate::history::{ClientId, Remark};
use crate::recipes::Signal;
use crate::workload::{
    CallWindow, NotOffered, OddStart, Opened, look_at_rest, one_in, random_pause, reconnected, spend, unless_settled,
};
use crate::zk::Token;
use crate::{Actor, Case, Cast, Demands, Fallible, Property, Scenario, SimClient, Workload};
use futures_lite::future::try_zip;
use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
    sync::Arc,
    time::Duration,
};

/// A leader election, as its workload uses it. The first three methods are enough.
///
/// Leadership is judged as a lock is. A call may fail if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait ElectionRecipe: 'static {
    /// What a leader has.
    type Term;

    /// Whether it opens a new session by itself after an expiry. If not, the workload makes a new election object.
    const OUTLASTS_ITS_SESSION: bool = false;
    /// As [`LockRecipe::CLEANS_UP_ON_DROP`].
    const CLEANS_UP_ON_DROP: bool = false;
    /// Whether it has [`ElectionRecipe::write`].
    const HAS_FENCED_WRITES: bool = false;
    /// As [`LockRecipe::OUTLASTS_THE_COUNTER`].
    const OUTLASTS_THE_COUNTER: bool = false;

    /// Stands, and waits to lead.
    async fn campaign(&self) -> Fallible<Self::Term>;

    /// Returns when the leader must step down, which is at the latest when its connection drops.
    async fn lost(&self, term: &Self::Term);

    /// Resigns. It is called after a loss too.
    async fn resign(&self, term: Self::Term) -> Fallible;

    /// The term's fencing token.
    fn token(&self, _term: &Self::Term) -> Option<Token> {
        None
    }

    /// Stands for a limited time.
    async fn campaign_timeout(&self, _limit: Duration) -> Fallible<Option<Self::Term>> {
        Err(NotOffered.into())
    }

    /// Sets a node's data in a way that fails if the term is over.
    async fn write(&self, _term: &Self::Term, _path: &str, _data: &[u8]) -> Fallible {
        Ok(())
    }

    /// The name of the leader, if there is one. `None` says that the election has no such call.
    ///
    /// It must be right at rest, and at all times if the scenario demands `freshness`.
    async fn leader(&self) -> Option<Fallible<Option<String>>> {
        None
    }

    /// The names of all who take part. `None` says that the election has no such call.
    async fn members(&self) -> Option<Fallible<Vec<String>>> {
        None
    }
}

struct AsLock<E>(E);

impl<E: ElectionRecipe> LockRecipe for AsLock<E> {
    type Guard = E::Term;

    const CLEANS_UP_ON_DROP: bool = E::CLEANS_UP_ON_DROP;
    const HAS_FENCED_WRITES: bool = E::HAS_FENCED_WRITES;
    const OUTLASTS_THE_COUNTER: bool = E::OUTLASTS_THE_COUNTER;

    async fn acquire(&self) -> Fallible<E::Term> {
        self.0.campaign().await
    }

    async fn lost(&self, term: &E::Term) {
        self.0.lost(term).await;
    }

    async fn release(&self, term: E::Term) -> Fallible {
        self.0.resign(term).await
    }

    fn token(&self, term: &E::Term) -> Option<Token> {
        self.0.token(term)
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<E::Term>> {
        self.0.campaign_timeout(limit).await
    }

    async fn write(&self, term: &E::Term, path: &str, data: &[u8]) -> Fallible {
        self.0.write(term, path, data).await
    }
}

impl Scenario {
    /// Tests the election that `open` makes from a session, a path and the candidate's name. It demands what
    /// [`Scenario::lock`] does, and that in the end someone leads whom all can name.
    pub fn election<E: ElectionRecipe>(
        open: impl AsyncFn(SimClient, &'static str, String) -> Fallible<E> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Elections(Arc::new(open)))
    }
}

struct Elections<F>(Arc<F>);

pub(super) const NAME_PREFIX: &str = "candidate-";

fn name(client: ClientId) -> String {
    format!("{NAME_PREFIX}{}", client.0)
}

fn candidate(named: String) -> Result<ClientId, String> {
    let number = named.strip_prefix(NAME_PREFIX).and_then(|number| number.parse().ok());
    number.map(ClientId).filter(|client| name(*client) == named).ok_or(named)
}

async fn look_up(actor: &Actor, election: &impl ElectionRecipe) -> Fallible {
    let window = CallWindow::open(actor);
    actor.note(Lookup::Begins);
    if let Some(leader) = window.excuse("asking who leads", election.leader().await.transpose())?.flatten() {
        actor.note(Lookup::Names(leader.map(candidate)));
    }
    Ok(())
}

impl<E: ElectionRecipe, F> Workload for Elections<F>
where
    F: AsyncFn(SimClient, &'static str, String) -> Fallible<E> + Send + Sync + 'static,
{
    fn cast(&self, case: &Case) -> Cast {
        let (open, load, terms) = (self.0.clone(), case.load, RefCell::default());
        let (has_had_its_rounds, ready) = (vec![Cell::new(false); case.run.clients], Signal::default());
        contest::<AsLock<E>>(case, Resource::Leadership, async move |contender| {
            let actor = &contender.actor;
            let open = async |zk| Ok(Rc::new(AsLock(open(zk, LOCK_PATH, name(actor.id())).await?)));
            let mut opened = Opened::new(actor, E::OUTLASTS_ITS_SESSION, open);
            let has_had_its_rounds = &has_had_its_rounds[actor.id().index()];
            for _ in (0..load.rounds).filter(|_| !has_had_its_rounds.get()) {
                spend(actor, &load, load.think).await;
                let election = opened.get().await?;
                contender.round(&**election, load.hold).await?;
                while one_in(actor, &load, 2) {
                    random_pause(actor, &load).await;
                    look_up(actor, &opened.get().await?.0).await?;
                }
            }
            if contender.counter_limit.may_stop_the_recipe {
                return Ok(());
            }
            if !has_had_its_rounds.replace(true) {
                ready.raise();
            }
            // The last term would keep the others from their rounds.
            unless_settled(actor, ready.raised(actor.clients())).await;
            let last = LastTerm { election: RefCell::new(None), terms: &terms, inspected: Signal::default() };
            try_zip(last.inspect(actor), last.stand(&contender, &mut opened)).await.map(drop)
        })
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        lock::checkers(1, demands).into_iter().chain([Box::new(KnownLeader) as _, Box::new(FreshLeader) as _]).collect()
    }

    fn promises(&self) -> Vec<Property> {
        promises::<AsLock<E>>(1)
    }

    fn optional_properties(&self) -> Vec<Property> {
        vec![Property::Fencing, Property::TimeLimit, Property::NoFalseLoss, Property::Convergence]
    }

    fn optional_calls(&self) -> &'static [&'static str] {
        &["campaign_timeout", "write", "leader", "members"]
    }

    fn root(&self) -> Option<&'static str> {
        Some(LOCK_PATH)
    }

    fn odd_start(&self) -> Option<OddStart> {
        Some(OddStart::Sequence)
    }
}

/// The term that lasts until the run has settled, as one client takes part in it.
struct LastTerm<'a, E> {
    /// The last terms of all clients, each of which is alive while it lasts.
    terms: &'a RefCell<Vec<Weak<()>>>,
    election: RefCell<Option<Rc<AsLock<E>>>>,
    inspected: Signal,
}

impl<E: ElectionRecipe> LastTerm<'_, E> {
    async fn stand(
        &self,
        contender: &Contender,
        opened: &mut Opened<impl AsyncFn(SimClient) -> Fallible<Rc<AsLock<E>>>, Rc<AsLock<E>>>,
    ) -> Fallible {
        while self.inspected.count() == 0 {
            let election = opened.get().await?.clone();
            self.election.replace(Some(election.clone()));
            let lead = async |_: &E::Term| {
                let term = Rc::new(());
                self.terms.borrow_mut().push(Rc::downgrade(&term));
                self.inspected.raised(1).await;
                Ok(())
            };
            let campaign = async { election.acquire().await.map(Some) };
            if !contender.turn(&*election, Resource::Leadership, campaign, lead).await? {
                reconnected(&contender.actor).await;
            }
        }
        Ok(())
    }

    async fn inspect(&self, actor: &Actor) -> Fallible {
        actor.settled().await;
        for view in look_at_rest(actor, async || self.ask(actor).await).await?.into_iter().flatten() {
            actor
                .note(Remark::Called(if matches!(view, ElectionNote::Leader(_)) { "leader" } else { "members" }, true));
            actor.note(view);
        }
        self.inspected.raise();
        Ok(())
    }

    /// What this candidate says of who leads and who takes part.
    async fn ask(&self, actor: &Actor) -> Fallible<Vec<ElectionNote>> {
        let someone_leads = self.terms.borrow().iter().any(|term| term.strong_count() > 0);
        let Some(election) = self.election.borrow().clone().filter(|_| someone_leads) else {
            actor.fail(Property::Progress, "all is healed and at rest, and everyone stands, yet nobody leads");
            return Ok(Vec::new());
        };
        let window = CallWindow::open(actor);
        let leader = window.excuse("asking who leads", election.0.leader().await.transpose())?.flatten();
        let members = window.excuse("listing the members", election.0.members().await.transpose())?.flatten();
        let leader = leader.map(|named| ElectionNote::Leader(named.map(candidate)));
        let members = members.map(|names| ElectionNote::Members(names.into_iter().map(candidate).collect()));
        Ok(leader.into_iter().chain(members).collect())
    }
}
