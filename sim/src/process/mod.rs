//! Client processes: each has an identity, a clock and timers, and can be paused, skewed, killed and started again.
//! Nothing here depends on which ZooKeeper client runs in one.

mod clock;
mod handle;
mod link;
mod socket;

pub(crate) use handle::Sleep;
pub use handle::{ClientAtWork, Process};
pub use link::Link;
pub use socket::Socket;

use crate::{
    Rng, Stream, World,
    net::{Agenda, Alarm, Due},
    world::Env,
};
use clock::Clock;
use link::Inbox;
use slab::Slab;
use std::{collections::BTreeMap, sync::Arc, task::Waker, time::Duration};
use zksim_models::{
    Zxid,
    history::{ClientId, EventKind, Pending, ProcessChange, ServerId, Time},
};

/// What an engine must do about a process's tasks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Signal {
    /// The process has started, and has its session if it is given one.
    Ready(ClientId),
    Kill(ClientId),
    Pause(ClientId),
    Resume(ClientId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Liveness {
    Starting,
    Running,
    Dead,
}

/// Which ZooKeeper client a process starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Library {
    /// A session of a `SimClient`.
    Simulated,
    /// None: its code opens links itself.
    Own,
}

#[derive(Debug)]
struct Timer {
    /// `None` for a heartbeat, which is no sign of work to come.
    length: Option<Duration>,
    waker: Waker,
}

#[derive(Debug)]
pub(crate) struct ProcessRecord {
    pub library: Library,
    pub liveness: Liveness,
    pub is_paused: bool,
    pub clock: Clock,
    pub connection_rng: Rng,
    workload_rng: Rng,
    /// How often it has died. A handle works only for as long as this stays the same.
    deaths: u32,
    /// Keyed by their ends on the process's clock, and a number that keeps ties apart.
    timers: BTreeMap<(Time, u64), Timer>,
    timers_begun: u64,
    alarm: Alarm,
    /// Each [`ClientAtWork`] has a clone.
    client_at_work: Option<Arc<()>>,
    /// How many values it has been asked to keep, and the task that has the last.
    kept: (u64, Option<Waker>),
}

impl ProcessRecord {
    /// Has the process called once its own clock shows `time`.
    #[inline]
    pub fn wake_at(&mut self, time: Time, now: Time, agenda: &mut Agenda) {
        self.alarm.set(self.clock.when(time).max(now), agenda);
    }

    pub fn wake_after(&mut self, length: Duration, waker: Waker, now: Time, agenda: &mut Agenda) {
        let until = self.clock.read(now) + length;
        self.timers_begun += 1;
        self.timers.insert((until, self.timers_begun), Timer { length: Some(length), waker });
        self.wake_at(until, now, agenda);
    }

    pub fn has_timers(&self) -> bool {
        self.timers.values().any(|timer| timer.length.is_some())
    }

    /// When the first of its timers that are at least `length` long ends.
    pub fn long_sleep_ends(&self, length: Duration) -> Option<Time> {
        let ((until, _), _) = self.timers.iter().find(|(_, timer)| timer.length >= Some(length))?;
        Some(self.clock.when(*until))
    }
}

#[derive(Debug)]
pub(crate) struct Processes {
    pub signals: Vec<Signal>,
    records: Vec<ProcessRecord>,
    inboxes: Slab<Inbox>,
    seed: u64,
}

impl std::ops::Index<ClientId> for Processes {
    type Output = ProcessRecord;

    #[inline]
    fn index(&self, client: ClientId) -> &ProcessRecord {
        &self.records[client.index()]
    }
}

impl std::ops::IndexMut<ClientId> for Processes {
    #[inline]
    fn index_mut(&mut self, client: ClientId) -> &mut ProcessRecord {
        &mut self.records[client.index()]
    }
}

