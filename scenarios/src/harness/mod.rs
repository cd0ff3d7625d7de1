//! Scenarios, and how they are drawn, run, shrunk and stored. Nothing here knows a family.

pub mod adapter;
pub mod campaign;
pub mod case;
pub mod catalogue;
pub mod definition;
pub mod error;
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "the commands use the rest"))]
pub mod files;
pub mod logging;
pub mod pitfall;
pub mod run;
pub mod saved;
pub mod scenario;
pub mod scenario_file;
pub mod search;
#[cfg(feature = "cli")]
pub mod shard;
pub mod shell;
mod spelling;
mod testing;
pub mod workload;
