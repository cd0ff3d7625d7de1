//! The first frame in each direction, which has no header.

use super::jute::{Decoded, Reader, Sink, frame};
use crate::protocol::{Handshake, Password, Welcome};
use std::time::Duration;
use zksim_models::SessionId;

const PROTOCOL_VERSION: i32 = 0;

/// Appends a client's handshake.
pub fn encode_handshake(out: &mut Vec<u8>, handshake: &Handshake) {
    frame(out, |out| {
        out.int(PROTOCOL_VERSION).long(handshake.last_zxid_seen.0);
        put_session(out, handshake.timeout, handshake.resume).bool(handshake.allows_read_only)
    });
}

/// Reads a client's handshake, and whether it ends with the read-only flag, which old clients leave out.
pub fn decode_handshake(body: &[u8]) -> Decoded<(Handshake, bool)> {
    let input = &mut Reader(body);
    let (_version, last_zxid_seen) = (input.int()?, input.zxid()?);
    let (timeout, resume) = session(input)?;
    let flag = input.bool().ok();
    Ok((Handshake { last_zxid_seen, timeout, resume, allows_read_only: flag == Some(true) }, flag.is_some()))
}

/// Appends a server's answer to a handshake. It has the read-only flag only if the handshake had it.
pub fn encode_welcome(out: &mut Vec<u8>, welcome: Option<Welcome>, read_only_flag: bool) {
    frame(out, |out| {
        let timeout = welcome.map(|welcome| welcome.timeout).unwrap_or_default();
        put_session(out.int(PROTOCOL_VERSION), timeout, welcome.map(|welcome| (welcome.session, welcome.password)));
        if read_only_flag { out.bool(welcome.is_some_and(|welcome| welcome.is_read_only)) } else { out }
    });
}

/// Reads a server's answer to a handshake. `None` says that the session has ended.
pub fn decode_welcome(body: &[u8]) -> Decoded<Option<Welcome>> {
    let input = &mut Reader(body);
    let _version = input.int()?;
    let (timeout, granted) = session(input)?;
    let is_read_only = input.bool() == Ok(true);
    Ok(granted.map(|(session, password)| Welcome { session, password, timeout, is_read_only }))
}

fn put_session(out: &mut Vec<u8>, timeout: Duration, session: Option<(SessionId, Password)>) -> &mut Vec<u8> {
    let (id, password) = session.unwrap_or_default();
    out.int(timeout.as_millis().try_into().unwrap_or(i32::MAX)).long(id.0).buffer(&password.0)
}

fn session(input: &mut Reader<'_>) -> Decoded<(Duration, Option<(SessionId, Password)>)> {
    let timeout = Duration::from_millis(input.int()?.try_into().unwrap_or(0));
    let id = input.session()?;
    // A password of another length is merely wrong.
    let password = Password(input.buffer()?.and_then(|bytes| bytes.try_into().ok()).unwrap_or_default());
    Ok((timeout, id.map(|id| (id, password))))
}
