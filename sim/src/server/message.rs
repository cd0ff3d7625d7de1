//! The messages between a leader and its followers.

use super::store::State;
use crate::{net::LinkId, tree::Identity};
use std::{fmt, sync::Arc, time::Duration};
use zksim_models::{
    Request, SessionId, Xid, Zxid,
    history::{ServerId, Txn},
};

/// What a client's server cannot decide alone. `link` is the client's connection to that server.
#[derive(Debug)]
pub(crate) struct Forward {
    pub link: LinkId,
    pub session: SessionId,
    pub task: Task,
}

impl Forward {
    /// Whether it becomes a transaction.
    pub fn is_logged(&self) -> bool {
        matches!(self.task, Task::Open(_) | Task::Write(..))
    }
}

#[derive(Debug)]
pub(crate) enum Task {
    Open(Duration),
    Resume(Duration),
    Write(Xid, Request, Identity),
    Sync,
}

/// The leader's answer to a [`Forward`] that takes no transaction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Answer {
    Resumed { link: LinkId, alive: bool },
    Synced { link: LinkId },
}

#[derive(Debug)]
pub(crate) enum ToLeader {
    FollowerInfo {
        server: ServerId,
        accepted_epoch: u32,
    },
    /// `current_epoch` is `None` if the follower had already promised this epoch, perhaps to another leader.
    AckEpoch {
        current_epoch: Option<u32>,
        last_logged: Zxid,
    },
    AckNewLeader {
        last_logged: Zxid,
    },
    /// Everything up to this zxid is on the follower's disk.
    Ack(Zxid),
    Forward(Box<Forward>),
    /// The sessions heard from since the last ping, with their timeouts.
    Pong(Box<[(SessionId, Duration)]>),
}

/// How a follower's log is made a prefix of the leader's.
#[derive(Debug)]
pub(crate) enum Catchup {
    Diff,
    Trunc(Zxid),
    Snap(Box<State>),
}

#[derive(Debug)]
pub(crate) enum ToFollower {
    LeaderInfo {
        epoch: u32,
    },
    /// With the transactions that the follower lacks after that.
    NewLeader(Box<(Catchup, Vec<Arc<Txn>>)>),
    UpToDate {
        committed: Zxid,
    },
    /// With the connection that waits for it, if any does.
    Propose(Arc<Txn>, Option<LinkId>),
    Commit(Zxid),
    Answer(Answer),
    Ping,
}

impl fmt::Display for ToLeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FollowerInfo { accepted_epoch, .. } => write!(f, "FOLLOWERINFO, accepted epoch {accepted_epoch}"),
            Self::AckEpoch { last_logged, .. } => write!(f, "ACKEPOCH, log ends at {last_logged}"),
            Self::AckNewLeader { .. } => f.write_str("ack NEWLEADER"),
            Self::Ack(zxid) => write!(f, "ack {zxid}"),
            Self::Forward(forward) => match &forward.task {
                Task::Open(_) => write!(f, "forward: open session {}", forward.session),
                Task::Resume(_) => write!(f, "forward: resume session {}", forward.session),
                Task::Write(_, request, _) => write!(f, "forward: {request}"),
                Task::Sync => f.write_str("forward: sync"),
            },
            Self::Pong(_) => f.write_str("ping"),
        }
    }
}

impl fmt::Display for ToFollower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeaderInfo { epoch } => write!(f, "LEADERINFO, epoch {epoch}"),
            Self::NewLeader(log) => {
                let (catchup, missing) = &**log;
                match catchup {
                    Catchup::Diff => f.write_str("DIFF")?,
                    Catchup::Trunc(zxid) => write!(f, "TRUNC to {zxid}")?,
                    Catchup::Snap(state) => write!(f, "SNAP at {}", state.last_applied)?,
                }
                write!(f, ", {} transactions, NEWLEADER", missing.len())
            }
            Self::UpToDate { .. } => f.write_str("UPTODATE"),
            Self::Propose(txn, _) => write!(f, "propose {}", txn.zxid),
            Self::Commit(zxid) => write!(f, "commit {zxid}"),
            Self::Answer(Answer::Resumed { alive: true, .. }) => f.write_str("the session is alive"),
            Self::Answer(Answer::Resumed { alive: false, .. }) => f.write_str("the session has ended"),
            Self::Answer(Answer::Synced { .. }) => f.write_str("synced"),
            Self::Ping => f.write_str("ping"),
        }
    }
}
