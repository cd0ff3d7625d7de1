//! A test's own actors.

mod protocol;
pub(super) mod remote;
mod state;

pub use protocol::Protocol;
pub use state::ProcessState;

use crate::check::Checker;
use crate::families::{lock, queue};
use crate::sim::MAX_CLIENTS;
use crate::{Actor, Case, Cast, Demands, Fallible, Property, Scenario, Workload};
use std::ops::RangeInclusive;

impl Scenario {
    /// A free-form test: `clients` processes each run `actor`, under every kind of fault.
    pub fn actors(clients: usize, actor: impl AsyncFn(Actor) -> Fallible + Clone + Send + Sync + 'static) -> Self {
        Self::cast(clients, move || Cast::new(actor.clone()))
    }

    /// As [`Scenario::actors`], for actors that share a resource or need a set-up. `cast` is called once a run.
    pub fn cast(clients: usize, cast: impl Fn() -> Cast + Send + Sync + 'static) -> Self {
        Self::new(FreeForm { clients, cast })
    }

    /// A race scripted by hand through [`Actor::cluster`], on the default ensemble, with no other faults.
    pub fn script(script: impl AsyncFn(Actor) -> Fallible + Clone + Send + Sync + 'static) -> Self {
        Self::actors(1, script).scripted_faults([])
    }
}

/// Actors that write the notes of a lock or a queue can demand its properties.
fn checkers(demands: &Demands) -> Vec<Box<dyn Checker>> {
    lock::checkers(1, demands).into_iter().chain(queue::checkers()).collect()
}

struct FreeForm<F> {
    clients: usize,
    cast: F,
}

impl<F: Fn() -> Cast + Send + Sync + 'static> Workload for FreeForm<F> {
    fn cast(&self, _: &Case) -> Cast {
        (self.cast)()
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        checkers(demands)
    }

    fn promises(&self) -> Vec<Property> {
        Vec::new()
    }

    fn is_free_form(&self) -> bool {
        true
    }

    /// Each actor may have a role that the others depend on.
    fn fewest_clients(&self) -> usize {
        self.clients
    }

    fn usual_clients(&self) -> RangeInclusive<usize> {
        self.clients..=self.clients
    }

    fn most_clients(&self) -> usize {
        MAX_CLIENTS
    }
}
