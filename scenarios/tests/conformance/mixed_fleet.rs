//! Our recipes beside Curator's and kazoo's, on one path of a real ZooKeeper.

use crate::zookeeper::CLIENTS;
use crate::zookeeper::ZooKeeper;
use crate::zookeeper::java;
use futures_lite::StreamExt;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use zksim_models::{Client, CreateMode};
use zksim_recipes::{FairLock, Lock, Registry, ServiceInstance, real::RealClient};

/// A client in another language.
struct Peer {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    fn start(command: &mut Command) -> Self {
        let mut process = command.current_dir(CLIENTS).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    fn curator(zookeeper: &ZooKeeper) -> Self {
        Self::start(java().args(["CuratorPeer.java", &zookeeper.hosts()]))
    }

    fn kazoo(zookeeper: &ZooKeeper, patterns: &[&str]) -> Self {
        Self::start(Command::new("python3").args(["kazoo_peer.py", &zookeeper.hosts()]).args(patterns))
    }

    fn send(&mut self, command: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{command}").unwrap();
    }

    fn answer(&mut self) -> String {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        line.trim().into()
    }

    fn ask(&mut self, command: &str) -> String {
        self.send(command);
        self.answer()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

async fn count(client: &RealClient) -> u32 {
    String::from_utf8(client.get_data("/count").await.unwrap().0).unwrap().parse().unwrap()
}

async fn assert_exclusion(lock: FairLock<RealClient>, mut peer: Peer) {
    // Often enough for the peer's random name to sort both before and after ours.
    for _ in 0..20 {
        let guard = lock.acquire().await.unwrap();
        assert_eq!(peer.ask("try"), "refused");
        guard.release().await.unwrap();
        assert_eq!(peer.ask("try"), "held");
        assert!(lock.try_acquire().await.unwrap().is_none());
        assert_eq!(peer.ask("release"), "done");
    }

    const EACH: u32 = 100;
    let client = lock.client();
    client.create("/count", b"0", CreateMode::Persistent).await.unwrap();
    (0..EACH).for_each(|_| peer.send("increment"));
    let mut seen = Vec::new();
    for _ in 0..EACH {
        let guard = lock.acquire().await.unwrap();
        let before = count(client).await;
        client.set_data("/count", (before + 1).to_string().as_bytes(), None).await.unwrap();
        guard.release().await.unwrap();
        seen.push(before);
    }
    (0..EACH).for_each(|_| assert_eq!(peer.answer(), "done"));
    assert_eq!(count(client).await, 2 * EACH);
    assert!(seen.windows(2).any(|pair| pair[1] > pair[0] + 1), "the two never contended");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper and Curator"]
async fn our_fair_lock_and_curators_mutex_exclude_each_other() {
    let zookeeper = ZooKeeper::start(1);
    let lock = FairLock::new(&zookeeper.connect().await, "/lock").unwrap();
    assert_exclusion(lock, Peer::curator(&zookeeper)).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper and kazoo"]
async fn our_fair_lock_and_kazoos_exclude_each_other() {
    let zookeeper = ZooKeeper::start(1);
    let lock = FairLock::new(&zookeeper.connect().await, "/lock").unwrap();
    assert_exclusion(lock.named_for_kazoo(), Peer::kazoo(&zookeeper, &[])).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper and kazoo"]
async fn kazoo_set_up_for_curators_names_sees_our_default_ones() {
    let zookeeper = ZooKeeper::start(1);
    let lock = FairLock::new(&zookeeper.connect().await, "/lock").unwrap();
    assert_exclusion(lock, Peer::kazoo(&zookeeper, &["-lock-"])).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper and Curator"]
async fn our_registry_and_curators_discovery_read_each_other() {
    let zookeeper = ZooKeeper::start(1);
    let mut peer = Peer::curator(&zookeeper);
    let registry = Registry::new(&zookeeper.connect().await, "/services").unwrap();
    let billing = registry.discover("billing").await.unwrap();
    let mut changes = billing.changes();

    assert_eq!(peer.ask("register"), "done");
    changes.next().await.unwrap();
    let [java] = &billing.instances()[..] else { panic!("{:?}", billing.instances()) };
    assert_eq!((&*java.id, java.ssl_port, java.payload.as_str()), ("java", Some(8443), Some("blue")));
    assert!(java.uri_spec.is_object() && java.registration_time_utc > 0);
    assert_eq!(billing.addresses(), [("10.0.0.2".to_owned(), 8080)]);

    let ours = ServiceInstance::new("billing", "rust", "10.0.0.3", 9090);
    let registration = registry.register(&ours).await.unwrap();
    assert_eq!(peer.ask("instances"), "java=10.0.0.2:8080/blue/true rust=10.0.0.3:9090/null/true");
    registration.update(&ServiceInstance { id: "rust".into(), enabled: false, ..java.clone() }).await.unwrap();
    assert_eq!(peer.ask("instances"), "java=10.0.0.2:8080/blue/true rust=10.0.0.2:8080/blue/false");
    registration.unregister().await.unwrap();
    assert_eq!(peer.ask("instances"), "java=10.0.0.2:8080/blue/true");
}
