//! Stands in for ahash 0.7, whose keys cannot be seeded. They decide the order in which `zookeeper-client` restores its
//! watches and fails its requests.

pub use std::hash::{DefaultHasher as AHasher, RandomState};

#[doc(hidden)]
pub const IS_ZKSIM_STAND_IN: bool = true;
