//! `RealClient` and `Chroot` keep the promises of the `Client` trait.

use crate::control::Served;
use crate::raw::four_letter_word;
use crate::zookeeper::{LONG_TIMEOUT, ZooKeeper, eventually};
use futures_lite::future::poll_once;
use std::time::Duration;
use zksim_models::{CreateMode::*, EventType::*, *};
use zksim_recipes::{Chroot, real::RealClient};
use zksim_sim::{Cast, Recording, RunConfig};

fn event(event_type: EventType, path: &str) -> WatchedEvent {
    WatchedEvent { event_type, path: path.into() }
}

async fn calls_are_sent_at_once_and_in_order(client: &impl Client) {
    drop(client.create("/order", b"", Persistent));
    let writes: Vec<_> = (0..200).map(|version| client.set_data("/order", b"x", Some(version))).collect();
    assert_eq!(client.get_data("/order").await.unwrap().1.version, 200);
    for (index, write) in writes.into_iter().enumerate().rev() {
        assert_eq!(write.await.unwrap().version, index as i32 + 1);
    }
}

async fn the_whole_api_works(client: &impl Client) {
    client.create("/api", b"one", Container).await.unwrap();
    let (path, stat) = client.create("/api/n-", b"", EphemeralSequential).await.unwrap();
    assert_eq!((&*path, stat.ephemeral_owner), ("/api/n-0000000000", Some(client.session().id)));
    assert_eq!(client.list_ephemerals("/").await.unwrap(), [path]);
    client.create("/api/ttl", b"", Ttl { millis: 60_000 }).await.unwrap();
    assert_eq!(client.count_descendants_number("/api").await, Ok(2));
    assert_eq!(client.get_children("/api").await.unwrap().1.num_children, 2);
    assert_eq!(client.check_stat("api").await, Err(Error::BadArguments));
    assert_eq!(client.delete("/api", None).await, Err(Error::NotEmpty));
    client.sync("/api").await.unwrap();

    let ops = |version| vec![Op::create("/api/m", b"", Persistent), Op::check("/api", Some(version))];
    assert_eq!(client.multi(ops(7)).await, Err(MultiError { index: Some(1), error: Error::BadVersion }));
    let done = client.multi(ops(0)).await.unwrap();
    assert!(matches!(&done[..], [Response::Created(path, _), Response::Done] if &**path == "/api/m"), "{done:?}");
    let read =
        client.multi_read(vec![(Read::GetData, "/api".into()), (Read::GetChildren, "/no".into())]).await.unwrap();
    assert!(matches!(&read[..], [Ok(Response::Data(data, _)), Err(Error::NoNode)] if **data == *b"one"), "{read:?}");

    let mine = Acl::new(Permissions::READ | Permissions::ADMIN, "auth", "");
    client.auth("digest", b"user:secret").await.unwrap();
    client.set_acl("/api/m", vec![mine.clone()].into(), Some(0)).await.unwrap();
    let (acls, _) = client.get_acl("/api/m").await.unwrap();
    assert_eq!((acls[0].permissions, &*acls[0].scheme), (mine.permissions, "digest"));
    assert_eq!(client.set_data("/api/m", b"", None).await, Err(Error::NoAuth));
}

async fn events_come_before_the_reply_that_shows_them(client: &impl Client) {
    let (_, created) = client.check_and_watch_stat("/watched").await.unwrap();
    let (_, listed) = client.list_and_watch_children("/").await.unwrap();
    client.create("/watched", b"", Persistent).await.unwrap();
    assert_eq!(poll_once(created).await, Some(event(NodeCreated, "/watched")));
    assert_eq!(poll_once(listed).await, Some(event(NodeChildrenChanged, "/")));
}

async fn closing_ends_the_session_for_every_clone(client: &impl Client) {
    let doomed = client.new_session().await.unwrap();
    let clone = doomed.clone();
    let (_, oneshot) = doomed.check_and_watch_stat("/never").await.unwrap();
    let mut lasting = doomed.watch("/quiet", AddWatchMode::Persistent).await.unwrap();
    let (earlier, closed, later) = (doomed.create("/brief", b"", Ephemeral), doomed.close(), doomed.sync("/"));
    closed.await;
    client.sync("/").await.unwrap();
    assert_eq!(client.check_stat("/brief").await, Ok(None));
    assert!(earlier.await.is_ok());
    assert_eq!((later.await, clone.sync("/").await), (Err(Error::SessionExpired), Err(Error::SessionExpired)));
    assert_eq!(clone.session().state, SessionState::Closed);
    for ended in [oneshot.await, lasting.changed().await, lasting.changed().await] {
        assert_eq!(ended.event_type, SessionEnded);
    }
}

