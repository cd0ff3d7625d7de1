//! Leader loss, expiry and reaping, each checked in the same way on real ZooKeeper and on `serve`.
//!
//! Times are checked only from below, so a slow machine cannot fail them.

use crate::control::Served;
use crate::raw::{Connection, four_letter_word, keep_busy};
use crate::zookeeper::{LONG_TIMEOUT, TICK, ZooKeeper, eventually};
use std::net::SocketAddr;
use std::time::{Duration, Instant};
use zksim_models::*;
use zksim_sim::protocol::{Password, ToClient, Welcome};
use zksim_sim::{ClusterConfig, serve::Server};

const SHORT_TIMEOUT: Duration = Duration::from_secs(3);

pub trait Ensemble {
    fn addresses(&self) -> Vec<SocketAddr>;
    fn kill(&mut self, server: usize);
    /// Returns once every running server serves.
    fn restart(&mut self, server: usize);
}

impl Ensemble for ZooKeeper {
    fn addresses(&self) -> Vec<SocketAddr> {
        self.addresses.clone()
    }

    fn kill(&mut self, server: usize) {
        self.kill(server);
    }

    fn restart(&mut self, server: usize) {
        self.restart(server);
    }
}

fn has_mode(address: SocketAddr, mode: &str) -> bool {
    four_letter_word(address, "srvr").is_ok_and(|answer| answer.contains(&format!("Mode: {mode}\n")))
}

/// The leader and the followers, once there are this many followers.
fn roles(addresses: &[SocketAddr], followers: usize) -> (usize, Vec<usize>) {
    let with = |mode| (0..addresses.len()).filter(|server| has_mode(addresses[*server], mode)).collect::<Vec<_>>();
    let mut found = (Vec::new(), Vec::new());
    eventually("there is a leader", || {
        found = (with("leader"), with("follower"));
        (found.0.len(), found.1.len()) == (1, followers)
    });
    found.0.iter().chain(&found.1).for_each(|server| keep_busy(addresses[*server]));
    (found.0[0], found.1)
}

fn create(connection: &mut Connection, path: &str, mode: CreateMode) -> Zxid {
    match connection.call(Request::Write(Op::create(path, b"", mode))) {
        Ok(Response::Created(_, stat)) => stat.czxid,
        other => panic!("{other:?}"),
    }
}

fn exists(connection: &mut Connection, path: &str) -> bool {
    connection.call(Request::Sync { path: "/".into() }).unwrap();
    connection.call(Request::Read { read: Read::Exists, path: path.into(), watch: false }).unwrap() != Response::Missing
}

fn handshakes_follow_the_rules(ensemble: &impl Ensemble) {
    let addresses = ensemble.addresses();
    let (_, followers) = roles(&addresses, 2);
    let (here, there) = (addresses[followers[0]], addresses[followers[1]]);
    assert_eq!(Connection::session(here, Duration::from_millis(1)).1.timeout, 2 * TICK);
    let (mut old, welcome) = Connection::session(here, LONG_TIMEOUT);
    assert_eq!(welcome.session.0 >> 56, followers[0] as i64 + 1);
    assert_eq!(Connection::resume(there, welcome, Zxid::new(99, 0)).1, None, "a server that is behind hangs up");
    assert_eq!(Connection::resume(there, Welcome { password: Password([1; 16]), ..welcome }, Zxid(0)).1, Some(None));

    let (_moved, answer) = Connection::resume(there, welcome, Zxid(0));
    assert_eq!(answer, Some(Some(welcome)));
    let read = Request::Read { read: Read::Exists, path: "/none".into(), watch: false };
    assert_eq!(old.call(read), Ok(Response::Missing), "the old connection still reads");
    assert_eq!(old.call(Request::Write(Op::set_data("/", b"", None))), Err(Error::ConnectionLoss));
}

fn a_silent_session_expires(ensemble: &impl Ensemble) {
    let addresses = ensemble.addresses();
    let (_, followers) = roles(&addresses, 2);
    // Not on the leader: a follower can apply the expiry first, and a sync there would not wait for it.
    let (mut observer, _) = Connection::session(addresses[followers[0]], LONG_TIMEOUT);
    let (mut silent, welcome) = Connection::session(addresses[followers[0]], SHORT_TIMEOUT);
    let last_word = Instant::now();
    create(&mut silent, "/silent", CreateMode::Ephemeral);
    observer.call(Request::Read { read: Read::GetData, path: "/silent".into(), watch: true }).unwrap();

    assert_eq!(silent.read_frame(), None, "expiry closes the socket without a word");
    assert!(last_word.elapsed() >= SHORT_TIMEOUT);
    println!("a {SHORT_TIMEOUT:?} session expired after {:?}", last_word.elapsed());
    let deleted = WatchedEvent { event_type: EventType::NodeDeleted, path: "/silent".into() };
    let told = observer.exchange(&Request::Sync { path: "/".into() });
    assert!(matches!(&told[0], ToClient::Event(event, Some(_)) if *event == deleted), "{told:?}");
    assert_eq!(Connection::resume(addresses[followers[1]], welcome, Zxid(0)).1, Some(None));
}

