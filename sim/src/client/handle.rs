//! The simulated [`Client`], and the futures that it hands out.

use super::{ConnectionId, calls::CallId, connection::Connection, watches::WatcherId};
use crate::{
    Process,
    engine::{Core, Shared},
    process::{Library, Sleep},
};
use futures_lite::{Stream, ready};
use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};
use zksim_models::{
    Acls, Client, Error, Reply, Request, Result, Session, SessionState, WatchedEvent, Watcher,
    history::{ClientId, ServerId, Time},
};

/// How long a call that the client itself refuses takes, so that a loop which retries it lets time pass.
const REFUSAL_TIME: Duration = Duration::from_millis(1);

/// A session on a simulated ensemble.
///
/// Dropping the last clone closes it, as with a real client; a watcher or a pending call does not keep it open. An
/// actor's own session stays open for as long as its process lives.
#[derive(Clone)]
pub struct SimClient {
    pub(crate) process: Process,
    connection: ConnectionId,
    _owner: Option<Arc<Owner>>,
}

/// Closes a session when its last handle goes.
pub(super) struct Owner(SimClient);

impl Drop for Owner {
    fn drop(&mut self) {
        let connection = self.0.connection;
        self.0.process.if_alive(|core| {
            core.world.clients.with(connection, &mut core.world.env, |open, local| {
                if !open.is_over() {
                    let (call, _) = open.submit(Request::CloseSession, local);
                    open.calls.abandon(call);
                }
            });
        });
    }
}

impl SimClient {
    /// A handle on the newest session of `process`.
    pub(crate) fn newest(process: Process, core: &mut Core) -> Self {
        let connection = core.world.clients.newest(process.id(), &mut core.world.env);
        Self { process, connection, _owner: core.world.clients[connection].owner.upgrade() }
    }

    /// The first handle on a connection that has just been opened.
    fn owning(process: Process, connection: ConnectionId, core: &mut Core) -> Self {
        let handle = Self { process, connection, _owner: None };
        let owner = Arc::new(Owner(handle.clone()));
        core.world.clients.connections[connection.0].owner = Arc::downgrade(&owner);
        Self { _owner: Some(owner), ..handle }
    }

    /// A handle that does not keep the session open.
    #[inline]
    fn weak(&self) -> Self {
        Self { process: self.process.clone(), connection: self.connection, _owner: None }
    }

    /// Opens a session that stays open for as long as its process lives.
    pub(crate) async fn new_lasting_session(&self) -> Result<Self> {
        let opened = self
            .process
            .if_alive(|core| core.world.clients.connect_like(self.process.id(), self.connection, &mut core.world.env));
        Self { connection: opened.unwrap_or(self.connection), ..self.weak() }.established().await
    }

    /// The process that this session belongs to.
    pub fn process(&self) -> ClientId {
        self.process.id()
    }

    /// The server that it is connected to, or is about to try.
    pub fn server(&self) -> ServerId {
        self.process.shared.lock().world.clients[self.connection].server()
    }

    /// Whether it stays open for as long as its process lives, as an actor's first session does.
    pub fn is_lasting(&self) -> bool {
        self._owner.is_none()
    }

    /// Whether its session has ended, or is being closed.
    pub(crate) fn is_over(&self) -> bool {
        self.with_connection(|connection| connection.is_over())
    }

    fn with_connection<T>(&self, act: impl FnOnce(&mut Connection) -> T) -> T {
        act(&mut self.process.shared.lock().world.clients.connections[self.connection.0])
    }

    /// Starts a process that first tries a server that `prefer` accepts. The future waits for its session.
    pub(crate) fn new_process<P: Fn(ServerId) -> bool>(
        shared: &Arc<Shared>,
        prefer: P,
    ) -> (ClientId, impl Future<Output = Self> + use<P>) {
        let core = &mut *shared.lock();
        let process = core.world.env.add_process(Library::Simulated);
        let connection = core.world.clients.connect(process, prefer, &mut core.world.env);
        let client = Self::owning(Process::new(shared, process, core), connection, core);
        let connecting = async move {
            // Only a crash ends a session that has not begun, and every later call says so.
            _ = client.connected().await;
            client
        };
        (process, connecting)
    }

    /// Waits for a connection that has just been opened to get its session.
    async fn established(self) -> Result<Self> {
        // One that expires before the caller's task gets to run has still been opened.
        match self.connected().await {
            Err(error) if self.session().state != SessionState::Expired => Err(error),
            _ => Ok(self),
        }
    }
}

impl fmt::Debug for SimClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SimClient({})", self.process.id())
    }
}

