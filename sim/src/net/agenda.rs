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

#[derive(Debug)]
pub(crate) struct Agenda(BinaryHeap<Reverse<(Time, Due)>>);

impl Agenda {
    pub fn new() -> Self {
        Self(BinaryHeap::with_capacity(64))
    }

    #[inline]
    pub fn add(&mut self, at: Time, due: Due) {
        self.0.push(Reverse((at, due)));
    }

    #[inline]
    pub fn next_time(&self) -> Time {
        self.0.peek().map_or(Time::NEVER, |Reverse((at, _))| *at)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Time, Due)> {
        self.0.pop().map(|Reverse(entry)| entry)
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
