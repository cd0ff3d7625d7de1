//! One session's connection to the ensemble, behaving as ZooKeeper's Java client does.

use super::{
    ConnectionId,
    calls::{CallId, Calls},
    handle::Owner,
    hosts::{Hosts, Search},
    watches::{WatcherId, Watches},
};
use crate::{
    net::LinkId,
    protocol::{Handshake, NO_ZXID, Password, ToClient, ToServer, Welcome},
    server::Availability,
    tap::Reader,
    world::Env,
};
use slab::Slab;
use std::{sync::Weak, task::Waker, time::Duration};
use zksim_models::{
    AclCache, Error, Request, Session, SessionId, SessionState, Set, Xid,
    history::{ClientId, ServerId, Time},
};

const MAX_PING_INTERVAL: Duration = Duration::from_secs(10);

/// What a connection borrows from its process. All of a connection's times are on that process's clock.
pub(super) struct Local<'a> {
    pub now: Time,

    pub env: &'a mut Env,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    Resting { until: Time },
    Handshaking { link: LinkId, until: Time },
    Open { link: LinkId },
    Over,
}

#[derive(Debug)]
pub(crate) struct Connection {
    id: ConnectionId,
    pub client: ClientId,
    /// Its id is zero until a server has opened it.
    pub session: Session,

    /// What its handles share, unless its process keeps it open for good.
    pub(super) owner: Weak<Owner>,
    pub(super) calls: Calls,
    pub(super) watches: Watches,
    pub(super) session_waiters: Slab<Option<Waker>>,
    phase: Phase,
    hosts: Hosts,
    /// Set while its session is one that only a read-only server knows.
    search: Option<Search>,
    password: Password,
    /// When a server last sent it something, or accepted its socket.
    heard_at: Time,
    sent_at: Time,
    /// Requests made while there was no connection.
    unsent: Vec<(Xid, Request)>,
    logins: Vec<Request>,
    /// How many of the first logins a server has accepted.
    accepted_logins: usize,
    pub(super) acls: AclCache,
    is_closing: bool,
}

impl Connection {
    pub(super) fn new(id: ConnectionId, client: ClientId, hosts: Hosts, timeout: Duration) -> Self {
        Self {
            id,
            client,
            session: Session { id: SessionId(0), state: SessionState::Disconnected, timeout, changes: 0 },

            owner: Weak::new(),
            calls: Calls::new(),
            watches: Watches::default(),
            session_waiters: Slab::new(),
            phase: Phase::Over,
            hosts,
            search: None,
            password: Password::default(),
            heard_at: Time(0),
            sent_at: Time(0),
            unsent: Vec::new(),
            logins: Vec::new(),
            accepted_logins: 0,
            acls: AclCache::default(),
            is_closing: false,
        }
    }

    /// The logins that the next session gets.
    pub(super) fn lasting_logins(&self) -> Vec<Request> {
        let accepted = self.logins[..self.accepted_logins].iter().filter(|login| login.is_lasting_login());
        accepted.collect::<Set<_>>().into_iter().cloned().collect()
    }

    pub(super) fn inherit_logins(&mut self, logins: Vec<Request>) {
        logins.iter().for_each(|_| self.calls.inherit_login());
        (self.accepted_logins, self.logins) = (logins.len(), logins);
    }

    fn link(&self) -> Option<LinkId> {
        if let Phase::Handshaking { link, .. } | Phase::Open { link } = self.phase { Some(link) } else { None }
    }

    pub fn server(&self) -> ServerId {
        self.hosts.current()
    }

    /// Whether a server has ever opened its session.
    fn has_begun(&self) -> bool {
        self.session.id != SessionId(0)
    }

    pub fn is_over(&self) -> bool {
        self.is_closing || self.session.state.is_terminal()
    }

    pub(super) fn deadline(&self) -> Time {
        match self.phase {
            Phase::Resting { until } | Phase::Handshaking { until, .. } => until,
            Phase::Open { .. } => self.gives_up_at().min(self.pings_at()).min(self.searches_at()),
            Phase::Over => Time::NEVER,
        }
    }

