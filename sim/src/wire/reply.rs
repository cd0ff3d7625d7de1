//! Replies and watch events as bytes.

use super::jute::{Count, PREFIX_BYTES, Sink, frame};
use super::opcode::{EVENTS, OpCode};
use crate::protocol::NO_ZXID;
use ecow::EcoBytes;
use std::cmp::Ordering;
use zksim_models::{Error, MultiError, NodePath, Request, Response, Result, WatchedEvent, Xid, Zxid};

pub(super) const OK: i32 = 0;
const SYNC_CONNECTED: i32 = 3;

/// What a reply's bytes depend on besides its [`Response`]. The default suits an error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReplyShape(pub(super) Shape);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    #[default]
    Plain,
    CreateWithoutStat,
    Sync(NodePath),
    AddWatch,
    /// The opcodes. A short list needs no allocation.
    Multi(EcoBytes),
}

impl ReplyShape {
    /// The shape of the reply to `request` as [`encode_request`](super::encode_request) sends it.
    #[inline]
    pub fn of(request: &Request) -> Self {
        Self(match request {
            Request::Multi(ops) => Shape::Multi(ops.iter().map(|op| OpCode::of_op(op) as u8).collect()),
            Request::Sync { path } => Shape::Sync(path.clone()),
            Request::AddWatch { .. } => Shape::AddWatch,
            _ => Shape::Plain,
        })
    }
}

/// Appends the reply to the request that gave `shape`.
pub fn encode_reply(out: &mut Vec<u8>, xid: Xid, zxid: Zxid, result: &Result<Response>, shape: &ReplyShape) {
    frame(out, |out| put_reply(out.int(xid.0).long(zxid.0), result, &shape.0));
}

/// Appends a watch event, with the transaction that fired it.
pub fn encode_event(out: &mut Vec<u8>, event: &WatchedEvent, cause: Option<Zxid>) {
    frame(out, |out| put_event(out, event, cause.unwrap_or(NO_ZXID)));
}

/// The size of a reply's frame with its length prefix.
#[inline]
pub fn reply_size(result: &Result<Response>, shape: &ReplyShape) -> usize {
    put_reply(Count(PREFIX_BYTES).int(Xid::default().0).long(Zxid::default().0), result, &shape.0).0
}

/// The size of a watch event's frame with its length prefix.
#[inline]
pub fn event_size(event: &WatchedEvent) -> usize {
    put_event(&mut Count(PREFIX_BYTES), event, NO_ZXID).0
}

#[inline]
fn put_event<'a, S: Sink>(out: &'a mut S, event: &WatchedEvent, zxid: Zxid) -> &'a mut S {
    out.int(Xid::EVENT.0)
        .long(zxid.0)
        .int(OK)
        .int(EVENTS.code(event.event_type))
        .int(SYNC_CONNECTED)
        .string(&event.path)
}

#[inline]
fn put_reply<'a, S: Sink>(out: &'a mut S, result: &Result<Response>, shape: &Shape) -> &'a mut S {
    match result {
        Err(error) | Ok(Response::Multi(Err(MultiError { index: None, error }))) => out.int(*error as i32),
        Ok(Response::Missing) => out.int(Error::NoNode as i32),
        Ok(response) => put_response(out.int(OK), response, shape),
    }
}

#[inline]
fn put_response<'a, S: Sink>(out: &'a mut S, response: &Response, shape: &Shape) -> &'a mut S {
    match (response, shape) {
        (Response::Done, Shape::Sync(path)) | (Response::Created(path, _), Shape::CreateWithoutStat) => {
            out.string(path)
        }
        (Response::Done, Shape::AddWatch) => out.int(OK),
        (Response::Done | Response::Missing, _) => out,
        (Response::Created(path, stat), _) => out.string(path).stat(stat),
        (Response::Stat(stat), _) => out.stat(stat),
        (Response::Data(data, stat), _) => out.data(data).stat(stat),
        (Response::Children(names), _) => out.strings(names),
        (Response::Children2(names, stat), _) => out.strings(names).stat(stat),
        (Response::Acls(acls, stat), _) => out.acls(acls).stat(stat),
        (Response::Paths(paths), _) => out.strings(paths),
        (Response::Count(count), _) => out.int(*count as i32),
        (Response::Multi(outcome), Shape::Multi(opcodes)) => put_multi(out, outcome, opcodes),
        (Response::Multi(outcome), _) => put_multi(out, outcome, &[]),
        (Response::MultiRead(items), _) => items.iter().fold(out, put_read_item).end_of_items(),
    }
}

fn put_multi<'a, S: Sink>(out: &'a mut S, outcome: &Result<Vec<Response>, MultiError>, asked: &[u8]) -> &'a mut S {
    match outcome {
        Ok(responses) => {
            for (index, response) in responses.iter().enumerate() {
                let (opcode, shape) =
                    match (asked.get(index).and_then(|code| OpCode::from_repr((*code).into())), response) {
                        (Some(OpCode::Create2 | OpCode::CreateContainer | OpCode::CreateTtl), _) => {
                            (OpCode::Create2, Shape::Plain)
                        }
                        (Some(OpCode::Check), _) => (OpCode::Check, Shape::Plain),
                        (_, Response::Created(..)) => (OpCode::Create, Shape::CreateWithoutStat),
                        (_, Response::Stat(_)) => (OpCode::SetData, Shape::Plain),
                        _ => (OpCode::Delete, Shape::Plain),
                    };
                put_response(out.item(opcode, OK), response, &shape);
            }
        }
        Err(failure) => {
            let culprit = failure.index.unwrap_or(0);
            for index in 0..asked.len().max(culprit + 1) {
                let code = match index.cmp(&culprit) {
                    Ordering::Less => OK,
                    Ordering::Equal => failure.error as i32,
                    Ordering::Greater => Error::RuntimeInconsistency as i32,
                };
                out.item(OpCode::Error, code).int(code);
            }
        }
    }
    out.end_of_items()
}

fn put_read_item<'a, S: Sink>(out: &'a mut S, item: &Result<Response>) -> &'a mut S {
    match item {
        Ok(data @ Response::Data(..)) => put_response(out.item(OpCode::GetData, OK), data, &Shape::Plain),
        Ok(children) => put_response(out.item(OpCode::GetChildren, OK), children, &Shape::Plain),
        Err(error) => out.item(OpCode::Error, *error as i32).int(*error as i32),
    }
}
