//! An ensemble inside a madsim application's own simulation.

use super::{
    Actor, Cluster, Observer, RunConfig, Shared, nodes,
    on_madsim::MadsimClock,
    shared::{Command, Host},
};
use crate::{Action, ClientPick, ClusterConfig, ConfigError, Process, Recording, SimClient, process::Library};
use futures_lite::{
    FutureExt,
    future::{Boxed, poll_fn},
};
use std::{
    cell::RefCell,
    fmt,
    sync::{Arc, Mutex, MutexGuard},
    task::{Poll, Waker},
    time::Duration,
};
use zksim_models::{
    Map,
    history::{ClientId, FaultId, Time},
};

/// madsim does not say whether a node is paused, so a task on the node shows this often that it is not.
const HEARTBEAT: Duration = Duration::from_millis(20);
/// Killing a node drops its futures, whose drops may make calls before the kill is seen. Those are taken back.
const DYING_MICROS: u64 = 100;
const DEFAULT_PATIENCE: Duration = Duration::from_secs(3600);

thread_local! {
    /// The last that was started, for as long as it runs.
    static RUNNING: RefCell<Option<Ensemble>> = const { RefCell::new(None) };
}

struct ForgetOnDrop(Arc<Shared>);

impl Drop for ForgetOnDrop {
    fn drop(&mut self) {
        RUNNING.with_borrow_mut(|running| running.take_if(|ensemble| Arc::ptr_eq(&ensemble.shared, &self.0)));
    }
}

/// What the ensemble knows of one connection's node.
#[derive(Default)]
struct Guest {
    seen_at: Time,
    pause: Option<FaultId>,
    to_spawn: Vec<Boxed<()>>,
    agent: Option<Waker>,
}

/// A ZooKeeper ensemble for a `#[madsim::test]`, seeded by madsim and running on its clock.
///
/// Any node may [connect](Ensemble::connect). Killing that node leaves its session to expire, and pausing it stops its
/// pings. The ensemble has a network of its own: use [`Ensemble::cluster`], not madsim's `NetSim`, to break links.
/// With the stand-ins of `adapters/rust`, `zookeeper-client` reaches it at [`Ensemble::hosts`].
///
/// Its pings would keep madsim from seeing a deadlock. So it panics after a virtual hour without a request, or after
/// [another time](Ensemble::set_patience).
///
/// ```
/// use std::time::Duration;
/// use zksim_models::{Client, CreateMode};
/// use zksim_sim::{ClusterConfig, Ensemble};
///
/// madsim::runtime::Runtime::new().block_on(async {
///     let (madsim, ensemble) = (madsim::runtime::Handle::current(), Ensemble::start(ClusterConfig::default()).await.unwrap());
///     let (node, theirs) = (madsim.create_node().build(), ensemble.clone());
///     node.spawn(async move { theirs.connect().await.create("/alive", b"", CreateMode::Ephemeral).await }).await.unwrap().unwrap();
///
///     madsim.kill(node.id());
///     madsim::time::sleep(Duration::from_secs(15)).await;
///     assert_eq!(ensemble.connect().await.check_stat("/alive").await, Ok(None));
/// });
/// ```
#[derive(Clone)]
pub struct Ensemble {
    shared: Arc<Shared>,
    clock: MadsimClock,
    guests: Arc<Mutex<Map<ClientId, Guest>>>,
    patience: Arc<Mutex<Duration>>,
}

impl Ensemble {
    /// Starts the ensemble as a task of the current node, and waits until it serves.
    pub async fn start(cluster: ClusterConfig) -> Result<Self, ConfigError> {
        let config = RunConfig { cluster, ..RunConfig::new(madsim::runtime::Handle::current().seed(), 1) };
        let shared = Shared::new(&config, &Observer::from(Recording::Nothing))?;
        shared.lock_quietly().director.host_for_ever();
        let (clock, patience) = (MadsimClock::attach(&shared), Arc::new(DEFAULT_PATIENCE.into()));
        let ensemble = Self { clock, shared, guests: Arc::default(), patience };
        // The application's test has this thread to itself.
        std::mem::forget(nodes::enter(config.seed));
        RUNNING.set(Some(ensemble.clone()));
        madsim::task::spawn(ensemble.clone().drive());
        // The first process belongs to the controls.
        ensemble.connect().await;
        Ok(ensemble)
    }

