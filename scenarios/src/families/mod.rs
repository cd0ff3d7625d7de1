//! The families of recipes. Each is a folder with its trait, workload, notes, checkers, scenarios and pitfalls, and
//! uses only what a crate outside this one can.

use crate::{Catalogue, Connect, adapter::Adapter, sim::ConfigError};

pub mod barrier;
mod bench;
pub mod cache;
mod client;
pub mod config;
pub mod counter;
pub mod election;
pub mod free_form;
pub mod lease;
pub mod lock;
mod operator;
pub mod partitioner;
pub mod queue;
pub mod registry;
pub(crate) mod shipped;
mod textbook;
pub mod ttl_node;

/// In the order of `zksim list`.
const FAMILIES: &[fn() -> Catalogue] = &[
    lock::catalogue,
    election::catalogue,
    barrier::catalogue,
    queue::catalogue,
    cache::catalogue,
    config::catalogue,
    registry::catalogue,
    counter::catalogue,
    lease::catalogue,
    partitioner::catalogue,
    ttl_node::catalogue,
    operator::catalogue,
    client::catalogue,
    bench::catalogue,
];

impl Catalogue {
    /// The scenarios that come with zksim: its recipes, and then the pitfalls.
    pub fn built_in() -> Self {
        FAMILIES.iter().map(|family| family()).collect()
    }

    /// The scenarios of the recipes, and `bench/failover`, on the client `C`.
    pub fn recipes_on<C: Connect>() -> Self {
        let families = [
            lock::scenarios::catalogue::<C>(),
            election::scenarios::catalogue::<C>(),
            barrier::scenarios::catalogue::<C>(),
            queue::scenarios::catalogue::<C>(),
            cache::scenarios::catalogue::<C>(),
            config::scenarios::catalogue::<C>(),
            registry::scenarios::catalogue::<C>(),
            counter::scenarios::catalogue::<C>(),
            lease::scenarios::catalogue::<C>(),
            partitioner::scenarios::catalogue::<C>(),
            ttl_node::scenarios::catalogue::<C>(),
            bench::failover::<C>(),
        ];
        families.into_iter().collect::<Self>().map(C::prepare)
    }
}

impl Adapter {
    /// Its scenarios, each with the workload of its family.
    pub fn catalogue(&self) -> Result<Catalogue, ConfigError> {
        self.catalogue_with(|offer| match &*offer.family {
            "lock" => lock::remote::scenario(offer),
            "election" => election::remote::scenario(offer),
            "barrier" => barrier::remote::scenario(offer),
            "queue" => queue::remote::scenario(offer),
            "work-queue" => queue::remote::work_scenario(offer),
            "cache" => cache::remote::scenario(offer),
            "config" => config::remote::scenario(offer),
            "registry" => registry::remote::scenario(offer),
            "counter" => counter::remote::scenario(offer),
            "lease" => lease::remote::scenario(offer),
            "partitioner" => partitioner::remote::scenario(offer),
            "ttl-node" => ttl_node::remote::scenario(offer),
            "protocol" => free_form::remote::scenario(offer),
            other => Err(format!("there is no family called {other:?}")),
        })
    }
}
