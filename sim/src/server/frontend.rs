//! A server's connections to its clients: handshakes, and each session's requests in order.

use super::{
    message::{Answer, Forward, Task},
    store::State,
    watches::Watches,
};
use crate::{
    net::{LinkId, Payload, Port},
    protocol::{Handshake, NO_ZXID, Password, ToClient, Welcome},
    tree::Identity,
    wire,
    world::Env,
};
use slotmap::SecondaryMap;
use std::{collections::VecDeque, time::Duration};
use zksim_models::{
    Error, Map, NodePath, Op, Request, Response, Result, SessionId, Xid, Zxid,
    history::{EventKind, NodeId, ServerId, Time},
};

/// A request that has not been answered.
#[derive(Debug)]
enum Queued {
    /// The leader is dealing with it.
    Forwarded(Xid),
    /// It can be answered here, once those before it have been.
    Local(Xid, Request),
}

#[derive(Debug)]
pub(super) struct Connection {
    pub session: SessionId,
    pub identity: Identity,
    timeout: Duration,
    /// Until the handshake is answered, the requests that came behind it.
    before_welcome: Option<Vec<(Xid, Request)>>,
    queue: VecDeque<Queued>,
}

/// Forwarded requests whose connection has closed. ZooKeeper queues by session, so its reads here still wait for them.
#[derive(Debug)]
struct Abandoned {
    session: SessionId,
    requests: usize,
}

#[derive(Debug)]
pub(super) struct Frontend {
    server: ServerId,
    /// The zxid that replies carry. A new leader's is (epoch, 0) before it has applied anything.
    pub last_zxid: Zxid,
    pub leads: bool,
    pub is_read_only: bool,
    pub connections: SecondaryMap<LinkId, Connection>,
    by_session: Map<SessionId, LinkId>,
    abandoned: Map<LinkId, Abandoned>,
    pub watches: Watches,
    /// The sessions heard from since the leader was last told: their timeouts, and when.
    pub touched: Map<SessionId, (Duration, Time)>,
    /// What must go to the leader.
    pub outbox: VecDeque<Box<Forward>>,
    next_session: SessionId,
}

impl Frontend {
    pub fn new(server: ServerId, clock_bits: u64) -> Self {
        Self {
            server,
            last_zxid: Zxid(0),
            leads: false,
            is_read_only: false,
            connections: SecondaryMap::with_capacity(16),
            by_session: Map::default(),
            abandoned: Map::default(),
            watches: Watches::default(),
            touched: Map::default(),
            outbox: VecDeque::new(),
            next_session: SessionId((i64::from(server.0) + 1) << 56 | ((clock_bits & 0xff) as i64) << 40),
        }
    }

    pub fn handle_handshake(&mut self, link: LinkId, handshake: Handshake, env: &mut Env) {
        // A read-only server cannot ask a leader whether a session is alive.
        let needs_a_quorum = !handshake.allows_read_only || handshake.resume.is_some();
        if handshake.last_zxid_seen > self.last_zxid || self.is_read_only && needs_a_quorum {
            return env.net.close(Port::callee(link));
        }
        let timeout = env.config.negotiate(handshake.timeout);
        let (session, task) = match handshake.resume {
            None => {
                self.next_session.0 += 1;
                (self.next_session, Task::Open(timeout))
            }
            Some((session, password)) => {
                self.drop_session(session, env);
                if password != password_of(session) {
                    return self.turn_away(link, env);
                }
                (session, Task::Resume(timeout))
            }
        };
        let (identity, before_welcome, queue) =
            (Identity::default(), (!self.is_read_only).then(Vec::new), VecDeque::new());
        self.connections.insert(link, Connection { session, identity, timeout, before_welcome, queue });
        self.by_session.insert(session, link);
        if self.is_read_only {
            return self.send_welcome(link, session, timeout, env);
        }
        self.outbox.push_back(Box::new(Forward { link, session, task }));
    }

    fn send_welcome(&self, link: LinkId, session: SessionId, timeout: Duration, env: &mut Env) {
        let welcome = Welcome { session, password: password_of(session), timeout, is_read_only: self.is_read_only };
        send(link, ToClient::Welcome(Some(welcome)), env);
    }

    /// Answers a handshake whose session the leader has confirmed.
    pub fn welcome(&mut self, link: LinkId, state: &State, env: &mut Env) {
        let Some(connection) = self.connections.get_mut(link) else { return };
        let Connection { session, timeout, .. } = *connection;
        let early = connection.before_welcome.take();
        self.send_welcome(link, session, timeout, env);
        for (xid, request) in early.into_iter().flatten() {
            self.handle_request(link, xid, request, state, env);
        }
    }

    fn turn_away(&mut self, link: LinkId, env: &mut Env) {
        send(link, ToClient::Welcome(None), env);
        self.close(link, env);
    }

