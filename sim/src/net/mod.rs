//! The network. A link is FIFO like TCP: it delays, stalls or resets, and never loses its middle.

mod agenda;
mod payload;
mod trouble;
pub(crate) mod zones;

pub(crate) use agenda::{Agenda, Alarm, Due};
pub(crate) use payload::Payload;
pub(crate) use trouble::{EVERY_CLIENT, Effect, Route, Trouble, covers};

use crate::{ClusterConfig, Rng, config::HICCUP_FACTOR};
use rand::{Rng as _, RngExt};
use slotmap::SlotMap;
use std::collections::VecDeque;
use zksim_models::history::{FaultId, MessageKind, NodeId, Time};

slotmap::new_key_type! {
    /// One connection.
    pub(crate) struct LinkId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Caller,
    Callee,
}

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Port {
    pub link: LinkId,
    pub side: Side,
}

impl Port {
    #[inline]
    pub fn caller(link: LinkId) -> Self {
        Self { link, side: Side::Caller }
    }

    pub fn callee(link: LinkId) -> Self {
        Self { link, side: Side::Callee }
    }

    pub fn opposite(self) -> Self {
        Self { link: self.link, side: if self.side == Side::Caller { Side::Callee } else { Side::Caller } }
    }
}

#[derive(Debug)]
pub(crate) struct Packet {
    pub sent: Time,
    arrives: Time,
    pub payload: Payload,
}

#[derive(Debug)]
struct End {
    node: NodeId,
    open: bool,
    /// Whether the agenda has an entry for the head of `inbox`. If not, it is empty or stalled.
    scheduled: bool,
    inbox: VecDeque<Packet>,
}

#[derive(Debug)]
struct Link {
    ends: [End; 2],
    slowness: u64,
    /// What the zones of its ends add to each message.
    zone_micros: u64,
}

#[derive(Debug)]
pub(crate) struct Network {
    pub now: Time,
    pub agenda: Agenda,
    pub troubles: Vec<Trouble>,
    /// Troubles that have made their first difference since the world last looked.
    pub fired: Vec<FaultId>,
    /// When the last fault was lifted, or the last message that one delayed arrives.
    pub disturbed_until: Option<Time>,
    links: SlotMap<LinkId, Link>,
    stalled: Vec<Port>,
    rng: Rng,
    least_micros: u64,
    spread_micros: u64,
    hiccups_in_65536: u64,
    skew: u32,
    zones: Vec<zones::Zone>,
    servers: usize,
}

impl Network {
    pub fn new(config: &ClusterConfig, rng: Rng) -> Self {
        Self {
            now: Time(0),
            agenda: Agenda::new(),
            troubles: Vec::new(),
            fired: Vec::new(),
            disturbed_until: None,
            links: SlotMap::with_capacity_and_key(16),
            stalled: Vec::new(),
            rng,
            least_micros: config.min_latency.as_micros() as u64,
            spread_micros: (config.max_latency - config.min_latency).as_micros() as u64 + 1,
            hiccups_in_65536: u64::from(config.hiccup_percent) * 65536 / 100,
            skew: config.skew,
            zones: config.zones.clone(),
            servers: config.servers,
        }
    }

    /// Opens a link and returns the caller's end. The callee learns of it from the first message.
    pub fn open(&mut self, caller: NodeId, callee: NodeId) -> Port {
        let is_slow = self.skew > 1 && self.rng.random_ratio(1, 3);
        let slowness = if is_slow { self.rng.random_range(1..=self.skew).into() } else { 1 };
        let ends = [caller, callee].map(|node| End { node, open: true, scheduled: false, inbox: VecDeque::new() });
        let zone_micros = match &*self.zones {
            [] => 0,
            zones => zones::delay_between(zones, self.servers, [caller, callee]).as_micros() as u64,
        };
        Port { link: self.links.insert(Link { ends, slowness, zone_micros }), side: Side::Caller }
    }

    #[inline(always)]
    pub fn send(&mut self, from: Port, payload: Payload) {
        self.send_at(self.now, from, payload);
    }

    /// Sends a message that leaves no sooner than `sent`, and not at all if its sender crashes first.
    #[inline(always)]
    pub fn send_at(&mut self, sent: Time, from: Port, payload: Payload) {
        if let Some(inbox) = self.make_way(sent, from) {
            inbox.0.push_back(Packet { sent, arrives: inbox.1, payload });
        }
    }

