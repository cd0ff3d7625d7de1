//! Requests from bytes.

use super::jute::{DecodeError, Decoded, Reader};
use super::opcode::{OpCode, READS, WATCH_KINDS, WATCH_MODES, create_mode, takes_watch};
use super::reply::{ReplyShape, Shape};
use super::request::ANY_VERSION;
use zksim_models::{CreateMode, NodePath, Op, Read, Request, WatchKind, WatchSet, Xid};

/// Reads a request, and what [`encode_reply`](super::encode_reply) must know about it.
pub fn decode_request(body: &[u8]) -> Decoded<(Xid, Request, ReplyShape)> {
    let input = &mut Reader(body);
    let (xid, code) = (Xid(input.int()?), input.int()?);
    let opcode = OpCode::from_repr(code).filter(|opcode| *opcode != OpCode::Error);
    let opcode = opcode.ok_or(DecodeError::Unimplemented(xid, code))?;
    if opcode == OpCode::Multi {
        return multi(input).map(|(request, shape)| (xid, request, shape));
    }
    let request = request(input, opcode)?;
    let shape = if opcode == OpCode::Create { ReplyShape(Shape::CreateWithoutStat) } else { ReplyShape::of(&request) };
    Ok((xid, request, shape))
}

/// A create that comes with the old opcode gets no `Stat`, unless it makes a container.
fn multi(input: &mut Reader<'_>) -> Decoded<(Request, ReplyShape)> {
    let items = input.items(|input, opcode| Ok((opcode, op(input, opcode)?)))?;
    let answered_as = |(sent, op): &(OpCode, Op)| match OpCode::of_op(op) {
        OpCode::Create2 if *sent == OpCode::Create => OpCode::Create as u8,
        opcode => opcode as u8,
    };
    let shape = ReplyShape(Shape::Multi(items.iter().map(answered_as).collect()));
    Ok((Request::Multi(items.into_iter().map(|(_, op)| op).collect()), shape))
}

fn request(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<Request> {
    if let Some(read) = READS.value(opcode) {
        return Ok(Request::Read { read, path: input.path()?, watch: takes_watch(read) && input.bool()? });
    }
    Ok(match opcode {
        OpCode::MultiRead => Request::MultiRead(input.items(read_item)?),
        OpCode::SetAcl => {
            Request::Write(Op::SetAcl { path: input.path()?, acls: input.acls()?, version: version(input)? })
        }
        OpCode::Sync => Request::Sync { path: input.path()? },
        OpCode::AddWatch => {
            Request::AddWatch { path: input.path()?, mode: input.code("watch mode", |code| WATCH_MODES.value(code))? }
        }
        OpCode::CheckWatches => Request::CheckWatches { path: input.path()?, kind: watch_kind(input)? },
        OpCode::RemoveWatches => Request::RemoveWatches { path: input.path()?, kind: watch_kind(input)? },
        OpCode::SetWatches | OpCode::SetWatches2 => Request::SetWatches(Box::new(watches(input, opcode)?)),
        OpCode::Auth => {
            let _unused_type = input.int()?;
            Request::Auth { scheme: input.string()?.into(), credentials: input.data()? }
        }
        OpCode::Reconfig => Request::Reconfig,
        OpCode::Ping => Request::Ping,
        OpCode::CloseSession => Request::CloseSession,
        _ => Request::Write(lone_op(input, opcode)?),
    })
}

/// Outside a multi the opcode makes a container, not the flags.
fn lone_op(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<Op> {
    let mut op = op(input, opcode)?;
    if let Op::Create { mode: mode @ CreateMode::Container, .. } = &mut op
        && opcode != OpCode::CreateContainer
    {
        *mode = CreateMode::Persistent;
    }
    Ok(op)
}

/// One of the writes that a multi may hold.
fn op(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<Op> {
    let path = input.path()?;
    Ok(match opcode {
        OpCode::Create | OpCode::Create2 | OpCode::CreateContainer | OpCode::CreateTtl => {
            let (data, acls, flags) = (input.data()?, input.acls()?, input.int()?);
            let ttl = (opcode == OpCode::CreateTtl).then(|| input.long()).transpose()?;
            Op::Create { path, data, acls, mode: create_mode(flags, ttl) }
        }
        OpCode::Delete => Op::Delete { path, version: version(input)? },
        OpCode::SetData => Op::SetData { path, data: input.data()?, version: version(input)? },
        OpCode::Check => Op::Check { path, version: version(input)? },
        _ => return Err(DecodeError::Invalid("opcode in a multi", opcode as i32)),
    })
}

fn read_item(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<(Read, NodePath)> {
    let read = READS.value(opcode).filter(|read| matches!(read, Read::GetData | Read::GetChildren));
    let read = read.ok_or(DecodeError::Invalid("opcode in a multiRead", opcode as i32))?;
    let (path, _ignored_watch) = (input.path()?, input.bool()?);
    Ok((read, path))
}

fn version(input: &mut Reader<'_>) -> Decoded<Option<i32>> {
    input.int().map(|version| (version != ANY_VERSION).then_some(version))
}

fn watch_kind(input: &mut Reader<'_>) -> Decoded<WatchKind> {
    input.code("watch type", |code| WATCH_KINDS.value(code))
}

fn watches(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<WatchSet> {
    let seen = input.zxid()?;
    let mut paths = || input.list(Reader::path);
    let (data, exist, child) = (paths()?, paths()?, paths()?);
    let (persistent, recursive) = if opcode == OpCode::SetWatches2 { (paths()?, paths()?) } else { Default::default() };
    Ok(WatchSet { seen, data, exist, child, persistent, recursive })
}
