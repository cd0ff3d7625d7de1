//! Writes a run's history, digests it, logs it, and tells the fault plan what is going on.

use crate::{
    Moment,
    invariants::{Breach, EnsembleMonitor},
    net::Packet,
};
use rustc_hash::FxHasher;
use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};
use tracing::Level;
use zksim_models::{
    Map,
    check::{Identity, Property},
    history::{
        Activity, ClientId, Event, EventKind, Message, NodeId, ProcessChange, Role, Roles, ServerId, Time, Traffic, Txn,
    },
};

/// How much of a run is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recording {
    /// Nothing, so that a world can run for ever. A breach of the simulator's invariants panics.
    Nothing,
    /// What the checkers need.
    Checks,
    /// That, and every request and its result.
    Calls,
    /// That, and every message.
    Messages,
}

pub(crate) struct Recorder {
    pub recording: Recording,
    pub events: Vec<Event>,
    pub traffic: Traffic,
    /// Set by whatever may end a phase of the run, and cleared by whoever directs it.
    pub has_news: bool,
    pub is_broken: bool,
    /// The clients that believe that they hold something.
    pub holders: Vec<ClientId>,
    /// The moments that the fault plan waits for, one bit each.
    pub awaited: u32,
    pub moments: Vec<(Moment, Option<ClientId>)>,
    pub logs: bool,
    /// How often each of a test's own properties was checked.
    pub assertions: Map<Box<str>, u64>,
    /// What reports call the clients.
    pub roles: Roles,
    /// The client whose own check has failed the run, if any.
    pub failed_checker: Option<ClientId>,
    /// When a client last gave up on a silent server or learnt of an expiry, or a server last looked for a leader.
    pub last_timeout: Time,

    pub monitor: EnsembleMonitor,
    digest: FxHasher,
}

impl Recorder {
    pub fn new(recording: Recording) -> Self {
        let for_log = match () {
            _ if recording == Recording::Nothing => recording,
            _ if tracing::enabled!(target: "zksim", Level::TRACE) => Recording::Messages,
            _ if tracing::enabled!(target: "zksim", Level::DEBUG) => Recording::Calls,
            _ => recording,
        };
        Self {
            recording: recording.max(for_log),
            events: Vec::with_capacity(if recording == Recording::Nothing { 0 } else { 256 }),
            traffic: Traffic::default(),
            has_news: true,
            is_broken: false,
            holders: Vec::new(),
            awaited: 0,
            moments: Vec::new(),
            logs: tracing::enabled!(target: "zksim", Level::INFO),
            assertions: Map::default(),
            roles: Roles::default(),
            failed_checker: None,
            last_timeout: Time(0),

            monitor: EnsembleMonitor::default(),
            digest: FxHasher::default(),
        }
    }

    #[inline]
    pub fn digest(&mut self, value: impl Hash) {
        value.hash(&mut self.digest);
    }

    pub fn trace_hash(&self) -> u64 {
        self.digest.finish()
    }

    #[inline]
    pub fn moment(&mut self, moment: Moment, subject: impl Into<Option<ClientId>>) {
        if self.awaited & moment.bit() != 0 {
            self.moments.push((moment, subject.into()));
        }
    }

    pub fn record(&mut self, at: Time, kind: EventKind) {
        match &kind {
            EventKind::Note { client, note, .. } if let Some(activity) = note.activity() => {
                self.holders.retain(|holder| holder != client);
                if activity == Activity::Holds {
                    self.holders.push(*client);
                    self.moment(Moment::Granted, *client);
                }
            }
            EventKind::Process { client, change: ProcessChange::Crashed } => {
                self.holders.retain(|holder| holder != client)
            }
            _ => {}
        }
        self.keep(at, kind);
    }

    #[inline]
    fn keep(&mut self, at: Time, kind: EventKind) {
        if self.logs {
            log(at, &kind, &self.roles);
        }
        if self.recording > Recording::Nothing {
            self.events.push(Event { at, kind });
        }
    }

    /// Records a request or its result, if this run keeps them.
    #[inline]
    pub fn detail(&mut self, at: Time, kind: impl FnOnce() -> EventKind) {
        if self.recording >= Recording::Calls {
            self.keep(at, kind());
        }
    }

    #[inline]
    pub fn message(&mut self, at: Time, from: NodeId, to: NodeId, packet: &Packet) {
        self.traffic.server_messages += u64::from(packet.payload.is_server_work());
        if self.recording == Recording::Messages {
            let (sent, kind, label) = (packet.sent, packet.payload.kind(), packet.payload.label());
            self.keep(at, EventKind::Message(Box::new(Message { from, to, sent, kind, label })));
        }
    }

    pub fn role(&mut self, at: Time, server: ServerId, role: Role, length: u64) {
        self.has_news = true;
        self.keep(at, EventKind::Role { server, role });
        match role {
            Role::Leading { epoch } => {
                let verdict = self.monitor.leads(server, epoch, length);
                self.uphold(at, verdict);
                self.moment(Moment::Elected, None);
            }
            Role::Looking => {
                self.last_timeout = at;
                self.moment(Moment::Election, None);
            }
            Role::Down | Role::Following { .. } => {}
        }
    }

    /// A server is about to apply the transaction at `position` of its log. Returns whether that commits it.
    #[inline]
    pub fn applied(&mut self, at: Time, server: ServerId, position: u64, txn: &Arc<Txn>) -> bool {
        match self.monitor.applies(server, position, txn.zxid) {
            Ok(false) => {}
            Ok(true) => {
                self.keep(at, EventKind::Commit(txn.clone()));
                return true;
            }
            Err(breach) => self.uphold(at, Err(breach)),
        }
        false
    }

    /// Ends the run if one of the simulator's own invariants does not hold.
    #[inline]
    pub fn uphold(&mut self, at: Time, verdict: Result<(), Breach>) {
        if let Err(breach) = verdict {
            assert!(self.recording > Recording::Nothing, "the simulator broke its own invariant: {breach}");
            self.broken(at, Property::Simulator, Identity::of_kind(&breach), breach);
        }
    }

    pub fn broken(&mut self, at: Time, property: Property, identity: Identity, summary: String) {
        (self.is_broken, self.has_news) = (true, true);
        self.keep(at, EventKind::Broken { property, summary: summary.into(), identity: identity.into() });
    }

    #[inline]
    pub fn count_assertion(&mut self, name: &str) {
        match self.assertions.get_mut(name) {
            Some(count) => *count += 1,
            None => _ = self.assertions.insert(name.into(), 1),
        }
    }
}

/// The span that stamps log lines with virtual time and node.
pub(crate) fn stamp(at: Time, node: Option<String>) -> tracing::Span {
    tracing::info_span!(target: "zksim", parent: None, "sim", %at, node = node.map(tracing::field::display))
}

#[cold]
fn log(at: Time, kind: &EventKind, roles: &Roles) {
    let _stamp = stamp(at, kind.node().map(|node| roles.name(node))).entered();
    match kind {
        EventKind::Message(_) => tracing::trace!(target: "zksim", "{kind}"),
        EventKind::Note { note, .. } if !note.is_told() => tracing::debug!(target: "zksim", "{kind}"),
        EventKind::Call { .. } | EventKind::Return { .. } | EventKind::Commit(_) | EventKind::Dropped { .. } => {
            tracing::debug!(target: "zksim", "{kind}");
        }
        _ => tracing::info!(target: "zksim", "{kind}"),
    }
}
