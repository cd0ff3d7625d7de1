use std::fmt;

/// A point at which a barrier holds its members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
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
