//! The clients of one of the two systems, and what they see, with all that may differ taken out.

use super::generate::{CLIENTS, Step};
use crate::raw::{Connection, keep_busy};
use crate::zookeeper::LONG_TIMEOUT;
use std::net::SocketAddr;
use zksim_models::*;
use zksim_sim::protocol::{ToClient, Welcome};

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
        addresses.iter().copied().for_each(keep_busy);
        side.clients = (0..CLIENTS).map(|_| side.open_session()).collect();
        side
    }

    pub fn take(&mut self, client: usize, step: &Step) -> Vec<Seen> {
        let mut seen = if self.addresses.len() > 1 { self.catch_up(client) } else { Vec::new() };
        match step {
            Step::Calls(requests) => seen.extend(self.calls(client, requests)),
            Step::Reconnect(watches) => {
                let newest = self.newest();
                let counter = (newest.0 as u32).saturating_sub(watches.seen.0 as u32);
                self.resume(client);
                seen.extend(self.catch_up(client));
                let watches = WatchSet { seen: Zxid::new(newest.epoch(), counter), ..watches.clone() };
                seen.extend(self.calls(client, &[Request::SetWatches(Box::new(watches))]));
            }
            Step::NewSession => {
                seen.extend(self.drain());
                let mut closing = self.calls(client, &[Request::CloseSession]);
                let ended = self.clients[client].1;
                self.clients[client] = self.open_session();
                closing.extend(self.drain());
                // A server that has yet to apply the close may hang up instead of answering.
                assert_eq!(Connection::resume(self.next_address(), ended, Zxid(0)).1.flatten(), None);
                // A session's nodes are deleted in hash order.
                let events = closing.split_mut(|(_, message)| matches!(message, ToClient::Reply(..)));
                events.for_each(|events| events.sort_by_key(|event| format!("{event:?}")));
                seen.extend(closing);
            }
        }
        for (_, message) in &mut seen {
            if let ToClient::Event(_, Some(cause)) = message {
                drop_epoch(cause);
            }
        }
        seen
    }

    fn drain(&mut self) -> Vec<Seen> {
        (0..CLIENTS).flat_map(|client| self.catch_up(client)).collect()
    }

    /// Waits until the client's server has every write, and collects the events that are on their way.
    /// A sync would not do: on a real leader it can overtake a commit that a follower has already shown.
    fn catch_up(&mut self, client: usize) -> Vec<Seen> {
        let (newest, mut events) = (self.newest(), Vec::new());
        loop {
            let mut messages = self.clients[client].0.exchange(&Request::Ping);
            let Some(ToClient::Reply(_, zxid, _)) = messages.pop() else { panic!("the server hung up on a ping") };
            events.extend(messages.into_iter().map(|event| (client, event)));
            if zxid >= newest {
                return events;
            }
        }
    }

    fn newest(&self) -> Zxid {
        self.clients.iter().map(|(connection, _)| connection.seen).max().unwrap()
    }

    fn calls(&mut self, client: usize, requests: &[Request]) -> Vec<Seen> {
        let connection = &mut self.clients[client].0;
        requests.iter().for_each(|request| connection.send(request));
        let mut messages: Vec<_> = requests.iter().flat_map(|request| connection.receive(request)).collect();
        match messages.last() {
            Some(ToClient::Reply(_, _, Err(Error::AuthFailed | Error::Unimplemented))) => {
                assert_eq!(connection.read_frame(), None, "a failed login or a lone check closes the connection");
                self.resume(client);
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
        let (mut connection, welcome) = Connection::session(self.next_address(), LONG_TIMEOUT);
        connection.exchange(&Request::Ping);
        self.sessions.push(welcome.session);
        (connection, welcome)
    }

    fn resume(&mut self, client: usize) {
        let address = self.next_address();
        let (old, welcome) = &mut self.clients[client];
        old.hang_up();
        let (mut connection, answer) = Connection::resume(address, *welcome, Zxid(0));
        assert_eq!(answer, Some(Some(*welcome)));
        connection.seen = old.seen;
        *old = connection;
    }

    fn normalise(&self, response: &mut Response) {
        match response {
            Response::Created(_, stat) | Response::Stat(stat) | Response::Data(_, stat) => self.normalise_stat(stat),
            Response::Acls(acls, stat) => {
                // An `auth` entry becomes the connection's logins, in hash order.
                let mut entries: Vec<_> = acls.iter().cloned().collect();
                let runs = entries.chunk_by_mut(|a, b| a.scheme == b.scheme && a.permissions == b.permissions);
                runs.for_each(|run| run.sort_by(|a, b| a.id.cmp(&b.id)));
                *acls = entries.into();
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
