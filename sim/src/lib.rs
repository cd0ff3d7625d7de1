//! A deterministic simulated ZooKeeper ensemble with faults.

pub mod protocol;
pub mod wire;
