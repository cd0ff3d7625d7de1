//! A client that checks nothing, retries nothing and shows every frame.

use crate::zookeeper::LONG_TIMEOUT;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Duration;
use zksim_models::{Request, Response, Result, Xid, Zxid};
use zksim_sim::protocol::{Handshake, ToClient, Welcome};
use zksim_sim::wire;

const PATIENCE: Duration = Duration::from_secs(20);

pub fn four_letter_word(address: SocketAddr, word: &str) -> io::Result<String> {
    let mut socket = TcpStream::connect(address)?;
    // A ZooKeeper that is still starting may accept a connection and never answer it.
    socket.set_read_timeout(Some(Duration::from_secs(5)))?;
    socket.write_all(word.as_bytes())?;
    io::read_to_string(socket)
}

/// Pings a server until it goes away. Until other traffic comes, a real ensemble now and then leaves a request
/// unanswered. That may be one of these pings, so none waits for the answer to the last.
pub fn keep_busy(address: SocketAddr) {
    let (Connection { mut socket, .. }, _) = Connection::session(address, LONG_TIMEOUT);
    let (mut requests, mut ping) = (socket.get_ref().try_clone().unwrap(), Vec::new());
    wire::encode_request(&mut ping, Xid::PING, &Request::Ping);
    std::thread::spawn(move || io::copy(&mut socket, &mut io::sink()));
    std::thread::spawn(move || {
        while requests.write_all(&ping).is_ok() {
            std::thread::sleep(Duration::from_millis(20));
        }
    });
}

pub struct Connection {
    socket: BufReader<TcpStream>,
    xid: i32,
    /// The last zxid in a reply.
    pub seen: Zxid,
}

impl Connection {
    pub fn open(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { socket: BufReader::new(socket), xid: 0, seen: Zxid(0) }
    }

    /// Opens a connection with a new session.
    pub fn session(address: SocketAddr, timeout: Duration) -> (Self, Welcome) {
        let mut connection = Self::open(address);
        let welcome =
            connection.handshake(Handshake { last_zxid_seen: Zxid(0), timeout, resume: None, allows_read_only: false });
        (connection, welcome.flatten().expect("the server grants a session"))
    }

    pub fn resume(address: SocketAddr, welcome: Welcome, last_zxid_seen: Zxid) -> (Self, Option<Option<Welcome>>) {
        let mut connection = Self::open(address);
        let resume = Some((welcome.session, welcome.password));
        let answer = connection.handshake(Handshake {
            last_zxid_seen,
            timeout: welcome.timeout,
            resume,
            allows_read_only: false,
        });
        (connection, answer)
    }

    /// The outer `None` means that the server closed the connection.
    fn handshake(&mut self, handshake: Handshake) -> Option<Option<Welcome>> {
        let mut frame = Vec::new();
        wire::encode_handshake(&mut frame, &handshake);
        self.write(&frame);
        self.read_frame().map(|body| wire::decode_welcome(&body).unwrap())
    }

    /// If the server has closed the connection, the next read says so.
    pub fn write(&mut self, bytes: &[u8]) {
        _ = self.socket.get_mut().write_all(bytes);
    }

    pub fn read_frame(&mut self) -> Option<Vec<u8>> {
        let mut prefix = [0; wire::PREFIX_BYTES];
        let body = self.socket.read_exact(&mut prefix).and_then(|()| {
            let mut body = vec![0; u32::from_be_bytes(prefix) as usize];
            self.socket.read_exact(&mut body).map(|()| body)
        });
        match body {
            Err(error) if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => None,
            body => Some(body.expect("the server answers or closes")),
        }
    }

    /// Returns once the server has closed its side too, and so forgotten this connection's watches.
    pub fn hang_up(&mut self) {
        _ = self.socket.get_ref().shutdown(Shutdown::Write);
        while self.read_frame().is_some() {}
    }

    pub fn send(&mut self, request: &Request) {
        self.xid += i32::from(*request != Request::Ping);
        let xid = match request {
            Request::Ping => Xid::PING,
            Request::Auth { .. } => Xid::AUTH,
            Request::SetWatches(_) => Xid::SET_WATCHES,
            _ => Xid(self.xid),
        };
        let mut frame = Vec::new();
        wire::encode_request(&mut frame, xid, request);
        self.write(&frame);
    }

    /// The events up to the reply to `request`, then that reply unless the server closed the connection.
    pub fn receive(&mut self, request: &Request) -> Vec<ToClient> {
        let mut messages = Vec::new();
        while let Some(body) = self.read_frame() {
            messages.push(wire::decode_reply(&body, request).unwrap_or_else(|error| panic!("{request:?}: {error}")));
            if let Some(ToClient::Reply(_, zxid, _)) = messages.last() {
                self.seen = self.seen.max(*zxid);
                break;
            }
        }
        messages
    }

    pub fn exchange(&mut self, request: &Request) -> Vec<ToClient> {
        self.send(request);
        self.receive(request)
    }

    /// The reply alone. A closed connection is ConnectionLoss.
    pub fn call(&mut self, request: Request) -> Result<Response> {
        match self.exchange(&request).pop() {
            Some(ToClient::Reply(_, _, result)) => result,
            _ => Err(zksim_models::Error::ConnectionLoss),
        }
    }
}
