//! The findings of `docs/findings.md` in the lock of `zookeeper-client`.

use crate::zookeeper::ZooKeeper;
use futures_lite::future::poll_once;
use std::time::Duration;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::sleep,
};
use zookeeper_client::{Acls, Client, CreateMode, LockPrefix, SessionState};

/// Long enough for a clean-up that works.
const PATIENCE: Duration = Duration::from_secs(2);

/// The crate's feature `tokio` would do this for every test, and hide a need for it in `RealClient`.
struct OnTokio;

impl spawns_core::Spawn for OnTokio {
    fn spawn(&self, task: spawns_core::Task) {
        tokio::spawn(Box::into_pin(task.future));
    }
}

async fn connect(hosts: &str) -> Client {
    std::mem::forget(spawns_core::enter(&OnTokio));
    let client = Client::connector().with_session_timeout(Duration::from_secs(10)).connect(hosts).await.unwrap();
    client.mkdir("/lock", &CreateMode::Persistent.with_acls(Acls::anyone_all())).await.unwrap();
    client
}

fn unique() -> LockPrefix<'static> {
    LockPrefix::new_curator("/lock", "lock-").unwrap()
}

async fn nodes_left(client: &Client) -> usize {
    sleep(PATIENCE).await;
    client.list_children("/lock").await.unwrap().len()
}

#[tokio::test]
#[ignore = "needs ZooKeeper"]
async fn a_lock_call_that_is_dropped_leaves_its_node() {
    let zookeeper = ZooKeeper::start(1);
    let client = connect(&zookeeper.hosts()).await;
    assert!(poll_once(client.lock(unique(), b"", Acls::anyone_all())).await.is_none());
    assert_eq!(nodes_left(&client).await, 1);
}

#[tokio::test]
#[ignore = "needs ZooKeeper"]
async fn the_clean_up_of_one_call_deletes_the_node_of_the_next() {
    let zookeeper = ZooKeeper::start(1);
    let client = connect(&zookeeper.hosts()).await;
    let shared = || LockPrefix::new_shared("/lock/lock-").unwrap();
    // Without a login, this one makes no node.
    assert!(poll_once(client.lock(shared(), b"", Acls::creator_all())).await.is_none());
    let _held = client.lock(shared(), b"", Acls::anyone_all()).await.unwrap();
    assert_eq!(nodes_left(&client).await, 0);
}

#[tokio::test]
#[ignore = "needs ZooKeeper"]
async fn a_release_on_a_silent_connection_leaves_its_node() {
    let zookeeper = ZooKeeper::start(1);
    let (server, listener) = (zookeeper.addresses[0], TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (address, (silence, mut silenced)) = (listener.local_addr().unwrap(), mpsc::unbounded_channel());
    tokio::spawn(async move {
        let mut silent = Vec::new();
        loop {
            let (mut near, mut far) = (listener.accept().await.unwrap().0, TcpStream::connect(server).await.unwrap());
            tokio::select! {
                biased;
                Some(()) = silenced.recv() => silent.push((near, far)),
                _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
            }
        }
    });
    let client = connect(&address.to_string()).await;
    let (held, mut states) = (client.lock(unique(), b"", Acls::anyone_all()).await.unwrap(), client.state_watcher());
    states.state();
    silence.send(()).unwrap();
    drop(held);
    while states.changed().await != SessionState::SyncConnected {}
    assert_eq!(nodes_left(&client).await, 1);
}
