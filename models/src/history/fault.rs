use super::NodeId;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use strum::VariantArray;

/// The kinds of fault that a run counts.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    /// Some servers and the rest cannot hear each other.
    Partition,
    /// Some servers cannot hear the rest, or cannot be heard.
    OneWayPartition,
    /// A client and the servers cannot hear each other.
    CutOff,
    /// A client's connection is reset.
    Reset,
    /// A write is applied, and the connection is reset in place of its reply.
    LostReply,
    /// The leader ends a client's session.
    Expiry,
    /// The leader crashes and restarts.
    LeaderCrash,
    /// Another server crashes and restarts.
    FollowerCrash,
    /// Every server crashes and restarts.
    EnsembleCrash,
    /// A follower hears from its leader late.
    Lag,
    /// Messages take longer than usual.
    LatencySpike,
    /// A client process dies and restarts.
    ClientCrash,
    /// A client process stands still.
    Pause,
    /// A client's clock runs fast or slow.
    ClockDrift,
    /// Some tasks of a client run late, so that replies and other tasks get ahead of them.
    SlowTask,
    /// An operator deletes a client's ephemeral node, or a parent with all below it.
    OperatorDelete,
    /// Every server restarts with no data.
    Wipe,
    /// Every server restarts from a backup.
    Restore,
}

impl FaultKind {
    /// The kinds that a scenario has unless it asks for others: all but those that destroy data.
    pub fn defaults() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied().filter(|kind| !kind.destroys_data())
    }

    /// Whether it takes away what the ensemble has committed.
    pub fn destroys_data(self) -> bool {
        matches!(self, Self::OperatorDelete | Self::Wipe | Self::Restore)
    }
}

/// Tells apart the faults of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FaultId(pub usize);

/// A fault, with its targets resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Injected {
    /// Its kind.
    pub kind: FaultKind,
    /// Whom it strikes. Empty if that is everyone.
    pub targets: Vec<NodeId>,
    /// What it does, as a sentence without a full stop.
    pub description: String,
    /// What it adds to the time that a message takes, and so how long its effect can outlast it.
    pub delay: Duration,
    /// The rate of its target's clock, as a share of the true one.
    pub clock_percent: u32,
}
