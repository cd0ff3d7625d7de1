//! The order in which a client tries servers.

use crate::{MAX_SERVERS, Rng};
use rand::{RngExt, seq::SliceRandom};
use std::time::Duration;
use zksim_models::history::ServerId;

/// Goes round a shuffled list, as the Java client does.
#[derive(Debug)]
pub(super) struct Hosts {
    order: [ServerId; MAX_SERVERS],
    count: usize,
    current: usize,
    last_good: usize,
}

impl Hosts {
    /// Starts with a server that `prefer` accepts, if there is one.
    pub fn shuffled(count: usize, prefer: impl Fn(ServerId) -> bool, rng: &mut Rng) -> Self {
        let mut order = std::array::from_fn(|id| ServerId(id as u8));
        order[..count].shuffle(rng);
        let current = order[..count].iter().position(|server| prefer(*server)).unwrap_or(0);
        Self { order, count, current, last_good: current }
    }

    pub fn current(&self) -> ServerId {
        self.order[self.current]
    }

    pub fn mark_good(&mut self) {
        self.last_good = self.current;
    }

    /// Moves to the next server, and returns how long to wait first: up to a second, and one more each round.
    pub fn advance(&mut self, rng: &mut Rng) -> Duration {
        self.current = (self.current + 1) % self.count;
        let round_pause = if self.current == self.last_good { 1000 } else { 0 };
        Duration::from_millis(round_pause + rng.random_range(0..1000))
    }
}