    fn gives_up_at(&self) -> Time {
        self.heard_at + self.session.timeout * 2 / 3
    }

    /// The Java client looks at this only before it dials, and when a handshake times out.
    fn is_overdue(&self, now: Time) -> bool {
        self.has_begun() && now >= self.heard_at + self.session.timeout * 4 / 3
    }

    fn searches_at(&self) -> Time {
        self.search.as_ref().map_or(Time::NEVER, |search| search.due)
    }

    fn pings_at(&self) -> Time {
        self.sent_at + MAX_PING_INTERVAL.min(self.session.timeout / 3)
    }

    /// Sends a request, or keeps it until the next try at connecting is over.
    #[inline]
    pub(super) fn submit(&mut self, request: Request, local: &mut Local) -> (CallId, Option<WatcherId>) {
        let (xid, call, watcher) = self.calls.begin(&request, &mut self.watches);
        self.acls.observe(&request);

        match (self.phase, &request) {
            (Phase::Open { link }, _) => {
                self.is_closing |= matches!(request, Request::CloseSession);
                if xid == Xid::AUTH {
                    self.logins.push(request.clone());
                }
                self.send(link, xid, request, local);
            }
            (_, Request::CloseSession) => {
                local.env.give_up_session(self.client, self.session.id);
                self.end(SessionState::Closed, local.env);
            }
            (_, Request::Auth { .. }) => self.logins.push(request),
            _ => self.unsent.push((xid, request)),
        }
        (call, watcher)
    }

    #[inline]
    fn send(&mut self, link: LinkId, xid: Xid, request: Request, local: &mut Local) {
        self.sent_at = local.now;
        local.env.send_to_server(link, ToServer::Request(xid, request));
    }

    /// Asks the server to remove the watches that have lost their last watcher.
    #[inline]
    pub(super) fn send_removals(&mut self, local: &mut Local) {
        while let Some(request) = self.watches.removals.pop() {
            if matches!(self.phase, Phase::Open { .. }) && !self.is_closing {
                let (call, _) = self.submit(request, local);
                self.calls.abandon(call);
            }
        }
    }

    #[inline]
    pub(super) fn handle_message(&mut self, message: Option<Box<ToClient>>, local: &mut Local) {
        let Some(message) = message else { return self.lose_server(local) };
        self.heard_at = local.now;
        let env = &mut *local.env;
        match *message {
            ToClient::Reply(Xid::PING | Xid::SET_WATCHES, ..) => {}
            ToClient::Reply(Xid::AUTH, _, result) => {
                let failed = result.is_err();
                self.calls.login_answered(result, env);
                if failed {
                    self.end(SessionState::AuthFailed, env);
                } else {
                    self.accepted_logins = self.accepted_logins.max(self.calls.logins_answered);
                }
            }
            ToClient::Reply(xid, NO_ZXID, result) => self.calls.refused(xid, result, &mut self.watches, env),
            ToClient::Reply(xid, zxid, result) => {
                self.calls.answered(xid, zxid, result, self.search.is_some(), &mut self.watches, env);
                if self.is_closing && self.calls.is_idle() {
                    self.end(SessionState::Closed, env);
                }
            }
            ToClient::Event(event, cause) => {
                env.recorder.uphold(env.net.now, cause.map_or(Ok(()), |cause| self.calls.monitor.event(cause)));
                self.watches.fire(&event, env);
            }
            ToClient::Welcome(Some(welcome)) => self.establish(welcome, local),
            ToClient::Welcome(None) => self.end(SessionState::Expired, env),
        }
        self.send_removals(local);
    }

    pub(super) fn handle_timeout(&mut self, local: &mut Local) {
        if self.deadline() <= local.now {
            match self.phase {
                Phase::Resting { .. } | Phase::Handshaking { .. } if self.is_overdue(local.now) => {
                    local.env.expire_unheard(self.client, self.session.id);
                    self.end(SessionState::Expired, local.env);
                }
                Phase::Resting { .. } => self.dial(local),
                Phase::Open { .. } if self.searches_at() <= local.now => self.look_for_a_quorum(local),
                Phase::Open { link } if local.now < self.gives_up_at() => {
                    self.send(link, Xid::PING, Request::Ping, local)
                }
                _ => self.lose_server(local),
            }
        }
    }

