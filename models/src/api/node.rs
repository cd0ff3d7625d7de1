use crate::SessionId;
use ecow::EcoBytes;
use std::{fmt, ops::Deref};

/// The id of a transaction: the leader's epoch in the high 32 bits, and a counter in the low.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Zxid(pub i64);

impl Zxid {
    /// The zxid with this epoch and counter.
    pub fn new(epoch: u32, counter: u32) -> Self {
        Self(i64::from(epoch) << 32 | i64::from(counter))
    }

    /// The epoch of the leader that proposed it.
    pub fn epoch(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The zxid after this one.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for Zxid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A node's metadata.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stat {
    /// The create.
    pub czxid: Zxid,
    /// The last setData, or the create.
    pub mzxid: Zxid,
    /// When it was created, in milliseconds since 1970 by the leader's clock.
    pub ctime: i64,
    /// When its data was last set.
    pub mtime: i64,
    /// How often its data was set.
    pub version: i32,
    /// How often a child was created or deleted.
    pub cversion: i32,
    /// How often its ACL was set.
    pub aversion: i32,
    /// The session that it lives and dies with, if it is ephemeral.
    pub ephemeral_owner: Option<SessionId>,
    /// The length of its data.
    pub data_length: i32,
    /// How many children it has.
    pub num_children: i32,
    /// The last create or delete of a child, or its own create.
    pub pzxid: Zxid,
}

/// How a new node is named, and how long it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum CreateMode {
    /// It stays until it is deleted.
    Persistent,
    /// It goes when its session ends.
    Ephemeral,
    /// Persistent, with the parent's counter appended to its name.
    PersistentSequential,
    /// Ephemeral, with the parent's counter appended to its name.
    EphemeralSequential,
    /// It is reaped once its last child has gone.
    Container,
    /// It is reaped once it has no children and its data is `millis` old.
    Ttl { millis: i64 },
    /// As `Ttl`, with the parent's counter appended to its name.
    TtlSequential { millis: i64 },
}

impl CreateMode {
    /// Whether the node goes when its session ends.
    pub fn is_ephemeral(self) -> bool {
        matches!(self, Self::Ephemeral | Self::EphemeralSequential)
    }

    /// Whether the server appends a counter to the name.
    pub fn is_sequential(self) -> bool {
        matches!(self, Self::PersistentSequential | Self::EphemeralSequential | Self::TtlSequential { .. })
    }
}

/// A node's bytes, cheap to clone. ZooKeeper keeps null apart from empty; both dereference to no bytes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Data(Option<EcoBytes>);

impl Data {
    /// Java's `null`.
    pub const NULL: Self = Self(None);

    /// Whether this is [`Data::NULL`].
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }
}

impl Default for Data {
    fn default() -> Self {
        Self(Some(EcoBytes::new()))
    }
}

impl From<&[u8]> for Data {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        Self(Some(bytes.into()))
    }
}

impl Deref for Data {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 40;
        match &self.0 {
            None => f.write_str("null"),
            Some(bytes) if bytes.len() <= SHOWN => write!(f, "\"{}\"", bytes.escape_ascii()),
            Some(bytes) => write!(f, "\"{}…\" ({} bytes)", bytes[..SHOWN].escape_ascii(), bytes.len()),
        }
    }
}

/// A fencing token. Each grant's token is higher than those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Token(pub i64);
