//! Requests as bytes.

use super::jute::{Count, Sink, frame};
use super::opcode::{OpCode, READS, WATCH_KINDS, WATCH_MODES, flags, takes_watch};
use zksim_models::{Op, Read, Request, WatchSet, Xid};

pub(super) const ANY_VERSION: i32 = -1;
/// The error field of an item that has not run yet.
const NO_OUTCOME: i32 = -1;

/// Appends a request. A create goes as create2, whose reply has a `Stat`.
pub fn encode_request(out: &mut Vec<u8>, xid: Xid, request: &Request) {
    frame(out, |out| put_request(out.int(xid.0), request));
}

/// The size of a request's frame without its length prefix, which is what `MAX_FRAME_BYTES` limits.
#[inline]
pub fn request_size(request: &Request) -> usize {
    put_request(Count(0).int(Xid::default().0), request).0
}

#[inline]
fn put_request<'a, S: Sink>(out: &'a mut S, request: &Request) -> &'a mut S {
    match request {
        Request::Write(op) => put_op(out.int(OpCode::of_op(op) as i32), op),
        Request::Multi(ops) => {
            let out = out.int(OpCode::Multi as i32);
            ops.iter().fold(out, |out, op| put_op(out.item(OpCode::of_op(op), NO_OUTCOME), op)).end_of_items()
        }
        Request::Read { read, path, watch } => put_read(out.int(READS.code(*read) as i32), *read, path, *watch),
        Request::MultiRead(reads) => {
            out.int(OpCode::MultiRead as i32);
            for (read, path) in reads {
                put_read(out.item(READS.code(*read), NO_OUTCOME), *read, path, false);
            }
            out.end_of_items()
        }
        Request::Sync { path } => out.int(OpCode::Sync as i32).string(path),
        Request::AddWatch { path, mode } => out.int(OpCode::AddWatch as i32).string(path).int(WATCH_MODES.code(*mode)),
        Request::CheckWatches { path, kind } => {
            out.int(OpCode::CheckWatches as i32).string(path).int(WATCH_KINDS.code(*kind))
        }
        Request::RemoveWatches { path, kind } => {
            out.int(OpCode::RemoveWatches as i32).string(path).int(WATCH_KINDS.code(*kind))
        }
        Request::SetWatches(watches) => put_watches(out, watches),
        Request::Auth { scheme, credentials } => out.int(OpCode::Auth as i32).int(0).string(scheme).data(credentials),
        Request::Reconfig => out.int(OpCode::Reconfig as i32).string("").string("").string("").long(ANY_VERSION.into()),
        Request::Ping => out.int(OpCode::Ping as i32),
        Request::CloseSession => out.int(OpCode::CloseSession as i32),
    }
}

#[inline]
fn put_op<'a, S: Sink>(out: &'a mut S, op: &Op) -> &'a mut S {
    out.string(op.path());
    match op {
        Op::Create { data, acls, mode, .. } => {
            let (flags, ttl) = flags(*mode);
            ttl.into_iter().fold(out.data(data).acls(acls).int(flags), S::long)
        }
        Op::Delete { version, .. } | Op::Check { version, .. } => out.int(version.unwrap_or(ANY_VERSION)),
        Op::SetData { data, version, .. } => out.data(data).int(version.unwrap_or(ANY_VERSION)),
        Op::SetAcl { acls, version, .. } => out.acls(acls).int(version.unwrap_or(ANY_VERSION)),
    }
}

#[inline]
fn put_read<'a, S: Sink>(out: &'a mut S, read: Read, path: &str, watch: bool) -> &'a mut S {
    out.string(path);
    if takes_watch(read) { out.bool(watch) } else { out }
}

/// As the Java client does, this uses the newer opcode only when it must.
fn put_watches<'a, S: Sink>(out: &'a mut S, watches: &WatchSet) -> &'a mut S {
    let lasting = !(watches.persistent.is_empty() && watches.recursive.is_empty());
    out.int(if lasting { OpCode::SetWatches2 } else { OpCode::SetWatches } as i32).long(watches.seen.0);
    out.strings(&watches.data).strings(&watches.exist).strings(&watches.child);
    if lasting { out.strings(&watches.persistent).strings(&watches.recursive) } else { out }
}
