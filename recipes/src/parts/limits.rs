//! A server answers an oversized request by closing the connection, which a recipe would retry for ever.

use crate::{Error, Result};
use zksim_models::{MAX_FRAME_BYTES, NodePath, Op, validate_path};

/// The longest path that a recipe accepts.
pub const MAX_PATH_BYTES: usize = 4096;
/// The largest payload that a recipe accepts. It leaves room in ZooKeeper's 1 MiB frame for the rest of a request.
pub const MAX_PAYLOAD_BYTES: usize = 1_000_000;

/// More than the lengths, flags and header of one operation or ACL entry take on the wire.
const FRAMING_BYTES: usize = 40;

fn check_size(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size <= limit { Ok(()) } else { Err(Error::TooLarge { what, size, limit }) }
}

pub(crate) fn checked_path(path: &str) -> Result<NodePath> {
    check_size("path", path.len(), MAX_PATH_BYTES)?;
    validate_path(path).map_err(|reason| Error::InvalidPath(path.into(), reason))?;
    Ok(path.into())
}

/// The path of the child that a user names.
pub(crate) fn checked_child(parent: &NodePath, name: &str) -> Result<NodePath> {
    if name.is_empty() || name.contains('/') {
        return Err(Error::InvalidArgument("a name must not be empty or contain `/`"));
    }
    checked_path(&parent.child(name))
}

pub(crate) fn check_payload(payload: &[u8]) -> Result<()> {
    check_size("payload", payload.len(), MAX_PAYLOAD_BYTES)
}

/// Checks a transaction that a user wrote.
pub(crate) fn check_ops(ops: &[Op]) -> Result<()> {
    let body = |op: &Op| match op {
        Op::Create { data, acls, .. } => {
            data.len() + acls.iter().map(|acl| acl.scheme.len() + acl.id.len() + FRAMING_BYTES).sum::<usize>()
        }
        Op::SetData { data, .. } => data.len(),
        _ => 0,
    };
    let size = ops.iter().map(|op| op.path().len() + body(op) + FRAMING_BYTES).sum();
    check_size("transaction", size, MAX_FRAME_BYTES - MAX_PATH_BYTES)?;
    ops.iter().try_for_each(|op| op.validate().map_err(|reason| Error::InvalidPath(op.path().to_string(), reason)))
}
