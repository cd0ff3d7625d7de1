//! A server that joins a leader and then mirrors its log.

use super::{
    Abdicate, Replica,
    message::{Forward, ToFollower, ToLeader},
};
use crate::{
    net::{Payload, Port},
    world::Env,
};
use std::time::Duration;
use zksim_models::history::{NodeId, Role, ServerId, Time};

/// The leader may not be listening yet, so a follower tries this often, this far apart.
const CONNECT_TRIES: u32 = 5;
const CONNECT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Follower {
    leader: ServerId,
    /// `None` between tries.
    port: Option<Port>,
    tries_left: u32,
    /// How long the leader may stay silent.
    patience: Duration,
    /// When to try again, or to give the leader up.
    pub deadline: Time,
}

impl Follower {
    pub fn start(leader: ServerId, replica: &Replica, env: &mut Env) -> Self {
        let patience = env.config.init_timeout();
        let mut follower = Self { leader, port: None, tries_left: CONNECT_TRIES, patience, deadline: Time::NEVER };
        follower.connect(replica, env);
        follower
    }

    fn connect(&mut self, replica: &Replica, env: &mut Env) {
        self.port = Some(env.net.open(NodeId::Server(replica.id), NodeId::Server(self.leader)));
        self.tries_left -= 1;
        self.deadline = env.now() + self.patience;
        self.send(ToLeader::FollowerInfo { server: replica.id, accepted_epoch: replica.store.accepted_epoch }, env);
    }

    pub fn stop(&self, env: &mut Env) {
        self.port.into_iter().for_each(|port| env.net.close(port));
    }

    #[inline]
    fn send(&self, message: ToLeader, env: &mut Env) {
        self.send_at(env.now(), message, env);
    }

    #[inline]
    fn send_at(&self, at: Time, message: ToLeader, env: &mut Env) {
        if let Some(port) = self.port {
            env.net.send_at(at, port, Payload::ToLeader(message));
        }
    }

    #[inline]
    pub fn forward(&self, forward: Box<Forward>, env: &mut Env) {
        self.send(ToLeader::Forward(forward), env);
    }

    #[inline(always)]
    pub fn handle_message(
        &mut self,
        message: ToFollower,
        replica: &mut Replica,
        env: &mut Env,
    ) -> Result<(), Abdicate> {
        let store = &mut replica.store;
        match message {
            ToFollower::Propose(txn, origin) => {
                let zxid = txn.zxid;
                let on_disk_at = store.append(txn, origin, env.now(), env.config.fsync);
                self.send_at(on_disk_at, ToLeader::Ack(zxid), env);
            }
            ToFollower::Commit(zxid) => replica.apply_through(zxid, env),
            ToFollower::Answer(answer) => replica.frontend.handle_answer(answer, &store.state, env),
            ToFollower::Ping => {
                let touched = replica.frontend.touched.drain(..).map(|(session, (timeout, _))| (session, timeout));
                self.send(ToLeader::Pong(touched.collect()), env);
            }
            ToFollower::LeaderInfo { epoch } if epoch < store.accepted_epoch => {
                env.recorder.has_news = true;
                return Err(Abdicate);
            }
            ToFollower::LeaderInfo { epoch } => {
                let current_epoch = (epoch > store.accepted_epoch).then_some(store.current_epoch);
                (store.accepted_epoch, self.tries_left) = (epoch, 0);
                self.send(ToLeader::AckEpoch { current_epoch, last_logged: store.last_logged() }, env);
            }
            ToFollower::NewLeader(log) => {
                store.adopt(log.0, log.1);
                self.send(ToLeader::AckNewLeader { last_logged: store.last_logged() }, env);
            }
            ToFollower::UpToDate { committed } => {
                replica.apply_through(committed, env);
                self.patience = env.config.sync_timeout();
                replica.take_role(Role::Following { leader: self.leader }, env);
            }
        }
        self.deadline = env.now() + self.patience;
        Ok(())
    }

    pub fn handle_closed(&mut self, port: Port, env: &Env) -> Result<(), Abdicate> {
        if self.port == Some(port) {
            if self.tries_left == 0 {
                return Err(Abdicate);
            }
            (self.port, self.deadline) = (None, env.now() + CONNECT_PAUSE);
        }
        Ok(())
    }

    pub fn handle_timeout(&mut self, replica: &Replica, env: &mut Env) -> Result<(), Abdicate> {
        if self.deadline <= env.now() {
            if self.port.is_some() {
                return Err(Abdicate);
            }
            self.connect(replica, env);
        }
        Ok(())
    }
}
