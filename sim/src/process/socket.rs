//! A link that carries bytes, for a client that has its own codec.

use super::{Link, Process};
use crate::wire::Codec;
use std::task::{Context, Poll};
use zksim_models::history::{Role, ServerId};

/// A [`Link`] in ZooKeeper's wire format. Dropping it closes it.
#[derive(Debug)]
pub struct Socket {
    link: Link,
    codec: Codec,
    /// The start of a frame that is not whole yet.
    sent: Vec<u8>,
    received: Vec<u8>,
    is_open: bool,
}

impl Socket {
    /// On a link on which nothing has been sent.
    pub fn new(link: Link) -> Self {
        Self { link, codec: Codec::default(), sent: Vec::new(), received: Vec::new(), is_open: true }
    }

    /// Connects at once, unless the server is down.
    pub fn connect(process: &Process, server: ServerId) -> Option<Self> {
        let is_down = process.shared.lock().world.servers.get(usize::from(server.0))?.role() == Role::Down;
        (!is_down).then(|| Self::new(process.connect(server)))
    }

    /// Sends bytes. A frame that a server would refuse closes the socket.
    pub fn send(&mut self, bytes: &[u8]) {
        self.sent.extend(bytes);
        // A client on a read-only server looks for another with this word.
        if self.is_open && self.sent == b"isro" {
            self.received.extend(self.link.availability().isro().as_bytes());
            self.is_open = false;
        }
        let mut used = 0;
        while self.is_open {
            match self.codec.decode(&self.sent[used..], &mut self.received, &self.link.process.shared.xids) {
                Ok(Some((message, length))) => {
                    used += length;
                    self.link.send(message);
                }
                Ok(None) => break,
                Err(_) => self.is_open = false,
            }
        }
        self.sent.drain(..used);
    }

    /// The bytes that have arrived, for the caller to take, and whether more can come. If so, that wakes the task.
    pub fn receive(&mut self, cx: &Context<'_>) -> (&mut Vec<u8>, bool) {
        while self.is_open
            && let Poll::Ready(message) = self.link.poll_receive(cx)
        {
            self.is_open = message.is_some_and(|message| self.codec.encode(&message, &mut self.received).is_ok());
        }
        (&mut self.received, self.is_open)
    }
}
