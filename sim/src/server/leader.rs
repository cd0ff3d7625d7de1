//! A server that gathers followers, agrees an epoch with them, and keeps in touch with them.

use super::{
    Abdicate, Replica,
    broadcast::Broadcast,
    message::{ToFollower, ToLeader},
};
use crate::{
    net::{Payload, Port},
    world::Env,
};
use zksim_models::{
    Zxid,
    history::{Role, ServerId, Time},
};

/// How far a follower has come, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Introduced,
    ToldEpoch,
    AckedEpoch {
        promised_anew: bool,
        last_logged: Zxid,
    },
    /// It has been sent the log, and gets every proposal from there on.
    SentLog,
    AckedLog,
    Serving,
}

#[derive(Debug)]
struct Learner {
    server: ServerId,
    port: Port,
    stage: Stage,
    accepted_epoch: u32,
    heard_at: Time,
}

/// The followers that are connected to a leader.
#[derive(Debug, Default)]
pub(super) struct Learners(Vec<Learner>);

impl Learners {
    #[inline]
    pub fn send_to_all(&self, message: impl Fn() -> ToFollower, env: &mut Env) {
        for learner in self.0.iter().filter(|learner| learner.stage >= Stage::SentLog) {
            env.net.send(learner.port, Payload::ToFollower(message()));
        }
    }

    pub fn send_to(&self, server: ServerId, message: ToFollower, env: &mut Env) {
        if let Some(learner) = self.0.iter().find(|learner| learner.server == server && learner.stage == Stage::Serving)
        {
            env.net.send(learner.port, Payload::ToFollower(message));
        }
    }

    /// Whether the leader and the followers that pass `test` are a majority.
    fn have_quorum(&self, test: impl Fn(Stage) -> bool, env: &Env) -> bool {
        1 + self.0.iter().filter(|learner| test(learner.stage)).count() >= env.config.quorum()
    }

    fn drop_where(&mut self, test: impl Fn(&Learner) -> bool, env: &mut Env) {
        self.0.extract_if(.., |learner| test(learner)).for_each(|learner| env.net.close(learner.port));
    }
}

#[derive(Debug)]
enum Phase {
    ChoosingEpoch,
    CollectingPromises,
    Syncing,
    Serving(Box<Broadcast>),
}

#[derive(Debug)]
pub(super) struct Leader {
    phase: Phase,
    learners: Learners,
    /// When the phase times out or, while serving, when the next pings go out.
    deadline: Time,
    /// The quorum is checked at every second ping.
    checks_quorum_next: bool,
}

impl Leader {
    pub fn start(replica: &mut Replica, env: &mut Env) -> Self {
        let deadline = env.now() + env.config.init_timeout();
        let mut leader =
            Self { phase: Phase::ChoosingEpoch, learners: Learners::default(), deadline, checks_quorum_next: false };
        if env.config.servers == 1 {
            // A standalone server has no epochs: its zxids count on from where they were.
            leader.serve(replica.store.last_logged(), replica, env);
        }
        leader
    }

    pub fn stop(&mut self, env: &mut Env) {
        self.learners.drop_where(|_| true, env);
    }

    #[inline]
    pub fn deadline(&self) -> Time {
        match &self.phase {
            Phase::Serving(broadcast) => self.deadline.min(broadcast.deadline()),
            _ => self.deadline,
        }
    }

    /// The means to make transactions, once a quorum follows.
    #[inline]
    pub fn serving(&mut self) -> Option<(&mut Broadcast, &Learners)> {
        if let Phase::Serving(broadcast) = &mut self.phase { Some((broadcast, &self.learners)) } else { None }
    }

    #[inline(always)]
    pub fn handle_message(&mut self, port: Port, message: ToLeader, replica: &mut Replica, env: &mut Env) {
        if let ToLeader::FollowerInfo { server, accepted_epoch } = message {
            self.learners.drop_where(|learner| learner.server == server, env);
            self.learners.0.push(Learner {
                server,
                port,
                stage: Stage::Introduced,
                accepted_epoch,
                heard_at: env.now(),
            });
            return self.advance(replica, env);
        }
        let Some(learner) = self.learners.0.iter_mut().find(|learner| learner.port == port) else {
            return env.net.close(port);
        };
        learner.heard_at = env.now();
        let from = learner.server;
        match (message, &mut self.phase) {
            (ToLeader::Ack(zxid), Phase::Serving(broadcast)) => {
                broadcast.handle_ack(from, zxid, &self.learners, replica, env)
            }
            (ToLeader::Forward(forward), Phase::Serving(broadcast)) => {
                broadcast.handle_forward(from, *forward, &self.learners, replica, env);
            }
            (ToLeader::Pong(touched), Phase::Serving(broadcast)) => {
                touched
                    .into_iter()
                    .for_each(|(session, timeout)| broadcast.sessions.touch(session, timeout, env.now()));
            }
            (ToLeader::AckEpoch { current_epoch, last_logged }, phase) => {
                let own = (replica.store.current_epoch, replica.store.last_logged());
                let is_newer = current_epoch.is_some_and(|epoch| (epoch, last_logged) > own);
                if is_newer && matches!(phase, Phase::CollectingPromises) {
                    return self.handle_closed(port, env);
                }
                learner.stage = Stage::AckedEpoch { promised_anew: current_epoch.is_some(), last_logged };
                self.advance(replica, env);
            }
            (ToLeader::AckNewLeader { last_logged }, _) => {
                learner.stage = Stage::AckedLog;
                self.advance(replica, env);
                if let Some((broadcast, learners)) = self.serving() {
                    broadcast.handle_ack(from, last_logged, learners, replica, env);
                }
            }
            _ => {}
        }
    }

