//! A [`Client`] for a real ensemble, built on the `zookeeper-client` crate and tokio.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use std::time::Duration;
//! use zksim_models::{Client, CreateMode};
//! use zksim_recipes::real::RealClient;
//!
//! let client = RealClient::connect("127.0.0.1:2181", Duration::from_secs(10)).await?;
//! client.create("/worker-", b"", CreateMode::EphemeralSequential).await?;
//! client.close().await;
//! # Ok(()) }
//! ```

mod convert;
mod driver;
mod send;

pub use zookeeper_client::{Connector, Error as ConnectError};

use driver::Command;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot, watch};
use zksim_models::{Client, Error, Reply, Request, Result, Session};

/// A session on a real ensemble. Dropping the last clone closes it, as long as the runtime goes on running.
///
/// The simulator models the Java client of ZooKeeper 3.8. With T the session timeout, this one differs as follows:
///
/// - It drops a silent connection after 2T/5, not 2T/3.
/// - After 7T/5 with no word from a server it reports expiry by itself. The session may outlive that report.
/// - A call made while disconnected waits for the next connection or the end of the session.
/// - A create inside a multi returns a default `Stat`, unless the server sends one, which 3.8 mostly does not.
/// - Null data is written and read as empty. Any create at the path `/` fails with [`Error::BadArguments`].
/// - It keeps watches and pings to itself, so such requests fail with [`Error::Unimplemented`].
#[derive(Clone, Debug)]
pub struct RealClient {
    commands: mpsc::UnboundedSender<Command>,
    session: watch::Receiver<Session>,
    settings: Arc<Settings>,
}

#[derive(Debug)]
struct Settings {
    connector: Connector,
    hosts: String,
    runtime: Handle,
}

impl RealClient {
    /// Opens a session on `hosts`, as in `zk1:2181,zk2:2181/chroot`. Gives up after `session_timeout`.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub async fn connect(hosts: &str, session_timeout: Duration) -> Result<Self, ConnectError> {
        Self::connect_with(zookeeper_client::Client::connector().with_session_timeout(session_timeout), hosts).await
    }

    /// As [`RealClient::connect`], with `zookeeper-client`'s own settings, such as logins, TLS or SASL.
    pub async fn connect_with(connector: Connector, hosts: &str) -> Result<Self, ConnectError> {
        Self::open(Arc::new(Settings { connector, hosts: hosts.into(), runtime: Handle::current() })).await
    }

    async fn open(settings: Arc<Settings>) -> Result<Self, ConnectError> {
        let client = settings.connector.clone().connect(&settings.hosts).await?;
        let (commands, inbox) = mpsc::unbounded_channel();
        let (publisher, session) = watch::channel(driver::first_view(&client));
        settings.runtime.spawn(driver::run(client, inbox, publisher));
        Ok(Self { commands, session, settings })
    }
}

impl Client for RealClient {
    fn call(&self, request: Request) -> impl Future<Output = Result<Reply>> + Send + 'static + use<> {
        let (answer, answered) = oneshot::channel();
        // Once the driver has gone, `answer` is dropped, and that is the error below.
        _ = self.commands.send(match request {
            Request::CloseSession => Command::Close(answer),
            request => Command::Call(request, answer),
        });
        async { answered.await.unwrap_or(Err(Error::SessionExpired)) }
    }

    fn session(&self) -> Session {
        *self.session.borrow()
    }

    fn session_changed(&self, seen: Session) -> impl Future<Output = Session> + Send + 'static + use<> {
        let mut session = self.session.clone();
        async move {
            match session.wait_for(|now| *now != seen).await.map(|now| *now).ok() {
                Some(now) => now,
                None => std::future::pending().await,
            }
        }
    }

    fn new_session(&self) -> impl Future<Output = Result<Self>> + Send + 'static + use<> {
        let settings = self.settings.clone();
        async move {
            loop {
                match Self::open(settings.clone()).await {
                    Err(ConnectError::Timeout) => {}
                    opened => return opened.map_err(convert::error),
                }
            }
        }
    }

    fn close(&self) -> impl Future<Output = ()> + Send + 'static + use<> {
        let closed = self.call(Request::CloseSession);
        async { _ = closed.await }
    }

    fn now(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + 'static + use<> {
        let _context = self.settings.runtime.enter();
        tokio::time::sleep(duration)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.settings.runtime.spawn(task);
    }

    fn random(&self) -> u64 {
        rand::random()
    }
}
