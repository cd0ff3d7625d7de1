//! The numbers that stand for operations, flags and kinds.

use zksim_models::{AddWatchMode, CreateMode, EventType, Op, Read, WatchKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(i32)]
pub(super) enum OpCode {
    CloseSession = -11,
    /// Marks a failed item of a multi, and the end of the list.
    Error = -1,
    Create = 1,
    Delete = 2,
    Exists = 3,
    GetData = 4,
    SetData = 5,
    GetAcl = 6,
    SetAcl = 7,
    GetChildren = 8,
    Sync = 9,
    Ping = 11,
    GetChildren2 = 12,
    Check = 13,
    Multi = 14,
    Create2 = 15,
    Reconfig = 16,
    CheckWatches = 17,
    RemoveWatches = 18,
    CreateContainer = 19,
    CreateTtl = 21,
    MultiRead = 22,
    Auth = 100,
    SetWatches = 101,
    GetEphemerals = 103,
    GetAllChildrenNumber = 104,
    SetWatches2 = 105,
    AddWatch = 106,
}

impl OpCode {
    #[inline]
    pub(super) fn of_op(op: &Op) -> Self {
        match op {
            Op::Create { mode: CreateMode::Container, .. } => Self::CreateContainer,
            Op::Create { mode: CreateMode::Ttl { .. } | CreateMode::TtlSequential { .. }, .. } => Self::CreateTtl,
            Op::Create { .. } => Self::Create2,
            Op::Delete { .. } => Self::Delete,
            Op::SetData { .. } => Self::SetData,
            Op::SetAcl { .. } => Self::SetAcl,
            Op::Check { .. } => Self::Check,
        }
    }
}

/// Pairs values with their codes, to be looked up in either direction.
pub(super) struct Table<T: 'static, C: 'static>(&'static [(T, C)]);

impl<T: Copy + PartialEq, C: Copy + PartialEq> Table<T, C> {
    #[inline]
    pub(super) fn code(&self, value: T) -> C {
        self.0.iter().find(|entry| entry.0 == value).expect("a table lists every value").1
    }

    pub(super) fn value(&self, code: C) -> Option<T> {
        self.0.iter().find(|entry| entry.1 == code).map(|entry| entry.0)
    }
}

pub(super) const READS: Table<Read, OpCode> = Table(&[
    (Read::Exists, OpCode::Exists),
    (Read::GetData, OpCode::GetData),
    (Read::GetChildren, OpCode::GetChildren),
    (Read::GetChildren2, OpCode::GetChildren2),
    (Read::GetAcl, OpCode::GetAcl),
    (Read::GetEphemerals, OpCode::GetEphemerals),
    (Read::GetAllChildrenNumber, OpCode::GetAllChildrenNumber),
]);

pub(super) const EVENTS: Table<EventType, i32> = Table(&[
    (EventType::NodeCreated, 1),
    (EventType::NodeDeleted, 2),
    (EventType::NodeDataChanged, 3),
    (EventType::NodeChildrenChanged, 4),
    (EventType::SessionEnded, -1),
]);

pub(super) const WATCH_KINDS: Table<WatchKind, i32> = Table(&[
    (WatchKind::Child, 1),
    (WatchKind::Data, 2),
    (WatchKind::Any, 3),
    (WatchKind::Persistent, 4),
    (WatchKind::PersistentRecursive, 5),
]);

pub(super) const WATCH_MODES: Table<AddWatchMode, i32> =
    Table(&[(AddWatchMode::Persistent, 0), (AddWatchMode::PersistentRecursive, 1)]);

/// Whether the record of this read ends with a watch flag.
#[inline]
pub(super) fn takes_watch(read: Read) -> bool {
    matches!(read, Read::Exists | Read::GetData | Read::GetChildren | Read::GetChildren2)
}

/// A create's flags, and its time to live if it has one.
#[inline]
pub(super) fn flags(mode: CreateMode) -> (i32, Option<i64>) {
    match mode {
        CreateMode::Persistent => (0, None),
        CreateMode::Ephemeral => (1, None),
        CreateMode::PersistentSequential => (2, None),
        CreateMode::EphemeralSequential => (3, None),
        CreateMode::Container => (4, None),
        CreateMode::Ttl { millis } => (5, Some(millis)),
        CreateMode::TtlSequential { millis } => (6, Some(millis)),
    }
}

/// The reverse of [`flags`]. ZooKeeper treats flags that make no sense just as it treats a time to live of zero:
/// before any other check, it logs a failed transaction and answers BadArguments.
pub(super) fn create_mode(flags: i32, ttl: Option<i64>) -> CreateMode {
    match (flags, ttl.filter(|millis| *millis >= 0)) {
        (0, None) => CreateMode::Persistent,
        (1, None) => CreateMode::Ephemeral,
        (2, None) => CreateMode::PersistentSequential,
        (3, None) => CreateMode::EphemeralSequential,
        (4, None) => CreateMode::Container,
        (5, Some(millis)) => CreateMode::Ttl { millis },
        (6, Some(millis)) => CreateMode::TtlSequential { millis },
        _ => CreateMode::Ttl { millis: 0 },
    }
}
