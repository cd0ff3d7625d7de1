//! The same random calls go to real ZooKeeper and to the simulator, and every frame that comes back must agree.
//!
//! `DIFFERENTIAL_CALLS` sets the number of calls, and `DIFFERENTIAL_SEED` the first seed.

mod generate;
mod side;

use crate::control::Served;
use crate::zookeeper::ZooKeeper;
use generate::{CLIENTS, Generator, Step};
use side::Side;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use zksim_models::{CreateMode, Op, Request, Response};
use zksim_sim::protocol::ToClient;

/// Each seed works in a fresh subtree, since ACLs lock more and more of an old one.
const STEPS_PER_SEED: usize = 500;

/// The steps of one seed and what real ZooKeeper answered, shown if the test fails.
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

fn compare(real: &[SocketAddr], simulated: &[SocketAddr], default_calls: u64) {
    let (mut real, mut simulated) = (Side::new(real), Side::new(simulated));
    let (wanted, mut calls) = (setting("DIFFERENTIAL_CALLS", default_calls), 0);
    let mut outcomes = BTreeMap::<String, usize>::new();
    for seed in setting("DIFFERENTIAL_SEED", 0).. {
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
            let expected = real.take(client, &step);
            log.0.push(format!("    {expected:?}"));
            let found = simulated.take(client, &step);
            assert!(found == expected, "seed {seed}: the simulator differs:\n    {found:?}");
            calls += if let Step::Calls(requests) = &step { requests.len() as u64 } else { 1 };
            for (_, message) in &expected {
                *outcomes.entry(outcome(message)).or_default() += 1;
                if let ToClient::Reply(_, _, Ok(response)) = message {
                    generator.learn(response);
                }
            }
        }
        if calls >= wanted {
            break;
        }
    }
    println!("{calls} calls with no difference: {outcomes:#?}");
    assert!(outcomes.len() >= 30, "the calls were too alike");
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

#[test]
#[ignore = "needs ZooKeeper"]
fn one_server_agrees_with_zookeeper() {
    compare(&ZooKeeper::start(1).addresses, Served::start(1).server.addresses(), 20_000);
}

#[test]
#[ignore = "needs ZooKeeper"]
fn three_servers_agree_with_zookeeper() {
    compare(&ZooKeeper::start(3).addresses, Served::start(3).server.addresses(), 5_000);
}
