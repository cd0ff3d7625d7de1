//! Tests over real sockets.
//!
//! Those that need Java or Python are ignored by default: `cargo test --test conformance -- --include-ignored`.

mod differential;
mod raw;
mod real_client;
mod zookeeper;
