use std::fmt;

use crate::history::{Note, Outcome};

/// What a client does with the counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum CounterNote {
    /// It starts to add one.
    Incrementing,
    /// Its increment returned the new value, or else this outcome.
    Incremented(Result<i64, Outcome>),
    /// It starts to read.
    Reading,
    /// Its read returned, during the run or with all at rest.
    Read { value: i64, at_rest: bool },
}

impl Note for CounterNote {}

impl fmt::Display for CounterNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Incrementing => f.write_str("increments the counter"),
            Self::Incremented(Ok(value)) | Self::Read { value, .. } => write!(f, "finds the counter at {value}"),
            Self::Incremented(Err(Outcome::Refused)) => f.write_str("is told that it had no effect"),
            Self::Incremented(Err(_)) => f.write_str("cannot tell whether it did"),
            Self::Reading => f.write_str("reads the counter"),
        }
    }
}
