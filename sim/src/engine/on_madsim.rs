//! The madsim engine: each client process is a madsim node, and the whole world is one task.

use super::{
    Cast, Observer, RunConfig, Shared, nodes,
    shared::{Command, Host},
    task::{Order, contain_panics, order},
};
use crate::{ConfigError, Process};
use futures_lite::{
    FutureExt,
    future::{BoxedLocal, poll_fn},
};
use madsim::{
    runtime::{Handle, NodeHandle, Runtime},
    time::TimeHandle,
};
use slab::Slab;
use std::{
    cell::RefCell,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Poll, Waker},
    time::Duration,
};
use zksim_models::{
    Map,
    history::{ClientId, History, Time},
};

thread_local! {
    /// madsim spawns only `Send` futures onto another node, so local ones are fetched from here once there.
    static IN_TRANSIT: RefCell<Slab<BoxedLocal<()>>> = const { RefCell::new(Slab::new()) };
}

/// madsim's clock, counted from the start of the world, and the means to wake the driver.
#[derive(Clone)]
pub(super) struct MadsimClock {
    time: TimeHandle,
    /// How many nanoseconds madsim's clock is ahead of the world's.
    ahead: Arc<AtomicU64>,
    sleeping_driver: Arc<Mutex<Option<Waker>>>,
}

impl MadsimClock {
    pub fn attach(shared: &Shared) -> Self {
        let time = TimeHandle::current();
        let ahead = Arc::new(AtomicU64::new(time.elapsed().as_nanos() as u64));
        let clock = Self { ahead, time, sleeping_driver: Arc::default() };
        shared.lock_quietly().host = Some(Box::new(clock.clone()));
        clock
    }

    fn driver(&self) -> std::sync::MutexGuard<'_, Option<Waker>> {
        self.sleeping_driver.lock().expect("nothing panics under this lock")
    }

    /// Catches the world up with madsim's clock, has `obey` carry out the commands, and sleeps until there is more.
    /// Returns false once the run is over.
    pub async fn turn(&self, shared: &Shared, obey: impl FnMut(Command)) -> bool {
        let now = self.now();
        let (commands, next, is_busy, probe) = {
            let mut core = shared.lock_quietly();
            let (mut commands, mut is_busy, before) = (Vec::new(), false, core.world.steps);
            while core.advance(now) && core.director.ending.is_none() {
                is_busy = true;
                commands.extend(core.commands.drain(..));
            }
            if core.world.steps != before {
                shared.time_has_passed();
            }
            let next = core.director.ending.is_none().then(|| core.world.next_event_time());
            (commands, next, is_busy, core.director.begin_probe())
        };
        let Some(next) = next else { return false };
        commands.into_iter().for_each(obey);
        if let Some(span) = probe {
            self.probe(span, shared).await;
            return true;
        }
        // No sleep is under a millisecond, which is time enough for the tasks that were woken to make their calls.
        if is_busy || next - now <= Duration::from_millis(1) {
            self.time.sleep(Duration::ZERO).await;
        } else {
            self.sleep_until_called(next - now).await;
        }
        true
    }

    async fn sleep_until_called(&self, span: Duration) {
        let mut has_slept = false;
        let called = poll_fn(|cx| {
            let mut driver = self.driver();
            if std::mem::replace(&mut has_slept, true) && driver.is_none() {
                return Poll::Ready(());
            }
            *driver = Some(cx.waker().clone());
            Poll::Pending
        });
        self.time.sleep(span).or(called).await;
        *self.driver() = None;
    }

    /// madsim does not say which timers are pending, so this lets them run for `span` with the idle world held still.
    /// If one leads to a call, the world catches up first. If none does, the world is spared all those pings.
    async fn probe(&self, span: Duration, shared: &Shared) {
        let before = self.time.elapsed();
        self.sleep_until_called(span).await;
        shared.time_has_passed();
        let core = &mut *shared.lock_quietly();
        if core.director.end_probe(&mut core.world) {
            self.ahead.fetch_add((self.time.elapsed() - before).as_nanos() as u64, Relaxed);
        }
    }
}

