//! Takes a run through its phases, and decides when and how it ends.

use super::{Limits, RunConfig, shared::Command};
use crate::{
    Placement, World,
    client::Signal,
    fault::Nemesis,
    net::{Alarm, Due},
};
use std::{collections::VecDeque, task::Waker, time::Duration};
use zksim_models::{
    Map,
    check::Property,
    history::{ClientId, Ending, EventKind, History, ProcessChange, Time, Traffic, Waiting},
};

/// How many steps the world may take while no client finishes anything. This catches a fast livelock early.
const STEPS_WITHOUT_PROGRESS: u64 = 20_000_000;
/// How many steps may pass between two checks of the limits.
const STEPS_BETWEEN_LOOKS: u64 = 100_000;
/// madsim polls a woken task up to a millisecond late, so rest is judged only after this much quiet.
const QUIET: Duration = Duration::from_millis(2);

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

#[derive(Debug, Default)]
struct ActorState {
    is_finished: bool,
    restarts: u32,
    /// Its tasks that wait for the run to settle.
    settling: Vec<(u64, Waker)>,
}

impl ActorState {
    fn is_working(&self) -> bool {
        !self.is_finished && self.settling.is_empty()
    }
}

#[derive(Debug)]
pub(super) struct Director {
    pub ending: Option<Ending>,
    pub has_setup: bool,
    /// How often the run has settled.
    pub settlings: u64,
    phase: Phase,
    nemesis: Nemesis,
    actors: Vec<ActorState>,
    working: usize,
    finished: usize,
    limits: Limits,
    patience: Duration,
    progress_at: Time,
    progress_step: u64,
    next_look_step: u64,
    alarm: Alarm,
    waits_begun: u64,
}

impl Director {
    pub fn new(config: &RunConfig) -> Self {
        let cluster = &config.cluster;
        Self {
            ending: None,
            has_setup: false,
            settlings: 0,
            phase: Phase::Electing,
            nemesis: Nemesis::new(config.faults.clone()),
            actors: std::iter::repeat_with(ActorState::default).take(config.clients).collect(),
            working: config.clients,
            finished: 0,
            limits: config.limits,
            patience: config.limits.patience
                + 2 * cluster.negotiate(cluster.session_timeout)
                + 4 * cluster.init_timeout(),
            progress_at: Time(0),
            progress_step: 0,
            next_look_step: 0,
            alarm: Alarm::new(Due::Driver),
            waits_begun: 0,
        }
    }

    #[cfg(madsim)]
    pub fn host_for_ever(&mut self) {
        self.phase = Phase::Hosting;
    }

    pub fn clients(&self) -> usize {
        self.actors.len()
    }

    pub fn restarts(&self, client: ClientId) -> u32 {
        self.actors[client.index()].restarts
    }

    /// A client has got something done, or has a reason to be silent until `at`.
    pub fn progress(&mut self, at: Time, world: &World) {
        (self.progress_at, self.progress_step) = (self.progress_at.max(at), world.steps);
    }

    /// The set-up or an actor has returned.
    pub fn part_done(&mut self, client: ClientId, world: &mut World) {
        self.progress(world.now(), world);
        if self.phase == Phase::SettingUp {
            (self.phase, world.env.recorder.stirred) = (Phase::Spreading, true);
        } else {
            self.update(client, world, |actor| actor.is_finished = true);
            self.finished += 1;
            world.env.record(EventKind::Process { client, change: ProcessChange::Finished });
        }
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
        let actor = &mut self.actors[client.index()];
        self.working -= usize::from(actor.is_working());
        change(actor);
        self.working += usize::from(actor.is_working());
        world.env.recorder.stirred |=
            self.working == 0 && self.alarm.is_later_than(world.now() + world.env.config.tick);
    }

    #[inline]
    pub fn needs_a_look(&self, world: &World) -> bool {
        let recorder = &world.env.recorder;
        recorder.stirred
            || !recorder.moments.is_empty()
            || !world.clients.signals.is_empty()
            || world.steps >= self.next_look_step
    }

    #[inline(never)]
    pub fn look(&mut self, world: &mut World, commands: &mut VecDeque<Command>) {
        self.nemesis.poll(world);
        self.relay_signals(world, commands);
        if !std::mem::take(&mut world.env.recorder.stirred) && world.steps < self.next_look_step {
            return;
        }
        self.next_look_step = world.steps + STEPS_BETWEEN_LOOKS;
        self.alarm.rings(world.now());
        if world.env.recorder.is_broken {
            self.ending.get_or_insert(Ending::Broken);
            return;
        }
        let phase = self.phase;
        match phase {
            Phase::Electing if world.is_serving() => {
                let avoided = world.leader().filter(|_| world.env.config.placement == Placement::Followers);
                for _ in 0..self.actors.len() {
                    world.clients.add_process(|server| Some(server) != avoided, &mut world.env);
                }
                self.phase = Phase::Connecting { missing: self.actors.len() };
            }
            Phase::Connecting { missing: 0 } if self.has_setup => {
                self.phase = Phase::SettingUp;
                commands.push_back(Command::SetUp);
            }
            Phase::Connecting { missing: 0 } => self.start(world, commands),
            Phase::Spreading if self.has_settled(world) => self.start(world, commands),
            Phase::Running if self.working == 0 => self.wind_down(world),
            #[cfg(madsim)]
            Phase::Hosting => return,
            _ => {}
        }
        self.relay_signals(world, commands);
        self.enforce_limits(world);
    }

