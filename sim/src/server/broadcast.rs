//! A serving leader's work: turning writes into proposals, and proposals into commits.

use super::{
    Replica,
    leader::Learners,
    message::{Answer, Forward, Task, ToFollower},
    sessions::Sessions,
    store::State,
};
use crate::{
    MAX_SERVERS,
    net::LinkId,
    tree::{Identity, InFlight, Tree},
    world::Env,
};
use std::{collections::VecDeque, sync::Arc};
use zksim_models::{
    Error, MultiError, NodePath, Request, SessionId, Xid, Zxid,
    history::{ServerId, Time, Txn, TxnBody},
};

#[derive(Debug)]
pub(super) struct Broadcast {
    pub sessions: Sessions,
    in_flight: InFlight,
    last_proposed: Zxid,
    /// How far each follower has the log on disk.
    acked: [Zxid; MAX_SERVERS],
    /// Syncs, each waiting for the commit of what was in flight when it came.
    syncs: VecDeque<(Zxid, ServerId, LinkId)>,
    /// Set while the next commit lacks only the leader's own disk.
    own_ack_at: Time,
    reaps_at: Time,
}

impl Broadcast {
    pub fn new(last_proposed: Zxid, state: &State, env: &Env) -> Self {
        Self {
            sessions: Sessions::restart(&state.sessions, env.now(), env.config.tick),
            in_flight: InFlight::default(),
            last_proposed,
            acked: [Zxid(0); MAX_SERVERS],
            syncs: VecDeque::new(),
            own_ack_at: Time::NEVER,
            reaps_at: env.now() + env.config.reap_interval,
        }
    }

    #[inline]
    pub fn deadline(&self) -> Time {
        self.own_ack_at.min(self.reaps_at).min(self.sessions.next_check)
    }

    pub fn handle_forward(
        &mut self,
        from: ServerId,
        forward: Forward,
        learners: &Learners,
        replica: &mut Replica,
        env: &mut Env,
    ) {
        let Forward { link, session, task } = forward;
        let (xid, body) = match task {
            Task::Write(xid, request, who) => {
                (xid, self.validate(from, session, request, &who, &replica.store.state.tree))
            }
            Task::Open(timeout) => {
                self.sessions.open(session, timeout, from, env.now());
                (Xid(0), TxnBody::OpenSession(timeout))
            }
            Task::Resume(timeout) => {
                let alive = self.sessions.resume(session, timeout, from, env.now());
                return answer(from, Answer::Resumed { link, alive }, learners, replica, env);
            }
            Task::Sync if replica.store.unapplied.is_empty() => {
                return answer(from, Answer::Synced { link }, learners, replica, env);
            }
            Task::Sync => return self.syncs.push_back((self.last_proposed, from, link)),
        };
        self.propose(session, xid, body, Some(link), learners, replica, env);
    }

    fn validate(
        &mut self,
        from: ServerId,
        session: SessionId,
        request: Request,
        who: &Identity,
        tree: &Tree,
    ) -> TxnBody {
        let mut draft = self.in_flight.draft(tree, self.last_proposed.next(), session);
        let outcome = match (&request, self.sessions.check(session, from)) {
            (Request::Write(op), Ok(())) => draft.write(op, who).map(TxnBody::Write).map_err(MultiError::from),
            (Request::Multi(ops), Ok(())) => draft.multi(ops, who).map(TxnBody::Multi),
            (Request::Multi(ops), Err(error)) if !ops.is_empty() => Err(MultiError { index: Some(0), error }),
            (Request::Reconfig, _) => Err(Error::ReconfigDisabled.into()),
            (Request::Write(_) | Request::Multi(_), Err(error)) => Err(error.into()),
            _ => {
                self.sessions.end(session);
                Ok(TxnBody::CloseSession(draft.close_session()))
            }
        };
        outcome.unwrap_or_else(|failure| TxnBody::Refused(Box::new(request), failure))
    }

