//! What the code in a client process has of it.

use super::{Link, Liveness, Timer};
use crate::{
    SimClient,
    engine::{Core, Shared},
};
use futures_lite::future::poll_fn;
use rand::Rng;
use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};
use zksim_models::history::{ClientId, ServerId, Time};

/// A client process, from its start until it dies: a clock, timers, tasks, random numbers and links to servers.
///
/// That is all that a ZooKeeper client needs. [`SimClient`] runs on it, and so can any other. Faults strike the whole
/// process, and what passes on its links is recorded in the same way whichever client sent it.
#[derive(Clone)]
pub struct Process {
    pub(crate) shared: Arc<Shared>,
    id: ClientId,
    deaths: u32,
}

impl Process {
    pub(crate) fn new(shared: &Arc<Shared>, id: ClientId, core: &Core) -> Self {
        Self { shared: shared.clone(), id, deaths: core.world.env.processes[id].deaths }
    }

    /// The process that `zk` belongs to.
    pub fn of(zk: &SimClient) -> Self {
        zk.process.clone()
    }

    /// Its identity, which it keeps across sessions and restarts.
    pub fn id(&self) -> ClientId {
        self.id
    }

    /// Acts on the run, unless the process has died.
    #[inline]
    pub(crate) fn if_alive<T>(&self, act: impl FnOnce(&mut Core) -> T) -> Option<T> {
        let mut core = self.shared.lock();
        let process = &core.world.env.processes[self.id];
        (process.deaths == self.deaths && process.liveness != Liveness::Dead).then(|| act(&mut core))
    }

    /// Whether it has not crashed. A process that restarts gets new handles.
    pub fn is_alive(&self) -> bool {
        self.if_alive(|_| ()).is_some()
    }

    /// Its monotonic clock, which may run fast or slow.
    pub fn now(&self) -> Duration {
        self.shared.count_activity();
        let env = &self.shared.lock().world.env;
        env.processes[self.id].clock.read(env.now()) - Time(0)
    }

    /// Waits on its clock. The run is not at rest meanwhile.
    pub fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + Unpin + use<> {
        self.timer(duration, true)
    }

    /// As [`Process::sleep`], for the time until a client's next ping. The run can come to rest meanwhile.
    pub fn heartbeat(&self, duration: Duration) -> impl Future<Output = ()> + Send + Unpin + use<> {
        self.timer(duration, false)
    }

    pub(crate) fn timer(&self, duration: Duration, is_work: bool) -> Sleep {
        let env = &mut self.shared.lock().world.env;
        let process = &mut env.processes[self.id];
        process.timers_begun += 1;
        let until = process.clock.read(env.net.now) + duration.max(Duration::from_micros(1));
        Sleep {
            process: self.clone(),
            key: (until, process.timers_begun),
            length: is_work.then_some(duration),
            is_waiting: false,
        }
    }

    /// Runs a task until it ends or the process does.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // A task that is not taken must be dropped outside the lock, since its drop may call the client.
        let mut task = Some(task);
        self.if_alive(|core| task.take().map(|task| core.spawn(self.id, Box::pin(task))));
    }

    /// Keeps `value` until the process ends or keeps another. A client that is kept leaves its session open, so that
    /// `no-orphans` sees what is left in it.
    pub fn keep(&self, value: impl Send + 'static) {
        let Some(number) = self.if_alive(|core| {
            let kept = &mut core.world.env.processes[self.id].kept;
            kept.0 += 1;
            kept.1.take().into_iter().for_each(Waker::wake);
            kept.0
        }) else {
            return;
        };
        let process = self.clone();
        self.spawn(async move {
            let _value = value;
            poll_fn(|cx| match &mut process.shared.lock().world.env.processes[process.id].kept {
                (newest, task) if *newest == number => {
                    *task = Some(cx.waker().clone());
                    Poll::Pending
                }
                _ => Poll::Ready(()),
            })
            .await;
        });
    }

    /// Says that its own client has not given up, for as long as the result lives.
    pub fn client_at_work(&self) -> ClientAtWork {
        let share = |core: &mut Core| core.world.env.processes[self.id].client_at_work.get_or_insert_default().clone();
        ClientAtWork { _shared: self.if_alive(share).unwrap_or_default() }
    }

    /// Whether there has been a [`ClientAtWork`], and none is left.
    pub fn has_client_given_up(&self) -> bool {
        self.shared.lock().world.env.processes[self.id].client_at_work.as_ref().map(Arc::strong_count) == Some(1)
    }

    /// The session timeout that the run's checkers allow for, which a client should ask for.
    pub fn session_timeout(&self) -> Duration {
        self.shared.lock().world.env.config.session_timeout
    }

    /// The ensemble's connect string.
    pub fn hosts(&self) -> String {
        self.servers().into_iter().map(|server| host_of(server) + ":2181").collect::<Vec<_>>().join(",")
    }

    /// The server of that name in [`Process::hosts`]. Any other name stands for the whole ensemble, and gets a random one.
    pub fn resolve(&self, host: &str) -> ServerId {
        let servers = self.servers();
        let named = servers.iter().find(|server| host_of(**server) == host);
        *named.unwrap_or_else(|| &servers[self.random() as usize % servers.len()])
    }

    /// A random number that comes from the seed.
    pub fn random(&self) -> u64 {
        self.shared.lock().world.env.processes[self.id].workload_rng.next_u64()
    }

    /// Tells the watchdog that code which has not yielded is alive, as it is at a breakpoint.
    pub fn keep_alive(&self) {
        self.shared.lock().beat();
    }

    /// The servers that it can connect to.
    pub fn servers(&self) -> Vec<ServerId> {
        (0..self.shared.lock().world.servers.len() as u8).map(ServerId).collect()
    }

    /// Opens a link to a server. If that is down, the link closes once something is sent.
    ///
    /// # Panics
    ///
    /// If there is no such server.
    #[track_caller]
    pub fn connect(&self, server: ServerId) -> Link {
        assert!(self.servers().contains(&server), "there is no {server}");
        Link::open(self, server)
    }
}

fn host_of(server: ServerId) -> String {
    format!("server-{}.invalid", server.0)
}

/// Held by each socket and timer of a client. Once all are dropped, a workload makes a new client.
#[derive(Debug)]
pub struct ClientAtWork {
    _shared: Arc<()>,
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Process({})", self.id)
    }
}

pub(crate) struct Sleep {
    process: Process,
    key: (Time, u64),
    length: Option<Duration>,
    is_waiting: bool,
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { process: handle, key, length, is_waiting } = self.get_mut();
        let is_due = handle.if_alive(|core| {
            let env = &mut core.world.env;
            let process = &mut env.processes[handle.id];
            *is_waiting = process.clock.read(env.net.now) < key.0;
            if *is_waiting {
                process.timers.insert(*key, Timer { length: *length, waker: cx.waker().clone() });
                process.wake_at(key.0, env.net.now, &mut env.net.agenda);
            }
            !*is_waiting
        });
        if is_due == Some(true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if self.is_waiting {
            self.process.shared.lock().world.env.processes[self.process.id].timers.remove(&self.key);
        }
    }
}
