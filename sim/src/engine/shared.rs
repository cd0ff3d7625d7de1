//! What an engine and the clients' handles share.

use super::{Observer, Pulse, RunConfig, director::Director};
use crate::{ConfigError, World, fault::TaskKey, wire::Xids};
use futures_lite::future::Boxed;
use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    task::Waker,
};
use zksim_models::history::{ClientId, History, Time};

/// How often clients may be polled or ask for something at one instant before they count as spinning.
const MAX_ACTIVITY: u32 = 3_000_000;

/// The panic that breaks a spinning client out of a loop that never yields.
pub(super) struct Spinning;

/// What an engine must do about tasks.
pub(crate) enum Command {
    SetUp,
    Start(ClientId),
    Spawn(ClientId, Boxed<()>),
    Kill(ClientId),
    Pause(ClientId),
    Resume(ClientId),
}

/// An engine whose clock runs by itself.
pub(super) trait Host: Send {
    fn now(&self) -> Time;

    /// Client code is about to touch the world.
    fn enter(&self);

    /// How many tasks the clients have, however they were spawned.
    fn tasks(&self) -> usize;
}

pub(crate) struct Core {
    pub world: World,
    pub(super) director: Director,
    pub(super) commands: VecDeque<Command>,
    pub(super) host: Option<Box<dyn Host>>,
    pub(super) pulse: Pulse,
}

impl Core {
    pub fn spawn(&mut self, client: ClientId, task: Boxed<()>) {
        self.director.task_spawned(client, &mut self.world);
        self.commands.push_back(Command::Spawn(client, task));
    }

    pub fn beat(&self) {
        self.pulse.beat();
    }

    #[inline(never)]
    fn catch_up_with_host(&mut self) {
        let Some(host) = &self.host else { return };
        host.enter();
        let now = host.now();
        self.director.enter(now, &mut self.world);
        self.world.env.net.now = self.world.now().max(now);
    }

    /// Lets the fault plan and the phases of the run react to what has just happened.
    #[inline(always)]
    pub(super) fn look(&mut self) {
        while self.director.needs_a_look(&self.world) {
            self.pulse.beat();
            self.director.look(&mut self.world, &mut self.commands, self.host.as_deref());
        }
    }

    /// Runs the world until a task has work to do or the run is over. Returns false if it reached `limit` first.
    pub(super) fn advance(&mut self, limit: Time) -> bool {
        self.pulse.beat();
        loop {
            self.look();
            if std::mem::take(&mut self.world.env.has_woken)
                || !self.commands.is_empty()
                || self.director.ending.is_some()
            {
                return true;
            }
            if self.world.next_event_time() > limit {
                return false;
            }
            self.world.step();
        }
    }
}

pub(crate) struct Shared {
    core: Mutex<Core>,
    activity: AtomicU32,
    pub(super) logs: bool,
    has_slow_tasks: Arc<AtomicBool>,
    pub xids: Xids,
}

impl Shared {
    pub(super) fn new(config: &RunConfig, observer: &Observer) -> Result<Arc<Self>, ConfigError> {
        let mut world = World::new(config.cluster.clone(), config.seed, observer.recording)?;
        world.env.recorder.roles.clone_from(&config.roles);
        let (logs, has_slow_tasks) = (world.env.recorder.logs, world.slow_tasks.has_any.clone());
        let core = Core {
            world,
            director: Director::new(config),
            commands: VecDeque::new(),
            host: None,
            pulse: observer.pulse.clone(),
        };
        Ok(Arc::new(Self {
            core: Mutex::new(core),
            activity: AtomicU32::new(0),
            logs,
            has_slow_tasks,
            xids: Xids::new(),
        }))
    }

    /// The run's state, for client code.
    #[inline(always)]
    pub fn lock(&self) -> MutexGuard<'_, Core> {
        let mut core = self.lock_quietly();
        if core.host.is_some() {
            core.catch_up_with_host();
        }
        core
    }

    /// Whether a fault holds up this task, which is about to be polled.
    #[inline]
    pub(super) fn holds_task(&self, client: ClientId, task: TaskKey, waker: &Waker) -> bool {
        self.has_slow_tasks.load(Relaxed) && self.lock().world.holds_task(client, task, waker)
    }

    /// What stamps the log lines of `client`. Logging must not change the run.
    pub(super) fn stamp(&self, client: ClientId) -> tracing::Span {
        let core = self.lock_quietly();
        let (now, name) = (
            core.host.as_ref().map_or(core.world.now(), |host| host.now()),
            core.world.env.recorder.roles.name(client),
        );
        drop(core);
        crate::recorder::stamp(now, Some(name))
    }

    /// The run's state, for the engine.
    #[inline]
    pub(super) fn lock_quietly(&self) -> MutexGuard<'_, Core> {
        // After a panic inside the simulator, futures must still be able to drop.
        self.core.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a panic came from inside the simulator, which is all that runs under the lock.
    pub(super) fn is_poisoned(&self) -> bool {
        self.core.is_poisoned()
    }

    /// Unwinds with [`Spinning`] if clients have done too much without letting time pass.
    #[inline]
    pub fn count_activity(&self) {
        // One thread runs a world, so this needs no read-modify-write.
        let activity = self.activity.load(Relaxed) + 1;
        self.activity.store(activity % MAX_ACTIVITY, Relaxed);
        if activity == MAX_ACTIVITY && !std::thread::panicking() {
            std::panic::resume_unwind(Box::new(Spinning));
        }
    }

    pub(super) fn time_has_passed(&self) {
        self.activity.store(0, Relaxed);
    }

    /// Takes the history, and makes every handle inert.
    pub(super) fn finish(&self) -> History {
        let mut core = self.lock_quietly();
        let Core { world, director, commands, host, .. } = &mut *core;
        let history = director.finish(world);
        *host = None;
        // Tasks that never started hold handles, whose drops take the lock.
        let unstarted = std::mem::take(commands);
        drop(core);
        drop(unstarted);
        history
    }
}
