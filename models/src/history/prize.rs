use super::{Access, Note};
use std::fmt;

/// What the clients of a run contend for. All are judged as a lock is, and told in their own words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prize {
    /// A lock.
    #[default]
    Lock,
    /// One of a semaphore's leases.
    Lease,
    /// The lead in an election.
    Leadership,
}

impl fmt::Display for Prize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lock => "the lock",
            Self::Lease => "a lease",
            Self::Leadership => "the lead",
        })
    }
}

impl Prize {
    /// A note in the words of this contest. They follow the client's name.
    pub fn tell(self, note: &Note) -> String {
        match (self, note) {
            (Self::Lease, Note::Requested(Access::Exclusive)) => "asks for a lease".into(),
            (Self::Lease, Note::Granted(_)) => "gets a lease".into(),
            (Self::Lease, Note::Released) => "lets go of its lease".into(),
            (Self::Leadership, Note::Requested(_)) => "stands for election".into(),
            (Self::Leadership, Note::Granted(None)) => "becomes the leader".into(),
            (Self::Leadership, Note::Granted(Some(token))) => format!("becomes the leader, with token {}", token.0),
            (Self::Leadership, Note::GaveUp) => "stops standing".into(),
            (Self::Leadership, Note::Released) => "steps down".into(),
            (Self::Leadership, Note::FencedWrite(item)) => format!("writes {item} as the leader"),
            _ => note.to_string(),
        }
    }
}
