//! One run of a shipped lock on a real ensemble, on the same schedule as in simulation.

use super::Outcome;
use super::relay::Arrival;
use super::sessions::{Metered, with_sessions};
use crate::Load;
use crate::compare::{LockKind, bystander::Bystander, point::Point};
use crate::families::lock::{LOCK_PATH, spin_lock};
use crate::workload::Schedule;
use futures_lite::FutureExt;
use futures_util::future::try_join_all;
use std::{
    cell::Cell,
    time::{Duration, Instant},
};
use zksim_models::{Client, history::ClientId};
use zksim_recipes::{FairLock, HandoffLock, HerdLock, Lock, Result, real::RealClient};
use zksim_reports::{Sample, Turn};

pub(super) async fn measure(kind: LockKind, point: &Point, seed: u64, hosts: &str) -> Outcome<Sample> {
    with_sessions(hosts, point.clients + 1, async |sessions, root| {
        let contest = Contest { point, seed, sessions, path: &format!("{root}{LOCK_PATH}") };
        let path = contest.path;
        Ok(match kind {
            LockKind::Spin => contest.run(async |zk| spin_lock(zk, path, &point.load)).await,
            LockKind::Herd => contest.run(async |zk| HerdLock::new(zk, path)).await,
            LockKind::Fair => contest.run(async |zk| FairLock::new(zk, path)).await,
            LockKind::Handoff => contest.run(async |zk| HandoffLock::new(zk, path).await).await,
        }?)
    })
    .await
}

struct Contest<'a> {
    point: &'a Point,
    seed: u64,
    /// The contenders', and then the bystander's.
    sessions: &'a [Metered],
    path: &'a str,
}

impl Contest<'_> {
    async fn run<L: Lock>(&self, open: impl AsyncFn(&RealClient) -> Result<L>) -> Result<Sample> {
        let (Point { load, clients, .. }, bystander) = (self.point, Bystander::new(self.point));
        let contenders = &self.sessions[..*clients];
        let locks = try_join_all(contenders.iter().map(|session| open(&session.zk))).await?;
        // As in simulation, the lock's parents and their ACL are set-up.
        locks[0].acquire().await?.release().await?;
        for Metered { zk, meter } in contenders {
            zk.sync(self.path).await?;
            zk.remember_acl(self.path, zk.get_acl(self.path).await.ok().map(|(acls, _)| acls));
            meter.traffic.take();
        }
        let (schedule, start) = (Schedule::new(load, *clients, self.seed), Instant::now());
        let pace = Pace { load, schedule, start, overslept: Cell::default() };
        let parts = (0..).map(ClientId).zip(contenders).zip(&locks);
        let turns = try_join_all(parts.map(|((id, session), lock)| take_turns(id, session, lock, &pace)));
        let reads = async {
            bystander.read(&self.sessions[*clients].zk).await;
            Ok(Vec::new())
        };
        let mut turns = turns.or(reads).await?.concat();
        turns.sort_by_key(|turn| turn.granted);
        let (duration, has_rate) = (start.elapsed(), load.rate.is_some());
        let mut sample = Sample { turns, reads: bystander.waits(), duration, has_rate, ..Sample::default() };
        contenders.iter().for_each(|session| sample.traffic += session.meter.traffic.get());
        Ok(sample)
    }
}

/// When the clients' turns are due, and how long they last.
struct Pace<'a> {
    load: &'a Load,
    schedule: Schedule,
    start: Instant,
    /// By how much the last hold ran over.
    overslept: Cell<Duration>,
}

async fn take_turns(
    client: ClientId,
    Metered { zk, meter }: &Metered,
    lock: &impl Lock,
    Pace { load, schedule, start, overslept }: &Pace<'_>,
) -> Result<Vec<Turn>> {
    let mut turns = Vec::new();
    for round in 0..load.rounds {
        let due = schedule.due(client, round);
        let until_due = due.unwrap_or_default().saturating_sub(start.elapsed());
        let pause = load.think.max(until_due);
        if !pause.is_zero() {
            zk.sleep(pause).await;
        }
        // If the client was ready in time, any delay is its timer's and not the lock's.
        let due = due.filter(|_| until_due <= load.think).unwrap_or(start.elapsed());
        meter.arrival.take();
        let guard = lock.acquire().await?;
        // If the reply to its create was lost, it counts as having come last.
        let arrival = if let Arrival::At(zxid) = meter.arrival.get() { zxid.0 as u64 } else { u64::MAX };
        let granted = start.elapsed();
        // A real timer is late. The next hold makes up for that, so that their mean is the one asked for.
        let hold = schedule.hold(client, round);
        let shortened = hold.saturating_sub(overslept.get());
        if !shortened.is_zero() {
            zk.sleep(shortened).await;
        }
        let released = start.elapsed();
        overslept.update(|before| (before + released - granted).saturating_sub(hold).min(hold));
        turns.push(Turn { client, arrival, due, granted, released });
        guard.release().await?;
    }
    Ok(turns)
}
