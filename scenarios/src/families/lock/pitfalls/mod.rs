//! Locks that are wrong on purpose. Elections build on the first and the third.

use crate::pitfalls::Pitfall;

pub(crate) mod line;
mod line_lock;
pub(crate) mod one_node;
mod semaphore;

pub(super) fn all() -> impl Iterator<Item = &'static Pitfall> {
    [line_lock::PITFALLS, one_node::PITFALLS, semaphore::PITFALLS].into_iter().flatten()
}
