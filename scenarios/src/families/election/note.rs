use std::fmt;

use crate::history::{ClientId, Note, Shown};

/// What a candidate says once the run has settled. A name that is no candidate's is the error.
#[derive(Debug, Hash)]
pub(super) enum ElectionNote {
    /// This client leads, or nobody does.
    Leader(Option<Result<ClientId, String>>),
    /// These take part.
    Members(Vec<Result<ClientId, String>>),
}

/// A lookup while terms come and go.
#[derive(Debug, Hash)]
pub(super) enum Lookup {
    Begins,
    /// This client leads, or nobody does.
    Names(Option<Result<ClientId, String>>),
}

impl Note for ElectionNote {}

impl Note for Lookup {
    fn shown(&self) -> Shown {
        Shown::IfCited
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Begins => f.write_str("asks who leads"),
            Self::Names(leader) => ElectionNote::Leader(leader.clone()).fmt(f),
        }
    }
}

impl fmt::Display for ElectionNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leader(leader) => write!(f, "says that {} leads", leader.as_ref().map_or("nobody".into(), candidate)),
            Self::Members(members) => {
                write!(f, "lists [{}]", members.iter().map(candidate).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn candidate(named: &Result<ClientId, String>) -> String {
    named.as_ref().map_or_else(|name| format!("{name:?}"), ClientId::to_string)
}
