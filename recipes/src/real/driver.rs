//! The task that owns a session: it serves calls on one connection after another.

use super::{
    ConnectError, Settings,
    connection::Connection,
    convert,
    runtime::timeout,
    send::{Answered, send},
    view::{View, lock},
    watches::{Restored, WatchId, Watches},
};
use async_io::Timer;
use futures_lite::{StreamExt, future::poll_fn};
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};
use tokio::sync::{mpsc, oneshot};
use zksim_models::{Error, Reply, Request, Response, Result, SessionState};
use zookeeper_client as zk;

/// How many watches are being restored at once.
const RESTORE_WINDOW: usize = 500;

pub(super) type Answer = oneshot::Sender<Result<Reply>>;

pub(super) enum Command {
    Call(Request, Answer),
    Close(Answer),
}

type Sent<T> = MaybeDone<BoxFuture<'static, Result<T, zk::Error>>>;

pub(super) struct Driver {
    settings: Arc<Settings>,
    view: Arc<View>,
    inbox: mpsc::UnboundedReceiver<Command>,
    unsent: VecDeque<(Request, Answer)>,
    /// Each with the login that it makes, if it does.
    in_flight: VecDeque<(Sent<Answered>, Option<Request>, Answer)>,
    watches: Watches,
    to_restore: Vec<WatchId>,
    restoring: VecDeque<(Sent<Restored>, WatchId)>,
    is_closing: bool,
    closer: Option<Answer>,
}

/// A runtime that shuts down drops its tasks.
impl Drop for Driver {
    fn drop(&mut self) {
        self.view.publish(SessionState::Closed);
    }
}

/// The first poll of a call is what sends it.
fn start<T>(call: impl Future<Output = Result<T, zk::Error>> + Send + 'static, cx: &mut Context<'_>) -> Sent<T> {
    let mut sent: Sent<T> = maybe_done(Box::pin(call));
    _ = Pin::new(&mut sent).poll(cx);
    sent
}

fn outcome<T>(sent: &mut Sent<T>, cx: &mut Context<'_>) -> Option<Result<T, zk::Error>> {
    _ = Pin::new(&mut *sent).poll(cx);
    Pin::new(sent).take_output()
}

impl Driver {
    pub fn new(settings: Arc<Settings>, view: Arc<View>, inbox: mpsc::UnboundedReceiver<Command>) -> Self {
        Self {
            settings,
            view,
            inbox,
            unsent: VecDeque::new(),
            in_flight: VecDeque::new(),
            watches: Watches::default(),
            to_restore: Vec::new(),
            restoring: VecDeque::new(),
            is_closing: false,
            closer: None,
        }
    }

    pub async fn run(mut self, mut connection: Connection) {
        loop {
            let state = self.serve(&mut connection).await;
            // Whoever gets an error must not find the session still looking connected. And a close is known here
            // before the server lets go of the session's nodes.
            self.view.publish(state);
            self.hang_up(state);
            match state {
                SessionState::Closed => break connection.close().await,
                SessionState::Disconnected => {}
                _ => break,
            }
            let session = connection.client.session().clone();
            drop(connection);
            match self.reconnect(&session).await {
                Ok(next) => connection = next,
                Err(state) => break self.view.publish(state),
            }
        }
        if let Some(answer) = self.closer.take() {
            _ = answer.send(Ok(Reply { response: Response::Done, watcher: None }));
        }
    }

    /// Returns the session's state once the connection is over, or is to be closed and has no call left to answer.
    async fn serve(&mut self, connection: &mut Connection) -> SessionState {
        let mut heartbeats = Timer::interval(self.view.heartbeat_interval());
        let mut is_restored = false;
        poll_fn(|cx| {
            if is_restored && self.view.session().state != SessionState::Connected {
                return Poll::Ready(SessionState::Disconnected);
            }
            while heartbeats.poll_next(cx).is_ready() {}
            self.view.beat();
            if let Poll::Ready(state) = connection.poll(cx) {
                return Poll::Ready(convert::state(state));
            }
            self.take_commands(cx);
            if !is_restored {
                match self.poll_restore(&connection.client, cx) {
                    Poll::Ready(Ok(())) => is_restored = true,
                    Poll::Ready(Err(_)) => return Poll::Ready(SessionState::Disconnected),
                    Poll::Pending => return Poll::Pending,
                }
                self.view.publish(SessionState::Connected);
            }
            for (request, answer) in self.unsent.drain(..) {
                let login = matches!(request, Request::Auth { .. }).then(|| request.clone());
                self.in_flight.push_back((start(send(connection.client.clone(), request), cx), login, answer));
            }
            self.deliver(cx);
            if self.is_closing && self.in_flight.is_empty() { Poll::Ready(SessionState::Closed) } else { Poll::Pending }
        })
        .await
    }

