//! The notes that every family shares.

use super::{Note, Shown, Time, View};
use crate::NodePath;
use std::{borrow::Cow, fmt, time::Duration};

/// A call with a time limit, as it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimedCall {
    /// The method's name.
    pub name: &'static str,
    /// When it was called.
    pub began: Time,
    /// Its limit.
    pub limit: Duration,
    /// Whether it says that the time ran out.
    pub timed_out: bool,
}

/// A note that any workload may write.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Remark {
    /// Words for the story, which follow the client's name.
    Says(String),
    /// With the run settled, this is what its cache, subscription or registration tells it.
    Believes(View),
    /// This node is meant to be there when the run ends, so it is no orphan.
    Claims(NodePath),
    /// A named condition that a campaign should reach at least once was, or was not, met.
    Sometimes(Cow<'static, str>, bool),
    /// A call that is optional, or that may refuse, returned, and says whether it did what was asked.
    Called(&'static str, bool),
    /// A call with a time limit returned.
    Timed(TimedCall),
    /// One of its threads or tasks, described by these words, stands still while the others run. `None` says that it runs again.
    /// There are no words if a fault tells of it.
    Stalled(Option<String>),
    /// Something that would fail the run is let pass, for this reason.
    Excused(&'static str),
}

impl Note for Remark {
    fn shown(&self) -> Shown {
        match self {
            Self::Says(_) | Self::Believes(_) | Self::Claims(_) => Shown::Marked,
            Self::Stalled(Some(words)) if !words.is_empty() => Shown::Marked,
            _ => Shown::IfCited,
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Says(words) => f.write_str(words),
            Self::Believes(view) => view.fmt(f),
            Self::Claims(path) => write!(f, "keeps {path}"),
            Self::Sometimes(name, true) => write!(f, "reaches \"{name}\""),
            Self::Sometimes(name, false) => write!(f, "misses \"{name}\""),
            Self::Called(name, true) => write!(f, "succeeds with {name}"),
            Self::Called(name, false) => write!(f, "is refused by {name}"),
            Self::Timed(call) => write!(f, "returns from {}({:?})", call.name, call.limit),
            Self::Stalled(Some(words)) if words.is_empty() => f.write_str("has a task held up"),
            Self::Stalled(Some(words)) => write!(f, "stalls {words}"),
            Self::Stalled(None) => f.write_str("is no longer stalled"),
            Self::Excused(why) => write!(f, "is excused: {why}"),
        }
    }
}
