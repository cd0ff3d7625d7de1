//! The task that owns a session.
//!
//! `zookeeper-client` closes a session only when its last handle is dropped, and its futures borrow that handle.
//! So one task holds the only handle, and everyone else sends it commands.

use super::convert;
use super::send::{Sender, Sent};
use futures_lite::future::poll_once;
use std::collections::VecDeque;
use tokio::sync::{mpsc, oneshot, watch};
use zksim_models::{Reply, Request, Response, Result, Session, SessionId, SessionState};
use zookeeper_client as zk;

pub(super) type Answer = oneshot::Sender<Result<Reply>>;

pub(super) enum Command {
    Call(Request, Answer),
    Close(Answer),
}

pub(super) fn first_view(client: &zk::Client) -> Session {
    let (id, timeout) = (SessionId(client.session_id().0), client.session_timeout());
    Session { id, state: SessionState::Connected, timeout, changes: 0 }
}

pub(super) async fn run(client: zk::Client, mut inbox: mpsc::UnboundedReceiver<Command>, view: watch::Sender<Session>) {
    let mut states = client.state_watcher();
    let closer = serve(&client, &mut states, &mut inbox, &view).await;
    let connected = view.borrow().state == SessionState::Connected;
    // Say so before the server lets go of the session's nodes.
    publish(&view, SessionState::Closed);
    drop((client, inbox));
    if connected {
        states.changed().await;
    }
    if let Some(answer) = closer {
        _ = answer.send(Ok(Reply { response: Response::Done, watcher: None }));
    }
}

/// Serves calls until the session ends, or is to be closed and no earlier call can still be answered.
async fn serve(
    client: &zk::Client,
    states: &mut zk::StateWatcher,
    inbox: &mut mpsc::UnboundedReceiver<Command>,
    view: &watch::Sender<Session>,
) -> Option<Answer> {
    let sender = Sender::new(client, view.subscribe());
    let observe = |state| {
        sender.restore_lasting_watches();
        publish(view, convert::state(state));
    };
    if states.state() != zk::SessionState::SyncConnected {
        observe(states.state());
    }
    let mut in_flight = VecDeque::<(Sent<'_>, Answer)>::new();
    let (mut closing, mut closer) = (false, None);
    loop {
        let state = view.borrow().state;
        if (closing || state.is_terminal()) && in_flight.is_empty() {
            return closer;
        }
        if closing && state == SessionState::Disconnected {
            in_flight.into_iter().for_each(|(_, answer)| _ = answer.send(Err(zksim_models::Error::ConnectionLoss)));
            return closer;
        }
        tokio::select! {
            biased;
            state = states.changed() => observe(state),
            Some(result) = async { Some(in_flight.front_mut()?.0.as_mut().await) } => {
                // Whoever gets ConnectionLoss must not find the session still looking connected.
                if result.is_err() && let Some(state) = poll_once(states.changed()).await {
                    observe(state);
                }
                let (_, answer) = in_flight.pop_front().expect("its result is here");
                _ = answer.send(result);
            }
            command = inbox.recv(), if !closing => match command {
                Some(Command::Call(request, answer)) => in_flight.push_back((sender.send(request).await, answer)),
                Some(Command::Close(answer)) => (closing, closer) = (true, Some(answer)),
                None => closing = true,
            },
        }
    }
}

fn publish(view: &watch::Sender<Session>, state: SessionState) {
    view.send_if_modified(|session| {
        let alive = !session.state.is_terminal();
        if alive {
            // The same state again means that there was another in between.
            session.changes += if session.state == state { 2 } else { 1 };
            session.state = state;
        }
        alive
    });
}
