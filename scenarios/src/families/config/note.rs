use std::fmt;

use crate::history::{Item, Note, Outcome};

/// What a publisher does.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) enum ConfigNote {
    /// It starts to write a value.
    Putting(Item),
    /// The value is to be written only over `old`, or only where there is none.
    Replacing { item: Item, old: Option<Item> },
    /// Its write returned.
    Put(Item, Outcome),
}

impl Note for ConfigNote {}

impl fmt::Display for ConfigNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Putting(item) => write!(f, "puts {item}"),
            Self::Replacing { item, old: Some(old) } => write!(f, "wants {item} stored only over {old}"),
            Self::Replacing { item, old: None } => write!(f, "wants {item} stored only where there is nothing"),
            Self::Put(item, outcome) => f.write_str(&outcome.words(*item, "stored")),
        }
    }
}
