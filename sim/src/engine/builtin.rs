//! The built-in engine: one thread, with the order of ready tasks drawn from the seed.

use super::{
    Cast, Observer, RunConfig, Shared,
    task::{Order, contain_panics, order},
};
use crate::{ConfigError, Rng, Stream};
use futures_lite::future::BoxedLocal;
use rand::RngExt;
use slotmap::SlotMap;
use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Wake, Waker},
};
use zksim_models::{
    Map,
    history::{ClientId, History, Time},
};

slotmap::new_key_type! {
    struct TaskId;
}

struct Task {
    client: ClientId,
    future: BoxedLocal<()>,
    waker: Waker,
    is_ready: bool,
}

#[derive(Default)]
struct Woken {
    tasks: Mutex<Vec<TaskId>>,
    /// Spares the executor the lock, since it mostly finds nothing.
    has_any: AtomicBool,
}

struct TaskWaker {
    task: TaskId,
    woken: Arc<Woken>,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut tasks = self.woken.tasks.lock().expect("nothing panics under this lock");
        tasks.push(self.task);
        self.woken.has_any.store(true, Relaxed);
    }
}

struct Executor {
    tasks: SlotMap<TaskId, Task>,
    woken: Arc<Woken>,
    ready: Vec<TaskId>,
    /// The ready tasks of each paused client.
    paused: Map<ClientId, Vec<TaskId>>,
    rng: Rng,
}

impl Executor {
    fn obey(&mut self, client: ClientId, order: Order) {
        match order {
            Order::Spawn(future) => {
                let waker = |task| Arc::new(TaskWaker { task, woken: self.woken.clone() }).into();
                let id = self.tasks.insert_with_key(|id| Task { client, future, waker: waker(id), is_ready: true });
                self.ready.push(id);
            }
            Order::Kill => {
                self.paused.swap_remove(&client);
                self.tasks.retain(|_, task| task.client != client);
            }
            Order::Pause => _ = self.paused.entry(client).or_default(),
            Order::Resume => self.ready.extend(self.paused.swap_remove(&client).into_iter().flatten()),
        }
    }

    fn collect_woken(&mut self) {
        if !self.woken.has_any.load(Relaxed) {
            return;
        }
        let mut woken = self.woken.tasks.lock().expect("nothing panics under this lock");
        self.woken.has_any.store(false, Relaxed);
        for id in woken.drain(..) {
            if self.tasks.get_mut(id).is_some_and(|task| !std::mem::replace(&mut task.is_ready, true)) {
                self.ready.push(id);
            }
        }
    }

    fn poll_one(&mut self) {
        let pick = if self.ready.len() > 1 { self.rng.random_range(0..self.ready.len() as u32) } else { 0 };
        let id = self.ready.swap_remove(pick as usize);
        let Some(task) = self.tasks.get_mut(id) else { return };
        if let Some(held) = self.paused.get_mut(&task.client) {
            return held.push(id);
        }
        task.is_ready = false;
        if task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_ready() {
            self.tasks.remove(id);
        }
    }

    fn run(&mut self, shared: &Arc<Shared>, cast: &Cast) {
        let mut commands = VecDeque::new();
        let mut last_seen = Time(0);
        loop {
            self.collect_woken();
            let mut core = shared.lock_quietly();
            if self.ready.is_empty() {
                core.world.env.has_woken = false;
                core.advance(Time::NEVER);
            } else {
                core.look();
            }
            if core.director.ending.is_some() {
                return;
            }
            if std::mem::replace(&mut last_seen, core.world.now()) != core.world.now() {
                shared.time_has_passed();
            }
            std::mem::swap(&mut commands, &mut core.commands);
            drop(core);
            while let Some(command) = commands.pop_front() {
                let (client, order) = order(command, cast, shared);
                self.obey(client, order);
            }
            self.collect_woken();
            if !self.ready.is_empty() {
                self.poll_one();
            }
        }
    }
}

pub(super) fn run(config: &RunConfig, observer: &Observer, cast: &dyn Fn() -> Cast) -> Result<History, ConfigError> {
    let shared = Shared::new(config, observer)?;
    let (tasks, woken, ready, paused) = Default::default();
    let mut executor = Executor { tasks, woken, ready, paused, rng: Stream::Tasks.of(config.seed) };
    contain_panics(&shared, || {
        let cast = cast();
        shared.lock_quietly().director.meet(&cast);
        executor.run(&shared, &cast);
    });
    let history = shared.finish();
    contain_panics(&shared, || drop(executor));
    Ok(history)
}
