//! Moves the world's clock along with the real one, and gives each socket its turn.

use super::{peer::Peer, rounds::Rounds, socket::Socket, window::Window};
use crate::{World, net::LinkId};
use mio::{Events, Interest, Poll, Token, Waker, net::TcpListener};
use slab::Slab;
use std::{
    io,
    time::{Duration, Instant},
};
use zksim_models::{
    Map, Set,
    history::{History, ServerId, Time},
};

/// A peer's token is its key.
const LISTENERS: Token = Token(usize::MAX - 1);
const STOP: Token = Token(usize::MAX - 2);

/// The operating system rounds a wait up to a millisecond, so one shorter than this is spent polling.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);

pub(super) struct EventLoop {
    world: World,
    rounds: Option<Rounds>,
    window: Window,
    /// The same moment on both clocks.
    origin: (Instant, Time),
    poll: Poll,
    listeners: Vec<TcpListener>,
    peers: Slab<Peer>,
    by_link: Map<LinkId, usize>,
    /// The peers that may have something to do.
    ready: Set<usize>,
}

impl EventLoop {
    /// Also returns what stops it.
    pub fn new(
        world: World,
        rounds: Option<Rounds>,
        window: Window,
        mut listeners: Vec<TcpListener>,
    ) -> io::Result<(Self, Waker)> {
        let poll = Poll::new()?;
        for listener in &mut listeners {
            poll.registry().register(listener, LISTENERS, Interest::READABLE)?;
        }
        let (stop, origin) = (Waker::new(poll.registry(), STOP)?, (Instant::now(), world.now()));
        let (peers, by_link, ready) = Default::default();
        Ok((Self { world, rounds, window, origin, poll, listeners, peers, by_link, ready }, stop))
    }

    /// Returns the history, and how many earlier events it lacks.
    pub fn run(mut self) -> io::Result<(History, usize)> {
        let mut events = Events::with_capacity(256);
        loop {
            let wait = self.world.next_event_time() - self.now();
            let wait = if wait < SHORTEST_SLEEP || !self.ready.is_empty() { Duration::ZERO } else { wait };
            match self.poll.poll(&mut events, Some(wait)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                polled => polled?,
            }
            for event in &events {
                match event.token() {
                    STOP => return Ok(self.window.finish(&mut self.world)),
                    LISTENERS => self.accept(),
                    Token(key) => {
                        self.peers[key].socket.note(event);
                        self.ready.insert(key);
                    }
                }
            }
            self.catch_up();
            while let Some((link, message)) = self.world.for_sockets.pop_front() {
                if let Some(&key) = self.by_link.get(&link) {
                    self.peers[key].deliver(message.map(|message| *message));
                    self.ready.insert(key);
                }
            }
            self.take_turns();
            if let Some(rounds) = &mut self.rounds {
                rounds.poll(&mut self.world);
            }
            self.window.update(&mut self.world.env.recorder.events);
        }
    }

    fn catch_up(&mut self) {
        let now = self.now();
        // A fault that aims at a moment must strike before the next step.
        while let Some(rounds) = self.rounds.as_mut().filter(|_| self.world.next_event_time() <= now) {
            self.world.step();
            rounds.poll(&mut self.world);
        }
        self.world.advance_to(now);
    }

    fn now(&self) -> Time {
        self.origin.1 + self.origin.0.elapsed()
    }

    /// A failure here, such as running out of file descriptors, costs only the connection that met it.
    fn accept(&mut self) {
        for (server, listener) in (0..).map(ServerId).zip(&self.listeners) {
            while let Ok((mut stream, _)) = listener.accept() {
                let (token, interests) = (Token(self.peers.vacant_key()), Interest::READABLE | Interest::WRITABLE);
                if stream.set_nodelay(true).and(self.poll.registry().register(&mut stream, token, interests)).is_ok() {
                    self.peers.insert(Peer::new(Socket::new(stream), server));
                }
            }
        }
    }

    fn take_turns(&mut self) {
        let mut has_room = false;
        self.ready.retain(|&key| {
            let peer = &mut self.peers[key];
            let (had_link, turn) = (peer.link.is_some(), peer.take_turn(&mut self.world));
            self.by_link.extend(peer.link.filter(|_| !had_link).map(|link| (link, key)));
            turn.unwrap_or_else(|_| {
                let Peer { mut socket, link, .. } = self.peers.remove(key);
                // Closing is not enough: while this process forks, its child holds a copy of the socket.
                _ = self.poll.registry().deregister(&mut socket.stream);
                if let Some(link) = link {
                    self.by_link.swap_remove(&link);
                    self.world.env.hang_up(link);
                }
                has_room = true;
                false
            })
        });
        // Connections that found no file descriptor free are still waiting, and will not be announced again.
        if has_room {
            self.accept();
        }
    }
}
