//! A ZooKeeper client's frames, to and from its link in the world.

use super::socket::{Closed, Socket};
use crate::{
    World,
    net::LinkId,
    protocol::{ToClient, ToServer},
    wire::{self, DecodeError, PREFIX_BYTES, ReplyShape},
};
use std::collections::VecDeque;
use zksim_models::{Error, MAX_FRAME_BYTES, Xid, Zxid, history::ServerId};

/// With this many replies unsent, a client's requests are left unread.
const MAX_PENDING: usize = 128;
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
    /// Whether the handshake had the read-only flag. `None` before it.
    has_read_only_flag: Option<bool>,
    pending: VecDeque<(Xid, ReplyShape)>,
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
        while self.pending.len() < MAX_PENDING && !self.is_link_closed {
            let Some((prefix, rest)) = socket.input().split_first_chunk() else { return Intake::Hungry };
            let length = u32::from_be_bytes(*prefix) as usize;
            if length > MAX_FRAME_BYTES {
                return Intake::Done;
            }
            let Some(body) = rest.get(..length) else { return Intake::Hungry };
            match self.decode(body) {
                Ok(message) => send(message, server, link, world),
                Err(error) => {
                    if let DecodeError::Unimplemented(xid, _) = error {
                        let (result, shape) = (Err(Error::Unimplemented), ReplyShape::default());
                        wire::encode_reply(&mut socket.output, xid, Zxid(-1), &result, &shape);
                    }
                    link.iter().for_each(|link| world.env.hang_up(*link));
                    return Intake::Done;
                }
            }
            socket.consume(PREFIX_BYTES + length);
        }
        Intake::Full
    }

    fn decode(&mut self, body: &[u8]) -> Result<ToServer, DecodeError> {
        if self.has_read_only_flag.is_none() {
            let (handshake, has_flag) = wire::decode_handshake(body)?;
            self.has_read_only_flag = Some(has_flag);
            return Ok(ToServer::Handshake(handshake));
        }
        let (xid, request, shape) = wire::decode_request(body)?;
        self.pending.push_back((xid, shape));
        Ok(ToServer::Request(xid, request))
    }

    /// Encodes what there is room for, and returns whether there was anything.
    pub fn write(&mut self, socket: &mut Socket) -> Result<bool, Closed> {
        let had_backlog = !self.backlog.is_empty();
        while socket.has_room()
            && let Some(message) = self.backlog.pop_front()
        {
            let out = &mut socket.output;
            match message {
                ToClient::Welcome(welcome) => wire::encode_welcome(out, welcome, self.has_read_only_flag == Some(true)),
                ToClient::Reply(xid, zxid, result) => {
                    // It is the first, unless a login has overtaken.
                    let place = self.pending.iter().position(|(asked, _)| *asked == xid);
                    let (_, shape) = place.and_then(|place| self.pending.remove(place)).ok_or(Closed)?;
                    wire::encode_reply(out, xid, zxid, &result, &shape);
                }
                ToClient::Event(event, _) => {
                    self.event_bytes -= wire::event_size(&event);
                    wire::encode_event(out, &event);
                }
            }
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
