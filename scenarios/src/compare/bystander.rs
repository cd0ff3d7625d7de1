//! A client that has nothing to do with the lock, and whose reads show what the lock does to the ensemble.

use super::point::Point;
use std::{
    cell::{Cell, RefCell},
    time::Duration,
};
use zksim_models::{Client, history::Traffic};

/// About how often it reads in a run.
const READS: f64 = 500.0;
/// So that its own load is slight.
const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
/// A frame's length and header, and a `Stat`.
const REPLY_BYTES: u64 = 20 + 68;

pub(super) struct Bystander {
    pause: Duration,
    sent: Cell<u64>,
    reads: RefCell<Vec<Duration>>,
}

impl Bystander {
    pub fn new(point: &Point) -> Self {
        let pause = Duration::from_secs_f64(point.acquires() * point.seconds_between_grants() / READS);
        Self {
            pause: pause.max(SHORTEST_PAUSE).max(point.cluster.slow_round_trip()),
            sent: Cell::new(0),
            reads: RefCell::default(),
        }
    }

    /// Reads at random instants, for as long as it is polled.
    pub async fn read(&self, zk: &impl Client) {
        loop {
            zk.sleep(self.pause * (zk.random() % 1024) as u32 / 512).await;
            let asked = zk.now();
            let is_answered = self.read_once(zk).await;
            self.reads.borrow_mut().push(zk.now() - asked);
            if !is_answered {
                return std::future::pending().await;
            }
        }
    }

    /// False if its session has ended.
    async fn read_once(&self, zk: &impl Client) -> bool {
        while zk.connected().await.is_ok() {
            self.sent.update(|sent| sent + 1);
            if zk.check_stat("/").await.is_ok() {
                return true;
            }
        }
        false
    }

    /// What its reads so far have added to the traffic.
    pub fn traffic(&self) -> Traffic {
        let reply_bytes = self.reads.borrow().len() as u64 * REPLY_BYTES;
        Traffic { requests: self.sent.get(), reply_bytes, ..Traffic::default() }
    }

    /// How long its reads took. A slow one stands also for those that fell due while it waited.
    pub fn waits(&self) -> Vec<Duration> {
        let with_missed = |took: &Duration| {
            std::iter::successors(Some(*took), |left| left.checked_sub(self.pause).filter(|left| *left >= self.pause))
        };
        self.reads.borrow().iter().flat_map(with_missed).collect()
    }
}
