use super::*;
use crate::protocol::{Handshake, Password, ToClient, Welcome};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use std::time::Duration;
use zksim_models::*;

fn path() -> impl Strategy<Value = NodePath> {
    select(&["", "/", "/a", "/a/é", "/a/rather/long/path/0000000001"][..]).prop_map(NodePath::from)
}

fn data() -> impl Strategy<Value = Data> {
    prop_oneof![Just(Data::NULL), vec(any::<u8>(), 0..30).prop_map(|bytes| Data::from(&*bytes))]
}

fn op() -> impl Strategy<Value = Op> {
    use CreateMode::*;
    let modes =
        &[Persistent, Ephemeral, EphemeralSequential, Container, Ttl { millis: 9 }, TtlSequential { millis: 1 }];
    let acls = vec((0..32).prop_map(|bits| Acl::new(Permissions(bits), "digest", "a:b")), 0..3).prop_map(Acls::from);
    (0..4, path(), data(), acls, select(&modes[..]), prop::option::of(0..9)).prop_map(
        |(kind, path, data, acls, mode, version)| match kind {
            0 => Op::Create { path, data, acls, mode },
            1 => Op::Delete { path, version },
            2 => Op::SetData { path, data, version },
            _ => Op::Check { path, version },
        },
    )
}

fn request() -> impl Strategy<Value = Request> {
    let read = || select(&[Read::GetData, Read::GetChildren][..]);
    let watches = prop::array::uniform5(vec(path(), 0..2)).prop_map(|[data, exist, child, persistent, recursive]| {
        Request::SetWatches(Box::new(WatchSet { seen: Zxid(7), data, exist, child, persistent, recursive }))
    });
    prop_oneof![
        op().prop_map(Request::Write),
        vec(op(), 0..4).prop_map(Request::Multi),
        (read(), path(), any::<bool>()).prop_map(|(read, path, watch)| Request::Read { read, path, watch }),
        vec((read(), path()), 0..3).prop_map(Request::MultiRead),
        path().prop_map(|path| Request::AddWatch { path, mode: AddWatchMode::PersistentRecursive }),
        path().prop_map(|path| Request::RemoveWatches { path, kind: WatchKind::Any }),
        data().prop_map(|credentials| Request::Auth { scheme: "digest".into(), credentials }),
        watches,
    ]
}

fn body(encode: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut frame = Vec::new();
    encode(&mut frame);
    let body = frame.split_off(PREFIX_BYTES);
    assert_eq!(frame, (body.len() as u32).to_be_bytes());
    body
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_request_survives_the_wire_and_no_part_of_one_decodes(request in request(), cut: Index) {
        let body = body(|out| encode_request(out, Xid(5), &request));
        prop_assert_eq!(request_size(&request), body.len());
        prop_assert_eq!(decode_request(&body[..cut.index(body.len())]), Err(DecodeError::CutShort));
        prop_assert_eq!(decode_request(&body).map(|(xid, request, _)| (xid, request)), Ok((Xid(5), request)));
    }

    #[test]
    fn a_damaged_request_is_refused_or_is_another_request(
        request in request(),
        damage in vec((any::<Index>(), prop_oneof![Just(0x7f), Just(0xff), 0..24u8, any::<u8>()]), 1..5),
    ) {
        let mut bytes = body(|out| encode_request(out, Xid(5), &request));
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        _ = (decode_handshake(&bytes), decode_welcome(&bytes), decode_reply(&bytes, &request));
        if let Ok((xid, request, _)) = decode_request(&bytes) {
            let again = decode_request(&body(|out| encode_request(out, xid, &request)));
            prop_assert_eq!(again.map(|(_, request, _)| request), Ok(request));
        }
    }
}

#[test]
fn a_huge_count_takes_no_memory() {
    let mut bytes = body(|out| encode_request(out, Xid::SET_WATCHES, &Request::SetWatches(Box::default())));
    bytes[16..20].copy_from_slice(&i32::MAX.to_be_bytes());
    assert_eq!(decode_request(&bytes), Err(DecodeError::CutShort));
}

#[test]
fn a_handshake_may_lack_the_read_only_flag() {
    let (session, password, timeout) = (SessionId(9), Password([3; 16]), Duration::from_secs(4));
    let handshake =
        Handshake { last_zxid_seen: Zxid(2), timeout, resume: Some((session, password)), allows_read_only: true };
    let bytes = body(|out| encode_handshake(out, &handshake));
    assert_eq!(decode_handshake(&bytes), Ok((handshake, true)));
    assert_eq!(
        decode_handshake(&bytes[..bytes.len() - 1]),
        Ok((Handshake { allows_read_only: false, ..handshake }, false))
    );
    for (welcome, flag, length) in
        [(Some(Welcome { session, password, timeout, is_read_only: true }), true, 37), (None, false, 36)]
    {
        let bytes = body(|out| encode_welcome(out, welcome, flag));
        assert_eq!((bytes.len(), decode_welcome(&bytes)), (length, Ok(welcome)));
    }
}

#[test]
fn sizes_are_those_of_the_frames() {
    let read = |read| Request::Read { read, path: "/a".into(), watch: false };
    let create = Op::create("/a", b"", CreateMode::Persistent);
    let refused = Response::Multi(Err(MultiError { index: Some(0), error: Error::NoNode }));
    for (request, result, size) in [
        (Request::Write(create.clone()), Ok(Response::Created("/a".into(), Stat::default())), 94),
        (Request::Multi(vec![create.clone(), create]), Ok(refused), 55),
        (read(Read::Exists), Ok(Response::Missing), 20),
        (read(Read::GetData), Err(Error::NoAuth), 20),
        (read(Read::GetChildren), Ok(Response::Children(vec!["b".into()])), 29),
    ] {
        let (.., shape) = decode_request(&body(|out| encode_request(out, Xid(1), &request))).unwrap();
        let bytes = body(|out| encode_reply(out, Xid(1), Zxid(2), &result, &shape));
        assert_eq!((reply_size(&result, &shape), PREFIX_BYTES + bytes.len()), (size, size), "{request}");
        assert_eq!(decode_reply(&bytes, &request), Ok(ToClient::Reply(Xid(1), Zxid(2), result)));
    }
    let event = WatchedEvent { event_type: EventType::NodeDeleted, path: "/a".into() };
    for cause in [None, Some(Zxid(7))] {
        let bytes = body(|out| encode_event(out, &event, cause));
        assert_eq!((event_size(&event), PREFIX_BYTES + bytes.len()), (34, 34));
        assert_eq!(decode_reply(&bytes, &Request::Ping), Ok(ToClient::Event(event.clone(), cause)));
    }
}

#[test]
fn a_create_in_a_multi_gets_a_stat_unless_it_has_the_old_opcode() {
    let request = Request::Multi(vec![Op::create("/a", b"", CreateMode::Persistent)]);
    let stat = Stat { version: 3, ..Stat::default() };
    let created = |stat| Ok(Response::Multi(Ok(vec![Response::Created("/a".into(), stat)])));
    for (opcode, told) in [(15, stat), (1, Stat::default())] {
        let mut bytes = body(|out| encode_request(out, Xid(1), &request));
        bytes[11] = opcode;
        let (.., shape) = decode_request(&bytes).unwrap();
        let reply = body(|out| encode_reply(out, Xid(1), Zxid(2), &created(stat), &shape));
        assert_eq!(decode_reply(&reply, &request), Ok(ToClient::Reply(Xid(1), Zxid(2), created(told))));
    }
}
