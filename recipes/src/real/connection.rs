//! One connection, as a client of `zookeeper-client` that is never let reconnect.
//!
//! When that crate reconnects by itself, it ends the session on a large set of watches, sends watches before SASL is
//! done, and pauses for longer than the session lasts. So we keep its background task, poll it ourselves, and drop it
//! with the connection.

use super::{ConnectError, Options, runtime};
use futures_lite::{FutureExt, future::poll_fn};
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use std::{
    cell::Cell,
    pin::{Pin, pin},
    task::{Context, Poll},
    time::Duration,
};
use zksim_models::Request;
use zookeeper_client as zk;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Connection {
    pub client: zk::Client,
    task: MaybeDone<BoxFuture<'static, ()>>,
    end: BoxFuture<'static, zk::SessionState>,
}

impl Connection {
    /// Goes round the hosts until one opens a session, or resumes `session`, or refuses for good.
    pub async fn open(hosts: &str, options: &Options, session: Option<&zk::SessionInfo>) -> Result<Self, ConnectError> {
        let mut pause = FIRST_PAUSE;
        loop {
            match Self::try_each_host(hosts, options, session).await {
                Err(error @ (ConnectError::AuthFailed | ConnectError::BadArguments(_))) => return Err(error),
                // A new session can end before the crate hands it over, and another will do as well.
                Err(error @ ConnectError::SessionExpired) if session.is_some() => return Err(error),
                Err(error) => tracing::debug!(hosts, %error, "no server took the connection"),
                connection => return connection,
            }
            pause = pause.min(LONGEST_PAUSE).min(options.session_timeout / 10).max(FIRST_PAUSE);
            runtime::sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
            pause *= 2;
        }
    }

    async fn try_each_host(
        hosts: &str,
        options: &Options,
        session: Option<&zk::SessionInfo>,
    ) -> Result<Self, ConnectError> {
        let (mut connecting, mut task) = (pin!(connect(hosts, options, session)), None);
        let client = poll_fn(|cx| {
            let catcher = TaskCatcher::default();
            let polled = {
                let _scope = spawns_core::enter(&catcher);
                connecting.as_mut().poll(cx)
            };
            task = catcher.0.take();
            polled
        })
        .await?;
        let task = maybe_done(Box::into_pin(task.expect("a client has a task as it connects").future));
        let mut states = client.state_watcher();
        states.state();
        let mut connection = Self { client, task, end: async move { states.changed().await }.boxed() };
        if session.is_some() || options.has_sasl() {
            connection.probe(options).await?;
        }
        Ok(connection)
    }

    /// Sends a write that is always refused: it has no parent, and its ACL needs a login.
    ///
    /// The refusal comes by way of the leader, so this server then has all that the session has seen, which the crate
    /// cannot be told in a handshake. It also shows a server that has no SASL, and answers as if the login had worked.
    async fn probe(&mut self, options: &Options) -> Result<(), ConnectError> {
        let (client, path) = (self.client.clone(), format!("/{:032x}/probe", rand::random::<u128>()));
        // Another login would satisfy `auth`, but only a server with SASL knows the scheme.
        let ids = [zk::AuthId::new("auth", "")]
            .into_iter()
            .chain(options.has_sasl().then(|| zk::AuthId::new("sasl", "probe")));
        let acls: Vec<_> = ids.map(|id| zk::Acl::new(zk::Permission::READ, id)).collect();
        let arguments = zk::CreateMode::Ephemeral.with_acls(zk::Acls::new(&acls));
        let refusal = async { client.create(&path, b"", &arguments).await.err() };
        match refusal.or(poll_fn(|cx| self.poll(cx).map(|_| Some(ConnectError::ConnectionLoss)))).await {
            Some(ConnectError::InvalidAcl) if options.has_sasl() => Err(ConnectError::AuthFailed),
            None | Some(ConnectError::InvalidAcl | ConnectError::NoNode) => Ok(()),
            Some(error) => Err(error),
        }
    }

    /// Moves bytes. It is ready, once, when the connection is over.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<zk::SessionState> {
        _ = Pin::new(&mut self.task).poll(cx);
        self.end.as_mut().poll(cx)
    }

    /// Closes the session. No clone of the client may be left.
    pub async fn close(self) {
        let Self { client, task, end } = self;
        drop(client);
        task.or(async { _ = end.await }).await;
    }
}

async fn connect(
    hosts: &str,
    options: &Options,
    session: Option<&zk::SessionInfo>,
) -> Result<zk::Client, ConnectError> {
    let mut connector = zk::Client::connector().with_session_timeout(options.session_timeout).with_fail_eagerly();
    if let Some(session) = session {
        connector = connector.with_session(session.clone());
    }
    for login in &options.logins {
        if let Request::Auth { scheme, credentials } = login {
            connector = connector.with_auth(scheme, credentials);
        }
    }
    #[cfg(feature = "sasl")]
    if let Some(sasl) = &options.sasl {
        connector = connector.with_sasl(sasl.clone());
    }
    #[cfg(feature = "tls")]
    if let Some(tls) = &options.tls {
        if hosts.contains("tcp://") {
            return Err(ConnectError::BadArguments(&"a `tcp://` host is clear text, and the options ask for TLS"));
        }
        return connector.with_tls(tls.clone()).secure_connect(hosts).await;
    }
    if hosts.contains("tcp+tls://") {
        return Err(ConnectError::BadArguments(&"a `tcp+tls://` host needs `Options::with_tls`"));
    }
    connector.connect(hosts).await
}

#[derive(Default)]
struct TaskCatcher(Cell<Option<spawns_core::Task>>);

impl spawns_core::Spawn for TaskCatcher {
    fn spawn(&self, task: spawns_core::Task) {
        self.0.set(Some(task));
    }
}
