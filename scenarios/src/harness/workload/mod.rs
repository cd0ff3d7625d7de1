//! What clients do in a run, and the parts that workloads are built from.

mod call;
mod family;
mod schedule;

pub use call::{CallWindow, CounterLimit, NotOffered, count_write, refusable, timed, tried};
pub use family::{Family, Items, Opened, item_in, look_at_rest, reconnected, unless_settled};
pub use schedule::{Rate, Schedule};

use crate::{Case, Demands, Load};
use std::{ops::RangeInclusive, rc::Rc, time::Duration};
use zksim_models::check::{Checker, Property};
use zksim_sim::{Actor, ActorError, Cast, SimClient};

/// Where each client lists all the others, memory grows with their square: about half a gigabyte at this many.
pub const MOST_LISTING_CLIENTS: usize = 5_000;

/// How often the clients of a [compared cast](Workload::compared_cast) wait for rest before the measurement begins.
pub const SETTLINGS_TO_START: usize = 2;

/// The result of client code. Any error converts with `?`.
pub type Fallible<T = ()> = Result<T, ActorError>;

/// The clients' code for a family of scenarios, and the means to judge it.
pub trait Workload: Send + Sync + 'static {
    /// The code for one run.
    fn cast(&self, case: &Case) -> Cast;

    /// The code for one run of a [comparison](crate::compare), if it can be in one.
    ///
    /// Its clients get ready, wait [`SETTLINGS_TO_START`] times for the run to settle, and follow the [`Schedule`] between
    /// a start and a stop of the stopwatch.
    fn compared_cast(&self, _case: &Case, _stopwatch: Rc<dyn Stopwatch>) -> Option<Cast> {
        None
    }

    /// A checker for each property that its history can be judged by. Only those that are demanded are run.
    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>>;

    /// The properties that are demanded unless a scenario says otherwise.
    fn promises(&self) -> Vec<Property>;

    /// Properties that are judged if the recipe has the optional methods for it. If not, a report says so.
    fn optional_properties(&self) -> Vec<Property> {
        Vec::new()
    }

    /// The recipe's optional methods. A report names those that were never called.
    fn optional_calls(&self) -> &'static [&'static str] {
        &[]
    }

    /// The node at and below which the workload expects to find only what it and its recipe have written.
    fn root(&self) -> Option<&'static str> {
        None
    }

    /// Whether its code may count on the clients and the plan that a scenario fixes, so that shrinking must keep them.
    fn is_free_form(&self) -> bool {
        false
    }

    /// The fewest clients with which it makes sense. Shrinking stops there.
    fn fewest_clients(&self) -> usize {
        1
    }

    /// The most clients that a run may have.
    fn most_clients(&self) -> usize {
        MOST_LISTING_CLIENTS
    }

    /// How many clients a seed draws.
    fn usual_clients(&self) -> RangeInclusive<usize> {
        2..=5
    }

    /// The roles that its clients play, each with how many a seed draws. Shrinking stops at the fewest.
    fn roles(&self) -> &[(&'static str, RangeInclusive<usize>)] {
        &[]
    }

    /// What there is more of in a [large run](crate::Scenario::most_nodes).
    fn growth(&self) -> Growth {
        Growth::Clients
    }

    /// How some of its runs may start with a counter near its 32-bit limit.
    fn odd_start(&self) -> Option<OddStart> {
        None
    }
}

/// Hears from each client of a [compared cast](Workload::compared_cast) when its measured work begins and ends.
pub trait Stopwatch {
    /// The client is about to begin.
    fn start(&self, actor: &Actor);

    /// It is done.
    fn stop(&self, actor: &Actor);
}

/// How a workload comes to have many nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// Each client has one.
    Clients,
    /// It makes [`Load::nodes`] of them.
    Nodes,
}

/// A starting state that only a long life leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OddStart {
    /// The first sequential node, wherever it is made, gets a number near the limit.
    Sequence,
    /// This node exists with no data, and its version and its children's sequence are near the limit.
    OldNode(&'static str),
}

/// Waits for `time`, or for a random part of it if the load is varied.
pub async fn spend(actor: &Actor, load: &Load, time: Duration) {
    match load.varied {
        _ if time.is_zero() => {}
        true => actor.sleep_up_to(time).await,
        false => actor.sleep(time).await,
    }
}

/// Whether to do something unusual, with a chance of one in `odds` if the load is varied.
pub fn one_in(actor: &Actor, load: &Load, odds: u64) -> bool {
    load.varied && actor.random_below(odds) == 0
}

/// A time limit, from less than a round trip up to a few holds.
pub fn random_limit(actor: &Actor, load: &Load) -> Duration {
    let most = [Duration::from_millis(2), Duration::from_millis(30), 2 * load.hold][actor.random_below(3) as usize];
    Duration::from_micros(actor.random_below(most.as_micros() as u64))
}

/// Waits for nothing, a think or a hold, so that some steps come in bursts and some outlast a fault.
pub async fn random_pause(actor: &Actor, load: &Load) {
    let pick = if load.varied { actor.random_below(4) as usize } else { 1 };
    spend(actor, load, [Duration::ZERO, load.think, load.think, load.hold][pick]).await;
}

/// Waits until the process has a session that is connected, opening a new one if need be.
pub async fn live_session(actor: &Actor) -> Fallible<SimClient> {
    Ok(actor.live_session().await?)
}
