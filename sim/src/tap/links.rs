//! Opens, uses and closes a client's link, and records each call and watch event on it.

use super::{Observed, Reader};
use crate::{
    Moment,
    net::{LinkId, Payload, Port},
    protocol::{ToClient, ToServer},
    wire,
    world::Env,
};
use rustc_hash::FxBuildHasher;
use std::{collections::VecDeque, hash::BuildHasher};
use zksim_models::{
    Error, NodePath, Op, Request, Response, Result, SessionId, SessionState, WatchKind, WatchedEvent, Xid, Zxid,
    history::{ClientId, EventKind, NodeId, Pending, ServerId, Time},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CallKind {
    Read,
    Watch,
    RemoveWatches,
    Write,
    CloseSession,
}

/// A request that has not been answered.
#[derive(Debug)]
struct Call {
    session: SessionId,
    xid: Xid,
    kind: CallKind,
    shape: wire::ReplyShape,
}

#[derive(Debug)]
pub(super) struct TappedLink {
    pub client: ClientId,
    pub server: ServerId,
    pub reader: Reader,
    /// Zero until the handshake or its answer names one.
    pub session: SessionId,
    pub is_welcomed: bool,
    /// Whether the client was the last to speak.
    is_unanswered: bool,
    calls: VecDeque<Call>,
    /// What those of the calls that remove watches remove.
    removals: VecDeque<(NodePath, WatchKind)>,
    /// Logins are answered out of turn.
    logins: Vec<Xid>,
}

impl TappedLink {
    pub fn pending(&self) -> Option<Pending> {
        if self.is_welcomed { self.calls.front().map(|_| Pending::Reply) } else { Some(Pending::Connection) }
    }

    /// Whether the client has said that it no longer wants such an event.
    fn has_lost_interest(&self, event: &WatchedEvent) -> bool {
        self.removals.iter().any(|(path, kind)| *path == event.path && kind.hears(event.event_type))
            || self.calls.back().is_some_and(|call| call.kind == CallKind::CloseSession)
    }
}

impl Env {
    pub fn dial(&mut self, client: ClientId, server: ServerId, reader: Reader) -> LinkId {
        let link = self.net.open(NodeId::Client(client), NodeId::Server(server)).link;
        let (session, calls, removals, logins) = Default::default();
        self.tap.links.insert(
            link,
            TappedLink {
                client,
                server,
                reader,
                session,
                is_welcomed: false,
                is_unanswered: false,
                calls,
                removals,
                logins,
            },
        );
        let process = &mut self.tap.processes[client.index()];
        process.links.push(link);
        process.server = Some(server);
        link
    }

    #[inline]
    pub fn send_to_server(&mut self, link: LinkId, message: ToServer) {
        self.send_to_server_at(self.now(), link, message);
    }

    /// Sends a message that has left in full only at `sent`.
    #[inline]
    pub fn send_to_server_at(&mut self, sent: Time, link: LinkId, message: ToServer) {
        let Some(tapped) = self.tap.links.get_mut(link) else { return };
        tapped.is_unanswered = true;
        let message = Box::new(message);
        match &*message {
            ToServer::Handshake(handshake) => {
                tapped.session = handshake.resume.unwrap_or_default().0;
                self.tap.processes[tapped.client.index()].zxid_offered = handshake.last_zxid_seen;
            }
            ToServer::Request(_, Request::Ping | Request::SetWatches(_)) => {}
            ToServer::Request(xid, login @ Request::Auth { .. }) => {
                tapped.logins.push(*xid);
                let (client, session) = (tapped.client, tapped.session);
                if self.tap.processes[client.index()].logins.insert(FxBuildHasher.hash_one(login)) {
                    self.record(EventKind::Login { client, session });
                }
            }
            ToServer::Request(xid, request) => self.called(link, *xid, request),
        }
        self.net.send_at(sent, Port::caller(link), Payload::ToServer(message));
    }

    #[inline]
    fn called(&mut self, link: LinkId, xid: Xid, request: &Request) {
        let (now, tapped, recorder) = (self.net.now, &mut self.tap.links[link], &mut self.recorder);
        let (client, session) = (tapped.client, tapped.session);
        let kind = match request {
            Request::CloseSession => CallKind::CloseSession,
            Request::Read { watch: true, .. } | Request::AddWatch { .. } => CallKind::Watch,
            Request::RemoveWatches { path, kind } => {
                tapped.removals.push_back((path.clone(), *kind));
                CallKind::RemoveWatches
            }
            _ if request.is_write() => CallKind::Write,
            _ => CallKind::Read,
        };
        tapped.calls.push_back(Call { session, xid, kind, shape: wire::ReplyShape::of(request) });
        let process = &mut self.tap.processes[client.index()];
        (process.asked_at, process.asked_about) = (now, request.path().cloned());
        if let Some(session) = process.session(session) {
            session.next_xid = Xid(xid.0.saturating_add(1));
            session.is_closing |= kind == CallKind::CloseSession;
        }
        recorder.digest(request);
        recorder.traffic.requests += 1;
        recorder.detail(now, || EventKind::Call { client, session, xid, request: Box::new(request.clone()) });
        if let Some(chains) = &mut self.tap.chains {
            chains.sent(now, client, (session, xid), request);
        }
        self.tap.steps += 1;
        if recorder.awaited != 0 {
            let has = |test: fn(&Op) -> bool| request.ops().iter().any(test);
            recorder.moment(Moment::Step, client);
            recorder.moment(if request.is_write() { Moment::WriteSent } else { Moment::ReadSent }, client);
            if has(|op| matches!(op, Op::Create { .. })) {
                recorder.moment(Moment::CreateSent, client);
            }
            if has(|op| matches!(op, Op::Delete { .. })) {
                recorder.moment(Moment::DeleteSent, client);
            }
        }
    }

    /// A request fails before it has had a connection to go out on, so only its client can tell of it.
    pub fn record_unsent(&mut self, client: ClientId, session: SessionId, xid: Xid, request: Request, error: Error) {
        self.recorder.detail(self.net.now, || EventKind::Call { client, session, xid, request: Box::new(request) });
        self.recorder.detail(self.net.now, || EventKind::Return { client, session, xid, result: Box::new(Err(error)) });
    }

    /// Takes in what has arrived at a client, and says who is to get it. No message means that the link has closed.
    #[inline]
    pub fn receive(&mut self, link: LinkId, payload: Payload) -> Option<(Reader, Option<Box<ToClient>>)> {
        let tapped = self.tap.links.get_mut(link)?;
        tapped.is_unanswered = false;
        let (client, session, server, reader) = (tapped.client, tapped.session, tapped.server, tapped.reader);
        let Payload::ToClient(message) = payload else {
            self.close_link(link);
            return Some((reader, None));
        };
        match &*message {
            ToClient::Reply(xid, _, result)
                if let Some(call) = tapped.calls.front().filter(|call| call.xid == *xid) =>
            {
                let bytes = wire::reply_size(result, &call.shape);
                // Other clients have limits of their own.
                if bytes > self.config.max_frame_bytes + wire::PREFIX_BYTES && matches!(reader, Reader::SimClient(_)) {
                    let what =
                        result.as_ref().map_or_else(Error::to_string, |response| format!("a reply with {response}"));
                    self.record_oversized(NodeId::Client(client), what, bytes - wire::PREFIX_BYTES);
                    self.close_link(link);
                    return Some((reader, None));
                }
                self.recorder.traffic.reply_bytes += bytes as u64;
                self.answered(link, result);
            }
            ToClient::Reply(xid, _, result) => {
                let login =
                    tapped.logins.iter().position(|login| login == xid).map(|place| tapped.logins.remove(place));
                if login.is_some() && result.is_err() {
                    self.enter(client, session, SessionState::AuthFailed, Some(server));
                }
            }
            ToClient::Event(event, cause) => self.notified(link, event, *cause),
            ToClient::Welcome(Some(welcome)) => self.welcomed(link, welcome),
            ToClient::Welcome(None) => self.turned_away(client, session, server),
        }
        Some((reader, Some(message)))
    }

    #[inline]
    fn answered(&mut self, link: LinkId, result: &Result<Response>) {
        let (now, tapped) = (self.net.now, &mut self.tap.links[link]);
        let Some(Call { session, xid, kind, .. }) = tapped.calls.pop_front() else { return };
        let client = tapped.client;
        if kind == CallKind::RemoveWatches {
            tapped.removals.pop_front();
        }
        if let Some(chains) = &mut self.tap.chains {
            chains.answered(now, client, (session, xid));
        }
        self.tap.steps += 1;
        if self.recorder.awaited != 0 {
            let moment = match kind {
                CallKind::Write | CallKind::CloseSession => Moment::WriteAnswered,
                CallKind::Read | CallKind::RemoveWatches => Moment::ReadAnswered,
                CallKind::Watch => Moment::WatchSet,
            };
            self.recorder.moment(Moment::Step, client);
            self.recorder.moment(moment, client);
        }
        self.recorder.detail(now, || EventKind::Return { client, session, xid, result: Box::new(result.clone()) });
        if kind == CallKind::CloseSession {
            self.enter(client, session, SessionState::Closed, None);
        }
    }

    fn notified(&mut self, link: LinkId, event: &WatchedEvent, cause: Option<Zxid>) {
        self.recorder.traffic.notifications += 1;
        self.recorder.traffic.reply_bytes += wire::event_size(event) as u64;
        let tapped = &self.tap.links[link];
        if tapped.has_lost_interest(event) {
            return;
        }
        let client = tapped.client;
        if let (Some(chains), Some(cause)) = (&mut self.tap.chains, cause) {
            chains.notified(self.net.now, client, cause);
        }
        self.tap.steps += 1;
        self.recorder.moment(Moment::Notified, client);
        self.recorder.moment(Moment::Step, client);
        self.record(EventKind::Notified { client, event: event.clone(), cause });
    }

    /// The client closes a link, if that has not closed already.
    pub fn hang_up(&mut self, link: LinkId) {
        let Some(tapped) = self.tap.links.get(link) else { return };
        let is_given_up =
            self.tap.processes[tapped.client.index()].session(tapped.session).is_some_and(|it| !it.is_open());
        if tapped.is_unanswered && !is_given_up {
            self.recorder.last_timeout = self.now();
        }
        self.close_link(link);
    }

    fn close_link(&mut self, link: LinkId) {
        self.net.close(Port::caller(link));
        let Some(TappedLink { client, session: id, calls, .. }) = self.tap.links.remove(link) else { return };
        let process = &mut self.tap.processes[client.index()];
        process.links.retain(|other| *other != link);
        let session = process.session(id).filter(|session| session.link == link);
        let (state, error) = match &session {
            Some(session) if !session.is_open() => (SessionState::Closed, Error::SessionExpired),
            _ => (SessionState::Disconnected, Error::ConnectionLoss),
        };
        let had_session = session.is_some();
        for Call { session, xid, .. } in calls {
            self.recorder.detail(self.net.now, || EventKind::Return {
                client,
                session,
                xid,
                result: Box::new(Err(error)),
            });
        }
        if had_session {
            self.enter(client, id, state, None);
        }
        self.note_vacancy(client);
    }

    /// The process died at `time_of_death`. Its sockets close, and it knows nothing any more.
    pub fn abort_links(&mut self, client: ClientId, time_of_death: Time) {
        let Observed { links, server, .. } = std::mem::take(&mut self.tap.processes[client.index()]);
        self.tap.processes[client.index()].server = server;
        for link in links {
            self.tap.links.remove(link);
            self.net.abort(Port::caller(link), time_of_death);
        }
    }
}
