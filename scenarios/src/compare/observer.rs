//! Takes the readings of a simulated run that its history does not have, and crashes its leader if asked to.

use super::{bystander::Bystander, point::Point};
use crate::workload::{SETTLINGS_TO_START, Stopwatch};
use crate::{Actor, Cluster, Fallible, recipes::Signal};
use futures_lite::{FutureExt, future};
use std::{
    cell::{Cell, RefCell},
    sync::{Arc, Mutex},
    time::Duration,
};
use zksim_models::history::{ServerId, Time, Traffic};
use zksim_reports::{Failover, Sample};

/// How long the leader stays down.
const DOWN_TIME: Duration = Duration::from_secs(5);
/// For how long before and after the crash requests are counted.
const BEFORE: Duration = Duration::from_secs(2);
const AFTER: Duration = Duration::from_secs(10);

/// When the measurement began, and all of its sample but the turns. It is set when the last contender is done.
pub(super) type Readings = Arc<Mutex<Option<(Time, Sample)>>>;

pub(super) struct Observer {
    bystander: Bystander,
    crash_at: Option<Duration>,
    working: Cell<usize>,
    all_done: Signal,
    start: Cell<Option<(Time, Traffic)>>,
    /// How long each server had worked at the start or at the crash, and the leader's work until then.
    busy: RefCell<(Vec<Duration>, Duration)>,
    failover: RefCell<Option<Failover>>,
    readings: Readings,
}

impl Observer {
    pub fn new(point: &Point, crash_at: Option<Duration>, readings: Readings) -> Self {
        Self {
            bystander: Bystander::new(point),
            crash_at,
            working: point.clients.into(),
            all_done: Signal::default(),
            start: Cell::default(),
            busy: RefCell::default(),
            failover: RefCell::default(),
            readings,
        }
    }

    /// The part of a client of its own.
    pub async fn observe(&self, actor: Actor) -> Fallible {
        // The run's clients may have no `SimClient`.
        let zk = actor.cluster().connect().await;
        for _ in 0..SETTLINGS_TO_START {
            actor.settled().await;
        }
        let watch = future::zip(self.bystander.read(&zk), self.fail_over(&actor));
        async { _ = watch.await }.or(self.all_done.raised(1)).await;
        actor.cluster().heal();
        Ok(())
    }

    async fn fail_over(&self, actor: &Actor) {
        let Some(crash_at) = self.crash_at else { return };
        let cluster = actor.cluster();
        let requests = || cluster.traffic().requests.saturating_sub(self.bystander.traffic().requests);
        let count_for = async |time: Duration| {
            for _ in 0..time.as_micros() / Failover::INTERVAL.as_micros() {
                let before = requests();
                actor.sleep(Failover::INTERVAL).await;
                self.failover
                    .borrow_mut()
                    .iter_mut()
                    .for_each(|it| it.requests.push(requests().saturating_sub(before)));
            }
        };
        let before = Failover::INTERVAL * crash_at.min(BEFORE).div_duration_f64(Failover::INTERVAL) as u32;
        actor.sleep(crash_at - before).await;
        self.failover.replace(Some(Failover { crash_at, counted_from: crash_at - before, requests: Vec::new() }));
        count_for(before).await;
        self.leaders_work(&cluster);
        let crash = cluster.leader().map(|leader| cluster.crash(leader));
        count_for(DOWN_TIME).await;
        crash.into_iter().for_each(|crash| crash.lift());
        count_for(AFTER - DOWN_TIME).await;
    }

    /// Adds what the leader has done since the last call, and returns the sum.
    fn leaders_work(&self, cluster: &Cluster) -> Duration {
        let servers = (0..cluster.status().len() as u8).map(ServerId);
        let now: Vec<_> = servers.map(|server| cluster.busy_time(server)).collect();
        let (before, sum) = &mut *self.busy.borrow_mut();
        if let Some(leader) = cluster.leader().filter(|_| !before.is_empty()) {
            *sum += now[leader.index()] - before[leader.index()];
        }
        *before = now;
        *sum
    }
}

impl Stopwatch for Observer {
    fn start(&self, actor: &Actor) {
        if self.start.get().is_none() {
            self.start.set(Some((actor.time(), actor.cluster().traffic())));
            self.leaders_work(&actor.cluster());
        }
    }

    fn stop(&self, actor: &Actor) {
        self.working.update(|working| working - 1);
        let (0, Some((start, set_up))) = (self.working.get(), self.start.get()) else { return };
        let mut traffic = actor.cluster().traffic();
        traffic -= set_up;
        traffic -= self.bystander.traffic();
        let sample = Sample {
            traffic,
            reads: self.bystander.waits(),
            leaders_work: Some(self.leaders_work(&actor.cluster())),
            failover: self.failover.take().filter(|failover| start + failover.crash_at < actor.time()),
            duration: actor.time() - start,
            ..Sample::default()
        };
        *self.readings.lock().expect("nothing panics under this lock") = Some((start, sample));
        self.all_done.raise();
    }
}
