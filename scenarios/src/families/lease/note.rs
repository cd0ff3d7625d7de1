use crate::history::Note;
use std::{fmt, time::Duration};

#[derive(Clone, Copy, Debug, Hash)]
pub(super) enum LeaseNote {
    Asks(Duration),
    Granted,
    Refused,
}

impl Note for LeaseNote {}

impl fmt::Display for LeaseNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Asks(duration) => write!(f, "asks for the lease for {duration:.1?}"),
            Self::Granted => f.write_str("gets the lease"),
            Self::Refused => f.write_str("is refused the lease"),
        }
    }
}