    pub fn handle_request(&mut self, link: LinkId, xid: Xid, request: Request, state: &State, env: &mut Env) {
        let Some(connection) = self.connections.get_mut(link) else { return self.close(link, env) };
        let bytes = wire::request_size(&request);
        if bytes > env.config.max_frame_bytes {
            env.record_oversized(NodeId::Server(self.server), request.to_string(), bytes);
            return self.close(link, env);
        }
        if let Some(early) = &mut connection.before_welcome {
            return early.push((xid, request));
        }
        let session = connection.session;
        self.touched.insert(session, (connection.timeout, env.now()));
        let task = match request {
            Request::CloseSession if self.is_read_only => {
                send(link, ToClient::Reply(xid, self.last_zxid, Ok(Response::Done)), env);
                return self.close(link, env);
            }
            Request::Write(Op::Check { .. }) => {
                send(link, ToClient::Reply(xid, NO_ZXID, Err(Error::Unimplemented)), env);
                return self.close(link, env);
            }
            _ if self.is_read_only && (request.is_write() || matches!(request, Request::Sync { .. })) => {
                return send(link, ToClient::Reply(xid, self.last_zxid, Err(Error::NotReadOnly)), env);
            }
            // For the leader's own clients a sync is only a read: it waits for no other session's proposal.
            Request::Sync { .. } if !self.leads => Task::Sync,
            _ if request.is_write() => Task::Write(xid, request, connection.identity.clone()),
            // A login does not wait its turn.
            Request::Auth { scheme, credentials } => {
                let outcome = connection.identity.log_in(&scheme, &credentials);
                send(link, ToClient::Reply(xid, Zxid(0), outcome.map(|()| Response::Done)), env);
                return outcome.unwrap_or_else(|_| self.close(link, env));
            }
            _ if connection.queue.is_empty() && !self.abandoned.values().any(|it| it.session == session) => {
                return self.answer_locally(link, xid, request, &state.tree, env);
            }
            _ => return connection.queue.push_back(Queued::Local(xid, request)),
        };
        connection.queue.push_back(Queued::Forwarded(xid));
        self.outbox.push_back(Box::new(Forward { link, session, task }));
    }

    pub fn handle_answer(&mut self, answer: Answer, state: &State, env: &mut Env) {
        match answer {
            Answer::Resumed { link, alive: true } => self.welcome(link, state, env),
            Answer::Resumed { link, alive: false } => self.turn_away(link, env),
            Answer::Synced { link } => self.finish(link, Ok(Response::Done), state, env),
        }
    }

    /// Answers the forwarded request at the head of a connection, and then the reads that waited behind it.
    pub fn finish(&mut self, link: LinkId, result: Result<Response>, state: &State, env: &mut Env) {
        let Some(Queued::Forwarded(xid)) = self.connections.get_mut(link).and_then(|open| open.queue.pop_front())
        else {
            return self.finish_abandoned(link, state, env);
        };
        if let Err(Error::SessionMoved)
        | Ok(Response::Multi(Err(zksim_models::MultiError { error: Error::SessionMoved, .. }))) = result
        {
            return self.close(link, env);
        }
        send(link, ToClient::Reply(xid, self.last_zxid, result), env);
        self.answer_waiting_reads(link, state, env);
    }

    /// A request of `link` is done, though that has closed.
    pub fn finish_abandoned(&mut self, link: LinkId, state: &State, env: &mut Env) {
        let Some(Abandoned { session, requests }) = self.abandoned.get_mut(&link) else { return };
        *requests -= 1;
        if *requests == 0 {
            let session = *session;
            self.abandoned.swap_remove(&link);
            if let Some(&resumed) = self.by_session.get(&session)
                && !self.abandoned.values().any(|it| it.session == session)
            {
                self.answer_waiting_reads(resumed, state, env);
            }
        }
    }

    fn answer_waiting_reads(&mut self, link: LinkId, state: &State, env: &mut Env) {
        let is_local = |queued: &mut Queued| matches!(queued, Queued::Local(..));
        while let Some(Queued::Local(xid, request)) = self.connections[link].queue.pop_front_if(is_local) {
            self.answer_locally(link, xid, request, &state.tree, env);
        }
    }

    pub fn drop_session(&mut self, session: SessionId, env: &mut Env) {
        if let Some(&link) = self.by_session.get(&session) {
            self.close(link, env);
        }
    }

    pub fn close(&mut self, link: LinkId, env: &mut Env) {
        env.net.close(Port::callee(link));
        if let Some(Connection { session, queue, .. }) = self.connections.remove(link) {
            let requests = queue.iter().filter(|queued| matches!(queued, Queued::Forwarded(_))).count();
            if requests > 0 {
                self.abandoned.insert(link, Abandoned { session, requests });
            }
            self.by_session.swap_remove(&session);
            self.watches.forget(link);
            env.record(EventKind::Dropped { server: self.server, session });
        }
    }

    pub fn close_all(&mut self, env: &mut Env) {
        while let Some((_, &link)) = self.by_session.last() {
            self.close(link, env);
        }
        self.abandoned.clear();
        self.touched.clear();
        self.outbox.clear();
    }

    pub fn watched(&self) -> impl Iterator<Item = (SessionId, &NodePath)> {
        self.watches.iter().map(|(link, path)| (self.connections[link].session, path))
    }
}

#[inline]
pub(super) fn send(link: LinkId, message: ToClient, env: &mut Env) {
    let (port, message) = (Port::callee(link), Box::new(message));
    let leaves = if env.processors.is_some() { env.spend_on_sending(port, &message) } else { env.now() };
    env.net.send_at(leaves, port, Payload::ToClient(message));
}

/// As in ZooKeeper, every server can work out a session's password from its id.
fn password_of(session: SessionId) -> Password {
    Password((session.0 as u128).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).to_be_bytes())
}
