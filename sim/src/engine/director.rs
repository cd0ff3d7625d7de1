//! Takes a run through its phases, and decides when and how it ends.

use super::{
    Cast, RunConfig, Timers,
    actors::{ActorState, Actors},
    limits::Timekeeper,
    overdue,
    probe::Probe,
    rest::{Rest, RestCheck},
    shared::{Command, Host},
};
use crate::{
    Placement, World,
    fault::Nemesis,
    net::{Alarm, Due},
    process::{Library, Signal},
};
use std::{collections::VecDeque, task::Waker, time::Duration};
use zksim_models::history::{ClientId, Ending, EventKind, History, ProcessChange, Time, Traffic};

/// How late madsim may run a task that was woken: its shortest sleep, and a little for each poll.
const HOST_REACTION: Duration = Duration::from_micros(1050);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Electing,
    Connecting {
        missing: usize,
    },
    SettingUp,
    /// Set-up is done, and must reach every server.
    Spreading,
    Running,
    /// There are no actors: the world serves whoever connects, for ever.
    #[cfg(madsim)]
    Hosting,
}

#[derive(Debug)]
pub(super) struct Director {
    pub ending: Option<Ending>,
    has_setup: bool,
    library: Library,
    sockets: Option<Timers>,
    /// How often the run has settled.
    pub settlings: u64,
    phase: Phase,
    nemesis: Nemesis,
    actors: Actors,
    timekeeper: Timekeeper,
    probe: Probe,
    reaction: Duration,
    alarm: Alarm,
    waits_begun: u64,
}

impl Director {
    pub fn new(config: &RunConfig) -> Self {
        Self {
            ending: None,
            has_setup: false,
            library: Library::Simulated,
            sockets: None,
            settlings: 0,
            phase: Phase::Electing,
            nemesis: Nemesis::new(config.faults.clone()),
            actors: Actors::new(config.clients),
            timekeeper: Timekeeper::new(config),
            probe: Probe::None,
            reaction: if config.engine == super::Engine::Madsim { HOST_REACTION } else { Duration::ZERO },
            alarm: Alarm::new(Due::Driver),
            waits_begun: 0,
        }
    }

    pub fn meet(&mut self, cast: &Cast) {
        (self.has_setup, self.library, self.sockets) = (cast.setup.is_some(), cast.library, cast.sockets);
        cast.services.iter().for_each(|service| self.actors.update(*service, |actor| actor.is_service = true));
    }

    /// Whether `client` runs a service. What that says, or how long it sleeps, must not hide another's hang.
    #[inline]
    pub fn is_service(&self, client: ClientId) -> bool {
        self.actors.get(client).is_some_and(|actor| actor.is_service) && self.phase != Phase::SettingUp
    }

    pub fn clients(&self) -> usize {
        self.actors.len()
    }

    pub fn restarts(&self, client: ClientId) -> u32 {
        self.actors.get(client).map_or(0, |actor| actor.restarts)
    }

    /// A client has got something done, or has a reason to be silent until `at`.
    pub fn progress(&mut self, at: Time, world: &World) {
        self.timekeeper.progress(at, world);
    }

    /// The set-up or an actor has returned.
    pub fn part_done(&mut self, client: ClientId, world: &mut World) {
        self.progress(world.now(), world);
        if self.phase == Phase::SettingUp {
            (self.phase, world.env.recorder.has_news) = (Phase::Spreading, true);
            world.env.last_wake = world.now();
        } else {
            self.update(client, world, |actor| actor.is_finished = true);
            world.env.record(EventKind::Process { client, change: ProcessChange::Finished });
        }
    }

    pub fn task_spawned(&mut self, client: ClientId, world: &mut World) {
        self.actors.update(client, |actor| actor.tasks += 1);
        world.env.last_wake = world.now();
    }

    pub fn task_done(&mut self, client: ClientId, world: &mut World) {
        self.actors.update(client, |actor| actor.tasks = actor.tasks.saturating_sub(1));
        world.env.recorder.has_news |= self.actors.tasks() == 0;
    }