    fn take_commands(&mut self, cx: &mut Context<'_>) {
        while !self.is_closing
            && let Poll::Ready(command) = self.inbox.poll_recv(cx)
        {
            match command {
                Some(Command::Call(request, answer)) => self.unsent.push_back((request, answer)),
                Some(Command::Close(answer)) => (self.is_closing, self.closer) = (true, Some(answer)),
                None => self.is_closing = true,
            }
        }
    }

    fn poll_restore(&mut self, client: &zk::Client, cx: &mut Context<'_>) -> Poll<Result<(), zk::Error>> {
        loop {
            while self.restoring.len() < RESTORE_WINDOW
                && let Some(id) = self.to_restore.pop()
            {
                self.restoring.push_back((start(self.watches.restore(id, client.clone()), cx), id));
            }
            let Some((sent, id)) = self.restoring.front_mut() else { return Poll::Ready(Ok(())) };
            match outcome(sent, cx) {
                None => return Poll::Pending,
                Some(Err(zk::Error::Throttled)) => self.to_restore.push(*id),
                Some(restored) => self.watches.restored(*id, restored?),
            }
            self.restoring.pop_front();
        }
    }

    /// Hands over the replies that have come, each after the events that came before it.
    fn deliver(&mut self, cx: &mut Context<'_>) {
        loop {
            self.watches.poll(cx);
            let Some(result) = self.in_flight.front_mut().and_then(|(sent, ..)| outcome(sent, cx)) else { return };
            let (_, login, answer) = self.in_flight.pop_front().expect("its result is here");
            let reply = result.map_err(convert::error).map(|Answered { response, watch }| {
                if let Some(login) = login {
                    let mut logins = lock(&self.view.logins);
                    if !logins.contains(&login) {
                        logins.push(login);
                    }
                }
                let add = |(path, interest, armed)| self.watches.add(path, interest, armed, self.view.subscribe());
                Reply { response, watcher: watch.map(add) }
            });
            _ = answer.send(reply);
        }
    }

    fn hang_up(&mut self, state: SessionState) {
        self.deliver(&mut Context::from_waker(Waker::noop()));
        let error = if state.is_terminal() { Error::SessionExpired } else { Error::ConnectionLoss };
        self.in_flight.drain(..).for_each(|(.., answer)| _ = answer.send(Err(error)));
        self.restoring.clear();
        self.to_restore = self.watches.disarm();
    }

    /// The next connection, or the state in which the session ends.
    async fn reconnect(&mut self, session: &zk::SessionInfo) -> Result<Connection, SessionState> {
        let (settings, session_timeout) = (self.settings.clone(), self.view.session().timeout);
        let mut options = settings.options.clone();
        (options.logins, options.session_timeout) = (lock(&self.view.logins).clone(), session_timeout);
        let opening = timeout(session_timeout * 7 / 5, Connection::open(&settings.hosts, &options, Some(session)));
        let closed = poll_fn(|cx| {
            self.take_commands(cx);
            if self.is_closing { Poll::Ready(()) } else { Poll::Pending }
        });
        tokio::select! {
            biased;
            () = closed => {
                self.unsent.drain(..).for_each(|(_, answer)| _ = answer.send(Err(Error::ConnectionLoss)));
                Err(SessionState::Closed)
            }
            opened = opening => match opened {
                Some(Err(ConnectError::AuthFailed)) => Err(SessionState::AuthFailed),
                Some(Err(_)) | None => Err(SessionState::Expired),
                Some(Ok(connection)) => Ok(connection),
            },
        }
    }
}
