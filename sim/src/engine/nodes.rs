//! Which process each madsim node is, for a client that was not written to be told, and what else such a client takes
//! from its thread.

use super::Ensemble;
use crate::Process;
use madsim::{runtime::Handle, task::NodeId};
use std::cell::RefCell;
use zksim_models::{Map, history::ClientId};

thread_local! {
    static PROCESSES: RefCell<Map<NodeId, Process>> = RefCell::default();
}

/// Starts the tasks of `zookeeper-client`. One of a process that has died is dropped.
struct Spawner;

impl spawns_core::Spawn for Spawner {
    fn spawn(&self, task: spawns_core::Task) {
        if let Some(process) = known_process() {
            process.spawn(Box::into_pin(task.future));
        }
    }
}

fn current_node() -> Option<NodeId> {
    Handle::try_current().is_ok().then(madsim::plugin::node)
}

fn known_process() -> Option<Process> {
    current_node().and_then(|node| PROCESSES.with_borrow(|processes| processes.get(&node).cloned()))
}

impl Process {
    /// The process whose task is running on madsim. In an application's own test, a node gets one at its first call.
    pub fn current() -> Option<Self> {
        known_process().or_else(|| Ensemble::adopt(current_node()?))
    }
}

/// Makes this thread ready for a run, until the result is dropped.
pub(super) fn enter(seed: u64) -> spawns_core::SpawnScope<'static> {
    // `zookeeper-client` shuffles its hosts with this, which would be seeded by the thread's number.
    fastrand::seed(seed);
    forget_all();
    spawns_core::enter(&Spawner)
}

pub(super) fn register(node: NodeId, process: Process) {
    PROCESSES.with_borrow_mut(|processes| processes.insert(node, process));
}

pub(super) fn forget(process: ClientId) {
    PROCESSES.with_borrow_mut(|processes| processes.retain(|_, known| known.id() != process));
}

pub(super) fn forget_all() {
    drop(PROCESSES.take());
}