    /// Returns a ticket that [`Director::stop_settling`] takes.
    pub fn await_settling(&mut self, client: ClientId, waker: &Waker, world: &mut World) -> u64 {
        self.waits_begun += 1;
        let ticket = self.waits_begun;
        self.update(client, world, |actor| actor.settling.push((ticket, waker.clone())));
        ticket
    }

    pub fn stop_settling(&mut self, client: ClientId, ticket: u64, world: &mut World) {
        self.update(client, world, |actor| actor.settling.retain(|(held, _)| *held != ticket));
    }

    fn update(&mut self, client: ClientId, world: &mut World, change: impl FnOnce(&mut ActorState)) {
        self.actors.update(client, change);
        // Other tasks that are ready have yet to run.
        world.env.last_wake = world.now();
        world.env.recorder.has_news |=
            self.actors.working() == 0 && self.alarm.is_later_than(world.now() + world.env.config.tick);
    }

    /// Client code is about to touch the world at `now`, by its engine's clock.
    #[inline]
    pub fn enter(&mut self, now: Time, world: &mut World) {
        if self.probe == Probe::Running {
            self.probe = Probe::FoundTimer;
            world.advance_to(now);
            world.env.last_wake = now;
        }
    }

    #[inline]
    pub fn needs_a_look(&self, world: &World) -> bool {
        let recorder = &world.env.recorder;
        recorder.has_news
            || !recorder.moments.is_empty()
            || !world.env.processes.signals.is_empty()
            || world.steps >= self.timekeeper.next_check
    }

    #[inline(never)]
    pub fn look(&mut self, world: &mut World, commands: &mut VecDeque<Command>, host: Option<&dyn Host>) {
        self.nemesis.poll(world);
        self.relay_signals(world, commands, host);
        if !std::mem::take(&mut world.env.recorder.has_news) && world.steps < self.timekeeper.next_check {
            return;
        }
        self.timekeeper.begin_check(world);
        self.alarm.rings(world.now());
        if world.env.recorder.is_broken {
            self.ending.get_or_insert(Ending::Broken);
            return;
        }
        world.free_stranded_servers();
        let phase = self.phase;
        match phase {
            Phase::Electing if world.is_serving() => {
                let avoided = world.leader().filter(|_| world.env.config.placement == Placement::Followers);
                for _ in 0..self.actors.len() {
                    let client = world.env.add_process(self.library);
                    world.start_process(client, |server| Some(server) != avoided);
                }
                self.phase = Phase::Connecting { missing: self.actors.len() };
                world.env.recorder.has_news |= self.library == Library::Own;
            }
            Phase::Connecting { missing: 0 } if self.has_setup => {
                self.phase = Phase::SettingUp;
                commands.push_back(Command::SetUp);
            }
            Phase::Connecting { missing: 0 } => self.start(world, commands),
            Phase::Spreading if self.has_settled(world, host) => self.start(world, commands),
            Phase::Running if self.actors.working() == 0 => self.wind_down(world, host),
            #[cfg(madsim)]
            Phase::Hosting => return,
            _ => {}
        }
        self.relay_signals(world, commands, host);
        self.enforce_limits(world, host);
    }

    fn relay_signals(&mut self, world: &mut World, commands: &mut VecDeque<Command>, host: Option<&dyn Host>) {
        for signal in std::mem::take(&mut world.env.processes.signals) {
            match (signal, &mut self.phase) {
                (Signal::Ready(_), Phase::Connecting { missing }) => *missing -= 1,
                (Signal::Ready(client), _) => {
                    if self.actors.get(client).is_some_and(|actor| !actor.is_finished) {
                        self.update(client, world, |actor| actor.restarts += 1);
                        commands.push_back(Command::Start(client));
                    }
                }
                (Signal::Kill(client), _) => {
                    // An actor that left a service running is needed to start it again.
                    let has_hidden_tasks = self.has_hidden_tasks(host);
                    self.update(client, world, |actor| {
                        actor.is_finished &= std::mem::take(&mut actor.tasks) == 0 && !has_hidden_tasks;
                        actor.settling.clear();
                    });
                    commands.push_back(Command::Kill(client));
                }
                (Signal::Pause(client), _) => commands.push_back(Command::Pause(client)),
                (Signal::Resume(client), _) => commands.push_back(Command::Resume(client)),
            }
        }
    }

