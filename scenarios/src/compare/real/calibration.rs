//! Finds the delays and costs with which the simulated ensemble behaves as a real one does.
//!
//! No lock takes part. Delays come from lone requests, and each cost from the rate at which one kind of request saturates
//! the ensemble, or this process if that is the slower.

use super::sessions::{Metered, servers_and_chroot, with_sessions};
use super::{Outcome, on_ensemble};
use crate::compare::{CompareError, Comparison};
use crate::{ClusterConfig, CreateMode};
use futures_util::future::try_join_all;
use std::time::{Duration, Instant};
use zksim_models::{AddWatchMode, Client, NodePath, Op, Result};
use zksim_recipes::real::RealClient;
use zksim_sim::{Costs, MAX_SERVERS};

const SESSIONS: usize = 32;
/// A JVM compiles code only once it has run for a while.
const WARM_UP: Duration = Duration::from_secs(1);
/// The probes take turns, so that a slow spell of the machine does not fall on one alone.
const ROUNDS: usize = 5;
const PROBE_TIME: Duration = Duration::from_millis(125);
/// Lone requests are this far apart, since a thread that has gone to sleep answers later.
const PAUSE: Duration = Duration::from_millis(2);
/// The most requests in flight on one session.
const MAX_DEPTH: usize = 32;
/// The listing whose bytes are timed.
const CHILDREN: usize = 200;
const NAME_BYTES: usize = 28;

impl Comparison {
    /// Takes over the number of servers, the delays and the costs of the ensemble at `hosts`, which names every server.
    ///
    /// This loads that ensemble fully for about six seconds, under a fresh path that is removed afterwards.
    pub fn calibrated_on(self, hosts: &str) -> std::result::Result<Self, CompareError> {
        let servers = (servers_and_chroot(hosts).0.len() | 1).min(MAX_SERVERS);
        let base = ClusterConfig { servers, zones: Vec::new(), ..self.cluster };
        let calibration = with_sessions(hosts, SESSIONS, async |sessions, root| calibrate(base, sessions, root).await);
        Ok(Self { cluster: on_ensemble(hosts, calibration)?, ..self })
    }
}

async fn calibrate(base: ClusterConfig, sessions: &[Metered], root: &NodePath) -> Outcome<ClusterConfig> {
    let [node, watched, parent] = ["node", "watched", "parent"].map(|name| root.child(name));
    let mut ops = Vec::from([&node, &watched].map(|path| Op::create(path, b"", CreateMode::Ephemeral)));
    ops.push(Op::create(&parent, b"", CreateMode::Container));
    let child = |number| Op::create(&parent.child(&format!("{number:0NAME_BYTES$}")), b"", CreateMode::Ephemeral);
    ops.extend((0..CHILDREN).map(child));
    sessions[0].zk.multi(ops).await?;
    try_join_all(sessions.iter().map(|session| session.zk.sync(root))).await?;

    let read = async |zk: &RealClient| zk.check_stat(&node).await.map(drop);
    let write = async |zk: &RealClient| zk.set_data(&node, b"", None).await.map(drop);
    let list = async |zk: &RealClient| zk.list_children(&parent).await.map(drop);
    let watched_write = async |zk: &RealClient| zk.set_data(&watched, b"", None).await.map(drop);
    let _watchers = try_join_all(sessions.iter().map(|it| it.zk.watch(&watched, AddWatchMode::Persistent))).await?;
    let each = async |zk: &RealClient| read(zk).await.and(write(zk).await).and(list(zk).await);
    time_under_load(sessions, 1, WARM_UP, &each).await?;
    let mut probes: [Probe; 4] = Default::default();
    for _ in 0..ROUNDS {
        probes[0].sample(sessions, &read).await?;
        probes[1].sample(sessions, &write).await?;
        probes[2].sample(sessions, &list).await?;
        probes[3].sample(sessions, &watched_write).await?;
    }
    let [reads, writes, listings, watched_writes] = probes.map(Probe::medians);

    // All servers share the reads and the watch events. Every write passes the leader.
    let servers = base.servers as u32;
    let request = reads.saturated * servers;
    let extra = |slower: &Times, plain: &Times| slower.saturated.saturating_sub(plain.saturated) * servers;
    let costs = Costs {
        request,
        write: writes.saturated.saturating_sub(request),
        notification: extra(&watched_writes, &writes) / SESSIONS as u32,
        kibibyte: extra(&listings, &reads) * 1024 / (CHILDREN * (NAME_BYTES + 4)) as u32,
    };
    let latency = reads.lone.saturating_sub(request) / 2;
    // Beyond a read, a write takes a proposal and an ack, and on a follower a forward and a commit.
    let replication = match servers {
        1 => Duration::ZERO,
        _ => 2 * latency + costs.write + (2 * latency + request) * (servers - 1) / servers,
    };
    let fsync = writes.lone.saturating_sub(reads.lone + costs.write + replication);
    let (min_latency, max_latency) = ClusterConfig::latency_range(Duration::from_micros(latency.as_micros() as u64));
    Ok(ClusterConfig {
        min_latency,
        max_latency,
        fsync: Duration::from_micros(fsync.as_micros() as u64),
        costs,
        ..base
    })
}

struct Times {
    /// The mean time of a request that has the ensemble to itself. A lock's rate follows the mean, not the median.
    lone: Duration,
    /// The time from one answer to the next when the ensemble does all that it can.
    saturated: Duration,
}

/// Times one kind of request.
#[derive(Default)]
struct Probe {
    /// How often the requests in flight had to be doubled.
    doublings: u32,
    samples: Vec<Times>,
}

impl Probe {
    async fn sample(&mut self, sessions: &[Metered], request: &impl AsyncFn(&RealClient) -> Result<()>) -> Result<()> {
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || start.elapsed() < PROBE_TIME {
            let (zk, asked) = (&sessions[times.len() % sessions.len()].zk, Instant::now());
            request(zk).await?;
            times.push(asked.elapsed());
            zk.sleep(PAUSE).await;
        }
        let lone = times.iter().sum::<Duration>() / times.len() as u32;
        loop {
            let depth = 1 << self.doublings;
            let saturated = time_under_load(sessions, depth, PROBE_TIME, request).await?;
            // By Little's law, requests now spend longer in queues than on their way.
            if saturated * (sessions.len() * depth) as u32 >= 2 * lone || depth == MAX_DEPTH {
                self.samples.push(Times { lone, saturated });
                return Ok(());
            }
            self.doublings += 1;
        }
    }

    fn medians(self) -> Times {
        let median = |time: fn(&Times) -> Duration| {
            *Vec::from_iter(self.samples.iter().map(time)).select_nth_unstable(ROUNDS / 2).1
        };
        Times { lone: median(|it| it.lone), saturated: median(|it| it.saturated) }
    }
}

/// The mean time between answers, with `depth` requests in flight on each session.
async fn time_under_load(
    sessions: &[Metered],
    depth: usize,
    time: Duration,
    request: &impl AsyncFn(&RealClient) -> Result<()>,
) -> Result<Duration> {
    let start = Instant::now();
    let repeat = async |session: &Metered| {
        let mut answers = 0;
        while answers == 0 || start.elapsed() < time {
            request(&session.zk).await?;
            answers += 1;
        }
        Result::<u32>::Ok(answers)
    };
    let answers = try_join_all(sessions.iter().cycle().take(sessions.len() * depth).map(repeat)).await?;
    Ok(start.elapsed() / answers.iter().sum())
}