async fn keeps_the_contract(client: &impl Client) {
    calls_are_sent_at_once_and_in_order(client).await;
    the_whole_api_works(client).await;
    events_come_before_the_reply_that_shows_them(client).await;
    closing_ends_the_session_for_every_clone(client).await;
}

async fn keeps_the_contract_under_a_chroot(client: &impl Client) {
    client.create("/app", b"", Persistent).await.unwrap();
    client.create("/apple", b"", Ephemeral).await.unwrap();
    let confined = Chroot::new(client.clone(), "/app").unwrap();
    assert_eq!(&*confined.create("/", b"", PersistentSequential).await.unwrap().0, "/0000000000");
    keeps_the_contract(&confined).await;
    assert_eq!(client.get_data("/app/api").await.unwrap().0, b"one");
    assert_eq!(client.list_children("/").await.unwrap().len(), 3, "only /app, /apple and /zookeeper");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn the_contract_holds_on_zookeeper() {
    let zookeeper = ZooKeeper::start(1);
    keeps_the_contract_under_a_chroot(&zookeeper.connect().await).await;

    let client = zookeeper.connect().await;
    keeps_the_contract(&client).await;
    let watches = || four_letter_word(zookeeper.addresses[0], "wchp").unwrap();
    let (_, watcher) = client.check_and_watch_stat("/dropped").await.unwrap();
    assert!(watches().contains("/dropped"));
    drop(watcher);
    eventually("the watch is gone", || !watches().contains("/dropped"));

    let brief = client.new_session().await.unwrap();
    brief.create("/handle", b"", Ephemeral).await.unwrap();
    let (_, gone) = client.check_and_watch_stat("/handle").await.unwrap();
    drop(brief);
    assert_eq!(client.timeout(Duration::from_secs(30), gone).await, Ok(event(NodeDeleted, "/handle")));

    assert_eq!(client.auth("no-such-scheme", b"").await, Err(Error::AuthFailed));
    assert_eq!(client.session().state, SessionState::AuthFailed);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn watches_survive_a_reconnect() {
    let mut zookeeper = ZooKeeper::start(1);
    let client = zookeeper.connect().await;
    let (_, oneshot) = client.check_and_watch_stat("/once").await.unwrap();
    let mut lasting = client.watch("/tree", AddWatchMode::PersistentRecursive).await.unwrap();
    let before = client.session();

    let oversized = client.set_data("/", &vec![0; MAX_FRAME_BYTES], None);
    assert_eq!(oversized.await, Err(Error::ConnectionLoss));
    assert_ne!(client.session(), before, "the state changes before the error arrives");
    client.connected().await.unwrap();
    zookeeper.restart(0);
    while client.sync("/").await.is_err() {}

    let after = client.connected().await.unwrap();
    assert!(after.id == before.id && after.changes >= before.changes + 4, "{after:?}");
    client.multi(vec![Op::create("/once", b"", Persistent), Op::create("/tree", b"", Persistent)]).await.unwrap();
    assert_eq!(poll_once(oneshot).await, Some(event(NodeCreated, "/once")));
    assert_eq!(poll_once(lasting.changed()).await, Some(event(NodeCreated, "/tree")));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn a_client_without_a_server_can_close_or_expire() {
    let mut zookeeper = ZooKeeper::start(1);
    let closing = zookeeper.connect().await;
    let expiring = RealClient::connect(&zookeeper.hosts(), Duration::from_secs(4)).await.unwrap();
    let (_, watcher) = closing.check_and_watch_stat("/never").await.unwrap();
    zookeeper.kill(0);

    closing.disconnected().await;
    let (waiting, closed) = (closing.sync("/"), closing.close());
    closed.await;
    assert_eq!((waiting.await, watcher.await.event_type), (Err(Error::ConnectionLoss), SessionEnded));

    expiring.disconnected().await;
    assert_eq!(expiring.connected().await, Err(Error::SessionExpired));
    assert_eq!(expiring.session().state, SessionState::Expired);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_contract_holds_on_serve() {
    let served = Served::start(3);
    let client = RealClient::connect(&served.server.connect_string(), LONG_TIMEOUT).await.unwrap();
    keeps_the_contract_under_a_chroot(&client).await;
}

#[test]
fn the_contract_holds_for_the_simulated_client() {
    let cast = || {
        Cast::new(async |actor| {
            keeps_the_contract_under_a_chroot(actor.zk()).await;
            Ok(())
        })
    };
    let history = RunConfig::new(1, 1).run(&Recording::Checks.into(), &cast).unwrap();
    assert_eq!(history.ending, history::Ending::Finished, "{:?}", history.events.last());
}
