//! `zookeeper-client` in an application's own simulation.

use super::{EPHEMERAL, SECOND};
use madsim::{runtime::Handle, time::sleep};
use zksim::{ClusterConfig, sim::Ensemble};
use zookeeper_client::Client;

#[madsim::test]
async fn a_node_s_session_lives_and_dies_with_it() {
    let ensemble = Ensemble::start(ClusterConfig::default()).await.unwrap();
    let hosts = ensemble.hosts();
    let worker = move || {
        let hosts = hosts.clone();
        async move {
            let client = Client::connect(&hosts).await.unwrap();
            client.create("/alive", b"", &EPHEMERAL).await.unwrap();
            std::future::pending::<()>().await;
        }
    };
    let (madsim, observer) = (Handle::current(), Client::connect("any-name:2181").await.unwrap());
    let node = madsim.create_node().init(worker).build().id();
    let is_alive_later = async || {
        sleep(60 * SECOND).await;
        observer.check_stat("/alive").await.unwrap().is_some()
    };
    assert!(is_alive_later().await);
    madsim.kill(node);
    assert!(!is_alive_later().await);
    madsim.restart(node);
    assert!(is_alive_later().await);
    madsim.pause(node);
    assert!(!is_alive_later().await);
}

#[madsim::test]
#[should_panic(expected = "deadlock: ZooKeeper has had nothing but pings for 1h")]
async fn a_deadlock_ends_the_test() {
    let ensemble = Ensemble::start(ClusterConfig::default()).await.unwrap();
    let client = Client::connect(&ensemble.hosts()).await.unwrap();
    client.check_and_watch_stat("/never").await.unwrap().1.changed().await;
}