    /// Draws a latency and schedules the delivery. Apart from `send_at`, so that payloads are built in place.
    fn make_way(&mut self, sent: Time, from: Port) -> Option<(&mut VecDeque<Packet>, Time)> {
        let to = from.opposite();
        let link = self.links.get_mut(to.link)?;
        let draw = self.rng.next_u64();
        let mut micros = (self.least_micros + (((draw >> 32) * self.spread_micros) >> 32)) * link.slowness;
        if draw & 0xffff < self.hiccups_in_65536 {
            micros *= 1 + (draw >> 16) % u64::from(HICCUP_FACTOR);
        }
        let mut arrives = Time(sent.0 + micros + link.zone_micros);
        let sender = link.ends[from.side as usize].node;
        let end = &mut link.ends[to.side as usize];
        if !end.open {
            return None;
        }
        for trouble in &mut self.troubles {
            arrives = arrives + trouble.delay(sender, end.node, &mut self.fired);
            self.disturbed_until = self.disturbed_until.max(Some(arrives));
        }
        if end.inbox.is_empty() && !end.scheduled {
            end.scheduled = true;
            self.agenda.add_delivery(arrives, to);
        }
        Some((&mut end.inbox, arrives))
    }

    /// Closes this end. The other end is told after all that was sent before.
    pub fn close(&mut self, port: Port) {
        let Some(link) = self.links.get_mut(port.link) else { return };
        let end = &mut link.ends[port.side as usize];
        if std::mem::take(&mut end.open) {
            end.inbox.clear();
            if link.ends.iter().any(|end| end.open) {
                self.send(port, Payload::Closed);
            } else {
                self.links.remove(port.link);
            }
        }
    }

    /// Loses what is in flight, and tells both ends that the link is closed.
    pub fn reset(&mut self, link: LinkId) {
        for end in self.links.get_mut(link).into_iter().flat_map(|link| &mut link.ends) {
            end.inbox.clear();
        }
        self.send(Port::callee(link), Payload::Closed);
        self.send(Port::caller(link), Payload::Closed);
    }

    /// Closes the end of a process that has died, and takes back what it had not sent before `time_of_death`.
    pub fn abort(&mut self, port: Port, time_of_death: Time) {
        if let Some(link) = self.links.get_mut(port.link) {
            let inbox = &mut link.ends[port.opposite().side as usize].inbox;
            if let Some(unsent) = inbox.iter().position(|packet| packet.sent >= time_of_death) {
                inbox.truncate(unsent);
            }
            self.close(port);
        }
    }

    pub fn caller(&self, link: LinkId) -> Option<NodeId> {
        self.links.get(link).map(|link| link.ends[Side::Caller as usize].node)
    }

    /// Whose end `port` is, while it is open.
    pub fn node_at(&self, port: Port) -> Option<NodeId> {
        let end = &self.links.get(port.link)?.ends[port.side as usize];
        end.open.then_some(end.node)
    }

    /// The open ends of `node`.
    pub fn ports_of(&self, node: NodeId) -> Vec<Port> {
        let ports = self.links.keys().flat_map(|link| [Port::callee(link), Port::caller(link)]);
        let is_own = |end: &End| covers(node, end.node) && end.open;
        ports.filter(|port| is_own(&self.links[port.link].ends[port.side as usize])).collect()
    }

    /// The sender and receiver of the message that is due at `port`, unless there is none or trouble holds it up.
    #[inline]
    pub fn arrival(&mut self, port: Port) -> Option<(NodeId, NodeId)> {
        let link = self.links.get_mut(port.link)?;
        let from = link.ends[port.opposite().side as usize].node;
        let end = &mut link.ends[port.side as usize];
        end.scheduled = false;
        let arrives = end.inbox.front()?.arrives;
        if arrives > self.now {
            // The message that this entry was made for has been taken back.
            end.scheduled = true;
            self.agenda.add_delivery(arrives, port);
            return None;
        }
        if self.troubles.iter_mut().any(|trouble| trouble.holds(from, end.node, &mut self.fired)) {
            self.stalled.push(port);
            return None;
        }
        Some((from, end.node))
    }

    /// Takes the message that [`Network::arrival`] announced.
    #[inline(always)]
    pub fn take(&mut self, port: Port) -> Packet {
        let end = &mut self.links[port.link].ends[port.side as usize];
        if let Some(next) = end.inbox.get(1) {
            end.scheduled = true;
            self.agenda.add_delivery(next.arrives.max(self.now), port);
        }
        end.inbox.pop_front().expect("an arrival was announced")
    }

    /// Lets every stalled link try again, each a moment later, as retransmission would.
    pub fn retry_stalled(&mut self) {
        for port in self.stalled.drain(..) {
            if let Some(end) = self.links.get_mut(port.link).map(|link| &mut link.ends[port.side as usize])
                && !std::mem::replace(&mut end.scheduled, true)
            {
                let wait = self.rng.random_range(0..self.least_micros + self.spread_micros);
                self.agenda.add_delivery(Time(self.now.0 + wait), port);
            }
        }
    }

    /// Whether nothing but pings is in flight.
    pub fn is_quiet(&self) -> bool {
        let mut packets = self.links.values().flat_map(|link| &link.ends).flat_map(|end| &end.inbox);
        packets.all(|packet| packet.payload.kind() == MessageKind::Ping)
    }
}
