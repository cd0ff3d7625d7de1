//! Mutants of the shipped recipes. Each changes one kind of request or answer on its way, as a slip in the recipes'
//! shared parts would.

use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;
use zksim::zk::{Acls, Error, Op, Read, Reply, Request, Response, Result, Session};
use zksim::{Client, Connect, Fallible, Scenario, SimClient};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Mutation {
    /// A client catches up with `sync`, which needs no quorum.
    SyncToCatchUp,
    /// It does not catch up at all.
    NoCatchUp,
    /// A catch-up that loses its connection counts as done.
    CatchUpTriedOnce,
    /// A search for an unheard create that loses its connection has found nothing.
    SearchTriedOnce,
    /// A read that is the third request in a row to lose its connection has found nothing.
    ThirdLossMeansMissing,
    /// A node that has been made anew passes for the one whose name it has.
    CreationUnchecked,
}

/// The mutation of every client that is opened from now on. `Connect` has no other way to be told.
pub static MUTATION: RwLock<Mutation> = RwLock::new(Mutation::NoCatchUp);

#[derive(Clone)]
pub struct Mutant {
    zk: SimClient,
    mutation: Mutation,
    /// How many requests in a row have lost their connection.
    losses: Arc<Mutex<u32>>,
}

impl Connect for Mutant {
    async fn connect(zk: SimClient) -> Fallible<Self> {
        Ok(Self { zk, mutation: *MUTATION.read()?, losses: Arc::default() })
    }

    fn prepare(scenario: Scenario) -> Scenario {
        scenario
    }
}

fn reply(response: Response) -> Result<Reply> {
    Ok(Reply { response, watcher: None })
}

impl Client for Mutant {
    fn call(&self, request: Request) -> impl Future<Output = Result<Reply>> + Send + use<> {
        use Mutation::*;
        let (mutation, losses) = (self.mutation, self.losses.clone());
        let is_catch_up = matches!(&request, Request::Multi(ops) if matches!(ops[..], [Op::Check { .. }]));
        let call = match (mutation, request.path()) {
            (NoCatchUp, _) if is_catch_up => None,
            (SyncToCatchUp, Some(path)) if is_catch_up => Some(self.zk.call(Request::Sync { path: path.clone() })),
            _ => Some(self.zk.call(request.clone())),
        };
        async move {
            let caught_up = || reply(Response::Multi(Ok(vec![Response::Done])));
            let Some(call) = call else { return caught_up() };
            let mut outcome = call.await;
            let is_lost = matches!(outcome, Err(Error::ConnectionLoss));
            let mut losses = losses.lock().expect("nothing panics under this lock");
            let earlier_losses = *losses;
            *losses = if is_lost { earlier_losses + 1 } else { 0 };
            match (mutation, &request, &mut outcome) {
                (SyncToCatchUp, _, Ok(_)) | (CatchUpTriedOnce, _, Err(Error::ConnectionLoss)) if is_catch_up => {
                    caught_up()
                }
                (SearchTriedOnce, Request::Read { read: Read::GetEphemerals, .. }, _) if is_lost => {
                    reply(Response::Paths(Vec::new()))
                }
                (ThirdLossMeansMissing, Request::Read { .. }, _) if is_lost && earlier_losses >= 2 => {
                    Err(Error::NoNode)
                }
                (
                    CreationUnchecked,
                    Request::Read { watch: true, .. },
                    Ok(Reply { response: Response::Data(_, stat), .. }),
                ) if request.path().is_some_and(|path| path.is_within("/lock")) => {
                    stat.czxid.0 = 0;
                    outcome
                }
                _ => outcome,
            }
        }
    }

    fn session(&self) -> Session {
        self.zk.session()
    }

    fn session_changed(&self, seen: Session) -> impl Future<Output = Session> + Send + use<> {
        self.zk.session_changed(seen)
    }

    fn new_session(&self) -> impl Future<Output = Result<Self>> + Send + use<> {
        let (opened, mutation) = (self.zk.new_session(), self.mutation);
        async move { Ok(Self { zk: opened.await?, mutation, losses: Arc::default() }) }
    }

    fn close(&self) -> impl Future<Output = ()> + Send + use<> {
        self.zk.close()
    }

    fn now(&self) -> Duration {
        self.zk.now()
    }

    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + use<> {
        self.zk.sleep(duration)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.zk.spawn(task);
    }

    fn random(&self) -> u64 {
        self.zk.random()
    }

    fn known_acl(&self, parent: &str) -> Option<Acls> {
        self.zk.known_acl(parent)
    }

    fn remember_acl(&self, parent: &str, acls: Option<Acls>) {
        self.zk.remember_acl(parent, acls);
    }
}
