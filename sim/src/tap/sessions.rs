//! What a process knows of its sessions, as far as its links show it.

use super::{Observed, Reader};
use crate::{Moment, client::ConnectionId, net::LinkId, world::Env};
use zksim_models::{
    SessionId, SessionState, Xid, Zxid,
    history::{Change, ClientId, EventKind, ServerId, Txn},
};

#[derive(Debug)]
pub(crate) struct TappedSession {
    pub id: SessionId,
    /// The link on which it was last welcomed, with that link's server and reader.
    pub(super) link: LinkId,
    server: ServerId,
    reader: Reader,
    state: SessionState,
    /// Its later requests have at least this xid.
    pub next_xid: Xid,
    #[cfg(feature = "serve")]
    pub timeout: std::time::Duration,
    pub(super) is_closing: bool,
    /// Whether the ensemble has ended it, which its client may not know, or has never heard of it.
    pub(super) has_ended: bool,
}

impl TappedSession {
    /// Whether its client may still use it.
    pub fn is_open(&self) -> bool {
        !self.is_closing && !self.state.is_terminal()
    }

    pub fn is_connected(&self) -> bool {
        self.state == SessionState::Connected
    }

    pub(super) fn host(&self) -> Option<ServerId> {
        (self.is_connected() || self.state == SessionState::ReadOnly).then_some(self.server)
    }

    /// Its connection, if it is a `SimClient`'s.
    pub fn connection(&self) -> Option<ConnectionId> {
        if let Reader::SimClient(connection) = self.reader { Some(connection) } else { None }
    }
}

impl Observed {
    #[inline]
    pub(super) fn session(&mut self, id: SessionId) -> Option<&mut TappedSession> {
        self.sessions.iter_mut().rfind(|session| session.id == id)
    }

    /// The sessions of whose end it has not learnt.
    pub fn sessions(&self) -> impl DoubleEndedIterator<Item = &TappedSession> {
        self.sessions.iter().filter(|session| !session.state.is_terminal())
    }

    /// Its latest session. One that it has closed gives way to an earlier one that is still open.
    #[inline]
    pub fn newest(&self) -> Option<&TappedSession> {
        let newest = self.sessions.iter().rfind(|session| session.id == self.newest)?;
        let was_closed = newest.is_closing || newest.state == SessionState::Closed;
        was_closed.then(|| self.sessions().rfind(|session| session.is_open())).flatten().or(Some(newest))
    }

    /// How often it has lost a connection, or `None` while it lacks one.
    pub fn disconnects(&self) -> Option<u64> {
        let is_sound = self.newest().is_some_and(|it| it.is_connected() && !it.is_closing)
            && self.sessions().all(TappedSession::is_connected);
        is_sound.then_some(self.disconnects)
    }

    /// Whether it has no link, and no session that it could resume.
    #[cfg(feature = "serve")]
    pub fn is_vacant(&self) -> bool {
        self.links.is_empty() && self.sessions().all(|session| session.has_ended)
    }
}

impl Env {
    /// Makes the latest session of a `SimClient` that is still open the process's newest. False if there is none.
    pub fn fall_back(&mut self, client: ClientId) -> bool {
        let process = &mut self.tap.processes[client.index()];
        let open = process.sessions().rfind(|session| session.is_open() && session.connection().is_some());
        open.map(|session| session.id).map(|id| process.newest = id).is_some()
    }

    pub(super) fn welcomed(&mut self, link: LinkId, welcome: &crate::protocol::Welcome) {
        let (tapped, id) = (&mut self.tap.links[link], welcome.session);
        (tapped.session, tapped.is_welcomed) = (id, true);
        let (client, server, reader) = (tapped.client, tapped.server, tapped.reader);
        let process = &mut self.tap.processes[client.index()];
        if let Some(session) = process.session(id) {
            (session.link, session.server, session.is_closing) = (link, server, false);
            self.recorder.moment(Moment::Reconnected, client);
        } else {
            process.newest = id;
            process.sessions.push(TappedSession {
                id,
                link,
                server,
                reader,
                state: SessionState::Disconnected,
                next_xid: Xid(1),
                #[cfg(feature = "serve")]
                timeout: welcome.timeout,
                is_closing: false,
                has_ended: self.tap.ended_unseen.swap_remove(&id) || welcome.is_read_only,
            });
            self.tap.owners.insert(id, client);
            self.give_up_replaced_sessions(client);
        }
        self.tap.processes[client.index()].zxid_offered = Zxid(0);
        self.enter(client, id, welcome.state(), Some(server));
    }

