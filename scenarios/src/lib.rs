//! A deterministic simulation testbed for ZooKeeper recipes.

mod campaign;
mod case;
pub mod catalogue;
pub mod compare;
mod definition;
mod error;
pub mod files;
mod logging;
mod saved;
mod scenario;
mod scenario_file;
pub mod search;
pub mod shard;
mod spelling;
mod testing;
pub mod workload;

pub use campaign::{Campaign, Findings, Replay, Seeds};
pub use case::{Case, Load};
pub use definition::{ClusterChoices, Definition, Demands, Faults, LoadChoices};
pub use error::Error;
pub use logging::init_logging;
pub use saved::SavedFailure;
pub use scenario::{Scenario, Trial};
pub use workload::{
    BarrierRecipe, CacheRecipe, ConfigRecipe, CounterRecipe, ElectionRecipe, Fallible, LockRecipe, QueueRecipe,
    RegistryRecipe, WorkQueueRecipe, Workload,
};
pub use zksim_models::{
    self as zk, Client, CreateMode, check,
    check::Property,
    history::{self, FaultKind},
};
pub use zksim_recipes as recipes;
pub use zksim_reports::{self as reports, Conclusion, Summary};
pub use zksim_sim::{
    self as sim, Action, Actor, Cast, ClientPick, Cluster, ClusterConfig, Engine, Fault, FaultPlan, Moment, ServerPick,
    SimClient, Trigger,
};
