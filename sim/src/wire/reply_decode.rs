//! Replies and watch events from bytes.

use super::jute::{DecodeError, Decoded, Reader};
use super::opcode::{EVENTS, OpCode, READS};
use super::reply::OK;
use crate::protocol::{NO_ZXID, ToClient};
use zksim_models::{Error, MultiError, Read, Request, Response, Result, Stat, WatchedEvent, Xid, Zxid};

/// Reads a watch event, or the reply to `request` as [`encode_request`](super::encode_request) sent it.
pub fn decode_reply(body: &[u8], request: &Request) -> Decoded<ToClient> {
    let input = &mut Reader(body);
    let ((xid, zxid), error) = (header(input)?, error(input)?);
    if xid == Xid::EVENT {
        let (event_type, _state) = (input.code("event type", |code| EVENTS.value(code))?, input.int()?);
        return Ok(ToClient::Event(
            WatchedEvent { event_type, path: input.path()? },
            (zxid != NO_ZXID).then_some(zxid),
        ));
    }
    let result = match (error, request) {
        (Some(Error::NoNode), Request::Read { read: Read::Exists, .. }) => Ok(Response::Missing),
        (Some(error), _) => Err(error),
        (None, Request::Write(op)) => Ok(response(input, OpCode::of_op(op))?),
        (None, Request::Read { read, .. }) => Ok(response(input, READS.code(*read))?),
        (None, Request::Multi(_)) => Ok(Response::Multi(all_or_nothing(input.items(item)?))),
        (None, Request::MultiRead(_)) => Ok(Response::MultiRead(input.items(item)?)),
        (None, _) => Ok(Response::Done),
    };
    Ok(ToClient::Reply(xid, zxid, result))
}

/// Reads the xid and zxid that start any reply or watch event.
pub fn decode_reply_header(body: &[u8]) -> Decoded<(Xid, Zxid)> {
    header(&mut Reader(body))
}

fn header(input: &mut Reader<'_>) -> Decoded<(Xid, Zxid)> {
    Ok((Xid(input.int()?), input.zxid()?))
}

fn error(input: &mut Reader<'_>) -> Decoded<Option<Error>> {
    input.code("error code", |code| if code == OK { Some(None) } else { Error::from_repr(code).map(Some) })
}

fn response(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<Response> {
    let names = |input: &mut Reader<'_>| input.list(|input| input.string().map(String::from));
    Ok(match opcode {
        OpCode::Create => Response::Created(input.path()?, Stat::default()),
        OpCode::Create2 | OpCode::CreateContainer | OpCode::CreateTtl => {
            Response::Created(input.path()?, input.stat()?)
        }
        OpCode::Delete | OpCode::Check => Response::Done,
        OpCode::Exists | OpCode::SetData | OpCode::SetAcl => Response::Stat(input.stat()?),
        OpCode::GetData => Response::Data(input.data()?, input.stat()?),
        OpCode::GetAcl => Response::Acls(input.acls()?, input.stat()?),
        OpCode::GetChildren => Response::Children(names(input)?),
        OpCode::GetChildren2 => Response::Children2(names(input)?, input.stat()?),
        OpCode::GetEphemerals => Response::Paths(input.list(Reader::path)?),
        OpCode::GetAllChildrenNumber => Response::Count(input.code("count", |count| count.try_into().ok())?),
        _ => return Err(DecodeError::Invalid("opcode in a multi's reply", opcode as i32)),
    })
}

/// One result of a multi. The operations before a refused one come as errors with the code for success.
fn item(input: &mut Reader<'_>, opcode: OpCode) -> Decoded<Result<Response>> {
    match opcode {
        OpCode::Error => Ok(error(input)?.map_or(Ok(Response::Done), Err)),
        _ => response(input, opcode).map(Ok),
    }
}

fn all_or_nothing(items: Vec<Result<Response>>) -> Result<Vec<Response>, MultiError> {
    let blame = |index| move |error| MultiError { index: Some(index), error };
    items.into_iter().enumerate().map(|(index, item)| item.map_err(blame(index))).collect()
}