    /// Opens a session that lives and dies with the current node.
    pub async fn connect(&self) -> SimClient {
        let (process, connecting) = SimClient::new_process(&self.shared, |_| true);
        self.admit(process);
        connecting.await
    }

    fn admit(&self, process: ClientId) {
        self.guests().insert(process, Guest { seen_at: self.clock.now(), ..Guest::default() });
        madsim::task::spawn(Agent { ensemble: self.clone(), process }.run());
    }

    /// Makes the current node a process of the ensemble that is running, for a client of its own.
    pub(super) fn adopt(node: madsim::task::NodeId) -> Option<Process> {
        let ensemble = RUNNING.with_borrow(Clone::clone)?;
        let process = {
            let core = &mut *ensemble.shared.lock();
            let id = core.world.env.add_process(Library::Own);
            core.world.start_process(id, |_| true);
            Process::new(&ensemble.shared, id, core)
        };
        ensemble.admit(process.id());
        nodes::register(node, process.clone());
        Some(process)
    }

    /// Its connect string.
    pub fn hosts(&self) -> String {
        Actor::new(&self.shared, ClientId(0)).process().hosts()
    }

    /// Sets how long it may go without a request before the test counts as deadlocked.
    pub fn set_patience(&self, patience: Duration) {
        *self.patience.lock().expect("nothing panics under this lock") = patience;
    }

    fn check_for_deadlock(&self, now: Time) {
        let asked_at = {
            let env = &self.shared.lock_quietly().world.env;
            env.processes.ids().map(|process| env.tap[process].asked_at).max().unwrap_or_default()
        };
        let patience = *self.patience.lock().expect("nothing panics under this lock");
        assert!(
            now.max(asked_at) - asked_at <= patience,
            "deadlock: ZooKeeper has had nothing but pings for {}. If that is meant, call Ensemble::set_patience",
            humantime::format_duration(patience)
        );
    }

    /// The means to inject faults, and to look at the servers.
    pub fn cluster(&self) -> Cluster {
        Actor::new(&self.shared, ClientId(0)).cluster()
    }

    fn guests(&self) -> MutexGuard<'_, Map<ClientId, Guest>> {
        self.guests.lock().expect("nothing panics under this lock")
    }

    async fn drive(self) {
        let _running = ForgetOnDrop(self.shared.clone());
        let obey = |command| {
            let Command::Spawn(process, task) = command else { return };
            if let Some(guest) = self.guests().get_mut(&process) {
                guest.to_spawn.push(task);
                guest.agent.take().into_iter().for_each(Waker::wake);
            }
        };
        while self.clock.turn(&self.shared, obey).await {
            let now = self.clock.now();
            self.check_for_deadlock(now);
            for (process, guest) in self.guests().iter_mut() {
                if guest.pause.is_none() && now - guest.seen_at > 2 * HEARTBEAT {
                    guest.pause = Some(
                        self.shared
                            .lock_quietly()
                            .world
                            .inject(&Action::Pause { client: ClientPick::Number(process.0) }),
                    );
                }
            }
        }
    }
}

impl fmt::Debug for Ensemble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Ensemble")
    }
}

/// The task that shares a connection's node, and so its record.
struct Agent {
    ensemble: Ensemble,
    process: ClientId,
}

impl Agent {
    async fn run(self) {
        let Self { ensemble, process } = &self;
        loop {
            let has_work = poll_fn(|cx| {
                let guest = &mut ensemble.guests()[process];
                guest.agent = Some(cx.waker().clone());
                if guest.to_spawn.is_empty() { Poll::Pending } else { Poll::Ready(()) }
            });
            has_work.or(madsim::time::sleep(HEARTBEAT)).await;
            let alive = Guest { seen_at: ensemble.clock.now(), ..Guest::default() };
            let Guest { pause, to_spawn, .. } = std::mem::replace(&mut ensemble.guests()[process], alive);
            if let Some(pause) = pause {
                ensemble.shared.lock().world.lift(pause);
            }
            to_spawn.into_iter().for_each(|task| _ = madsim::task::spawn(task));
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let guest = self.ensemble.guests().swap_remove(&self.process);
        nodes::forget(self.process);
        let world = &mut self.ensemble.shared.lock().world;
        if world.env.processes.alive(self.process).is_some() {
            world.kill_process(self.process, Time(world.now().0.saturating_sub(DYING_MICROS)));
        }
        if let Some(Guest { pause: Some(pause), .. }) = guest {
            world.lift(pause);
        }
    }
}