impl Host for MadsimClock {
    fn now(&self) -> Time {
        Time(0) + (self.time.elapsed() - Duration::from_nanos(self.ahead.load(Relaxed)))
    }

    fn enter(&self) {
        if let Some(driver) = self.driver().take() {
            driver.wake();
        }
    }

    fn tasks(&self) -> usize {
        Handle::current().metrics().num_tasks()
    }
}

async fn drive(shared: &Arc<Shared>, cast: &Cast, nodes: &mut Map<ClientId, NodeHandle>) {
    let (madsim, clock) = (Handle::current(), MadsimClock::attach(shared));
    let mut obey = |command| {
        let is_start = matches!(command, Command::Start(_) | Command::SetUp);
        let (client, order) = order(command, cast, shared);
        let node = nodes.entry(client).or_insert_with(|| madsim.create_node().build());
        if is_start {
            nodes::register(node.id(), Process::new(shared, client, &shared.lock_quietly()));
        }
        match order {
            Order::Spawn(task) => {
                let key = IN_TRANSIT.with_borrow_mut(|tasks| tasks.insert(task));
                node.spawn(async move {
                    _ = madsim::task::spawn_local(IN_TRANSIT.with_borrow_mut(|tasks| tasks.remove(key)))
                });
            }
            Order::Kill => {
                madsim.kill(node.id());
                nodes.swap_remove(&client);
            }
            Order::Pause => madsim.pause(node.id()),
            Order::Resume => madsim.resume(node.id()),
        }
    };
    while clock.turn(shared, &mut obey).await {}
}

fn run_on(
    runtime: Runtime,
    config: &RunConfig,
    observer: &Observer,
    cast: &dyn Fn() -> Cast,
) -> Result<History, ConfigError> {
    let shared = Shared::new(config, observer)?;
    let (mut nodes, _spawner) = (Map::default(), nodes::enter(config.seed));
    contain_panics(&shared, || {
        runtime.block_on(async {
            let cast = cast();
            shared.lock_quietly().director.meet(&cast);
            drive(&shared, &cast, &mut nodes).await;
        });
    });
    let history = shared.finish();
    // madsim leaks the tasks and timers that are alive when its runtime drops.
    contain_panics(&shared, || {
        runtime.block_on(async {
            nodes.values().for_each(|node| Handle::current().kill(node.id()));
            madsim::time::sleep(Duration::from_secs(366 * 24 * 3600)).await;
            drop(IN_TRANSIT.take());
        });
    });
    nodes::forget_all();
    Ok(history)
}

/// tokio orders the branches of `select!` and the wake-ups of `watch` by a generator that only a runtime can seed. That
/// runtime is never run.
#[cfg(tokio_unstable)]
fn with_seeded_tokio(seed: u64, run: impl FnOnce() -> Result<History, ConfigError>) -> Result<History, ConfigError> {
    use tokio::runtime::{Builder, RngSeed};
    let runtime = Builder::new_current_thread().rng_seed(RngSeed::from_bytes(&seed.to_le_bytes())).build();
    let runtime = runtime.expect("a runtime without I/O opens nothing");
    let history = runtime.handle().block_on(tokio::task::unconstrained(async { run() }))?;
    let problem = format!("has had a task spawned on the real tokio. {}", super::hints::RENAME_TOKIO);
    ConfigError::unless(runtime.metrics().num_alive_tasks() == 0, "engine", &problem).map(|()| history)
}

#[cfg(not(tokio_unstable))]
fn with_seeded_tokio<T>(_: u64, run: impl FnOnce() -> T) -> T {
    run()
}

pub(super) fn run(
    config: &RunConfig,
    observer: &Observer,
    cast: &(dyn Fn() -> Cast + Sync),
) -> Result<History, ConfigError> {
    // A thread draws its `HashMap` keys once, so only a fresh one takes them from this seed.
    let log = tracing::dispatcher::get_default(Clone::clone);
    let seeded = || {
        // It seeds those keys, so it must come before anything that makes a map.
        let runtime = Runtime::with_seed_and_config(config.seed, madsim::Config::default());
        with_seeded_tokio(config.seed, || run_on(runtime, config, observer, cast))
    };
    let run = || tracing::dispatcher::with_default(&log, seeded);
    std::thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
