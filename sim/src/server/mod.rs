//! One ZooKeeper server, as a state machine. It knows only what has reached it.

mod broadcast;
mod election;
mod follower;
mod frontend;
mod leader;
mod local;
mod message;
mod replica;
mod sessions;
mod store;
mod watches;

pub(crate) use election::Ballot;
pub(crate) use message::{ToFollower, ToLeader};
pub(crate) use replica::Availability;
pub(crate) use store::Backup;

use crate::{
    net::{Alarm, Due, Payload, Port},
    protocol::ToServer,
    tree::Tree,
    world::Env,
};
use election::{Election, Vote};
use follower::Follower;
use frontend::Frontend;
use leader::Leader;
use replica::Replica;
use std::time::Duration;
use store::Store;
use zksim_models::{
    NodePath, SessionId, Zxid,
    history::{NodeId, Role, ServerId, Time},
};

/// The least time for which a server looks for a leader before it turns read-only.
const READ_ONLY_GRACE: Duration = Duration::from_secs(2);

/// A leader or follower cannot go on, and must look for a leader again.
struct Abdicate;

#[derive(Debug)]
enum Duty {
    Down,
    Electing,
    Following(Follower),
    Leading(Leader),
}

/// What a server would say about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServerStatus {
    /// What it is doing.
    pub role: Role,
    /// The zxid that its replies carry.
    pub zxid: Zxid,
    /// The last transaction in its log.
    pub last_logged: Zxid,
    /// How many nodes its tree has.
    pub nodes: usize,
    /// How many sessions it knows to be alive.
    pub sessions: usize,
    /// How many clients are connected to it.
    pub connections: usize,
}

#[derive(Debug)]
pub(crate) struct Server {
    replica: Replica,
    duty: Duty,
    election: Option<Election>,
    /// When it turns read-only, if it is still electing then.
    read_only_at: Time,
    alarm: Alarm,
}

impl Server {
    pub fn new(id: ServerId, tree: Tree, clock_bits: u64) -> Self {
        let replica =
            Replica { id, role: Role::Down, store: Store::new(tree), frontend: Frontend::new(id, clock_bits) };
        Self {
            replica,
            duty: Duty::Down,
            election: None,
            read_only_at: Time::NEVER,
            alarm: Alarm::new(Due::Server(id)),
        }
    }

    pub fn role(&self) -> Role {
        self.replica.role
    }

    pub fn accepted_epoch(&self) -> u32 {
        self.replica.store.accepted_epoch
    }

    pub fn status(&self) -> ServerStatus {
        let Replica { role, store, frontend, .. } = &self.replica;
        ServerStatus {
            role: *role,
            zxid: frontend.last_zxid,
            last_logged: store.last_logged(),
            nodes: store.state.tree.len(),
            sessions: store.state.sessions.len(),
            connections: frontend.connections.len(),
        }
    }

    /// How many transactions it has applied, if it serves and has no others in its log.
    pub fn settled_length(&self) -> Option<u64> {
        let store = &self.replica.store;
        (self.replica.is_serving() && store.unapplied.is_empty()).then_some(store.state.length)
    }

    /// How many transactions it has applied.
    pub fn length(&self) -> u64 {
        self.replica.store.state.length
    }

    pub fn tree(&self) -> &Tree {
        &self.replica.store.state.tree
    }

    pub fn back_up(&self) -> Backup {
        self.replica.store.back_up()
    }

    /// Replaces the disk of a server that is down.
    pub fn restore(&mut self, backup: &Backup) {
        self.replica.store.restore(backup);
        self.replica.frontend.last_zxid = backup.state.last_applied;
    }

    pub fn watched(&self) -> impl Iterator<Item = (SessionId, &NodePath)> {
        self.replica.frontend.watched()
    }

    pub fn start(&mut self, env: &mut Env) {
        self.look_for_leader(env);
        self.wrap_up(Ok(()), env);
    }

    pub fn crash(&mut self, env: &mut Env) {
        for port in env.net.ports_of(NodeId::Server(self.replica.id)) {
            if !env.is_ballot_link(port.link) {
                env.net.abort(port, Time(env.now().0 + 1));
            }
        }
        self.replica.store.crash(env.now());
        self.replica.take_role(Role::Down, env);
        (self.duty, self.election) = (Duty::Down, None);
    }

    /// Ends a session now, and returns whether this server leads and the session was alive.
    pub fn expire(&mut self, session: SessionId, env: &mut Env) -> bool {
        let Duty::Leading(leader) = &mut self.duty else { return false };
        let replica = &mut self.replica;
        let expired =
            leader.serving().is_some_and(|(broadcast, learners)| broadcast.expire(session, learners, replica, env));
        self.wrap_up(Ok(()), env);
        expired
    }

    /// Has an operator delete a node with all below it, and returns whether this server leads and the node was there.
    pub fn delete_all(&mut self, root: &NodePath, env: &mut Env) -> bool {
        let Duty::Leading(leader) = &mut self.duty else { return false };
        let replica = &mut self.replica;
        let deleted =
            leader.serving().is_some_and(|(broadcast, learners)| broadcast.delete_all(root, learners, replica, env));
        self.wrap_up(Ok(()), env);
        deleted
    }

