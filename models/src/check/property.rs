use super::Identity;
use crate::history::EventId;
use serde::{Deserialize, Serialize};

/// A promise that a run can break.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Property {
    /// No more clients hold at once than the lock allows, but for those that cannot yet know of their loss.
    MutualExclusion,
    /// Tokens rise from grant to grant, and no write by a deposed holder is accepted.
    Fencing,
    /// Grants, or dequeues, follow the commit order of the requests.
    Fifo,
    /// No waiter is overtaken more than a stated number of times.
    Fairness,
    /// One release wakes at most a stated number of clients.
    Herd,
    /// After healing, every call returns.
    Progress,
    /// No node, watch or session that nobody claims stays behind, and nothing piles up call by call.
    NoOrphans,
    /// No acknowledged item is lost or handed out too often, and results match effects.
    Delivery,
    /// A delayed item is handed out when it is due.
    Delay,
    /// Nobody passes a barrier early.
    Barrier,
    /// After healing, every view equals the tree.
    Convergence,
    /// A lookup shows what was so at some moment during its call.
    Freshness,
    /// A call with a time limit neither outlasts it nor gives up long before it.
    TimeLimit,
    /// A holder is told of a loss only if something has happened that could cause one.
    NoFalseLoss,
    /// No client code panics.
    NoPanic,
    /// A recipe fails only with the errors that faults explain.
    NoUnexpectedError,
    /// One seed gives one trace.
    Repeatable,
    /// The simulated ensemble keeps ZooKeeper's own promises.
    Simulator,
    /// A property that a test named itself.
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Named(Box<str>),
}

impl Property {
    /// The words that begin the report of a failure.
    pub fn failed(&self) -> String {
        match self {
            Self::Named(name) => format!("the check \"{name}\" failed"),
            _ => format!("{self} is broken"),
        }
    }
}

/// A broken promise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// Which promise.
    pub property: Property,
    /// The event that broke it.
    pub at: EventId,
    /// What went wrong, in plain words.
    pub summary: String,
    /// What tells it from other violations of its property.
    pub identity: Identity,
    /// Earlier events that a story of the failure must tell.
    pub evidence: Vec<EventId>,
}

impl Violation {
    /// A violation of `property` at the event `at`. Its identity is its summary without the numbers.
    pub fn new(property: Property, at: EventId, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self { property, at, identity: Identity::of_kind(&summary), summary, evidence: Vec::new() }
    }

    /// Gives it the identity `kind`, for a summary that words one bug in several ways.
    pub fn of_kind(self, kind: &str) -> Self {
        Self { identity: Identity::of_kind(kind), ..self }
    }

    /// Whether `other` is this failure again, in another run.
    pub fn is_same_failure(&self, other: &Self) -> bool {
        self.property == other.property && self.identity == other.identity
    }

    /// Adds events that the story must tell.
    pub fn because(mut self, evidence: impl IntoIterator<Item = EventId>) -> Self {
        self.evidence.extend(evidence);
        self
    }
}
