//! The order in which a client tries servers.

use crate::{MAX_SERVERS, Rng};
use rand::{RngExt, seq::SliceRandom};
use std::time::Duration;
use zksim_models::history::{ServerId, Time};

const FIRST_SEARCH_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_SEARCH_PAUSE: Duration = Duration::from_secs(60);

/// A read-only client's search for a server that takes writes.
#[derive(Debug)]
pub(super) struct Search {
    pub due: Time,
    pause: Duration,
    asked: usize,
}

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

    pub fn start_search(&self, now: Time) -> Search {
        Search { due: now + FIRST_SEARCH_PAUSE, pause: FIRST_SEARCH_PAUSE, asked: self.current }
    }

    /// The server to ask now. The pause before the next doubles.
    pub fn ask_next(&self, search: &mut Search, now: Time) -> ServerId {
        let pause = LONGEST_SEARCH_PAUSE.min(2 * search.pause);
        *search = Search { due: now + pause, pause, asked: (search.asked + 1) % self.count };
        self.order[search.asked]
    }

    pub fn turn_to(&mut self, server: ServerId) {
        self.current = self.order.iter().position(|known| *known == server).expect("every server is listed");
    }

    /// Moves to the next server, and returns how long to wait first: up to a second, and one more each round.
    pub fn advance(&mut self, rng: &mut Rng) -> Duration {
        self.current = (self.current + 1) % self.count;
        let round_pause = if self.current == self.last_good { 1000 } else { 0 };
        Duration::from_millis(round_pause + rng.random_range(0..1000))
    }
}
