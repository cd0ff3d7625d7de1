use std::{fmt, time::Duration};

use crate::history::{Activity, Item, Note, Outcome, Shown};

/// What a producer or a consumer does. A client has one take open at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueueNote {
    /// It starts to put an item. A lower priority number is taken sooner.
    Putting {
        /// The payload.
        item: Item,
        /// Its priority; 0 in a plain queue.
        priority: u8,
    },
    /// The item that it is putting must not be taken for this long.
    Delays(Item, Duration),
    /// Its put returned.
    Put(Item, Outcome),
    /// It starts to take an item.
    Taking,
    /// It drops a take that has not returned. The next take may finish it.
    DropsTake,
    /// Its take returned, with an item or without.
    Took(Option<Item>),
    /// Its take says that the queue is empty, and promises to have seen every put that had returned.
    FoundEmpty,
    /// It starts to acknowledge the task that it took.
    Acknowledging(Item),
    /// Its acknowledgement returned.
    Acknowledged(Item, Outcome),
    /// It starts to give back the task that it took.
    GivesBack(Item),
}

impl Note for QueueNote {
    fn shown(&self) -> Shown {
        match self {
            Self::Taking => Shown::Routine,
            Self::DropsTake => Shown::IfCited,
            _ => Shown::Marked,
        }
    }

    fn activity(&self) -> Option<Activity> {
        match self {
            Self::Taking => Some(Activity::Waits),
            Self::Took(_) => Some(Activity::Idle),
            _ => None,
        }
    }

    fn bar(&self) -> String {
        "waits for an item".into()
    }
}

impl fmt::Display for QueueNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Putting { item, .. } => write!(f, "puts {item}"),
            Self::Delays(item, delay) => write!(f, "wants {item} kept back for {delay:.1?}"),
            Self::Put(item, outcome) => f.write_str(&outcome.words(*item, "stored")),
            Self::Taking => f.write_str("asks for an item"),
            Self::DropsTake => f.write_str("drops its take"),
            Self::Took(Some(item)) => write!(f, "takes {item}"),
            Self::Took(None) => f.write_str("gets no item"),
            Self::FoundEmpty => f.write_str("is told that the queue is empty"),
            Self::Acknowledging(item) => write!(f, "acknowledges {item}"),
            Self::Acknowledged(item, outcome) => f.write_str(&outcome.words(*item, "acknowledged")),
            Self::GivesBack(item) => write!(f, "gives {item} back"),
        }
    }
}
