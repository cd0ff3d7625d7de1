//! Takes a run through its phases, and decides when and how it ends.

use super::{RunConfig, limits::Timekeeper, shared::Command};
use crate::{
    Placement, World,
    client::Signal,
    fault::Nemesis,
    net::{Alarm, Due},
};
use std::{collections::VecDeque, task::Waker, time::Duration};
use zksim_models::{
    check::Property,
    history::{ClientId, Ending, EventKind, History, ProcessChange, Time, Traffic, Waiting},
};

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
    timekeeper: Timekeeper,
    alarm: Alarm,
    waits_begun: u64,
}

impl Director {
    pub fn new(config: &RunConfig) -> Self {
        Self {
            ending: None,
            has_setup: false,
            settlings: 0,
            phase: Phase::Electing,
            nemesis: Nemesis::new(config.faults.clone()),
            actors: std::iter::repeat_with(ActorState::default).take(config.clients).collect(),
            working: config.clients,
            finished: 0,
            timekeeper: Timekeeper::new(config),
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
        self.timekeeper.progress(at, world);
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
            || world.steps >= self.timekeeper.next_check
    }

    #[inline(never)]
    pub fn look(&mut self, world: &mut World, commands: &mut VecDeque<Command>) {
        self.nemesis.poll(world);
        self.relay_signals(world, commands);
        if !std::mem::take(&mut world.env.recorder.stirred) && world.steps < self.timekeeper.next_check {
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
        if self.nemesis.calm_since().is_none() || !self.has_settled(world) {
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
        let wait = (now - self.timekeeper.progress_at).max(config.max_latency).max(QUIET).min(config.tick);
        self.alarm.set(now + wait, &mut world.env.net.agenda);
        false
    }

    fn is_overdue(&self, world: &World) -> bool {
        let calm_since = self.nemesis.calm_since();
        world.now() >= self.timekeeper.overdue_at(calm_since)
            || calm_since.is_some() && world.is_serving() && self.timekeeper.is_livelocked(world)
    }

    fn enforce_limits(&mut self, world: &mut World) {
        if self.ending.is_some() {
            return;
        }
        if !self.is_overdue(world) {
            self.ending = self.timekeeper.spent(world).map(Ending::OutOfBudget);
            let next = self.timekeeper.overdue_at(self.nemesis.calm_since()).min(self.timekeeper.ends_at());
            self.alarm.set(next, &mut world.env.net.agenda);
        } else if matches!(self.phase, Phase::Electing | Phase::Connecting { .. }) {
            let why = "the ensemble and its clients never got started: the latency is too high for the timeouts";
            self.ending = Some(Ending::OutOfBudget(why.into()));
        } else if !world.is_serving() && world.active.is_empty() {
            let breach = "the ensemble did not recover once all was healed";
            world.env.recorder.broken(world.env.net.now, Property::Simulator, breach.into());
        } else {
            self.ending = Some(Ending::Stuck(self.stuck_clients(world)));
        }
    }

    fn stuck_clients(&self, world: &World) -> Vec<Waiting> {
        let waiting = |client: ClientId| Waiting {
            client,
            watches: world.clients.watched_by(client),
            busy: world.now() - world.clients.processes[client.index()].asked_at < self.timekeeper.patience / 4,
        };
        let is_stuck = |client: &ClientId| match self.phase {
            Phase::SettingUp => client.0 == 0,
            _ => self.actors[client.index()].is_working(),
        };
        (0..self.actors.len() as u32).map(ClientId).filter(is_stuck).map(waiting).collect()
    }

    pub fn finish(&mut self, world: &mut World) -> History {
        let mut history = world.take_history();
        history.ending = self.ending.replace(Ending::Broken).unwrap_or(Ending::Broken);
        history.idle_faults = self.nemesis.idle_faults(world);
        history
    }
}
