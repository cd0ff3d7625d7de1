//! Tests over real sockets.
//!
//! Those that need Java or Python are ignored by default: `cargo test --test conformance -- --include-ignored`.

mod client_lock;
mod command;
mod control;
mod differential;
mod failover;
mod mixed_fleet;
mod other_clients;
mod production;
mod raw;
mod real_client;
mod real_recipes;
#[cfg(all(unix, feature = "tls", feature = "sasl"))]
mod secure;
mod sockets;
mod zookeeper;