    #[inline]
    pub fn handle_message(&mut self, port: Port, payload: Payload, env: &mut Env) {
        let replica = &mut self.replica;
        let mut outcome = Ok(());
        match (payload, &mut self.duty) {
            (Payload::ToFollower(message), Duty::Following(follower)) => {
                outcome = follower.handle_message(message, replica, env);
            }
            (Payload::ToLeader(message), Duty::Leading(leader)) => leader.handle_message(port, message, replica, env),
            (Payload::ToServer(message), _) if replica.is_serving() || replica.frontend.is_read_only => {
                match *message {
                    ToServer::Request(xid, request) => {
                        replica.frontend.handle_request(port.link, xid, request, &replica.store.state, env)
                    }
                    ToServer::Handshake(handshake) => replica.frontend.handle_handshake(port.link, handshake, env),
                }
            }
            (Payload::Ballot(ballot), _) => {
                let leader = self.election.as_mut().and_then(|election| election.handle_ballot(*ballot, env));
                self.take_duty(leader, env);
            }
            (Payload::Closed, duty) => {
                env.net.close(port);
                replica.frontend.close(port.link, env);
                match duty {
                    Duty::Following(follower) => outcome = follower.handle_closed(port, env),
                    Duty::Leading(leader) => leader.handle_closed(port, env),
                    Duty::Down | Duty::Electing => {}
                }
            }
            // Nothing is listening for this.
            _ => env.net.close(port),
        }
        self.wrap_up(outcome, env);
    }

    pub fn handle_timeout(&mut self, env: &mut Env) {
        if !self.alarm.rings(env.now()) {
            return;
        }
        let outcome = match &mut self.duty {
            Duty::Down => Ok(()),
            Duty::Electing if self.read_only_at <= env.now() => {
                self.read_only_at = Time::NEVER;
                self.replica.set_read_only(true, env);
                Ok(())
            }
            Duty::Electing => {
                let leader = self.election.as_mut().and_then(|election| election.handle_timeout(env));
                self.take_duty(leader, env);
                Ok(())
            }
            Duty::Following(follower) => follower.handle_timeout(&self.replica, env),
            Duty::Leading(leader) => leader.handle_timeout(&mut self.replica, env),
        };
        self.wrap_up(outcome, env);
    }

    /// Passes on what clients asked of the leader, and sets the alarm.
    #[inline(always)]
    fn wrap_up(&mut self, outcome: Result<(), Abdicate>, env: &mut Env) {
        if outcome.is_err() {
            self.look_for_leader(env);
        }
        let replica = &mut self.replica;
        let deadline = match &mut self.duty {
            Duty::Down => Time::NEVER,
            Duty::Electing => {
                self.election.as_ref().map_or(Time::NEVER, Election::deadline).min(self.read_only_at).max(env.now())
            }
            Duty::Following(follower) => {
                while let Some(forward) = replica.frontend.outbox.pop_front() {
                    follower.forward(forward, env);
                }
                follower.deadline
            }
            Duty::Leading(leader) => {
                while let Some(forward) = replica.frontend.outbox.pop_front()
                    && let Some((broadcast, learners)) = leader.serving()
                {
                    broadcast.handle_forward(replica.id, *forward, learners, replica, env);
                }
                leader.deadline()
            }
        };
        self.alarm.set(deadline, &mut env.net.agenda);
    }

    fn look_for_leader(&mut self, env: &mut Env) {
        match std::mem::replace(&mut self.duty, Duty::Electing) {
            Duty::Following(follower) => follower.stop(env),
            Duty::Leading(mut leader) => leader.stop(env),
            Duty::Down | Duty::Electing => {}
        }
        let Replica { id, store, .. } = &mut self.replica;
        store.flush();
        let own = Vote { epoch: store.current_epoch, zxid: store.last_logged(), leader: *id };
        self.replica.take_role(Role::Looking, env);
        if env.config.servers == 1 {
            return self.take_duty(Some(own.leader), env);
        }
        self.read_only_at =
            if env.config.read_only { env.now() + READ_ONLY_GRACE.max(env.config.tick) } else { Time::NEVER };
        let round = self.election.as_ref().map_or(0, Election::round) + 1;
        self.election = Some(Election::start(own, round, env));
    }

    fn take_duty(&mut self, leader: Option<ServerId>, env: &mut Env) {
        if leader.is_some() && self.replica.frontend.is_read_only {
            self.replica.set_read_only(false, env);
        }
        match leader {
            Some(leader) if leader == self.replica.id => {
                self.duty = Duty::Leading(Leader::start(&mut self.replica, env))
            }
            Some(leader) => self.duty = Duty::Following(Follower::start(leader, &self.replica, env)),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{ClusterConfig, Recording, World};
    use std::time::Duration;

    #[test]
    fn a_server_that_accepted_a_later_epoch_is_shut_out_until_the_leader_restarts() {
        let mut world = World::new(ClusterConfig::default(), 0, Recording::Nothing).unwrap();
        let wait = |world: &mut World| world.advance_to(world.now() + Duration::from_secs(5));
        wait(&mut world);
        assert_eq!(world.leader_that_strands_a_server(), None);
        let (leader, server) = (world.leader(), &mut world.servers[0]);
        server.crash(&mut world.env);
        server.replica.store.accepted_epoch += 1;
        server.start(&mut world.env);
        wait(&mut world);
        assert!(!world.is_serving() && world.leader_that_strands_a_server() == leader);
        world.free_stranded_servers();
        wait(&mut world);
        assert!(world.is_serving());
    }
}