    /// Ends a session, if it is alive.
    pub fn expire(&mut self, session: SessionId, learners: &Learners, replica: &mut Replica, env: &mut Env) -> bool {
        let was_alive = self.sessions.end(session);
        if was_alive {
            let deletes =
                self.in_flight.draft(&replica.store.state.tree, self.last_proposed.next(), session).close_session();
            self.propose(session, Xid(0), TxnBody::CloseSession(deletes), None, learners, replica, env);
        }
        was_alive
    }

    /// Has an operator delete a node with all below it. Returns whether it was there.
    pub fn delete_all(&mut self, root: &NodePath, learners: &Learners, replica: &mut Replica, env: &mut Env) -> bool {
        let draft = self.in_flight.draft(&replica.store.state.tree, self.last_proposed.next(), Txn::OPERATOR);
        let deletes = draft.delete_all(root);
        let was_there = !deletes.is_empty();
        if was_there {
            self.propose(Txn::OPERATOR, Xid(0), TxnBody::Multi(deletes), None, learners, replica, env);
        }
        was_there
    }

    #[expect(clippy::too_many_arguments, reason = "they are the parts of a transaction and where it goes")]
    #[inline]
    fn propose(
        &mut self,
        session: SessionId,
        xid: Xid,
        body: TxnBody,
        origin: Option<LinkId>,
        learners: &Learners,
        replica: &mut Replica,
        env: &mut Env,
    ) {
        self.last_proposed = self.last_proposed.next();
        let txn = Arc::new(Txn { zxid: self.last_proposed, time: env.wall_millis(), session, xid, body });
        learners.send_to_all(|| ToFollower::Propose(txn.clone(), origin), env);
        replica.store.append(txn, origin, env.now(), env.config.fsync);
        if env.config.servers == 1 {
            self.commit_ready(learners, replica, env);
        }
    }

    pub fn handle_ack(
        &mut self,
        from: ServerId,
        zxid: Zxid,
        learners: &Learners,
        replica: &mut Replica,
        env: &mut Env,
    ) {
        self.acked[from.index()] = zxid;
        self.commit_ready(learners, replica, env);
    }

    /// Commits, in order, each proposal that a majority has on disk.
    fn commit_ready(&mut self, learners: &Learners, replica: &mut Replica, env: &mut Env) {
        self.own_ack_at = Time::NEVER;
        while let Some(entry) = replica.store.unapplied.front() {
            let zxid = entry.txn.zxid;
            let followers = self.acked.iter().filter(|acked| **acked >= zxid).count();
            if followers + usize::from(entry.on_disk_at <= env.now()) < env.config.quorum() {
                if followers + 1 == env.config.quorum() {
                    self.own_ack_at = entry.on_disk_at;
                }
                return;
            }
            self.in_flight.settle(&entry.txn);
            learners.send_to_all(|| ToFollower::Commit(zxid), env);
            replica.apply_through(zxid, env);
            while let Some((_, server, link)) = self.syncs.pop_front_if(|(awaited, ..)| *awaited <= zxid) {
                answer(server, Answer::Synced { link }, learners, replica, env);
            }
        }
    }

    pub fn handle_timeout(&mut self, learners: &Learners, replica: &mut Replica, env: &mut Env) {
        let now = env.now();
        self.commit_ready(learners, replica, env);
        if self.sessions.next_check <= now {
            for (session, (timeout, at)) in replica.frontend.touched.drain(..) {
                self.sessions.touch(session, timeout, at);
            }
            for session in self.sessions.overdue(now) {
                self.expire(session, learners, replica, env);
            }
        }
        if self.reaps_at <= now {
            self.reaps_at = now + env.config.reap_interval;
            for path in replica.store.state.tree.due_for_reaping(env.wall_millis()) {
                let draft = self.in_flight.draft(&replica.store.state.tree, self.last_proposed.next(), SessionId(0));
                if let Some(delete) = draft.reap(&path) {
                    self.propose(SessionId(0), Xid(0), TxnBody::Write(delete), None, learners, replica, env);
                }
            }
        }
    }
}

fn answer(to: ServerId, answer: Answer, learners: &Learners, replica: &mut Replica, env: &mut Env) {
    if to == replica.id {
        replica.frontend.handle_answer(answer, &replica.store.state, env);
    } else {
        learners.send_to(to, ToFollower::Answer(answer), env);
    }
}
