//! A connection to a server, for a client that speaks ZooKeeper's protocol itself.

use super::Process;
use crate::{
    net::LinkId,
    protocol::{ToClient, ToServer},
    server::Availability,
    tap::Reader,
    world::Env,
};
use futures_lite::future::poll_fn;
use std::{
    collections::VecDeque,
    task::{Context, Poll, Waker},
};
use zksim_models::history::ServerId;

/// What has arrived on a [`Link`].
#[derive(Debug, Default)]
pub(super) struct Inbox {
    messages: VecDeque<ToClient>,
    is_closed: bool,
    waker: Option<Waker>,
}

impl Env {
    /// `None` says that the link has closed.
    pub fn fill_inbox(&mut self, key: usize, message: Option<ToClient>) {
        let inbox = &mut self.processes.inboxes[key];
        inbox.is_closed = message.is_none();
        inbox.messages.extend(message);
        let waker = inbox.waker.take();
        self.wake(waker);
    }
}

/// One connection from a [`Process`] to a server. Dropping it closes it.
#[derive(Debug)]
pub struct Link {
    pub(super) process: Process,
    server: ServerId,
    /// The link and the key of its inbox, unless the process was dead already.
    open: Option<(LinkId, usize)>,
}

impl Link {
    pub(super) fn open(process: &Process, server: ServerId) -> Self {
        let open = process.if_alive(|core| {
            let env = &mut core.world.env;
            let key = env.processes.inboxes.insert(Inbox::default());
            (env.dial(process.id(), server, Reader::Inbox(key)), key)
        });
        Self { process: process.clone(), server, open }
    }

    pub(super) fn availability(&self) -> Availability {
        self.process.shared.lock().world.env.availability_to(self.process.id(), self.server)
    }

    /// Sends a message, of which the first is the handshake. One for a link that has closed is lost.
    pub fn send(&self, message: ToServer) {
        self.process.shared.count_activity();
        self.process.if_alive(|core| self.open.map(|(link, _)| core.world.env.send_to_server(link, message)));
    }

    /// The next message, or `None` once the link has closed. Dropping the future loses nothing.
    pub async fn receive(&mut self) -> Option<ToClient> {
        poll_fn(|cx| self.poll_receive(cx)).await
    }

    /// As [`Link::receive`].
    pub fn poll_receive(&mut self, cx: &Context<'_>) -> Poll<Option<ToClient>> {
        self.process.shared.count_activity();
        let Some((_, key)) = self.open else { return Poll::Ready(None) };
        let inbox = &mut self.process.shared.lock().world.env.processes.inboxes[key];
        match inbox.messages.pop_front() {
            None if !inbox.is_closed => {
                inbox.waker = Some(cx.waker().clone());
                Poll::Pending
            }
            message => Poll::Ready(message),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some((link, key)) = self.open {
            self.process.if_alive(|core| core.world.env.hang_up(link));
            self.process.shared.lock().world.env.processes.inboxes.remove(key);
        }
    }
}
