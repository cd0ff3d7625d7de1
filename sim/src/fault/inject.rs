//! Puts faults in place, and lifts them.

use super::{Action, Direction, WriteKind};
use crate::{
    World,
    net::{EVERY_CLIENT, Effect, LinkId, Route, Trouble, covers},
    server::{Backup, Server},
    world::Env,
};
use zksim_models::{
    SessionId,
    history::{Change, ClientId, EventKind, FaultId, NodeId, Role, ServerId, Txn},
};

/// What lifting a fault must undo, besides its trouble on the network.
#[derive(Debug)]
enum Undo {
    Nothing,
    StartServers(Vec<ServerId>),
    Restart(ClientId),
    Resume(ClientId),
    MendClock(ClientId),
    Restore(Box<Backup>),
}

/// A fault that is in place.
#[derive(Debug)]
pub(crate) struct Active {
    undo: Undo,
    pub(super) has_fired: bool,
    /// The client that it strikes, if it strikes one.
    #[cfg(feature = "serve")]
    pub client: Option<ClientId>,
}

/// Waits for a client's next write, to lose its reply.
#[derive(Debug)]
pub(crate) struct AwaitedReply {
    fault: FaultId,
    client: ClientId,
    write: WriteKind,
}

/// Resets `link`, on which the reply to `txn` has just been sent, if a fault waits for that.
#[inline]
pub(crate) fn lose_reply_if_awaited(link: LinkId, txn: &Txn, env: &mut Env) {
    let waits = |awaited: &AwaitedReply| {
        let is_awaited = |change: &Change| match awaited.write {
            WriteKind::Any => !matches!(change, Change::Check { .. }),
            WriteKind::Create => matches!(change, Change::Create { .. }),
            WriteKind::Delete => matches!(change, Change::Delete { .. }),
        };
        env.net.caller(link).is_some_and(|caller| covers(NodeId::Client(awaited.client), caller))
            && txn.changes().iter().any(is_awaited)
    };
    if let Some(place) = env.awaited_replies.iter().position(waits) {
        env.net.fired.push(env.awaited_replies.remove(place).fault);
        env.net.reset(link);
    }
}

impl World {
    /// Puts a fault in place. It is counted when it first makes a difference, which may be never.
    pub fn inject(&mut self, action: &Action) -> FaultId {
        self.inject_about(action, None).0
    }

    /// As [`World::inject`], and returns the client that the fault is about.
    pub(crate) fn inject_about(&mut self, action: &Action, subject: Option<ClientId>) -> (FaultId, ClientId) {
        let id = FaultId(self.faults_injected);
        self.faults_injected += 1;
        let client = self.pick_client(action.client().unwrap_or_default(), subject);
        let servers = self.pick_servers(action.servers(), client);
        let node = if let Action::Delete { node, .. } = action { self.pick_node(node, client) } else { None };
        let mut injected = self.describe(action, client, &servers, node.as_ref());
        let group = injected.targets.clone();
        injected.targets.retain(|node| *node != NodeId::Client(EVERY_CLIENT));
        self.env.record(EventKind::FaultBegan(id, Box::new(injected)));
        self.active.insert(
            id,
            Active {
                undo: Undo::Nothing,
                has_fired: false,
                #[cfg(feature = "serve")]
                client: action.client().map(|_| client),
            },
        );

        let across = |direction, servers_only| Route::Across {
            group: group.clone(),
            inbound: direction != Direction::Outbound,
            outbound: direction != Direction::Inbound,
            servers_only,
        };
        let stall = Effect::Stall { passes: 0 };
        let process = self.env.processes.alive(client);
        let troubles = &mut self.env.net.troubles;
        match *action {
            Action::Partition { direction, .. } => troubles.push(Trouble::new(id, across(direction, true), stall)),
            Action::CutOff { direction, .. } => troubles.push(Trouble::new(id, across(direction, false), stall)),
            Action::Lag { by, .. } => {
                troubles.push(Trouble::new(id, across(Direction::Inbound, true), Effect::Delay(by)))
            }
            Action::LatencySpike { by } => troubles.push(Trouble::new(id, Route::Everywhere, Effect::Delay(by))),
            Action::LostReply { write, .. } => self.env.awaited_replies.push(AwaitedReply { fault: id, client, write }),
            Action::Reset { .. } => {
                for port in self.env.net.ports_of(NodeId::Client(client)) {
                    self.fire(id);
                    self.env.net.reset(port.link);
                }
            }
            Action::Expiry { .. } if process.is_some() => {
                let sessions: Vec<_> = self.env.tap[client].sessions().map(|session| session.id).collect();
                if sessions.into_iter().filter(|session| self.expire(*session)).count() > 0 {
                    self.fire(id);
                }
            }
            Action::Crash { .. } if !servers.is_empty() => {
                let running: Vec<_> = servers.into_iter().filter(|server| self.is_running(*server)).collect();
                for server in &running {
                    self.fire(id);
                    self.servers[server.index()].crash(&mut self.env);
                }
                self.active[&id].undo = Undo::StartServers(running);
            }
            Action::ClientCrash { .. } if process.is_some() => {
                self.fire_with(id, Undo::Restart(client));
                self.kill_process(client, self.now());
            }
            Action::Pause { .. } if process.is_some_and(|process| !process.is_paused) => {
                troubles.push(Trouble::new(id, across(Direction::Inbound, false), stall));
                self.fire_with(id, Undo::Resume(client));
                self.set_paused(client, true);
            }
            Action::ClockDrift { percent, .. }
                if process.is_some_and(|process| process.clock.percent == 100 && percent != 100) =>
            {
                self.fire_with(id, Undo::MendClock(client));
                self.set_clock_rate(client, percent);
            }
            Action::SlowTask { by, .. } if process.is_some() => self.slow_tasks_of(client, id, by),
            Action::Delete { .. } if let (Some(node), Some(leader)) = (node, self.leader()) => {
                let has_deleted = self.servers[leader.index()].delete_all(&node, &mut self.env);
                if has_deleted {
                    self.fire(id);
                }
            }
            Action::Wipe {} => {
                self.fire(id);
                self.active[&id].undo = Undo::StartServers(self.restore(&Backup::empty()));
                // A backup from before would have zxids that the ensemble has given out again.
                for active in self.active.values_mut().filter(|active| matches!(active.undo, Undo::Restore(_))) {
                    active.undo = Undo::Nothing;
                }
            }
            Action::Restore {} if !self.active.values().any(|active| matches!(active.undo, Undo::Restore(_))) => {
                self.active[&id].undo = Undo::Restore(Box::new(self.back_up()));
            }
            _ => {}
        }
        self.count_fired();
        (id, client)
    }

