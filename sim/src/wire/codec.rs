//! A server's side of one connection: a client's bytes in, and the answers to them out.

use super::{
    DecodeError, PREFIX_BYTES, ReplyShape, decode_handshake, decode_request, encode_event, encode_reply, encode_welcome,
};
use crate::protocol::{NO_ZXID, ToClient, ToServer};
use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU32, Ordering},
};
use zksim_models::{Error, MAX_FRAME_BYTES, Xid};

/// The connection must be closed, once what has been encoded is sent.
#[derive(Debug)]
pub struct Refused;

/// Numbers requests across connections. The history needs xids that rise within a session, and kazoo's start again
/// with each connection.
#[derive(Debug, Default)]
pub struct Xids(AtomicU32);

impl Xids {
    /// It starts from 1.
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    fn next(&self) -> Xid {
        Xid((self.0.fetch_add(1, Ordering::Relaxed) % i32::MAX as u32) as i32 + 1)
    }
}

/// Remembers what each reply's bytes depend on.
#[derive(Debug, Default)]
pub struct Codec {
    /// Whether the handshake had the read-only flag. `None` before it.
    has_read_only_flag: Option<bool>,
    /// Our xid, and the client's.
    pending: VecDeque<(Xid, Xid, ReplyShape)>,
}

impl Codec {
    /// How many requests have not been answered.
    pub fn pending(&self) -> usize {
        self.pending.len()
    }

    /// The first message of `input` and its length, if it is whole. An opcode that is not modelled is answered in `out`.
    pub fn decode(
        &mut self,
        input: &[u8],
        out: &mut Vec<u8>,
        xids: &Xids,
    ) -> Result<Option<(ToServer, usize)>, Refused> {
        let Some((prefix, rest)) = input.split_first_chunk() else { return Ok(None) };
        let length = u32::from_be_bytes(*prefix) as usize;
        if length > MAX_FRAME_BYTES {
            return Err(Refused);
        }
        let Some(body) = rest.get(..length) else { return Ok(None) };
        let message = self.decode_body(body, xids).map_err(|error| {
            if let DecodeError::Unimplemented(xid, _) = error {
                encode_reply(out, xid, NO_ZXID, &Err(Error::Unimplemented), &ReplyShape::default());
            }
            Refused
        })?;
        Ok(Some((message, PREFIX_BYTES + length)))
    }

    fn decode_body(&mut self, body: &[u8], xids: &Xids) -> Result<ToServer, DecodeError> {
        if self.has_read_only_flag.is_none() {
            let (handshake, has_flag) = decode_handshake(body)?;
            self.has_read_only_flag = Some(has_flag);
            return Ok(ToServer::Handshake(handshake));
        }
        let (sent, request, shape) = decode_request(body)?;
        let xid = if sent.0 < 0 { sent } else { xids.next() };
        self.pending.push_back((xid, sent, shape));
        Ok(ToServer::Request(xid, request))
    }

    /// Appends the frame of `message` to `out`.
    pub fn encode(&mut self, message: &ToClient, out: &mut Vec<u8>) -> Result<(), Refused> {
        match message {
            ToClient::Welcome(welcome) => encode_welcome(out, *welcome, self.has_read_only_flag == Some(true)),
            ToClient::Reply(xid, zxid, result) => {
                // It is the first, unless a login or a refusal has overtaken.
                let place = self.pending.iter().position(|(asked, ..)| asked == xid);
                let (_, sent, shape) = place.and_then(|place| self.pending.remove(place)).ok_or(Refused)?;
                encode_reply(out, sent, *zxid, result, &shape);
            }
            ToClient::Event(event, cause) => encode_event(out, event, *cause),
        }
        Ok(())
    }
}
