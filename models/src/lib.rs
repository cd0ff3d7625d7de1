//! The contracts that the other zksim crates share.
//!
//! - The crate root holds ZooKeeper's vocabulary and the [`Client`] trait that recipes are written against.
//! - With the feature `history`, the module `history` is the record of one simulated run, and `check` has the trait
//!   of its checkers and those that families share.

mod api;
#[cfg(feature = "history")]
pub mod check;
mod client;
#[cfg(feature = "history")]
pub mod history;

pub use api::*;
pub use client::{Client, Elapsed, Reply};

/// A hash map whose iteration order is the same in every process.
pub type Map<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
/// A hash set whose iteration order is the same in every process.
pub type Set<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