    /// Has the leader end a session at once. Returns whether there was a leader and the session was alive.
    fn expire(&mut self, session: SessionId) -> bool {
        self.leader().is_some_and(|leader| self.servers[leader.index()].expire(session, &mut self.env))
    }

    /// Ends a fault, and returns whether it had made a difference.
    pub fn lift(&mut self, id: FaultId) -> bool {
        self.count_fired();
        self.release_tasks(|fault, _| fault == id);
        if self.active.get(&id).is_some_and(|active| matches!(active.undo, Undo::Restore(_))) {
            self.fire(id);
        }
        let Some(Active { undo, has_fired, .. }) = self.active.shift_remove(&id) else { return false };
        let env = &mut self.env;
        env.record(EventKind::FaultEnded(id));
        env.awaited_replies.retain(|awaited| awaited.fault != id);
        env.net.troubles.retain(|trouble| trouble.fault != id);
        env.net.retry_stalled();
        env.net.disturbed_until = env.net.disturbed_until.max(Some(env.now()));
        match undo {
            Undo::Nothing => {}
            Undo::StartServers(servers) => {
                servers.into_iter().for_each(|server| self.servers[server.index()].start(env))
            }
            Undo::Restore(backup) => {
                self.restore(&backup).into_iter().for_each(|server| self.servers[server.index()].start(&mut self.env));
            }
            Undo::Restart(client) => self.start_process(client, |_| true),
            Undo::Resume(client) => self.set_paused(client, false),
            Undo::MendClock(client) => self.set_clock_rate(client, 100),
        }
        has_fired
    }

    /// Ends every fault.
    pub fn heal(&mut self) {
        while let Some((&id, _)) = self.active.first() {
            self.lift(id);
        }
    }

    /// The last step of healing. A would-be leader that was cut off can have accepted a later epoch than the one that
    /// the others went on to form. ZooKeeper shuts it out until the next election, so an operator restarts the leader.
    pub(crate) fn free_stranded_servers(&mut self) {
        if let Some(leader) = self.leader_that_strands_a_server().filter(|_| self.active.is_empty()) {
            self.servers[leader.index()].crash(&mut self.env);
            self.servers[leader.index()].start(&mut self.env);
        }
    }

    pub(crate) fn leader_that_strands_a_server(&self) -> Option<ServerId> {
        let leader = self.leader()?;
        let epoch = self.servers[leader.index()].accepted_epoch();
        let followers = self.servers.iter().filter(|server| server.role() == Role::Following { leader }).count();
        let is_stranded = |server: &Server| server.accepted_epoch() > epoch;
        (self.servers.iter().any(is_stranded) && followers + 1 >= self.env.config.quorum()).then_some(leader)
    }

    /// Lets one message through a partition or cut-off.
    pub fn let_one_pass(&mut self, id: FaultId) {
        for trouble in self.env.net.troubles.iter_mut().filter(|trouble| trouble.fault == id) {
            if let Effect::Stall { passes } = &mut trouble.effect {
                *passes += 1;
            }
        }
        self.env.net.retry_stalled();
    }

    pub(crate) fn count_fired(&mut self) {
        for id in std::mem::take(&mut self.env.net.fired) {
            self.fire(id);
        }
    }

    pub(crate) fn fire(&mut self, id: FaultId) {
        if self.active.get_mut(&id).is_some_and(|active| !std::mem::replace(&mut active.has_fired, true)) {
            self.env.record(EventKind::FaultFired(id));
        }
    }

    fn fire_with(&mut self, id: FaultId, undo: Undo) {
        self.active[&id].undo = undo;
        self.fire(id);
    }
}
