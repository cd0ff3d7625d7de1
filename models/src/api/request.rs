use crate::{Acls, AddWatchMode, CreateMode, Data, NodePath, PathError, WatchKind, Zxid, validate_path};
use std::fmt;

/// The default of `jute.maxbuffer`: the longest frame that a server or a Java client accepts. Past it, they hang up.
pub const MAX_FRAME_BYTES: usize = 0xf_ffff;

/// The `digest` user whose logins stand for one session, so that [`new_session`](crate::Client::new_session) does not
/// pass them on.
pub const SESSION_USER: &str = "this-session";

/// One write, alone or in a multi. A `version` of `None` matches any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are ZooKeeper's operations and their arguments")]
pub enum Op {
    Create { path: NodePath, data: Data, acls: Acls, mode: CreateMode },
    Delete { path: NodePath, version: Option<i32> },
    SetData { path: NodePath, data: Data, version: Option<i32> },
    SetAcl { path: NodePath, acls: Acls, version: Option<i32> },
    Check { path: NodePath, version: Option<i32> },
}

impl Op {
    /// Creates a node that anyone may use.
    pub fn create(path: &str, data: &[u8], mode: CreateMode) -> Self {
        Self::Create { path: path.into(), data: data.into(), acls: Acls::default(), mode }
    }

    /// Deletes a node.
    pub fn delete(path: &str, version: Option<i32>) -> Self {
        Self::Delete { path: path.into(), version }
    }

    /// Sets a node's data.
    pub fn set_data(path: &str, data: &[u8], version: Option<i32>) -> Self {
        Self::SetData { path: path.into(), data: data.into(), version }
    }

    /// Fails its multi unless the node exists at this version. A server refuses it outside a multi, and hangs up.
    pub fn check(path: &str, version: Option<i32>) -> Self {
        Self::Check { path: path.into(), version }
    }

    /// The node that it acts on. For a sequential create, this lacks the counter.
    pub fn path(&self) -> &NodePath {
        let (Self::Create { path, .. }
        | Self::Delete { path, .. }
        | Self::SetData { path, .. }
        | Self::SetAcl { path, .. }
        | Self::Check { path, .. }) = self;
        path
    }

    /// Checks the path, as clients do before they send.
    pub fn validate(&self) -> Result<(), PathError> {
        match self {
            Self::Create { path, mode, .. } if mode.is_sequential() && path.ends_with(['/', '.']) => {
                validate_path(&format!("{path}0"))
            }
            _ => validate_path(self.path()),
        }
    }
}

/// What a read asks about a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum Read {
    /// Its [`Stat`](crate::Stat), if it exists.
    Exists,
    /// Its data and `Stat`.
    GetData,
    /// Its children's names.
    GetChildren,
    /// Its children's names and its `Stat`.
    GetChildren2,
    /// Its ACL and `Stat`.
    GetAcl,
    /// The session's own ephemeral nodes whose paths start with this one.
    GetEphemerals,
    /// How many nodes lie below it.
    GetAllChildrenNumber,
}

/// The watches that a client restores after it reconnects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WatchSet {
    /// The last zxid that the client saw in a reply.
    pub seen: Zxid,
    /// Data watches on nodes that existed.
    pub data: Vec<NodePath>,
    /// Watches on nodes that were missing.
    pub exist: Vec<NodePath>,
    /// Child watches.
    pub child: Vec<NodePath>,
    /// Persistent watches.
    pub persistent: Vec<NodePath>,
    /// Recursive watches.
    pub recursive: Vec<NodePath>,
}