impl Processes {
    pub fn new(seed: u64) -> Self {
        Self { signals: Vec::new(), records: Vec::new(), inboxes: Slab::new(), seed }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = ClientId> + use<> {
        (0..self.len() as u32).map(ClientId)
    }

    /// The process, if there is one of this number and it has not died.
    pub fn alive(&self, client: ClientId) -> Option<&ProcessRecord> {
        self.records.get(client.index()).filter(|process| process.liveness != Liveness::Dead)
    }

    pub fn have_timers(&self) -> bool {
        self.records.iter().any(ProcessRecord::has_timers)
    }

    /// Lets the code of a process that is starting run.
    pub fn ready(&mut self, client: ClientId) {
        if self[client].liveness == Liveness::Starting {
            self[client].liveness = Liveness::Running;
            self.signals.push(Signal::Ready(client));
        }
    }

    /// Makes every handle inert, so that dropping the tasks of a finished run does nothing.
    pub fn shut_down(&mut self) {
        self.records.iter_mut().for_each(|process| process.deaths += 1);
    }
}

impl Env {
    /// Makes a new identity.
    pub fn add_process(&mut self, library: Library) -> ClientId {
        let (client, seed) = (ClientId(self.processes.len() as u32), self.processes.seed);
        self.processes.records.push(ProcessRecord {
            library,
            liveness: Liveness::Starting,
            is_paused: false,
            clock: Clock::TRUE,
            connection_rng: Stream::Connection(client.0).of(seed),
            workload_rng: Stream::Workload(client.0).of(seed),
            deaths: 0,
            timers: BTreeMap::new(),
            timers_begun: 0,
            alarm: Alarm::new(Due::Client(client)),
            client_at_work: None,
            kept: (0, None),
        });
        self.tap.add_process();
        client
    }
}

impl World {
    /// Starts a new process, or one that has died. A `SimClient` first tries a server that `prefer` accepts.
    pub fn start_process(&mut self, client: ClientId, prefer: impl Fn(ServerId) -> bool) {
        let process = &mut self.env.processes[client];
        if std::mem::replace(&mut process.liveness, Liveness::Starting) == Liveness::Dead {
            self.env.record(EventKind::Process { client, change: ProcessChange::Restarted });
        }
        match self.env.processes[client].library {
            Library::Simulated => _ = self.clients.connect(client, prefer, &mut self.env),
            Library::Own => self.env.processes.ready(client),
        }
    }

    /// Kills a process. What it sent from `time_of_death` on is taken back.
    pub fn kill_process(&mut self, client: ClientId, time_of_death: Time) {
        self.release_tasks(|_, slowed| slowed == client);
        let process = &mut self.env.processes[client];
        (process.liveness, process.is_paused) = (Liveness::Dead, false);
        process.deaths += 1;
        process.timers.clear();
        process.client_at_work = None;
        self.clients.kill(client);
        self.env.abort_links(client, time_of_death);
        self.env.processes.signals.push(Signal::Kill(client));
        self.env.record(EventKind::Process { client, change: ProcessChange::Crashed });
    }

    pub fn set_paused(&mut self, client: ClientId, is_paused: bool) {
        let env = &mut self.env;
        if std::mem::replace(&mut env.processes[client].is_paused, is_paused) != is_paused {
            env.processes.signals.push(if is_paused { Signal::Pause(client) } else { Signal::Resume(client) });
            let change = if is_paused { ProcessChange::Paused } else { ProcessChange::Resumed };
            env.record(EventKind::Process { client, change });
            // Tasks that were woken before the pause have yet to run, so the world is not at rest.
            env.last_wake = env.now();
            self.set_process_alarm(client);
        }
    }

    pub fn set_clock_rate(&mut self, client: ClientId, percent: u32) {
        self.env.processes[client].clock.set_rate(self.env.net.now, percent);
        self.set_process_alarm(client);
    }

    /// What the process waits for, besides watch events. With nothing, it is idle for good.
    pub fn pending(&self, client: ClientId) -> Option<Pending> {
        let offered = self.env.tap[client].zxid_offered;
        if offered > Zxid(0) && self.is_serving() && self.servers.iter().all(|server| server.status().zxid < offered) {
            return Some(Pending::LaterZxid);
        }
        let connecting = self.clients.is_connecting(client).then_some(Pending::Connection);
        let timer = || self.env.processes[client].has_timers().then_some(Pending::Timer);
        connecting.or_else(|| self.env.tap.pending(client)).or_else(timer)
    }

    pub fn handle_process_timeout(&mut self, client: ClientId) {
        let (now, process) = (self.now(), &mut self.env.processes[client]);
        if !process.alarm.rings(now) || process.is_paused {
            return;
        }
        let now = process.clock.read(now);
        while let Some(timer) = self.env.processes[client].timers.first_entry().filter(|timer| timer.key().0 <= now) {
            let waker = timer.remove().waker;
            self.env.wake(Some(waker));
        }
        self.clients.handle_timeout(client, &mut self.env);
        self.set_process_alarm(client);
    }

    fn set_process_alarm(&mut self, client: ClientId) {
        let Env { processes, net, .. } = &mut self.env;
        let timer = processes[client].timers.keys().next().map_or(Time::NEVER, |(until, _)| *until);
        processes[client].wake_at(timer.min(self.clients.deadline(client)), net.now, &mut net.agenda);
    }
}