    pub fn handle_closed(&mut self, port: Port, env: &mut Env) {
        self.learners.drop_where(|learner| learner.port == port, env);
    }

    pub fn handle_timeout(&mut self, replica: &mut Replica, env: &mut Env) -> Result<(), Abdicate> {
        let now = env.now();
        let Phase::Serving(broadcast) = &mut self.phase else {
            return if self.deadline <= now { Err(Abdicate) } else { Ok(()) };
        };
        broadcast.handle_timeout(&self.learners, replica, env);
        if self.deadline <= now {
            self.deadline = now + env.config.tick / 2;
            let (joining, serving) = (env.config.init_timeout(), env.config.sync_timeout());
            let patience = |learner: &Learner| if learner.stage == Stage::Serving { serving } else { joining };
            self.learners.drop_where(|learner| now - learner.heard_at > patience(learner), env);
            if self.checks_quorum_next && !self.learners.have_quorum(|stage| stage >= Stage::SentLog, env) {
                return Err(Abdicate);
            }
            self.checks_quorum_next = !self.checks_quorum_next;
            self.learners.send_to_all(|| ToFollower::Ping, env);
        }
        Ok(())
    }

    /// Moves to the next phase if a quorum is ready for it, and brings each follower as far as the phase allows.
    fn advance(&mut self, replica: &mut Replica, env: &mut Env) {
        let store = &mut replica.store;
        let promised = |stage| matches!(stage, Stage::AckedEpoch { promised_anew: true, .. });
        match self.phase {
            Phase::ChoosingEpoch if self.learners.have_quorum(|_| true, env) => {
                let epochs = self.learners.0.iter().map(|learner| learner.accepted_epoch);
                store.accepted_epoch = 1 + epochs.fold(store.accepted_epoch, u32::max);
                (self.phase, self.deadline) = (Phase::CollectingPromises, env.now() + env.config.init_timeout());
            }
            Phase::CollectingPromises if self.learners.have_quorum(promised, env) => {
                store.current_epoch = store.accepted_epoch;
                (self.phase, self.deadline) = (Phase::Syncing, env.now() + env.config.init_timeout());
            }
            Phase::Syncing if self.learners.have_quorum(|stage| stage == Stage::AckedLog, env) => {
                self.serve(Zxid::new(store.current_epoch, 0), replica, env);
            }
            _ => {}
        }
        let store = &replica.store;
        for learner in &mut self.learners.0 {
            let (stage, message) = match (learner.stage, &self.phase) {
                (_, Phase::ChoosingEpoch) => continue,
                (Stage::Introduced, _) => (Stage::ToldEpoch, ToFollower::LeaderInfo { epoch: store.accepted_epoch }),
                (Stage::AckedEpoch { last_logged, .. }, Phase::Syncing | Phase::Serving(_)) => {
                    (Stage::SentLog, ToFollower::NewLeader(Box::new(store.catchup_from(last_logged))))
                }
                (Stage::AckedLog, Phase::Serving(_)) => {
                    (Stage::Serving, ToFollower::UpToDate { committed: store.state.last_applied })
                }
                _ => continue,
            };
            learner.stage = stage;
            env.net.send(learner.port, Payload::ToFollower(message));
        }
    }

    /// A quorum has this leader's whole log, which commits it.
    fn serve(&mut self, last_proposed: Zxid, replica: &mut Replica, env: &mut Env) {
        replica.apply_through(replica.store.last_logged(), env);
        replica.frontend.last_zxid = last_proposed;
        self.phase = Phase::Serving(Box::new(Broadcast::new(last_proposed, &replica.store.state, env)));
        self.deadline = env.now() + env.config.tick / 2;
        replica.take_role(Role::Leading { epoch: last_proposed.epoch() }, env);
    }
}
