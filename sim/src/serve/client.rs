//! A ZooKeeper client's frames, to and from its link in the world.

use super::socket::{Closed, Socket};
use crate::{
    World,
    net::LinkId,
    protocol::{ToClient, ToServer},
    wire::{self, Codec, Refused, Xids},
};
use std::collections::VecDeque;
use zksim_models::history::ServerId;

/// With this many replies unsent, a client's requests are left unread.
const MAX_PENDING: usize = 128;
static XIDS: Xids = Xids::new();
/// A client cannot be made to stop watching, so one that leaves this much of its events unread is disconnected.
const MAX_EVENT_BYTES: usize = 16 << 20;

/// A large request takes as long as on a gigabit LAN. Real clients count on it not being answered at once.
const BYTES_PER_MICROSECOND: usize = 125;

/// Why no more input was taken.
pub(super) enum Intake {
    Hungry,
    /// The peer must read first.
    Full,
    /// Nothing more will be taken or said.
    Done,
}

#[derive(Default)]
pub(super) struct Client {
    codec: Codec,
    /// Kept typed until the socket has room, since replies share their data with the tree.
    backlog: VecDeque<ToClient>,
    event_bytes: usize,
    is_link_closed: bool,
}

impl Client {
    pub fn deliver(&mut self, message: Option<ToClient>) {
        match &message {
            Some(ToClient::Event(event, _)) => self.event_bytes += wire::event_size(event),
            Some(_) => {}
            None => self.is_link_closed = true,
        }
        self.backlog.extend(message);
    }

    /// Hands the world every whole frame that there is room for.
    pub fn read(
        &mut self,
        socket: &mut Socket,
        server: ServerId,
        link: &mut Option<LinkId>,
        world: &mut World,
    ) -> Intake {
        if self.is_link_closed && self.backlog.is_empty() {
            return Intake::Done;
        }
        while self.codec.pending() < MAX_PENDING && !self.is_link_closed {
            let (input, output) = socket.buffers();
            match self.codec.decode(input, output, &XIDS) {
                Ok(Some((message, bytes))) => {
                    socket.consume(bytes);
                    send(message, server, link, world);
                }
                Ok(None) => return Intake::Hungry,
                Err(Refused) => {
                    link.iter().for_each(|link| world.env.hang_up(*link));
                    return Intake::Done;
                }
            }
        }
        Intake::Full
    }

    /// Encodes what there is room for, and returns whether there was anything.
    pub fn write(&mut self, socket: &mut Socket) -> Result<bool, Closed> {
        let had_backlog = !self.backlog.is_empty();
        while socket.has_room()
            && let Some(message) = self.backlog.pop_front()
        {
            if let ToClient::Event(event, _) = &message {
                self.event_bytes -= wire::event_size(event);
            }
            self.codec.encode(&message, &mut socket.output).map_err(|Refused| Closed)?;
        }
        if self.event_bytes > MAX_EVENT_BYTES { Err(Closed) } else { Ok(had_backlog) }
    }
}

/// The handshake opens the link, since it shows whose that is.
fn send(message: ToServer, server: ServerId, link: &mut Option<LinkId>, world: &mut World) {
    let mut sent = world.now();
    match &message {
        ToServer::Handshake(handshake) => *link = Some(world.admit(server, handshake)),
        ToServer::Request(_, request) => sent.0 += (wire::request_size(request) / BYTES_PER_MICROSECOND) as u64,
    }
    if let Some(link) = *link {
        world.env.send_to_server_at(sent, link, message);
    }
}
