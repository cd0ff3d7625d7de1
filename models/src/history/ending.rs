use super::ClientId;
use crate::{NodePath, Request};

/// Why a run stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Every client finished, and the ensemble came to rest.
    #[default]
    Finished,
    /// All was healed, yet these clients finished nothing for a long time.
    Stuck(Vec<Waiting>),
    /// This client ran on and on without letting time pass.
    Spinning(ClientId),
    /// No client had work left, yet requests went on, each set off by a reply or a watch event and none by a timer.
    Looping {
        /// How many there had been since the last that a timer set off.
        length: u64,
        /// The last few, oldest first.
        requests: Vec<(ClientId, Request)>,
    },
    /// The run was cut short because a [`EventKind::Broken`](super::EventKind::Broken) event had decided it.
    Broken,
    /// The run could not be taken to its end, for this reason, which is no fault of the clients' code.
    OutOfBudget(String),
}

/// A client that never finished.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiting {
    /// Which one.
    pub client: ClientId,
    /// The nodes that it watches.
    pub watches: Vec<NodePath>,
    /// Whether it was still making requests.
    pub busy: bool,
    /// The node of its last request.
    pub last_path: Option<NodePath>,
    /// What else could have woken it.
    pub pending: Option<Pending>,
}

/// What a client waits for, besides a watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pending {
    /// A connection to a server.
    Connection,
    /// A server that has come as far as the last zxid that it saw. None has, since the ensemble lost data.
    LaterZxid,
    /// The reply to a request.
    Reply,
    /// A timer.
    Timer,
}
