//! `serve` with clients that misbehave.

use crate::control::Served;
use crate::raw::{Connection, four_letter_word};
use crate::zookeeper::{LONG_TIMEOUT, ZooKeeper};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use std::net::SocketAddr;
use zksim_models::*;
use zksim_sim::{protocol::ToClient, serve::Server, wire};

fn session(address: SocketAddr) -> Connection {
    Connection::session(address, LONG_TIMEOUT).0
}

fn frame(request: &Request) -> Vec<u8> {
    let mut frame = Vec::new();
    wire::encode_request(&mut frame, Xid(1), request);
    frame
}

fn frame_of(fields: &[i32]) -> Vec<u8> {
    [4 * fields.len() as i32].iter().chain(fields).flat_map(|field| field.to_be_bytes()).collect()
}

fn version_of_root(client: &mut Connection) -> i32 {
    match client.call(Request::Read { read: Read::Exists, path: "/".into(), watch: false }) {
        Ok(Response::Stat(stat)) => stat.version,
        other => panic!("{other:?}"),
    }
}

fn limits_are_zookeepers(address: SocketAddr) {
    let mut bystander = session(address);
    let room = MAX_FRAME_BYTES - wire::request_size(&Request::Write(Op::set_data("/", b"", None)));
    let filling = |bytes| Request::Write(Op::set_data("/", &vec![7; bytes], None));
    assert!(session(address).call(filling(room)).is_ok());
    assert_eq!(session(address).call(filling(room + 1)), Err(Error::ConnectionLoss));

    for length in [-1, i32::MAX] {
        let mut client = session(address);
        client.write(&length.to_be_bytes());
        assert_eq!(client.read_frame(), None);
    }
    let mut client = session(address);
    client.write(&frame_of(&[1, 999]));
    assert_eq!(client.receive(&Request::Ping), [ToClient::Reply(Xid(1), Zxid(-1), Err(Error::Unimplemented))]);
    assert_eq!(client.read_frame(), None);

    let mut bad_flags = frame(&Request::Write(Op::create("/flags", b"", CreateMode::Persistent)));
    *bad_flags.last_mut().unwrap() = 9;
    version_of_root(&mut bystander);
    for (bytes, error) in [(bad_flags, Error::BadArguments), (frame(&Request::Reconfig), Error::ReconfigDisabled)] {
        let zxid = bystander.seen.next();
        bystander.write(&bytes);
        assert_eq!(bystander.receive(&Request::Ping), [ToClient::Reply(Xid(1), zxid, Err(error))]);
    }
    assert_eq!(version_of_root(&mut bystander), 1);
}

#[test]
fn limits_hold_on_serve() {
    limits_are_zookeepers(Served::start(1).address());
}

#[test]
#[ignore = "needs ZooKeeper"]
fn limits_hold_on_zookeeper() {
    limits_are_zookeepers(ZooKeeper::start(1).addresses[0]);
}

#[test]
fn what_is_not_modelled_says_so() {
    const SASL: i32 = 102;
    const WHO_AM_I: i32 = 107;
    let served = Served::start(1);
    for opcode in [SASL, WHO_AM_I] {
        let mut client = session(served.address());
        client.write(&frame_of(&[1, opcode, 0]));
        assert_eq!(client.receive(&Request::Ping), [ToClient::Reply(Xid(1), Zxid(-1), Err(Error::Unimplemented))]);
    }
    let quota = Op::create("/zookeeper/quota/app", b"", CreateMode::Persistent);
    assert_eq!(session(served.address()).call(Request::Write(quota)), Err(Error::Unimplemented));
    assert!(four_letter_word(served.address(), "cons").unwrap().starts_with("cons is not executed"));
    assert!(four_letter_word(served.address(), "mntr").unwrap().contains("zk_server_state\tstandalone\n"));
}

#[test]
fn a_damaged_frame_costs_only_its_own_connection() {
    let served = Served::start(3);
    let mut bystander = session(served.address());
    let mut short = session(served.address());
    short.write(&frame_of(&[1, 4, 100]));
    assert_eq!(short.read_frame(), None);

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let create = || Op::create("/a/", b"data", CreateMode::EphemeralSequential);
    let samples = [
        Request::Write(Op::create("/a", b"", CreateMode::Container)),
        Request::Multi(vec![create(), Op::delete("/a/b", Some(1)), Op::check("/", None)]),
        Request::AddWatch { path: "/a".into(), mode: AddWatchMode::PersistentRecursive },
        Request::SetWatches(Box::new(WatchSet { child: vec!["/a".into()], ..WatchSet::default() })),
        Request::CloseSession,
    ];
    for round in 0..400 {
        let address = served.server.addresses()[round % 3];
        let mut client = if round % 8 == 0 { Connection::open(address) } else { session(address) };
        let mut bytes: Vec<u8> = (0..4).flat_map(|_| frame(&samples[rng.random_range(0..samples.len())])).collect();
        for _ in 0..3 {
            let place = rng.random_range(0..bytes.len());
            bytes[place] = if rng.random() { rng.random() } else { rng.random_range(0..24) };
        }
        client.write(&bytes[..rng.random_range(bytes.len() / 2..=bytes.len())]);
        assert_eq!(bystander.call(Request::Sync { path: "/".into() }), Ok(Response::Done));
    }
}

#[test]
fn a_client_that_does_not_read_is_not_read_from() {
    let served = Served::start(1);
    let (mut deaf, mut bystander) = (session(served.address()), session(served.address()));
    deaf.call(Request::Write(Op::create("/big", &[0; 500_000], CreateMode::Persistent))).unwrap();
    let read = Request::Read { read: Read::GetData, path: "/big".into(), watch: false };
    let write = Request::Write(Op::set_data("/", b"", None));
    (0..400).for_each(|_| deaf.send(&read));
    deaf.send(&write);
    (0..200).for_each(|_| assert_eq!(version_of_root(&mut bystander), 0));

    (0..400).for_each(|_| assert_eq!(deaf.receive(&read).len(), 1));
    deaf.receive(&write);
    assert_eq!(version_of_root(&mut bystander), 1);
}

#[test]
fn a_watcher_that_does_not_read_is_disconnected() {
    let served = Served::start(1);
    let (mut deaf, mut writer) = (session(served.address()), session(served.address()));
    let path = format!("/{}", "a".repeat(500_000));
    writer.call(Request::Write(Op::create(&path, b"", CreateMode::Persistent))).unwrap();
    deaf.call(Request::AddWatch { path: "/".into(), mode: AddWatchMode::PersistentRecursive }).unwrap();
    (0..100).for_each(|_| _ = writer.call(Request::Write(Op::set_data(&path, b"", None))).unwrap());
    assert!(std::iter::from_fn(|| deaf.read_frame()).count() < 100);
}

#[test]
fn a_port_that_cannot_be_used_is_named() {
    let served = Served::start(1);
    let error = |port| Server::start(Server::default_config(), port).unwrap_err().to_string();
    assert!(error(served.address().port()).starts_with(&format!("cannot listen on {}", served.address())));
    assert_eq!(error(u16::MAX), "`port` leaves no room for every server");
}
