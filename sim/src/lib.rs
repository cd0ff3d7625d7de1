//! A simulated ZooKeeper ensemble.
//!
//! The world is pure. Its servers, links and client processes are state machines: given a message or a timer
//! and an integer time, they change state and send messages. They do no I/O, read no clock and iterate no randomly
//! keyed table, so one seed gives one trace. Drivers hold no ZooKeeper logic; [`RunConfig::run`] drives client code
//! on either [`Engine`].

mod client;
mod config;
mod engine;
mod fault;
mod invariants;
mod net;
mod process;
mod processor;
pub mod protocol;
mod random;
mod recorder;
#[cfg(feature = "serve")]
pub mod serve;
mod server;
mod tap;
mod tree;
mod watch_kinds;
pub mod wire;
mod world;

pub use client::SimClient;
pub use config::{ClusterConfig, ConfigError, MAX_SERVERS, Placement, Preset};
pub use engine::*;
pub use fault::{Action, ClientPick, Direction, Fault, FaultPlan, Moment, NodePick, ServerPick, Trigger, WriteKind};
pub use net::zones::{Zone, longest_zone_delay, servers_in};
pub use process::{ClientAtWork, Link, Process, Socket};
pub use processor::Costs;
pub use random::{Rng, Stream};
pub use recorder::Recording;
pub use server::ServerStatus;
use world::World;
