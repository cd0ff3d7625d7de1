//! What the scenarios of several families share.

use crate::check::{Checker, Convergence, NoOrphans};
use crate::history::Outcome;
use crate::{Client, Fallible, Scenario, SimClient, recipes};
use futures_lite::{Stream, StreamExt, future};
use std::fmt::Debug;

/// A client on which [the recipes' scenarios](crate::Catalogue::recipes_on) can run.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait Connect: Client {
    /// Opens a session in the process of `zk`.
    async fn connect(zk: SimClient) -> Fallible<Self>;

    /// Gives a scenario what this client needs.
    fn prepare(scenario: Scenario) -> Scenario;
}

impl Connect for SimClient {
    async fn connect(zk: SimClient) -> Fallible<Self> {
        Ok(zk)
    }

    fn prepare(scenario: Scenario) -> Scenario {
        scenario
    }
}

#[cfg(feature = "zookeeper")]
impl Connect for recipes::RealClient {
    async fn connect(zk: SimClient) -> Fallible<Self> {
        let process = crate::sim::Process::of(&zk);
        // While the last one is connected, a failure to connect would have no excuse.
        process.keep(());
        let client = Self::connect(&process.hosts(), process.session_timeout()).await?;
        process.keep(client.clone());
        Ok(client)
    }

    fn prepare(scenario: Scenario) -> Scenario {
        scenario.with_sockets_and(crate::sim::Timers::OfTheProcess)
    }
}

/// The events that have come so far.
pub(super) fn so_far<T>(events: &mut (impl Stream<Item = T> + Unpin)) -> impl Iterator<Item = T> {
    std::iter::from_fn(|| future::block_on(future::poll_once(events.next())).flatten())
}

/// A recipe's ways to see one thing must agree. A checker then compares one of them with the tree.
pub(super) fn agreed<T: PartialEq + Debug>(one: T, other: T) -> Fallible<T> {
    if one == other { Ok(one) } else { Err(format!("two views differ: {one:?} and {other:?}").into()) }
}

pub(super) fn view_checkers() -> Vec<Box<dyn Checker>> {
    vec![Box::new(Convergence), Box::new(NoOrphans)]
}

/// What a write's result says about its effect.
pub(super) fn outcome(result: recipes::Result<()>) -> Fallible<Outcome> {
    match result {
        Ok(()) => Ok(Outcome::Done),
        Err(recipes::Error::SessionEnded) => Ok(Outcome::Refused),
        Err(error) => Err(error.into()),
    }
}

/// What a write of an adapter's says about its effect: `false` refuses it, and anything else reports it done.
pub(super) fn reported(result: serde_json::Value) -> Outcome {
    if result == false { Outcome::Refused } else { Outcome::Done }
}