/// What a client asks of a server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are ZooKeeper's operations and their arguments")]
pub enum Request {
    Write(Op),
    Multi(Vec<Op>),
    /// `watch` has effect with `Exists`, `GetData` and the two child listings.
    Read {
        read: Read,
        path: NodePath,
        watch: bool,
    },
    /// ZooKeeper allows only `GetData` and `GetChildren` here.
    MultiRead(Vec<(Read, NodePath)>),
    Sync {
        path: NodePath,
    },
    AddWatch {
        path: NodePath,
        mode: AddWatchMode,
    },
    CheckWatches {
        path: NodePath,
        kind: WatchKind,
    },
    RemoveWatches {
        path: NodePath,
        kind: WatchKind,
    },
    SetWatches(Box<WatchSet>),
    Auth {
        scheme: String,
        credentials: Data,
    },
    /// Servers refuse it, as ZooKeeper does by default, so its arguments are not kept.
    Reconfig,
    Ping,
    CloseSession,
}

impl Request {
    /// The node that it is about; of several, the first.
    #[inline]
    pub fn path(&self) -> Option<&NodePath> {
        match self {
            Self::Read { path, .. } | Self::Sync { path } | Self::AddWatch { path, .. } => Some(path),
            Self::MultiRead(reads) => reads.first().map(|(_, path)| path),
            _ => self.ops().first().map(Op::path),
        }
    }

    /// The writes in it, if any.
    pub fn ops(&self) -> &[Op] {
        match self {
            Self::Write(op) => std::slice::from_ref(op),
            Self::Multi(ops) => ops,
            _ => &[],
        }
    }

    /// Whether it is a login that the next session gets too.
    pub fn is_lasting_login(&self) -> bool {
        let is_for_one_session =
            |login: &[u8]| login.split(|byte| *byte == b':').next() == Some(SESSION_USER.as_bytes());
        matches!(self, Self::Auth { credentials, .. } if !is_for_one_session(credentials))
    }

    /// Whether it becomes a transaction.
    pub fn is_write(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Multi(_) | Self::Reconfig | Self::CloseSession)
    }

    /// Checks its paths, as clients do before they send.
    pub fn validate(&self) -> Result<(), PathError> {
        match self {
            Self::Read { path, .. }
            | Self::Sync { path }
            | Self::AddWatch { path, .. }
            | Self::CheckWatches { path, .. }
            | Self::RemoveWatches { path, .. } => validate_path(path),
            Self::MultiRead(reads) => reads.iter().try_for_each(|(_, path)| validate_path(path)),
            _ => self.ops().iter().try_for_each(Op::validate),
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, version) = match self {
            Self::Create { .. } => ("create", None),
            Self::Delete { version, .. } => ("delete", *version),
            Self::SetData { version, .. } => ("setData", *version),
            Self::SetAcl { version, .. } => ("setACL", *version),
            Self::Check { version, .. } => ("check", *version),
        };
        write!(f, "{verb} {}", self.path())?;
        version.map_or(Ok(()), |version| write!(f, " at version {version}"))
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(op) => op.fmt(f),
            Self::Multi(ops) if ops.len() > 3 => write!(f, "multi({} and {} more)", ops[0], ops.len() - 1),
            Self::Multi(ops) => write!(f, "multi({})", ops.iter().map(Op::to_string).collect::<Vec<_>>().join(", ")),
            Self::Read { read, path, watch } => write!(f, "{read} {path}{}", if *watch { " and watch" } else { "" }),
            Self::MultiRead(reads) => write!(f, "multiRead of {} nodes", reads.len()),
            Self::Sync { path } => write!(f, "sync {path}"),
            Self::AddWatch { path, .. } => write!(f, "addWatch {path}"),
            Self::CheckWatches { path, .. } => write!(f, "checkWatches {path}"),
            Self::RemoveWatches { path, .. } => write!(f, "removeWatches {path}"),
            Self::SetWatches(_) => f.write_str("setWatches"),
            Self::Auth { scheme, .. } => write!(f, "auth {scheme}"),
            Self::Reconfig => f.write_str("reconfig"),
            Self::Ping => f.write_str("ping"),
            Self::CloseSession => f.write_str("closeSession"),
        }
    }
}
