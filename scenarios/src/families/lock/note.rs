//! What a contender notes, and in which words.

use std::fmt;

use crate::history::{Activity, Item, Note, Shown};
use crate::zk::Token;

/// What a client contends for. All are judged as a lock is, and told in their own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// A mutex or a write lock.
    Lock,
    /// A read lock. It admits other readers.
    ReadLock,
    /// One of a semaphore's leases.
    Lease,
    /// So many of them, taken together.
    Leases(u8),
    /// The lead in an election.
    Leadership,
    /// The one of a partitioner's partitions that is judged.
    Partition,
}

impl Resource {
    /// Whether it takes one of the lock's permits.
    pub fn is_exclusive(self) -> bool {
        self != Self::ReadLock
    }

    /// How many of the lock's permits it takes.
    pub fn permits(self) -> usize {
        if let Self::Leases(count) = self { count.into() } else { self.is_exclusive().into() }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lock | Self::ReadLock => "the lock",
            Self::Lease => "a lease",
            Self::Leases(count) => return write!(f, "{count} leases"),
            Self::Leadership => "the lead",
            Self::Partition => "one partition",
        })
    }
}

/// What a contender does. A client has one attempt open at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LockNote {
    /// It asks.
    Requested(Resource),
    /// It believes from now on that it holds.
    Granted(Resource, Option<Token>),
    /// It no longer asks, and never held.
    GaveUp(Resource),
    /// It no longer believes that it holds.
    Released(Resource),
    /// It begins to make its hold a reader's.
    Downgrades,
    /// Its lock says that the hold is lost.
    Lost,
    /// As the holder, it wrote to an outside store that accepts only the highest token so far.
    StoreWrite {
        /// Whether the store took the write.
        accepted: bool,
    },
    /// As the holder, it sends a write to ZooKeeper that must fail if it has been deposed.
    FencedWrite(Resource, Item),
}

impl Note for LockNote {
    fn shown(&self) -> Shown {
        match self {
            Self::Lost | Self::Requested(Resource::Partition) | Self::GaveUp(Resource::Partition) => Shown::IfCited,
            Self::GaveUp(_) | Self::StoreWrite { accepted: false } | Self::FencedWrite(..) => Shown::Marked,
            _ => Shown::Routine,
        }
    }

    fn activity(&self) -> Option<Activity> {
        match self {
            Self::Requested(_) => Some(Activity::Waits),
            Self::Granted(..) => Some(Activity::Holds),
            Self::GaveUp(_) | Self::Released(_) => Some(Activity::Idle),
            _ => None,
        }
    }

    fn bar(&self) -> String {
        let words = match self {
            Self::Granted(Resource::ReadLock, _) => "holds to read",
            Self::Granted(Resource::Leadership, _) => "leads",
            Self::Granted(..) => "holds",
            _ => "waits",
        };
        words.into()
    }

    /// Readers and writers wait alike.
    fn kind(&self) -> String {
        if let Self::Requested(resource) = self { format!("asks for {resource}") } else { self.to_string() }
    }
}

impl fmt::Display for LockNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Resource::{Leadership, Lease, Leases, ReadLock};
        match *self {
            Self::Requested(Leadership) => f.write_str("stands for election"),
            Self::Requested(ReadLock) => f.write_str("asks for the read lock"),
            Self::Requested(resource) => write!(f, "asks for {resource}"),
            Self::Granted(resource, Some(token)) if !matches!(resource, Lease | Leases(_)) => {
                write!(f, "{}, with token {}", Self::Granted(resource, None), token.0)
            }
            Self::Granted(Leadership, _) => f.write_str("becomes the leader"),
            Self::Granted(resource, _) => write!(f, "gets {resource}"),
            Self::GaveUp(Leadership) => f.write_str("stops standing"),
            Self::GaveUp(_) => f.write_str("gives up waiting"),
            Self::Released(Leadership) => f.write_str("steps down"),
            Self::Released(Lease) => f.write_str("lets go of its lease"),
            Self::Released(Leases(_)) => f.write_str("lets go of its leases"),
            Self::Released(Resource::Partition) => f.write_str("lets go of its share"),
            Self::Downgrades => f.write_str("keeps the lock only to read"),
            Self::Released(_) => f.write_str("lets go of the lock"),
            Self::Lost => f.write_str("is told that its hold is lost"),
            Self::StoreWrite { accepted: true } => f.write_str("writes to the fenced store"),
            Self::StoreWrite { accepted: false } => f.write_str("is refused by the fenced store"),
            Self::FencedWrite(Leadership, item) => write!(f, "writes {item} as the leader"),
            Self::FencedWrite(_, item) => write!(f, "writes {item} as the holder"),
        }
    }
}
