//! What is due when. Time jumps from one entry to the next.

use super::{LinkId, Port};
use std::{cmp::Reverse, collections::BinaryHeap};
use zksim_models::history::{ClientId, ServerId, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Due {
    /// The next message for this end of a link.
    Delivery(Port),
    Server(ServerId),
    Client(ClientId),
    /// Whatever drives the world asked to be called.
    Driver,
    /// A server has done the work at the head of its queue.
    Processor(ServerId),
}

/// How many deliveries the short list holds.
const SLOTS: u64 = 16;
const EMPTY: u64 = u64::MAX;

/// Messages in flight are few and soon due, while timers are many and distant. So deliveries go in a short list that is
/// searched without a branch, which is much quicker than keeping it in order. A heap takes timers and what does not fit.
#[derive(Debug)]
pub(crate) struct Agenda {
    /// For each slot, its time times [`SLOTS`] plus its number, so that the least key says both.
    keys: [u64; SLOTS as usize],
    ports: [Port; SLOTS as usize],
    least_key: u64,
    /// One bit for each slot that is free.
    free: u16,
    rest: BinaryHeap<Reverse<(Time, Due)>>,
    rest_starts: Time,
}

impl Agenda {
    pub fn new() -> Self {
        let (keys, ports) = ([EMPTY; _], [Port::caller(LinkId::default()); _]);
        Self {
            keys,
            ports,
            least_key: EMPTY,
            free: u16::MAX,
            rest: BinaryHeap::with_capacity(32),
            rest_starts: Time::NEVER,
        }
    }

    #[inline(never)]
    pub fn add(&mut self, at: Time, due: Due) {
        self.rest_starts = self.rest_starts.min(at);
        self.rest.push(Reverse((at, due)));
    }

    #[inline(always)]
    pub fn add_delivery(&mut self, at: Time, port: Port) {
        if self.free == 0 {
            return self.add(at, Due::Delivery(port));
        }
        let slot = self.free.trailing_zeros() as usize;
        let key = at.0 * SLOTS + slot as u64;
        (self.keys[slot], self.ports[slot]) = (key, port);
        (self.free, self.least_key) = (self.free & (self.free - 1), self.least_key.min(key));
    }

    #[inline]
    pub fn next_time(&self) -> Time {
        if self.least_key == EMPTY { self.rest_starts } else { self.rest_starts.min(Time(self.least_key / SLOTS)) }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Time, Due)> {
        let (at, slot) = (Time(self.least_key / SLOTS), (self.least_key % SLOTS) as usize);
        if self.least_key != EMPTY && at <= self.rest_starts {
            (self.keys[slot], self.free) = (EMPTY, self.free | 1 << slot);
            let least = |keys: &[u64]| keys[0].min(keys[1]).min(keys[2].min(keys[3]));
            self.least_key = least(&[0, 4, 8, 12].map(|first| least(&self.keys[first..])));
            return Some((at, Due::Delivery(self.ports[slot])));
        }
        let Reverse(first) = self.rest.pop()?;
        self.rest_starts = self.rest.peek().map_or(Time::NEVER, |Reverse((at, _))| *at);
        Some(first)
    }
}

/// A state machine's one wake-up call.
///
/// It is only ever moved earlier, so a deadline that keeps receding costs nothing; its owner checks what is
/// really due when it rings, and sets it again.
#[derive(Debug)]
pub(crate) struct Alarm {
    due: Due,
    rings_at: Time,
}

impl Alarm {
    pub fn new(due: Due) -> Self {
        Self { due, rings_at: Time::NEVER }
    }

    #[inline]
    pub fn set(&mut self, at: Time, agenda: &mut Agenda) {
        if at < self.rings_at {
            self.rings_at = at;
            agenda.add(at, self.due);
        }
    }

    pub fn is_later_than(&self, time: Time) -> bool {
        self.rings_at > time
    }

    /// Whether an agenda entry reached at `now` is this alarm's current one.
    pub fn rings(&mut self, now: Time) -> bool {
        let rings = self.rings_at <= now;
        if rings {
            self.rings_at = Time::NEVER;
        }
        rings
    }
}
