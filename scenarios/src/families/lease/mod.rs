//! Leases, which last for a stated time whatever becomes of their holders.

use crate::Catalogue;

mod check;
mod note;
mod pitfalls;
pub(super) mod remote;
pub(super) mod scenarios;
mod workload;

pub use workload::{LEASE_PATH, LeaseRecipe};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::PITFALLS)
}
