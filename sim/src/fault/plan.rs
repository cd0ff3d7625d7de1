//! When faults strike, as plain data.

use super::Action;
use crate::ConfigError;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The longest wait for a fault, and the longest fault.
const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);

/// The faults of one run.
pub type FaultPlan = Vec<Fault>;

/// A point in the protocol that a fault can aim at. Its client, if it has one, becomes the fault's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Moment {
    /// A client sends a request, or gets a reply or a watch event.
    Step,
    /// A client sends a read.
    ReadSent,
    /// A client sends a write.
    WriteSent,
    /// A client sends a create, alone or in a multi.
    CreateSent,
    /// A client sends a delete, alone or in a multi.
    DeleteSent,
    /// A write commits.
    WriteCommitted,
    /// A create commits.
    CreateCommitted,
    /// A delete commits.
    DeleteCommitted,
    /// The reply to a read that set no watch reaches its client, which has not yet acted on it.
    ReadAnswered,
    /// The reply to a write reaches its client.
    WriteAnswered,
    /// The reply to a read that asked for a watch reaches its client.
    WatchSet,
    /// A watch event reaches a client.
    Notified,
    /// A client notes that it holds something, such as a lock.
    Granted,
    /// A client loses its connection.
    Disconnected,
    /// A client resumes its session.
    Reconnected,
    /// A server starts to look for a leader.
    Election,
    /// A new leader starts to serve.
    Elected,
}

impl Moment {
    pub(crate) fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// When a fault strikes. Times and counts start with the workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Trigger {
    /// At a time.
    At(Duration),
    /// This long after the fault before it in the plan began, with that fault's subject.
    After(Duration),
    /// `delay` after the `nth` such moment, counted from 1 over all clients.
    On { moment: Moment, nth: u32, delay: Duration },
    /// At the `nth` such moment of the subject of the fault before it, counted from when that began.
    Then { moment: Moment, nth: u32 },
}

impl Trigger {
    /// Whether it counts from the fault before it in the plan.
    pub fn follows(self) -> bool {
        matches!(self, Self::After(_) | Self::Then { .. })
    }
}

/// One fault of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "FlatFault", into = "FlatFault")]
pub struct Fault {
    /// When it strikes.
    pub when: Trigger,
    /// What it does.
    pub action: Action,
    /// How long until it is lifted.
    pub lasts: Duration,
}

impl Fault {
    /// A fault at a time after the workload starts.
    pub fn at(time: Duration, action: Action, lasts: Duration) -> Self {
        Self { when: Trigger::At(time), action, lasts }
    }

    /// A fault at the `nth` such moment, counted from 1.
    pub fn on(moment: Moment, nth: u32, action: Action, lasts: Duration) -> Self {
        Self { when: Trigger::On { moment, nth, delay: Duration::ZERO }, action, lasts }
    }

    /// Checks that its values are possible.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let (key, wait) = match self.when {
            Trigger::At(time) => ("at", time),
            Trigger::After(delay) => ("after", delay),
            Trigger::Then { nth, .. } => {
                ConfigError::unless(nth > 0, "nth", "counts from 1").map(|()| ("then", Duration::ZERO))?
            }
            Trigger::On { nth, delay, .. } => {
                ConfigError::unless(nth > 0, "nth", "counts from 1").map(|()| ("delay", delay))?
            }
        };
        ConfigError::unless(wait <= MAX_DURATION, key, "must be at most 24h")?;
        ConfigError::unless(self.lasts <= MAX_DURATION, "lasts", "must be at most 24h")?;
        self.action.validate()
    }
}

/// A fault as people write it: one flat table.
#[derive(Serialize, Deserialize)]
struct FlatFault {
    #[serde(flatten)]
    action: Action,
    #[serde(default, with = "humantime_serde", skip_serializing_if = "Option::is_none")]
    at: Option<Duration>,
    #[serde(default, with = "humantime_serde", skip_serializing_if = "Option::is_none")]
    after: Option<Duration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    on: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    then: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nth: Option<u32>,
    #[serde(default, with = "humantime_serde", skip_serializing_if = "Option::is_none")]
    delay: Option<Duration>,
    #[serde(default, with = "humantime_serde", skip_serializing_if = "Option::is_none")]
    lasts: Option<Duration>,
}

impl TryFrom<FlatFault> for Fault {
    type Error = String;

    fn try_from(flat: FlatFault) -> Result<Self, String> {
        let nth = flat.nth.unwrap_or(1);
        let when = match (flat.at, flat.after, flat.on, flat.then) {
            (None, None, Some(moment), None) => Trigger::On { moment, nth, delay: flat.delay.unwrap_or_default() },
            (None, None, None, Some(moment)) if flat.delay.is_none() => Trigger::Then { moment, nth },
            _ if flat.on.is_none() && (flat.nth.is_some() || flat.delay.is_some()) => {
                return Err("`nth` and `delay` go with `on`, and `nth` also with `then`".into());
            }
            (Some(time), None, None, None) => Trigger::At(time),
            (None, Some(delay), None, None) => Trigger::After(delay),
            _ => {
                return Err(
                    "a fault needs exactly one of `at`, `after`, `on` and `then`, such as at = \"250ms\"".into()
                );
            }
        };
        let lasts = match (flat.lasts, &flat.action) {
            (None, Action::LostReply { .. }) => Duration::from_secs(60),
            (None, action) if !action.is_instant() => {
                return Err("this kind of fault needs `lasts`, such as lasts = \"5s\"".into());
            }
            (lasts, _) => lasts.unwrap_or_default(),
        };
        Ok(Self { when, action: flat.action, lasts })
    }
}

impl From<Fault> for FlatFault {
    fn from(Fault { when, action, lasts }: Fault) -> Self {
        let lasts = (!action.is_instant()).then_some(lasts);
        let flat = Self { action, at: None, after: None, on: None, then: None, nth: None, delay: None, lasts };
        match when {
            Trigger::At(time) => Self { at: Some(time), ..flat },
            Trigger::After(delay) => Self { after: Some(delay), ..flat },
            Trigger::Then { moment, nth } => Self { then: Some(moment), nth: Some(nth), ..flat },
            Trigger::On { moment, nth, delay } => {
                Self { on: Some(moment), nth: Some(nth), delay: Some(delay).filter(|delay| !delay.is_zero()), ..flat }
            }
        }
    }
}