fn a_new_leader_keeps_sessions_and_restarts_their_timers(ensemble: &mut impl Ensemble) {
    let addresses = ensemble.addresses();
    let (leader, followers) = roles(&addresses, 2);
    let (mut survivor, welcome) = Connection::session(addresses[followers[0]], LONG_TIMEOUT);
    let before = create(&mut survivor, "/survivor", CreateMode::Ephemeral);
    let (mut abandoned, _) = Connection::session(addresses[followers[1]], SHORT_TIMEOUT);
    create(&mut abandoned, "/abandoned", CreateMode::Ephemeral);
    std::thread::sleep(SHORT_TIMEOUT / 3);

    let killed = Instant::now();
    ensemble.kill(leader);
    assert_eq!((survivor.read_frame(), abandoned.read_frame()), (None, None), "followers drop all their clients");
    let (successor, _) = roles(&addresses, 1);
    println!("a new leader served after {:?}", killed.elapsed());
    assert_eq!(successor, followers[1], "with equal logs the highest id wins");
    let (mut survivor, answer) = Connection::resume(addresses[successor], welcome, survivor.seen);
    assert_eq!(answer, Some(Some(welcome)));
    assert_eq!(create(&mut survivor, "/after", CreateMode::Persistent).epoch(), before.epoch() + 1);
    eventually("the abandoned session expires", || !exists(&mut survivor, "/abandoned"));
    assert!(killed.elapsed() >= SHORT_TIMEOUT);
    println!("the abandoned session expired {:?} after the kill", killed.elapsed());

    ensemble.restart(leader);
    assert_eq!(roles(&addresses, 2).0, successor, "a latecomer follows the sitting leader");
    let (mut reader, _) = Connection::session(addresses[leader], LONG_TIMEOUT);
    assert!(exists(&mut reader, "/after") && exists(&mut reader, "/survivor"));
}

fn without_a_quorum_nothing_is_served(ensemble: &mut impl Ensemble) {
    let addresses = ensemble.addresses();
    let (leader, followers) = roles(&addresses, 2);
    let (mut bystander, welcome) = Connection::session(addresses[followers[0]], LONG_TIMEOUT);
    ensemble.kill(followers[1]);
    create(&mut bystander, "/unnoticed", CreateMode::Persistent);

    ensemble.kill(leader);
    assert_eq!(bystander.read_frame(), None);
    let alone = addresses[followers[0]];
    eventually("it stops serving", || four_letter_word(alone, "isro").is_ok_and(|answer| answer == "null"));
    assert_eq!(four_letter_word(alone, "ruok").unwrap(), "imok");
    assert_eq!(four_letter_word(alone, "srvr").unwrap(), "This ZooKeeper instance is not currently serving requests\n");
    assert_eq!(Connection::resume(alone, welcome, Zxid(0)).1, None);

    ensemble.restart(followers[1]);
    assert_eq!(roles(&addresses, 1).0, followers[0], "the longer log wins over the higher id");
}

fn behaves_like_zookeeper(mut ensemble: impl Ensemble) {
    handshakes_follow_the_rules(&ensemble);
    a_silent_session_expires(&ensemble);
    a_new_leader_keeps_sessions_and_restarts_their_timers(&mut ensemble);
    without_a_quorum_nothing_is_served(&mut ensemble);
}

fn reaps_like_zookeeper(address: SocketAddr) {
    let (mut client, _) = Connection::session(address, LONG_TIMEOUT);
    for container in ["/unused", "/occupied", "/emptied"] {
        create(&mut client, container, CreateMode::Container);
    }
    create(&mut client, "/occupied/child", CreateMode::Persistent);
    create(&mut client, "/emptied/child", CreateMode::Persistent);
    client.call(Request::Write(Op::delete("/emptied/child", None))).unwrap();
    create(&mut client, "/lasting", CreateMode::Ttl { millis: 86_400_000 });
    let with_child = vec![
        Op::create("/parent", b"", CreateMode::Ttl { millis: 1 }),
        Op::create("/parent/child", b"", CreateMode::Persistent),
    ];
    client.call(Request::Multi(with_child)).unwrap();
    create(&mut client, "/brief", CreateMode::Ttl { millis: 300 });

    eventually("both are reaped", || !exists(&mut client, "/brief") && !exists(&mut client, "/emptied"));
    for kept in ["/unused", "/occupied", "/lasting", "/parent"] {
        assert!(exists(&mut client, kept), "{kept}");
    }
}

#[test]
#[ignore = "needs ZooKeeper"]
fn a_real_ensemble_fails_over() {
    behaves_like_zookeeper(ZooKeeper::start(3));
}

#[test]
#[ignore = "needs ZooKeeper"]
fn a_real_server_reaps() {
    reaps_like_zookeeper(ZooKeeper::start_reaping(1, TICK / 5).addresses[0]);
}

#[test]
#[ignore = "waits for real timeouts"]
fn a_served_ensemble_fails_over() {
    behaves_like_zookeeper(Served::start(3));
}

#[test]
fn a_served_server_reaps() {
    reaps_like_zookeeper(Served::with(ClusterConfig { reap_interval: TICK / 5, ..Server::default_config() }).address());
}

#[test]
fn a_served_ensemble_follows_the_rules_that_take_no_waiting() {
    let mut served = Served::start(3);
    handshakes_follow_the_rules(&served);
    without_a_quorum_nothing_is_served(&mut served);
}
