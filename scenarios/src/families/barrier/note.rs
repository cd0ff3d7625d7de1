use std::fmt;

use crate::history::{Activity, Note};

/// A point at which a barrier holds its members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Stage {
    /// The way into this round. A single barrier has no other.
    Entry(u64),
    /// The way out of this round of a double barrier.
    Exit(u64),
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry(round) => write!(f, "the entry to round {round}"),
            Self::Exit(round) => write!(f, "the exit from round {round}"),
        }
    }
}

/// What a member does at a stage.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) enum BarrierNote {
    /// It comes, for the first time or again.
    Arrives(Stage),
    /// The barrier lets it through.
    Passes(Stage),
    /// Its wait timed out, and it no longer counts as having come.
    Withdraws(Stage),
    /// Its wait ended without passing, in a way that may leave it counted.
    StopsWaiting(Stage),
}

impl Note for BarrierNote {
    fn activity(&self) -> Option<Activity> {
        Some(if let Self::Arrives(_) = self { Activity::Waits } else { Activity::Idle })
    }

    fn bar(&self) -> String {
        let (Self::Arrives(stage) | Self::Passes(stage) | Self::Withdraws(stage) | Self::StopsWaiting(stage)) = self;
        format!("waits at {stage}")
    }
}

impl fmt::Display for BarrierNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arrives(stage) => write!(f, "comes to {stage}"),
            Self::Passes(stage) => write!(f, "passes {stage}"),
            Self::Withdraws(stage) => write!(f, "times out at {stage}"),
            Self::StopsWaiting(stage) => write!(f, "stops waiting at {stage}"),
        }
    }
}
