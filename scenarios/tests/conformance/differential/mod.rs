//! The same random calls go to real ZooKeeper and to the simulator, and every frame that comes back must agree.
//!
//! `DIFFERENTIAL_CALLS` sets the number of calls, and `DIFFERENTIAL_SEED` the first seed.

mod generate;
mod side;

use crate::control::Served;
use crate::zookeeper::ZooKeeper;
use generate::{CLIENTS, Generator, Step};
use rustc_hash::FxHasher;
use side::Side;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::net::SocketAddr;
use zksim_models::{CreateMode, Op, Request, Response};
use zksim_sim::{protocol::ToClient, wire};

/// Each seed works in a fresh subtree, since ACLs lock more and more of an old one.
const STEPS_PER_SEED: usize = 500;

/// The steps of one seed and what the first system answered, shown if the test fails.
struct Log(Vec<String>);

impl Drop for Log {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.0.join("\n"));
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// Sends at least `wanted` calls to each system, and returns a hash of the frames that all of them sent back.
fn compare(systems: &[&[SocketAddr]], first_seed: u64, wanted: u64) -> u64 {
    let mut sides: Vec<_> = systems.iter().map(|addresses| Side::new(addresses)).collect();
    let (mut calls, mut frames) = (0, FxHasher::default());
    let mut outcomes = BTreeMap::<String, usize>::new();
    for seed in first_seed.. {
        let root = format!("/seed-{seed}");
        let mut generator = Generator::new(seed, root.as_str().into());
        let mut log = Log(Vec::new());
        for index in 0..STEPS_PER_SEED + CLIENTS {
            let (client, step) = match index {
                0 => (0, Step::Calls(vec![Request::Write(Op::create(&root, b"", CreateMode::Persistent))])),
                STEPS_PER_SEED.. => (index - STEPS_PER_SEED, Step::NewSession),
                _ => generator.step(),
            };
            log.0.push(format!("client {client}: {step:?}"));
            let expected = sides[0].take(client, &step);
            log.0.push(format!("    {expected:?}"));
            for side in &mut sides[1..] {
                let found = side.take(client, &step);
                assert!(found == expected, "seed {seed}: the simulator differs:\n    {found:?}");
            }
            calls += if let Step::Calls(requests) = &step { requests.len() as u64 } else { 1 };
            for (client, message) in &expected {
                *outcomes.entry(outcome(message)).or_default() += 1;
                let mut frame = vec![*client as u8];
                match message {
                    ToClient::Reply(xid, zxid, result) => {
                        result.iter().for_each(|response| generator.learn(response));
                        wire::encode_reply(&mut frame, *xid, *zxid, result, &Default::default());
                    }
                    ToClient::Event(event, cause) => wire::encode_event(&mut frame, event, *cause),
                    ToClient::Welcome(_) => {}
                }
                frames.write(&frame);
            }
        }
        if calls >= wanted {
            break;
        }
    }
    println!("{calls} calls with no difference: {outcomes:#?}");
    assert!(outcomes.len() >= 30, "the calls were too alike");
    frames.finish()
}

/// The kind of a message, to show what the calls reached.
fn outcome(message: &ToClient) -> String {
    match message {
        ToClient::Event(event, _) => format!("event {:?}", event.event_type),
        ToClient::Reply(_, _, Err(error)) => format!("error {error:?}"),
        ToClient::Reply(_, _, Ok(Response::Multi(Err(failure)))) => format!("multi error {:?}", failure.error),
        ToClient::Reply(_, _, Ok(response)) => format!("ok {response:?}").split('(').take(1).collect(),
        ToClient::Welcome(_) => unreachable!("handshakes are not recorded"),
    }
}

fn agree_with_zookeeper(servers: usize, default_calls: u64) {
    let (real, simulated) = (ZooKeeper::start(servers), Served::start(servers));
    let (first_seed, calls) = (setting("DIFFERENTIAL_SEED", 0), setting("DIFFERENTIAL_CALLS", default_calls));
    compare(&[&real.addresses, simulated.server.addresses()], first_seed, calls);
}

#[test]
#[ignore = "needs ZooKeeper"]
fn one_server_agrees_with_zookeeper() {
    agree_with_zookeeper(1, 50_000);
}

#[test]
#[ignore = "needs ZooKeeper"]
fn three_servers_agree_with_zookeeper() {
    agree_with_zookeeper(3, 10_000);
}

/// Real ZooKeeper's answers to the first calls, as a hash, so that a test without Java can hold the simulator to them.
const RECORDED: u64 = 3_027_550_542_897_642_024;
const RECORDED_CALLS: u64 = 15_000;

#[test]
#[ignore = "needs ZooKeeper"]
fn zookeeper_gives_the_recorded_answers() {
    assert_eq!(compare(&[&ZooKeeper::start(1).addresses], 0, RECORDED_CALLS), RECORDED);
}

#[test]
fn the_simulator_gives_the_recorded_answers() {
    let hash = compare(&[Served::start(1).server.addresses()], 0, RECORDED_CALLS);
    assert_eq!(hash, RECORDED, "`one_server_agrees_with_zookeeper` shows the first difference");
}
