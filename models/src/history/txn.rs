use crate::{Acls, CreateMode, Data, MultiError, NodePath, Request, SessionId, Xid, Zxid};
use std::time::Duration;

/// One entry of the replicated log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Txn {
    /// Its place in the log.
    pub zxid: Zxid,
    /// The leader's wall clock, in milliseconds since 1970.
    pub time: i64,
    /// The session that it belongs to. Zero for the leader's own housekeeping.
    pub session: SessionId,
    /// The request that it answers.
    pub xid: Xid,
    /// What it does.
    pub body: TxnBody,
}

/// What a transaction does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TxnBody {
    /// Opens the session with this timeout.
    OpenSession(Duration),
    /// Ends the session and deletes its ephemeral nodes.
    CloseSession(Vec<Change>),
    /// One write.
    Write(Change),
    /// Several writes at once.
    Multi(Vec<Change>),
    /// Nothing, but a refused write takes a zxid too.
    Refused(Box<Request>, MultiError),
}

/// One validated write. Applying it cannot fail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these mirror the variants of `Op`")]
pub enum Change {
    /// `path` includes the counter of a sequential node.
    Create {
        path: NodePath,
        data: Data,
        acls: Acls,
        mode: CreateMode,
    },
    Delete {
        path: NodePath,
    },
    SetData {
        path: NodePath,
        data: Data,
    },
    SetAcl {
        path: NodePath,
        acls: Acls,
    },
    Check {
        path: NodePath,
    },
}

impl Change {
    /// The node that it acts on.
    pub fn path(&self) -> &NodePath {
        let (Self::Create { path, .. }
        | Self::Delete { path }
        | Self::SetData { path, .. }
        | Self::SetAcl { path, .. }
        | Self::Check { path }) = self;
        path
    }

    /// The data that it writes, if any.
    pub fn data(&self) -> Option<&Data> {
        match self {
            Self::Create { data, .. } | Self::SetData { data, .. } => Some(data),
            _ => None,
        }
    }
}

impl Txn {
    /// The session of an operator's changes. What a wipe or a restore does to the tree is told as one of those.
    pub const OPERATOR: SessionId = SessionId(-1);

    /// Whether an operator made it, and no client.
    pub fn is_by_operator(&self) -> bool {
        self.session == Self::OPERATOR
    }

    /// Its changes to the tree, in order.
    pub fn changes(&self) -> &[Change] {
        match &self.body {
            TxnBody::Write(change) => std::slice::from_ref(change),
            TxnBody::Multi(changes) | TxnBody::CloseSession(changes) => changes,
            TxnBody::OpenSession(_) | TxnBody::Refused(..) => &[],
        }
    }

    /// Whether it closes or expires its session.
    pub fn ends_session(&self) -> bool {
        matches!(self.body, TxnBody::CloseSession(_))
    }
}
