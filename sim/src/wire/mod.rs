//! ZooKeeper's wire format: bytes to and from the messages of [`protocol`](crate::protocol).
//!
//! Each `encode_*` appends a whole frame, length prefix included. Each `decode_*` takes a frame's body.
//! The `*_size` functions run the same encoders without writing.

mod codec;
mod handshake;
mod jute;
mod opcode;
mod reply;
mod reply_decode;
mod request;
mod request_decode;
#[cfg(test)]
mod tests;

pub use codec::{Codec, Refused, Xids};
pub use handshake::{decode_handshake, decode_welcome, encode_handshake, encode_welcome};
pub use jute::{DecodeError, PREFIX_BYTES};
pub use reply::{ReplyShape, encode_event, encode_reply, event_size, reply_size};
pub use reply_decode::{decode_reply, decode_reply_header};
pub use request::{encode_request, request_size};
pub use request_decode::decode_request;
