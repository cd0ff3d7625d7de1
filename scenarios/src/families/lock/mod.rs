//! Locks and semaphores.

use crate::Catalogue;

mod attempts;
mod check;
pub(super) mod contender;
mod note;
mod operator;
pub(super) mod pitfalls;
mod recipe;
pub(super) mod remote;
mod revocation;
pub(super) mod scenarios;
mod store;
pub(super) mod workload;

pub use attempts::{Attempt, Attempts, Grant};
pub use check::{Herd, checkers};
pub use note::{LockNote, Resource};
pub use recipe::{LockRecipe, ShippedLock};
#[cfg(feature = "zookeeper")]
pub(crate) use scenarios::spin_lock;
pub use store::FencedStore;
pub use workload::{LOCK_PATH, LockWorkload, overlapping_paths};

pub(super) fn catalogue() -> Catalogue {
    scenarios::catalogue::<crate::SimClient>().with_pitfalls(pitfalls::all())
}
