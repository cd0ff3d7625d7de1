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

mod connection;
mod convert;
mod driver;
mod options;
mod runtime;
mod send;
mod view;
mod watches;

pub use options::Options;
pub use zookeeper_client::Error as ConnectError;
#[cfg(feature = "sasl")]
pub use zookeeper_client::SaslOptions;
#[cfg(feature = "tls")]
pub use zookeeper_client::TlsOptions;

use connection::Connection;
use driver::{Command, Driver};
use futures_lite::FutureExt;
use runtime::Runtime;
use std::{fmt, sync::Arc, time::Duration};
use tokio::sync::{mpsc, oneshot};
use view::{View, lock};
use zksim_models::{Acls, Client, Error, Reply, Request, Result, Session, SessionId, SessionState};

/// A session on a real ensemble. Dropping the last clone closes it. If the runtime shuts down first, the session
/// reports `Closed` and is left to expire.
///
/// The simulator models the Java client of ZooKeeper 3.9. With T the session timeout, this one differs as follows:
///
/// - It drops a silent connection after 2T/5, not 2T/3.
/// - After 7T/5 without a connection it reports expiry by itself. The session may outlive that report.
/// - A call made while disconnected waits for the next connection or the end of the session.
/// - A create inside a multi returns a default `Stat`, unless the server sends one, as it does from 3.9.
/// - Null data is written and read as empty. Any create at the path `/` fails with [`Error::BadArguments`].
/// - It keeps watches and pings to itself, so such requests fail with [`Error::Unimplemented`].
/// - It restores each watch with a read of its own, and reports the connection only then.
#[derive(Clone)]
pub struct RealClient {
    commands: mpsc::UnboundedSender<Command>,
    view: Arc<View>,
    settings: Arc<Settings>,
}

#[derive(Clone)]
struct Settings {
    options: Options,
    hosts: String,
    runtime: Runtime,
}

impl RealClient {
    /// Opens a session on `hosts`, as in `zk1:2181,zk2:2181/chroot`. Gives up after `session_timeout`.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub async fn connect(hosts: &str, session_timeout: Duration) -> Result<Self, ConnectError> {
        Self::connect_with(Options::new(session_timeout), hosts).await
    }

    /// As [`RealClient::connect`], with logins, TLS or SASL. A TLS handshake that fails looks like a server that is
    /// down, and ends in [`ConnectError::Timeout`]; the `debug` events of `zookeeper_client` have the cause.
    pub async fn connect_with(options: Options, hosts: &str) -> Result<Self, ConnectError> {
        if options.session_timeout.is_zero() {
            return Err(ConnectError::BadArguments(&"the session timeout must not be zero"));
        }
        let patience = options.session_timeout;
        let opening = Self::open(Settings { options, hosts: hosts.into(), runtime: Runtime::current() });
        runtime::timeout(patience, opening).await.unwrap_or(Err(ConnectError::Timeout))
    }

    async fn open(settings: Settings) -> Result<Self, ConnectError> {
        let connection = Connection::open(&settings.hosts, &settings.options, None).await?;
        let (id, timeout) = (SessionId(connection.client.session_id().0), connection.client.session_timeout());
        let session = Session { id, state: SessionState::Connected, timeout, changes: 0 };
        let (view, settings) = (Arc::new(View::new(session, settings.options.logins.clone())), Arc::new(settings));
        let (commands, inbox) = mpsc::unbounded_channel();
        settings.runtime.spawn(Driver::new(settings.clone(), view.clone(), inbox).run(connection));
        Ok(Self { commands, view, settings })
    }
}

/// Shows no secret.
impl fmt::Debug for RealClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RealClient").field("hosts", &self.settings.hosts).field("session", &self.session()).finish()
    }
}

impl Client for RealClient {
    fn call(&self, request: Request) -> impl Future<Output = Result<Reply>> + Send + 'static + use<> {
        let (answer, answered) = oneshot::channel();
        lock(&self.view.acls).observe(&request);
        // Once the driver has gone, `answer` is dropped, and that is the error below.
        _ = self.commands.send(match request {
            Request::CloseSession => Command::Close(answer),
            request => Command::Call(request, answer),
        });
        async { answered.await.unwrap_or(Err(Error::SessionExpired)) }
    }

    fn session(&self) -> Session {
        self.view.session()
    }

    fn session_changed(&self, seen: Session) -> impl Future<Output = Session> + Send + 'static + use<> {
        let mut session = self.view.subscribe();
        async move {
            match session.wait_for(|now| *now != seen).await.map(|now| *now).ok() {
                Some(now) => now,
                None => std::future::pending().await,
            }
        }
    }

    fn new_session(&self) -> impl Future<Output = Result<Self>> + Send + 'static + use<> {
        let logins = lock(&self.view.logins).iter().filter(|login| login.is_lasting_login()).cloned().collect();
        let mut settings = Settings::clone(&self.settings);
        settings.options.logins = logins;
        // On the runtime, since the caller may be on any executor.
        let (mut answer, answered) = oneshot::channel();
        self.spawn(async move {
            let unwanted = async {
                answer.closed().await;
                None
            };
            if let Some(opened) = unwanted.or(async { Some(Self::open(settings).await) }).await {
                _ = answer.send(opened.map_err(convert::error));
            }
        });
        async { answered.await.unwrap_or(Err(Error::SessionExpired)) }
    }

    fn close(&self) -> impl Future<Output = ()> + Send + 'static + use<> {
        let closed = self.call(Request::CloseSession);
        async { _ = closed.await }
    }

    fn now(&self) -> Duration {
        self.settings.runtime.now()
    }

    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + 'static + use<> {
        runtime::sleep(duration)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.settings.runtime.spawn(task);
    }

    fn known_acl(&self, parent: &str) -> Option<Acls> {
        lock(&self.view.acls).get(parent, self.now())
    }

    fn remember_acl(&self, parent: &str, acls: Option<Acls>) {
        lock(&self.view.acls).set(parent, acls, self.now());
    }

    fn random(&self) -> u64 {
        rand::random()
    }
}