    fn relay_signals(&mut self, world: &mut World, commands: &mut VecDeque<Command>) {
        for signal in std::mem::take(&mut world.clients.signals) {
            match (signal, &mut self.phase) {
                (Signal::Ready(_), Phase::Connecting { missing }) => *missing -= 1,
                (Signal::Ready(client), _) => {
                    if let Some(actor) = self.actors.get_mut(client.index()).filter(|actor| !actor.is_finished) {
                        actor.restarts += 1;
                        commands.push_back(Command::Start(client));
                    }
                }
                (Signal::Kill(client), _) => {
                    if client.index() < self.actors.len() {
                        self.update(client, world, |actor| actor.settling.clear());
                    }
                    commands.push_back(Command::Kill(client));
                }
                (Signal::Pause(client), _) => commands.push_back(Command::Pause(client)),
                (Signal::Resume(client), _) => commands.push_back(Command::Resume(client)),
            }
        }
    }

    fn start(&mut self, world: &mut World, commands: &mut VecDeque<Command>) {
        self.phase = Phase::Running;
        self.progress(world.now(), world);
        world.env.recorder.traffic = Traffic::default();
        world.env.record(EventKind::Started);
        commands.extend((0..self.actors.len() as u32).map(|client| Command::Start(ClientId(client))));
        self.nemesis.start(world);
    }

    /// No actor has work left. Once all is at rest, those that wait for that go on, or the run is over.
    fn wind_down(&mut self, world: &mut World) {
        let all_finished = self.finished == self.actors.len();
        if all_finished {
            self.nemesis.heal(world);
        }
        if !self.nemesis.is_quiet() || !self.has_settled(world) {
            return;
        }
        self.nemesis.heal(world);
        if all_finished {
            self.ending = Some(Ending::Finished);
        }
        self.settlings += 1;
        self.progress(world.now(), world);
        for actor in &mut self.actors {
            actor.settling.drain(..).for_each(|(_, waker)| world.env.wake(Some(waker)));
        }
        self.working = self.actors.len() - self.finished;
    }

    /// Whether the world is at rest, or is kept from it only by tasks that will never stop. If not, looks again soon.
    fn has_settled(&mut self, world: &mut World) -> bool {
        let now = world.now();
        if now - world.env.last_wake >= QUIET && world.is_at_rest() || self.is_overdue(world) && world.is_serving() {
            return true;
        }
        let config = &world.env.config;
        let wait = (now - self.progress_at).max(config.max_latency).max(QUIET).min(config.tick);
        self.alarm.set(now + wait, &mut world.env.net.agenda);
        false
    }

    fn overdue_at(&self) -> Time {
        self.progress_at.max(self.nemesis.last_lift) + self.patience
    }

    fn is_overdue(&self, world: &World) -> bool {
        self.nemesis.is_quiet()
            && (world.now() >= self.overdue_at() || world.steps - self.progress_step > STEPS_WITHOUT_PROGRESS)
    }

    fn enforce_limits(&mut self, world: &mut World) {
        let now = world.now();
        if self.ending.is_some() {
            return;
        }
        if self.is_overdue(world) && matches!(self.phase, Phase::Electing | Phase::Connecting { .. }) {
            let why = "the ensemble and its clients never got started: the latency is too high for the timeouts";
            self.ending = Some(Ending::OutOfBudget(why.into()));
        } else if self.is_overdue(world) && !world.is_serving() && world.active.is_empty() {
            world.env.recorder.broken(
                now,
                Property::Simulator,
                "the ensemble did not recover once all was healed".into(),
            );
        } else if self.is_overdue(world) {
            let waiting = |client: ClientId| Waiting {
                client,
                watches: world.clients.watched_by(client),
                busy: now - world.clients.processes[client.index()].asked_at < self.patience / 4,
            };
            let is_stuck = |client: &ClientId| match self.phase {
                Phase::SettingUp => client.0 == 0,
                _ => self.actors[client.index()].is_working(),
            };
            let clients = (0..self.actors.len() as u32).map(ClientId);
            self.ending = Some(Ending::Stuck(clients.filter(is_stuck).map(waiting).collect()));
        } else if now - Time(0) >= self.limits.time {
            let limit = humantime::format_duration(self.limits.time);
            self.ending = Some(Ending::OutOfBudget(format!("the run reached its limit of {limit} of virtual time")));
        } else if world.steps >= self.limits.steps {
            self.ending =
                Some(Ending::OutOfBudget(format!("the run reached its limit of {} steps", self.limits.steps)));
        } else {
            self.next_look_step = self.next_look_step.min(self.limits.steps);
            let overdue_at = if self.nemesis.is_quiet() { self.overdue_at() } else { Time::NEVER };
            self.alarm.set(overdue_at.min(Time(0) + self.limits.time), &mut world.env.net.agenda);
        }
    }

    pub fn finish(&mut self, world: &mut World) -> History {
        let mut history = History::default();
        history.servers = world.servers.len();
        history.clients = world.clients.processes.len();
        let presets = world.env.config.presets.iter().filter(|preset| !preset.on_first_use);
        history.initial = presets.map(|preset| (preset.path.as_str().into(), preset.data.as_bytes().into())).collect();
        history.events = std::mem::take(&mut world.env.recorder.events);
        history.ending = self.ending.replace(Ending::Broken).unwrap_or(Ending::Broken);
        history.idle_faults = self.nemesis.idle_faults(world);
        history.traffic = world.env.recorder.traffic;
        history.trace_hash = world.env.recorder.trace_hash();
        history.steps = world.steps;
        let mut owners: Option<Map<_, _>> = None;
        for (session, path) in world.servers.iter().flat_map(|server| server.watched()) {
            let owner = owners.get_or_insert_with(|| history.session_owners()).get(&session);
            history.watches_left.extend(owner.map(|client| (*client, path.clone())));
        }
        world.clients.shut_down();
        history
    }
}
