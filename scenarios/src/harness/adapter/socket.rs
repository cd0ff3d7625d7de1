//! A socket of the adapter's, on a link of its process.

use super::protocol::{Base64, Input, SocketId};
use std::task::{Context, Poll};
use zksim_sim::{
    Link,
    wire::{Codec, Xids},
};

pub(super) struct Socket {
    link: Link,
    codec: Codec,
    /// The start of a frame that is not whole yet.
    sent: Vec<u8>,
    received: Vec<u8>,
    is_refused: bool,
}

impl Socket {
    pub fn new(link: Link) -> Self {
        Self { link, codec: Codec::default(), sent: Vec::new(), received: Vec::new(), is_refused: false }
    }

    pub fn send(&mut self, bytes: &[u8], xids: &Xids) {
        self.sent.extend(bytes);
        let mut used = 0;
        while !self.is_refused {
            match self.codec.decode(&self.sent[used..], &mut self.received, xids) {
                Ok(Some((message, length))) => {
                    used += length;
                    self.link.send(message);
                }
                Ok(None) => break,
                Err(_) => self.is_refused = true,
            }
        }
        self.sent.drain(..used);
    }

    /// Adds what has arrived to `inputs`, and says whether the socket is still open.
    pub fn poll(&mut self, socket: SocketId, inputs: &mut Vec<Input>, cx: &Context<'_>) -> bool {
        let mut is_open = !self.is_refused;
        while is_open && let Poll::Ready(message) = self.link.poll_receive(cx) {
            is_open = message.is_some_and(|message| self.codec.encode(&message, &mut self.received).is_ok());
        }
        if !self.received.is_empty() {
            inputs.push(Input::Bytes { socket, data: Base64(std::mem::take(&mut self.received)) });
        }
        inputs.extend((!is_open).then_some(Input::Closed { socket }));
        is_open
    }
}