impl Client for SimClient {
    #[inline]
    fn call(&self, request: Request) -> impl Future<Output = Result<Reply>> + Send + 'static + use<> {
        self.process.shared.count_activity();
        let submitted = request.validate().map_err(|_| Error::BadArguments).and_then(|()| {
            let world = &mut self.process.shared.lock().world;
            if world.clients[self.connection].is_over() {
                return Err(Error::SessionExpired);
            }
            Ok(world
                .clients
                .with(self.connection, &mut world.env, |connection, local| connection.submit(request, local)))
        });
        match submitted {
            Ok((call, watcher)) => {
                let events = watcher.map(|id| Events { client: self.weak(), id });
                Call::Sent { client: self.weak(), call: Some(call), events }
            }
            Err(error) => Call::Refused(error, self.process.timer(REFUSAL_TIME, true)),
        }
    }

    fn session(&self) -> Session {
        self.process.shared.count_activity();
        self.with_connection(|connection| connection.session)
    }

    fn session_changed(&self, seen: Session) -> impl Future<Output = Session> + Send + 'static + use<> {
        SessionChange { client: self.weak(), seen, waiter: None }
    }

    fn new_session(&self) -> impl Future<Output = Result<Self>> + Send + 'static + use<> {
        let opened = self.process.if_alive(|core| {
            let connection = core.world.clients.connect_like(self.process.id(), self.connection, &mut core.world.env);
            Self::owning(self.process.clone(), connection, core)
        });
        opened.unwrap_or_else(|| self.weak()).established()
    }

    fn close(&self) -> impl Future<Output = ()> + Send + 'static + use<> {
        let closing = self.call(Request::CloseSession);
        // Whatever the answer, the session is over for this client.
        async { _ = closing.await }
    }

    fn now(&self) -> Duration {
        self.process.now()
    }

    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + 'static + use<> {
        self.process.sleep(duration)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.process.spawn(task);
    }

    fn known_acl(&self, parent: &str) -> Option<Acls> {
        let world = &self.process.shared.lock().world;
        world.clients[self.connection].acls.get(parent, world.now() - Time(0))
    }

    fn remember_acl(&self, parent: &str, acls: Option<Acls>) {
        let world = &mut self.process.shared.lock().world;
        let now = world.now() - Time(0);
        world.clients.connections[self.connection.0].acls.set(parent, acls, now);
    }

    fn random(&self) -> u64 {
        self.process.random()
    }
}

enum Call {
    Sent { client: SimClient, call: Option<CallId>, events: Option<Events> },
    Refused(Error, Sleep),
}

impl Future for Call {
    type Output = Result<Reply>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<Reply>> {
        match &mut *self {
            Self::Sent { client, call, events } => {
                let id = call.expect("a finished call is not polled");
                let result = ready!(client.with_connection(|connection| connection.calls.poll(id, cx.waker())));
                *call = None;
                Poll::Ready(result.map(|response| Reply { response, watcher: events.take().map(Watcher::new) }))
            }
            Self::Refused(error, pause) => Pin::new(pause).poll(cx).map(|()| Err(*error)),
        }
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        if let Self::Sent { client, call: Some(call), .. } = self {
            client.with_connection(|connection| connection.calls.abandon(*call));
        }
    }
}

struct Events {
    client: SimClient,
    id: WatcherId,
}

impl Stream for Events {
    type Item = WatchedEvent;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<WatchedEvent>> {
        self.client.process.shared.count_activity();
        self.client.with_connection(|open| open.watches.poll(self.id, open.session.state.is_terminal(), cx.waker()))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        self.client.process.if_alive(|core| {
            core.world.clients.with(self.client.connection, &mut core.world.env, |connection, local| {
                connection.watches.drop_watcher(self.id);
                connection.send_removals(local);
            });
        });
    }
}

struct SessionChange {
    client: SimClient,
    seen: Session,
    waiter: Option<usize>,
}

impl Future for SessionChange {
    type Output = Session;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Session> {
        let Self { client, seen, waiter } = self.get_mut();
        client.with_connection(|connection| {
            if connection.session != *seen {
                return Poll::Ready(connection.session);
            }
            let waiter = *waiter.get_or_insert_with(|| connection.session_waiters.insert(None));
            connection.session_waiters[waiter] = Some(cx.waker().clone());
            Poll::Pending
        })
    }
}

impl Drop for SessionChange {
    fn drop(&mut self) {
        if let Some(waiter) = self.waiter {
            self.client.with_connection(|connection| connection.session_waiters.remove(waiter));
        }
    }
}
