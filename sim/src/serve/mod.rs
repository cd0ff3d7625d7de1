//! The world in real time, behind ZooKeeper's wire protocol. Such a run does not replay.
//!
//! ```
//! use zksim_sim::serve::Server;
//!
//! let server = Server::start(Server::default_config(), 0)?;
//! println!("any ZooKeeper client can now connect to {}", server.connect_string());
//! # Ok::<(), zksim_sim::serve::ServeError>(())
//! ```
#![expect(clippy::disallowed_methods, reason = "this driver is where the real clock comes in")]

mod client;
mod control;
mod event_loop;
mod identity;
mod peer;
mod rounds;
mod socket;
mod window;
mod words;

use crate::{ClusterConfig, ConfigError, Recording, World};
use event_loop::EventLoop;
use mio::{Waker, net::TcpListener};
use rounds::{DrawPlan, Rounds};
use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    thread::{self, JoinHandle},
    time::{Duration, SystemTime},
};
use window::{TellFault, Window};
use zksim_models::history::{History, Time};

/// Why an ensemble could not be served.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// A setting is impossible.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// This address could not be bound.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The operating system refused something else.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What a [`Server`] does besides serving.
#[derive(Default)]
pub struct Options {
    /// Decides the latencies, and whom the faults strike. Without one, the clock does.
    pub seed: Option<u64>,
    /// Draws plan after plan of faults, each for so many connected clients and their longest session timeout.
    pub faults: Option<DrawPlan>,
    /// Is told of each fault as it takes effect.
    pub on_fault: Option<TellFault>,
    /// Whether to keep the latest calls and messages for [`Server::stop`].
    pub records: bool,
}

/// A simulated ensemble on loopback ports. It runs on a thread of its own until this is dropped.
#[derive(Debug)]
pub struct Server {
    addresses: Vec<SocketAddr>,
    stop: Waker,
    thread: Option<JoinHandle<io::Result<(History, usize)>>>,
}

impl Server {
    /// Three servers whose links and disks add next to nothing to the delay of the real sockets.
    pub fn default_config() -> ClusterConfig {
        let (min_latency, max_latency) = (Duration::from_micros(2), Duration::from_micros(10));
        ClusterConfig { min_latency, max_latency, fsync: Duration::ZERO, ..ClusterConfig::default() }
    }

    /// Starts an ensemble that has already elected its leader. Server `i` listens on 127.0.0.1 at `port + i`, or
    /// at any free port if `port` is 0.
    pub fn start(config: ClusterConfig, port: u16) -> Result<Self, ServeError> {
        Self::start_with(config, port, Options::default())
    }

    /// As [`Server::start`], with random faults or a recording.
    pub fn start_with(config: ClusterConfig, port: u16, options: Options) -> Result<Self, ServeError> {
        let since_1970 = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let servers = config.servers as u16;
        let seed = options.seed.unwrap_or(since_1970.as_nanos() as u64);
        let recording = match options {
            Options { records: true, .. } => Recording::Messages,
            Options { on_fault: Some(_), .. } => Recording::Checks,
            _ => Recording::Nothing,
        };
        let mut world = World::new(config, seed, recording)?;
        ConfigError::unless(port.checked_add(servers - 1).is_some(), "port", "leaves no room for every server")?;
        let listen = |offset| {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, if port == 0 { 0 } else { port + offset }));
            TcpListener::bind(address).map_err(|error| ServeError::Listen(address, error))
        };
        let listeners: Vec<_> = (0..servers).map(listen).collect::<Result<_, _>>()?;
        let addresses = listeners.iter().map(TcpListener::local_addr).collect::<io::Result<_>>()?;

        let patience = Time(0) + Duration::from_secs(3600);
        while !world.is_serving() && world.now() < patience {
            world.advance_to(world.next_event_time());
        }
        world.set_wall_clock(since_1970.as_millis() as i64);
        let (rounds, window) =
            (options.faults.map(|draw| Rounds::new(draw, seed)), Window::new(&world, options.on_fault));
        let (event_loop, stop) = EventLoop::new(world, rounds, window, listeners)?;
        let thread = thread::Builder::new().name("zksim-serve".into()).spawn(|| event_loop.run())?;
        Ok(Self { addresses, stop, thread: Some(thread) })
    }

    /// Where each server listens.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// The addresses as ZooKeeper clients take them.
    pub fn connect_string(&self) -> String {
        self.addresses.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(",")
    }

    /// Serves for ever, unless the operating system fails.
    pub fn wait(self) -> io::Result<()> {
        self.join().map(drop)
    }

    /// Whether it serves, as it does until the operating system fails.
    pub fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Stops serving. Returns what was recorded, and how many earlier events were dropped to bound that.
    pub fn stop(self) -> io::Result<(History, usize)> {
        self.stop.wake()?;
        self.join()
    }

    fn join(mut self) -> io::Result<(History, usize)> {
        let thread = self.thread.take().expect("it is taken only on the way out");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let (Ok(()), Some(thread)) = (self.stop.wake(), self.thread.take()) {
            _ = thread.join();
        }
    }
}
