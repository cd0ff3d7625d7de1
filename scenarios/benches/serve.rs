//! Requests a second from one real client: `zksim serve` with one server, beside ZooKeeper with `forceSync=no`.
//!
//! Run with `cargo bench --bench serve`. It needs Java and ZooKeeper, as the conformance tests do.

#[path = "../tests/conformance/raw.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod raw;
#[path = "../tests/conformance/zookeeper.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod zookeeper;

use std::collections::VecDeque;
use std::time::{Duration, Instant};
use zksim_models::{Client, CreateMode, Op, Read, Request};
use zksim_recipes::real::RealClient;
use zksim_sim::{ClusterConfig, serve::Server};
use zookeeper::{LONG_TIMEOUT, ZooKeeper};

const DEPTHS: [usize; 3] = [1, 100, 1000];
const MIXES: [(&str, &[bool]); 3] = [("reads", &[false]), ("writes", &[true]), ("alternating", &[false, true])];
const SAMPLES: usize = 5;
const SAMPLE_TIME: Duration = Duration::from_secs(1);
/// The JVM needs this to compile its request path.
const WARM_UP: Duration = Duration::from_secs(10);

/// Keeps `depth` requests in flight on one node of 100 bytes.
async fn rate(client: &RealClient, writes: &[bool], depth: usize, time: Duration) -> f64 {
    let read = Request::Read { read: Read::GetData, path: "/bench".into(), watch: false };
    let write = Request::Write(Op::set_data("/bench", &[0; 100], None));
    let mut calls = writes.iter().cycle().map(|writes| client.call(if *writes { &write } else { &read }.clone()));
    let (start, mut answered) = (Instant::now(), 0);
    let mut in_flight: VecDeque<_> = calls.by_ref().take(depth).collect();
    while let Some(call) = in_flight.pop_front() {
        call.await.unwrap();
        answered += 1;
        if start.elapsed() < time {
            in_flight.extend(calls.next());
        }
    }
    f64::from(answered) / start.elapsed().as_secs_f64()
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let zookeeper = ZooKeeper::start(1);
    let server = Server::start(ClusterConfig { servers: 1, ..Server::default_config() }, 0).unwrap();
    let clients =
        [RealClient::connect(&server.connect_string(), LONG_TIMEOUT).await.unwrap(), zookeeper.connect().await];
    for client in &clients {
        client.create("/bench", &[0; 100], CreateMode::Persistent).await.unwrap();
    }
    rate(&clients[1], &[false, true], 100, WARM_UP).await;

    println!("{:<12} {:>9} {:>9} {:>9} {:>6}", "requests/s", "in flight", "serve", "ZooKeeper", "ratio");
    for (depth, (mix, writes)) in DEPTHS.into_iter().flat_map(|depth| MIXES.map(|mix| (depth, mix))) {
        let mut samples = [[0.0; SAMPLES]; 2];
        for index in 0..SAMPLES {
            for (client, samples) in clients.iter().zip(&mut samples) {
                samples[index] = rate(client, writes, depth, SAMPLE_TIME).await;
            }
        }
        let [ours, theirs] = samples.map(|mut samples| *samples.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1);
        println!("{mix:<12} {depth:>9} {ours:>9.0} {theirs:>9.0} {:>6.1}", ours / theirs);
    }
}
