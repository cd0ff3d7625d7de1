//! The clients of one of the two systems, and what they see, with all that may differ taken out.

use super::generate::{CLIENTS, Step};
use crate::raw::Connection;
use crate::zookeeper::LONG_TIMEOUT;
use std::net::SocketAddr;
use zksim_models::*;
use zksim_sim::protocol::{Handshake, ToClient, Welcome};

/// What one client saw.
pub type Seen = (usize, ToClient);

pub struct Side {
    addresses: Vec<SocketAddr>,
    clients: Vec<(Connection, Welcome)>,
    /// Every session so far. Its place here stands in for its id.
    sessions: Vec<SessionId>,
    connections: usize,
}

impl Side {
    pub fn new(addresses: &[SocketAddr]) -> Self {
        let mut side = Self { addresses: addresses.into(), clients: Vec::new(), sessions: Vec::new(), connections: 0 };
        side.clients = (0..CLIENTS).map(|_| side.open_session()).collect();
        side
    }

    pub fn take(&mut self, client: usize, step: &Step) -> Vec<Seen> {
        let mut seen = self.catch_up(client);
        match step {
            Step::Calls(requests) => seen.extend(self.calls(client, requests)),
            Step::Reconnect(watches) => {
                let newest = self.clients.iter().map(|(connection, _)| connection.seen).max().unwrap();
                let counter = (newest.0 as u32).saturating_sub(watches.seen.0 as u32);
                assert!(self.resume(client), "the session is alive");
                let watches = WatchSet { seen: Zxid::new(newest.epoch(), counter), ..watches.clone() };
                seen.extend(self.calls(client, &[Request::SetWatches(Box::new(watches))]));
            }
            Step::NewSession => {
                seen.extend(self.drain());
                let mut closing = self.calls(client, &[Request::CloseSession]);
                assert!(!self.resume(client), "the session has ended");
                self.clients[client] = self.open_session();
                closing.extend(self.drain());
                // A session's nodes are deleted in hash order, so only the place of the replies is compared.
                let events = closing.split_mut(|(_, message)| matches!(message, ToClient::Reply(..)));
                events.for_each(|events| events.sort_by_key(|event| format!("{event:?}")));
                seen.extend(closing);
            }
        }
        seen
    }

    /// Collects the events that are on their way to any client.
    pub fn drain(&mut self) -> Vec<Seen> {
        (0..CLIENTS).flat_map(|client| self.calls(client, &[Request::Sync { path: "/".into() }])).collect()
    }

    /// In an ensemble, what a lagging server shows is up to chance.
    fn catch_up(&mut self, client: usize) -> Vec<Seen> {
        if self.addresses.len() > 1 { self.calls(client, &[Request::Sync { path: "/".into() }]) } else { Vec::new() }
    }

    fn calls(&mut self, client: usize, requests: &[Request]) -> Vec<Seen> {
        let connection = &mut self.clients[client].0;
        requests.iter().for_each(|request| connection.send(request));
        let mut messages: Vec<_> = requests.iter().flat_map(|request| connection.receive(request)).collect();
        match messages.last() {
            Some(ToClient::Reply(_, _, Err(Error::AuthFailed))) => {
                assert_eq!(connection.read_frame(), None, "a failed login closes the connection");
                assert!(self.resume(client), "a failed login leaves the session alive");
            }
            last => assert!(matches!(last, Some(ToClient::Reply(..))), "the server hung up on {requests:?}"),
        }
        for message in &mut messages {
            if let ToClient::Reply(_, zxid, result) = message {
                drop_epoch(zxid);
                result.iter_mut().for_each(|response| self.normalise(response));
            }
        }
        messages.into_iter().map(|message| (client, message)).collect()
    }

    fn next_address(&mut self) -> SocketAddr {
        self.connections += 1;
        self.addresses[self.connections % self.addresses.len()]
    }

    fn open_session(&mut self) -> (Connection, Welcome) {
        let (connection, welcome) = Connection::session(self.next_address(), LONG_TIMEOUT);
        self.sessions.push(welcome.session);
        (connection, welcome)
    }

    /// Whether the session was still there.
    fn resume(&mut self, client: usize) -> bool {
        let address = self.next_address();
        let (connection, Welcome { session, password, timeout }) = &mut self.clients[client];
        connection.hang_up();
        *connection = Connection::open(address);
        let handshake = Handshake { last_zxid_seen: Zxid(0), timeout: *timeout, resume: Some((*session, *password)) };
        connection.handshake(handshake).expect("the server answers a handshake").is_some()
    }

    fn normalise(&self, response: &mut Response) {
        match response {
            Response::Created(_, stat) | Response::Stat(stat) | Response::Data(_, stat) | Response::Acls(_, stat) => {
                self.normalise_stat(stat);
            }
            Response::Children(names) => names.sort(),
            Response::Children2(names, stat) => {
                names.sort();
                self.normalise_stat(stat);
            }
            Response::Paths(paths) => paths.sort(),
            Response::Multi(Ok(responses)) => responses.iter_mut().for_each(|response| self.normalise(response)),
            Response::MultiRead(items) => items.iter_mut().flatten().for_each(|response| self.normalise(response)),
            Response::Done | Response::Missing | Response::Count(_) | Response::Multi(Err(_)) => {}
        }
    }

    fn normalise_stat(&self, stat: &mut Stat) {
        assert!(stat.mtime == stat.ctime || (stat.version > 0 && stat.mtime > stat.ctime), "{stat:?}");
        (stat.ctime, stat.mtime) = (stat.ctime.signum(), stat.mtime.signum());
        [&mut stat.czxid, &mut stat.mzxid, &mut stat.pzxid].into_iter().for_each(drop_epoch);
        if let Some(owner) = &mut stat.ephemeral_owner {
            *owner = SessionId(self.sessions.iter().position(|session| session == owner).unwrap() as i64);
        }
    }
}

/// Both systems start empty, so their counters agree. A standalone ZooKeeper has epoch 0.
fn drop_epoch(zxid: &mut Zxid) {
    *zxid = Zxid::new(0, zxid.0 as u32);
}
