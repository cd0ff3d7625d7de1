//! An ensemble inside a madsim application.

use madsim::{
    runtime::{Handle, NodeHandle, Runtime},
    time::sleep,
};
use std::time::Duration;
use zksim_models::{Client, CreateMode, SessionState};
use zksim_sim::{ClusterConfig, Ensemble, SimClient};

const SECOND: Duration = Duration::from_secs(1);

/// Deletes its node when it is dropped, as a lock's guard does.
struct Tidy(SimClient);

impl Drop for Tidy {
    fn drop(&mut self) {
        drop(self.0.delete("/mine", None));
        self.0.spawn(async {});
    }
}

/// Gives `test` an observer, and a node whose session owns `/mine`.
fn with_an_owner(test: impl AsyncFn(Ensemble, SimClient, NodeHandle, SimClient)) {
    for seed in 0..20 {
        Runtime::with_seed_and_config(seed, Default::default()).block_on(async {
            let ensemble = Ensemble::start(ClusterConfig::default()).await.unwrap();
            let (node, theirs) = (Handle::current().create_node().build(), ensemble.clone());
            let owning = node.spawn(async move {
                let zk = theirs.connect().await;
                zk.create("/mine", b"", CreateMode::Ephemeral).await.unwrap();
                let tidy = Tidy(zk.clone());
                zk.spawn(async move {
                    let _kept = tidy;
                    std::future::pending().await
                });
                zk
            });
            let owner = owning.await.unwrap();
            sleep(SECOND).await;
            test(ensemble.clone(), ensemble.connect().await, node, owner).await;
        });
    }
}

async fn is_there(observer: &SimClient) -> bool {
    observer.connected().await.unwrap();
    observer.check_stat("/mine").await.unwrap().is_some()
}

#[test]
fn a_killed_node_cleans_up_nothing_and_its_session_expires() {
    with_an_owner(async |_, observer, node, _| {
        Handle::current().kill(node.id());
        sleep(5 * SECOND).await;
        assert!(is_there(&observer).await);
        sleep(10 * SECOND).await;
        assert!(!is_there(&observer).await);
    });
}

#[test]
fn a_session_outlives_a_short_pause_and_not_a_long_one() {
    with_an_owner(async |_, observer, node, owner| {
        for (pause, state) in [(2 * SECOND, SessionState::Connected), (15 * SECOND, SessionState::Expired)] {
            Handle::current().pause(node.id());
            sleep(pause).await;
            assert_eq!(owner.session().state, SessionState::Connected);
            Handle::current().resume(node.id());
            sleep(20 * SECOND).await;
            assert_eq!(owner.session().state, state);
            assert_eq!(is_there(&observer).await, state == SessionState::Connected);
        }
    });
}

#[test]
fn a_session_outlives_its_leader() {
    with_an_owner(async |ensemble, observer, _, _| {
        let cluster = ensemble.cluster();
        let leader = cluster.leader().unwrap();
        cluster.crash(leader);
        cluster.advance(30 * SECOND).await;
        assert!(cluster.leader().is_some_and(|successor| successor != leader));
        assert!(is_there(&observer).await);
    });
}
