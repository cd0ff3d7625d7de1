//! Holds up some of a client's tasks as they are about to run, so that replies and other tasks get ahead of them.

use crate::World;
use rand::RngExt;
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Waker,
    time::Duration,
};
use zksim_models::{
    Map,
    history::{AnyNote, ClientId, FaultId, Remark, Time},
};

/// Tells apart the tasks that are alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TaskKey(pub usize);

#[derive(Debug)]
struct SlowClient {
    fault: FaultId,
    by: Duration,
    /// Until when each task is held, by the client's clock.
    held: Map<TaskKey, (Time, Waker)>,
}

/// The slow-task faults that are in place.
#[derive(Debug, Default)]
pub(crate) struct SlowTasks {
    clients: Map<ClientId, SlowClient>,
    /// Spares each poll of a task the lock on the world, since there mostly are none.
    pub has_any: Arc<AtomicBool>,
}

impl World {
    pub(super) fn slow_tasks_of(&mut self, client: ClientId, fault: FaultId, by: Duration) {
        self.slow_tasks.clients.entry(client).or_insert(SlowClient { fault, by, held: Map::default() });
        self.slow_tasks.has_any.store(true, Relaxed);
    }

    /// Whether a task that is about to be polled must wait instead. If so, `waker` is woken when it may go on.
    pub(crate) fn holds_task(&mut self, client: ClientId, task: TaskKey, waker: &Waker) -> bool {
        let Some(slow) = self.slow_tasks.clients.get_mut(&client) else { return false };
        let (fault, was_stalled, process) = (slow.fault, !slow.held.is_empty(), &mut self.env.processes[client]);
        let now = process.clock.read(self.env.net.now);
        match slow.held.get(&task) {
            Some((until, _)) if now < *until => {}
            Some(_) => _ = slow.held.shift_remove(&task),
            None if process.connection_rng.random() => {
                slow.held.insert(task, (now + slow.by, waker.clone()));
                process.wake_after(slow.by, waker.clone(), self.env.net.now, &mut self.env.net.agenda);
            }
            None => {}
        }
        let (is_held, is_stalled) = (slow.held.contains_key(&task), !slow.held.is_empty());
        if is_stalled != was_stalled {
            self.fire(fault);
            self.note(client, AnyNote::new(Remark::Stalled(is_stalled.then(String::new))));
        }
        is_held
    }

    /// Ends the slow-task faults that pass `test`.
    pub(crate) fn release_tasks(&mut self, test: impl Fn(FaultId, ClientId) -> bool) {
        let ended: Vec<_> = self.slow_tasks.clients.extract_if(.., |client, slow| test(slow.fault, *client)).collect();
        self.slow_tasks.has_any.store(!self.slow_tasks.clients.is_empty(), Relaxed);
        for (client, SlowClient { held, .. }) in ended.into_iter().filter(|(_, slow)| !slow.held.is_empty()) {
            held.into_values().for_each(|(_, waker)| self.env.wake(Some(waker)));
            self.note(client, AnyNote::new(Remark::Stalled(None)));
        }
    }
}
