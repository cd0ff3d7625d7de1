//! Locks that are wrong on purpose. Elections build on `line` and `one_node`.

use crate::pitfalls::Pitfall;

mod extended;
pub(crate) mod line;
mod line_lock;
pub(crate) mod one_node;
mod semaphore;

pub(super) fn all() -> impl Iterator<Item = &'static Pitfall> {
    [line_lock::PITFALLS, one_node::PITFALLS, semaphore::PITFALLS, extended::PITFALLS].into_iter().flatten()
}