    /// A server has refused to resume a session. One that is connected elsewhere was asked for with a wrong password.
    pub(super) fn turned_away(&mut self, client: ClientId, id: SessionId, server: ServerId) {
        if self.tap.processes[client.index()].session(id).is_some_and(|session| !session.is_connected()) {
            self.recorder.last_timeout = self.now();
            self.enter(client, id, SessionState::Expired, Some(server));
        }
    }

    /// A client has reached no server for so long that it takes its session to have expired.
    pub fn expire_unheard(&mut self, client: ClientId, id: SessionId) {
        self.recorder.last_timeout = self.now();
        self.enter(client, id, SessionState::Expired, None);
    }

    /// A client closes a session while it has no connection, so no server can be told.
    pub fn give_up_session(&mut self, client: ClientId, id: SessionId) {
        self.enter(client, id, SessionState::Closed, None);
    }

    /// Other clients do not say when they give a session up. One that has ended and been replaced is taken to be.
    fn give_up_replaced_sessions(&mut self, client: ClientId) {
        let process = &self.tap[client];
        // A `SimClient` keeps its connection when it leaves a read-only session for a new one.
        let newest = process.newest().and_then(TappedSession::connection);
        let is_replaced = |it: &&TappedSession| {
            let says_so_itself = it.connection().is_some() && it.connection() != newest;
            it.has_ended && it.id != process.newest && !says_so_itself && it.state == SessionState::Disconnected
        };
        for id in process.sessions().filter(is_replaced).map(|session| session.id).collect::<Vec<_>>() {
            self.give_up_session(client, id);
        }
    }

    pub(super) fn enter(&mut self, client: ClientId, id: SessionId, state: SessionState, server: Option<ServerId>) {
        let process = &mut self.tap.processes[client.index()];
        let Some(session) = process.session(id).filter(|it| it.state != state && !it.state.is_terminal()) else {
            return;
        };
        session.state = state;
        let server = server.unwrap_or(session.server);
        let is_spent = |it: &mut TappedSession| it.state.is_terminal() && it.id != process.newest;
        for spent in process.sessions.extract_if(.., is_spent).filter(|it| it.has_ended) {
            self.tap.owners.swap_remove(&spent.id);
        }
        if state.is_terminal() {
            process.zxid_offered = Zxid(0);
        }
        if state == SessionState::Disconnected {
            process.disconnects += 1;
            self.tap.disconnects += 1;
            self.recorder.moment(Moment::Disconnected, client);
        }
        self.recorder.has_news = true;
        self.record(EventKind::Session { client, session: id, state, server });
    }

    /// The ensemble has committed `txn`.
    #[inline]
    pub fn committed(&mut self, txn: &Txn) {
        if let Some(chains) = &mut self.tap.chains {
            chains.committed(txn.zxid, (txn.session, txn.xid));
        }
        if self.recorder.awaited != 0 && !txn.changes().is_empty() {
            let owner = self.tap.owner(txn.session);
            self.recorder.moment(Moment::WriteCommitted, owner);
            if txn.changes().iter().any(|change| matches!(change, Change::Create { .. })) {
                self.recorder.moment(Moment::CreateCommitted, owner);
            }
            if txn.changes().iter().any(|change| matches!(change, Change::Delete { .. })) {
                self.recorder.moment(Moment::DeleteCommitted, owner);
            }
        }
        if txn.ends_session() {
            let Some(client) = self.tap.owner(txn.session) else {
                self.tap.ended_unseen.insert(txn.session);
                return;
            };
            match self.tap.processes[client.index()].session(txn.session) {
                Some(session) => session.has_ended = true,
                None => _ = self.tap.owners.swap_remove(&txn.session),
            }
            self.give_up_replaced_sessions(client);
            self.note_vacancy(client);
        }
    }

    #[cfg_attr(not(feature = "serve"), expect(unused_variables))]
    pub(super) fn note_vacancy(&mut self, client: ClientId) {
        #[cfg(feature = "serve")]
        if self.processes[client].library == crate::process::Library::Own && self.tap[client].is_vacant() {
            self.tap.vacated.insert(client);
        }
    }
}
