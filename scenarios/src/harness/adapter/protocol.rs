//! The lines that pass between zksim and an adapter. `docs/adapters.md` says what each means.

use super::affinity::ThreadId;
use crate::Property;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const VERSION: u32 = 1;

/// The first line of an adapter.
#[derive(Deserialize)]
pub(super) struct Hello {
    pub scenarios: Vec<Offer>,
    /// The thread that answers.
    pub thread: Option<ThreadId>,
    #[serde(flatten)]
    pub habits: Habits,
}

/// What is the same for every copy of an adapter.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Habits {
    /// Whether its client removes a watch that nobody waits for any more.
    pub removes_watches: bool,
    /// Whether code may do more when it is first used. Then each run is ended, to ask if that was so.
    pub warms_up: bool,
    /// Whether its client must be told if a server is there.
    pub awaits_connect: bool,
    /// Whether a debugger can hold all of its threads, so that it cannot say so.
    pub is_debugged: bool,
}

/// A scenario that an adapter has the code for.
#[derive(Clone, Debug, Deserialize)]
pub struct Offer {
    /// What the scenario is called.
    pub name: String,
    pub(super) about: String,
    pub(super) expect: Option<Property>,
    /// The family whose workload drives that code.
    pub family: String,
    /// The code's optional methods and traits, in its family's words.
    features: Vec<String>,
    /// What else its family needs to know, such as its roles.
    pub options: Value,
    pub(super) demand: Vec<Property>,
    pub(super) waive: Vec<Property>,
    /// The keys of a scenario file.
    pub(super) settings: toml::Table,
}

impl Offer {
    /// Whether the code has this optional method or trait.
    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|known| known == feature)
    }
}

/// Bytes among a call's arguments or in its result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Tagged", into = "Tagged")]
pub struct Bytes(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(expecting = "bytes")]
struct Tagged {
    base64: Base64,
}

impl From<Tagged> for Bytes {
    fn from(tagged: Tagged) -> Self {
        Self(tagged.base64.0)
    }
}

impl From<Bytes> for Tagged {
    fn from(bytes: Bytes) -> Self {
        Self { base64: Base64(bytes.0) }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Base64(pub Vec<u8>);

impl TryFrom<String> for Base64 {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl From<Base64> for String {
    fn from(bytes: Base64) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct SocketId(u32);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct CallId(pub u32);

/// From zksim. Times are microseconds on a process's own clock.
#[derive(Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(super) enum Command<'a> {
    Begin {
        scenario: &'a str,
        seed: u64,
        servers: usize,
        clients: usize,
        roles: &'a [(String, usize)],
        session_timeout: u64,
        stalls: bool,
        log: bool,
    },
    Step {
        process: u32,
        now: u64,
        inputs: &'a [Input],
    },
    Kill {
        process: u32,
    },
    Describe,
    End,
}

#[derive(Serialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub(super) enum Input {
    Start { name: String, number: usize, restarts: u32, seed: u64 },
    Bytes { socket: SocketId, data: Base64 },
    Connected { socket: SocketId },
    Closed { socket: SocketId },
    Call { call: CallId, method: &'static str, args: Value, at_once: bool },
    Cancel { call: CallId },
}

/// The answer to a step, or to `describe` or `end`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Answer {
    pub outputs: Vec<Output>,
    pub timer: Option<u64>,
    pub heartbeat: Option<u64>,
    /// The other processes that have a thread to run.
    pub woken: Vec<u32>,
    pub remarks: Vec<String>,
    /// Code was used for the first time in the run that has ended.
    pub was_cold: bool,
    /// It has code that it cannot stop, and can do no further run.
    pub is_spent: bool,
    /// This line is no answer. It says that a debugger holds the step.
    pub debugging: bool,
}

#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub(super) enum Output {
    Connect { socket: SocketId, server: u8 },
    Bytes { socket: SocketId, data: Base64 },
    Close { socket: SocketId },
    Returned { call: CallId, value: Value },
    Raised { call: CallId, error: String },
    Fail { property: Property, summary: String },
    Stalled { thread: Option<String> },
    Log { text: String },
    Say { words: String },
    Progress { ahead: u64 },
    Always { name: String, found: Option<String> },
    Sometimes { name: String, is_met: bool },
    Eventually { name: String, look: u32 },
    Note { note: Value },
}