    /// Whether the clients have tasks that they spawned with their engine's own means.
    fn has_hidden_tasks(&self, host: Option<&dyn Host>) -> bool {
        host.is_some_and(|host| host.tasks() > self.actors.tasks())
    }

    fn start(&mut self, world: &mut World, commands: &mut VecDeque<Command>) {
        self.phase = Phase::Running;
        self.progress(world.now(), world);
        (world.env.recorder.traffic, world.env.tap.steps) = (Traffic::default(), 0);
        // With only services, the wait for rest begins at once.
        world.env.last_wake = world.now();
        world.env.recorder.has_news |= self.actors.working() == 0;
        world.env.record(EventKind::Started);
        commands.extend(self.actors.ids().map(Command::Start));
        self.nemesis.start(world);
    }

    /// No actor has work left. Once all is at rest, those that wait for that go on, or the run is over.
    fn wind_down(&mut self, world: &mut World, host: Option<&dyn Host>) {
        let all_finished = self.actors.awaited() == 0;
        // While tasks run on, the rest of the plan still has something to strike.
        if all_finished && self.actors.tasks() == 0 && !self.has_hidden_tasks(host) {
            self.nemesis.heal(world);
        }
        if self.nemesis.calm_since().is_none() {
            return;
        }
        if all_finished {
            world.heal();
        }
        if !self.has_settled(world, host) {
            return;
        }
        self.nemesis.heal(world);
        if all_finished {
            self.ending = Some(Ending::Finished);
        }
        self.settlings += 1;
        self.progress(world.now(), world);
        for client in self.actors.ids() {
            self.actors.update(client, |actor| actor.settling.drain(..).for_each(|(_, it)| world.env.wake(Some(it))));
        }
    }

    /// Whether the run is at rest, or is kept from it only by tasks that poll. If not, looks again soon.
    fn has_settled(&mut self, world: &mut World, host: Option<&dyn Host>) -> bool {
        let overdue_at = self.overdue_at(world);
        if world.now() >= overdue_at
            && let Some(ending) = overdue::blame_the_ensemble(world, self.timekeeper.patience)
        {
            self.ending = Some(ending);
            return false;
        }
        let has_hidden_timers = match self.sockets {
            None => host.is_some_and(|host| host.tasks() > 0),
            // The client's own tasks are counted, and their timers are the process's.
            Some(Timers::Any) => {
                self.phase == Phase::Running && (self.has_hidden_tasks(host) || self.actors.unfinished() > 0)
            }
            Some(Timers::OfTheProcess) => false,
        };
        let Self { timekeeper, probe, reaction, .. } = self;
        match (RestCheck { timekeeper, probe, overdue_at, reaction: *reaction, has_hidden_timers }).observe(world) {
            Rest::Reached => {
                world.env.tap.chains = None;
                return true;
            }
            Rest::NotYet(next) => self.alarm.set(next, &mut world.env.net.agenda),
            Rest::Never(ending) => self.ending = Some(ending),
        }
        false
    }

    /// Patience starts once the last message that a fault delayed has arrived.
    fn overdue_at(&self, world: &World) -> Time {
        let delayed_until = world.env.net.disturbed_until.filter(|_| world.active.is_empty()).unwrap_or_default();
        self.timekeeper.overdue_at(self.nemesis.calm_since().map(|since| since.max(delayed_until)))
    }

