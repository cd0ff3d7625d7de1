use crate::{Acls, Data, MultiError, NodePath, Result, Stat};
use std::fmt;

/// What a server answers when it does not answer with an error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Response {
    /// To delete, check, sync and the others that return nothing.
    Done,
    /// To create: the full path, counter included. ZooKeeper before 3.9 sends no `Stat` inside a multi.
    Created(NodePath, Stat),
    /// To setData, setACL, and exists on a node that is there.
    Stat(Stat),
    /// To exists on a node that is not there. On the wire this is the NoNode error.
    Missing,
    /// To getData.
    Data(Data, Stat),
    /// To getChildren. The names come in no promised order.
    Children(Vec<String>),
    /// To getChildren2.
    Children2(Vec<String>, Stat),
    /// To getACL.
    Acls(Acls, Stat),
    /// To getEphemerals.
    Paths(Vec<NodePath>),
    /// To getAllChildrenNumber.
    Count(usize),
    /// To multi: one response for each operation, or the one that was refused.
    Multi(Result<Vec<Response>, MultiError>),
    /// To multiRead, whose items fail one by one.
    MultiRead(Vec<Result<Response>>),
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done | Self::Acls(..) | Self::Multi(Ok(_)) | Self::MultiRead(_) => f.write_str("ok"),
            Self::Created(path, _) => path.fmt(f),
            Self::Stat(stat) => write!(f, "version {}", stat.version),
            Self::Missing => f.write_str("missing"),
            Self::Data(data, _) => write!(f, "{data:?}"),
            Self::Children(names) | Self::Children2(names, _) if names.len() <= 3 => {
                write!(f, "[{}]", names.join(", "))
            }
            Self::Children(names) | Self::Children2(names, _) => write!(f, "{} children", names.len()),
            Self::Paths(paths) => write!(f, "{} nodes", paths.len()),
            Self::Count(count) => write!(f, "{count} nodes"),
            Self::Multi(Err(failure)) => write!(f, "{:?}", failure.error),
        }
    }
}