    /// Asks the next server whether it takes writes, and if so leaves for it.
    fn look_for_a_quorum(&mut self, local: &mut Local) {
        let Some(search) = &mut self.search else { return };
        let server = self.hosts.ask_next(search, local.now);
        if local.env.availability_to(self.client, server) == Availability::ReadWrite {
            self.lose_server(local);
            self.hosts.turn_to(server);
        }
    }

    pub(super) fn dial(&mut self, local: &mut Local) {
        let env = &mut *local.env;
        let link = env.dial(self.client, self.hosts.current(), Reader::SimClient(self.id));
        if env.availability_to(self.client, self.hosts.current()) != Availability::Down {
            self.heard_at = local.now;
        }
        let handshake = Handshake {
            last_zxid_seen: self.calls.monitor.last_zxid,
            timeout: env.config.session_timeout,
            resume: (self.has_begun() && self.search.is_none()).then_some((self.session.id, self.password)),
            allows_read_only: env.config.read_only,
        };
        env.send_to_server(link, ToServer::Handshake(handshake));
        self.phase = Phase::Handshaking { link, until: local.now + self.session.timeout / env.config.servers as u32 };
    }

    fn establish(&mut self, welcome: Welcome, local: &mut Local) {
        let Some(link) = self.link() else { return };
        (self.session.id, self.session.timeout, self.password) = (welcome.session, welcome.timeout, welcome.password);
        (self.phase, self.sent_at) = (Phase::Open { link }, local.now);
        self.search = welcome.is_read_only.then(|| self.hosts.start_search(local.now));
        self.hosts.mark_good();
        self.calls.logins_answered = 0;
        let logins = self.logins.clone().into_iter().map(|login| (Xid::AUTH, login));
        let watches = self.watches.restore(self.calls.monitor.last_zxid, local.env.config.set_watches_bytes);
        let watches = watches.into_iter().map(|watches| (Xid::SET_WATCHES, Request::SetWatches(Box::new(watches))));
        for (xid, request) in logins.chain(watches).chain(std::mem::take(&mut self.unsent)) {
            self.send(link, xid, request, local);
        }
        self.enter(welcome.state(), local.env);
        local.env.processes.ready(self.client);
    }

    fn lose_server(&mut self, local: &mut Local) {
        if self.is_closing {
            return self.end(SessionState::Closed, local.env);
        }
        self.hang_up(Error::ConnectionLoss, local.env);
        self.enter(SessionState::Disconnected, local.env);
        self.phase = Phase::Resting {
            until: local.now + self.hosts.advance(&mut local.env.processes[self.client].connection_rng),
        };
    }

    fn end(&mut self, state: SessionState, env: &mut Env) {
        self.hang_up(Error::SessionExpired, env);
        self.calls.fail_logins(env);
        self.watches.wake_all(env);
        self.enter(state, env);
    }

    /// Its process has died, or the run is over.
    pub(super) fn die(&mut self) {
        (self.phase, self.session.state) = (Phase::Over, SessionState::Closed);
    }

    fn hang_up(&mut self, error: Error, env: &mut Env) {
        self.link().into_iter().for_each(|link| env.hang_up(link));
        self.phase = Phase::Over;
        for (xid, request) in self.unsent.drain(..) {
            env.record_unsent(self.client, self.session.id, xid, request, error);
        }
        self.calls.fail_all(error, &mut self.watches, env);
    }

    fn enter(&mut self, state: SessionState, env: &mut Env) {
        if std::mem::replace(&mut self.session.state, state) != state {
            self.session.changes += 1;
            self.session_waiters.iter_mut().for_each(|(_, waker)| env.wake(waker.take()));
        }
    }
}
