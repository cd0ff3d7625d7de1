//! What is due when. Time jumps from one entry to the next.

use super::Port;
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
}

/// How many deliveries the short list holds.
const SHORT_LIST: usize = 32;

/// Messages in flight are few and soon due, while timers are many and distant. So deliveries go in a short sorted
/// list, which is much quicker than a heap at that size, and the heap takes timers and whatever does not fit.
#[derive(Debug)]
pub(crate) struct Agenda {
    /// Latest first.
    short: Vec<(Time, Port)>,
    rest: BinaryHeap<Reverse<(Time, Due)>>,
    rest_starts: Time,
}

impl Agenda {
    pub fn new() -> Self {
        Self { short: Vec::with_capacity(SHORT_LIST), rest: BinaryHeap::with_capacity(32), rest_starts: Time::NEVER }
    }

    pub fn add(&mut self, at: Time, due: Due) {
        self.rest_starts = self.rest_starts.min(at);
        self.rest.push(Reverse((at, due)));
    }

    #[inline]
    pub fn add_delivery(&mut self, at: Time, port: Port) {
        let mut place = self.short.len();
        if place == SHORT_LIST {
            return self.add(at, Due::Delivery(port));
        }
        self.short.push((at, port));
        let list = &mut self.short[..=place];
        while place > 0 && list[place - 1].0 <= at {
            list[place] = list[place - 1];
            place -= 1;
        }
        list[place] = (at, port);
    }

    #[inline]
    pub fn next_time(&self) -> Time {
        self.short.last().map_or(self.rest_starts, |(at, _)| self.rest_starts.min(*at))
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Time, Due)> {
        if let Some((at, port)) = self.short.pop_if(|(at, _)| *at <= self.rest_starts) {
            return Some((at, Due::Delivery(port)));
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