    fn enforce_limits(&mut self, world: &mut World, host: Option<&dyn Host>) {
        let waits_for_rest = self.phase == Phase::Spreading || self.actors.working() == 0;
        if !waits_for_rest {
            world.env.tap.chains = None;
            if self.probe == Probe::FoundTimer {
                self.probe = Probe::None;
                self.timekeeper.extend(world.now());
            }
        }
        let is_livelocked =
            self.nemesis.calm_since().is_some() && self.timekeeper.is_livelocked(world) && world.is_serving();
        if self.ending.is_none() && !waits_for_rest && (is_livelocked || world.now() >= self.overdue_at(world)) {
            self.ending = self.run_out_of_patience(world, host.is_some() && self.sockets.is_none());
        }
        if self.ending.is_none() {
            self.ending = self.timekeeper.spent(world).map(Ending::OutOfBudget);
            let overdue_at = Some(self.overdue_at(world)).filter(|at| *at > world.now()).unwrap_or(Time::NEVER);
            self.alarm.set(overdue_at.min(self.timekeeper.ends_at()), &mut world.env.net.agenda);
        }
    }

    fn run_out_of_patience(&mut self, world: &mut World, has_hidden_timers: bool) -> Option<Ending> {
        let stuck: Vec<_> = match self.phase {
            Phase::Electing | Phase::Connecting { .. } => return Some(overdue::never_started()),
            Phase::SettingUp => vec![ClientId(0)],
            _ => self.actors.ids().filter(|it| self.actors.get(*it).is_some_and(ActorState::is_working)).collect(),
        };
        overdue::blame_the_ensemble(world, self.timekeeper.patience).or_else(|| {
            let probe = has_hidden_timers.then_some(&mut self.probe);
            overdue::blame_the_clients(world, &stuck, &mut self.timekeeper, probe)
        })
    }

    pub fn finish(&mut self, world: &mut World) -> History {
        let checker = world.env.recorder.failed_checker;
        let is_service = |client| self.actors.get(client).is_some_and(|actor| actor.is_service && !actor.is_finished);
        let waits = match self.ending {
            Some(Ending::Stuck(_)) => overdue::waits(world, |client, _| is_service(client)),
            _ if checker.is_some() => overdue::waits(world, |client, has_watch| match Some(client) == checker {
                // Its watches may be those of the check itself.
                true => {
                    has_watch && (is_service(client) || self.actors.get(client).is_some_and(|actor| actor.tasks > 0))
                }
                false => has_watch || is_service(client),
            }),
            _ => Vec::new(),
        };
        let mut history = world.take_history();
        history.waits = waits;
        history.ending = self.ending.replace(Ending::Broken).unwrap_or(Ending::Broken);
        history.idle_faults = self.nemesis.idle_faults(world);
        history.faults_by_hand = world.faults_injected - self.nemesis.injected;
        // A write passes five queues, and its reply waits about as long as one of them.
        let queued = 6 * world.env.processors.as_ref().map_or(Duration::ZERO, |it| it.longest_wait);
        history.round_trip = world.env.config.longest_round_trip() + queued + 2 * self.reaction;
        history.reaction = self.reaction;
        history
    }
}

#[cfg(madsim)]
impl Director {
    pub fn host_for_ever(&mut self) {
        self.phase = Phase::Hosting;
    }

    /// For how long the engine is to let its timers run with the world held still, if at all. A client that reads
    /// madsim's clock would take that for an outage, so its world runs on.
    pub fn begin_probe(&mut self) -> Option<Duration> {
        let (Probe::Wanted(span), None) = (self.probe, self.sockets) else { return None };
        self.probe = Probe::Running;
        Some(span)
    }

    /// Returns whether no task touched the world.
    pub fn end_probe(&mut self, world: &mut World) -> bool {
        world.env.recorder.has_news = true;
        if self.probe == Probe::Running {
            self.probe = Probe::FoundNothing;
        }
        self.probe == Probe::FoundNothing
    }
}
