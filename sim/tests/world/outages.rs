//! Clients that find no quorum, no server, or an ensemble that has lost data.

use crate::pass;
use std::time::Duration;
use zksim_models::{
    Client,
    CreateMode::{Ephemeral, Persistent},
    Error, SessionState,
};
use zksim_sim::{Action, Actor, ActorError, ClientPick, NodePick, RunConfig, ServerPick};

const SECOND: Duration = Duration::from_secs(1);

fn on_seeds(read_only: bool, script: impl AsyncFn(Actor) -> Result<(), ActorError> + Copy + Sync + 'static) {
    for seed in 0..10 {
        let mut config = RunConfig::new(seed, 1);
        (config.cluster.session_timeout, config.cluster.read_only) = (12 * SECOND, read_only);
        pass(&config, script);
    }
}

#[test]
fn a_client_that_reaches_no_server_expires_itself_after_four_thirds_of_its_timeout() {
    on_seeds(false, async |actor| {
        let zk = actor.zk();
        zk.check_stat("/").await?;
        let outage = actor.cluster().inject(Action::Crash { server: ServerPick::All });
        actor.sleep(15 * SECOND).await;
        assert_eq!(zk.session().state, SessionState::Disconnected);
        actor.sleep(4 * SECOND).await;
        assert_eq!(zk.session().state, SessionState::Expired);
        outage.lift();
        Ok(())
    });
}

#[test]
fn servers_that_are_up_without_a_quorum_keep_a_client_waiting() {
    on_seeds(false, async |actor| {
        let cluster = actor.cluster();
        cluster.followers().into_iter().for_each(|server| _ = cluster.crash(server));
        actor.sleep(60 * SECOND).await;
        assert_eq!(actor.zk().session().state, SessionState::Disconnected);
        cluster.heal();
        Ok(())
    });
}

#[test]
fn a_read_only_server_answers_reads_and_refuses_writes_until_there_is_a_quorum() {
    on_seeds(true, async |actor| {
        let (zk, cluster) = (actor.zk(), actor.cluster());
        zk.create("/before", b"old", Persistent).await?;
        actor.sleep(SECOND).await;
        cluster.followers().into_iter().for_each(|server| _ = cluster.crash(server));
        actor.sleep(30 * SECOND).await;
        assert_eq!(zk.session().state, SessionState::Disconnected, "only a quorum can resume a session");
        let zk = cluster.connect().await;
        assert_eq!(zk.session().state, SessionState::ReadOnly);
        assert_eq!(zk.get_data("/before").await?.0, b"old");
        assert_eq!(zk.set_data("/before", b"new", None).await, Err(Error::NotReadOnly));
        cluster.heal();
        actor.sleep(30 * SECOND).await;
        zk.set_data("/before", b"new", None).await?;
        Ok(())
    });
}

#[test]
fn a_restored_ensemble_forgets_later_writes_and_refuses_a_client_that_has_seen_them() {
    for is_wiped in [false, true] {
        pass(&RunConfig::new(1, 1), async move |actor| {
            let (zk, cluster) = (actor.zk(), actor.cluster());
            zk.create("/before", b"", Persistent).await?;
            let backup = (!is_wiped).then(|| cluster.inject(Action::Restore {}));
            // A restart begins a new epoch, which would put the ensemble ahead again.
            for _ in 0..3 {
                let crash = cluster.crash(cluster.leader().unwrap());
                actor.sleep(4 * SECOND).await;
                crash.lift();
                actor.sleep(4 * SECOND).await;
            }
            zk.create("/after", b"", Persistent).await?;
            backup.unwrap_or_else(|| cluster.inject(Action::Wipe {})).lift();
            actor.sleep(60 * SECOND).await;
            assert_eq!(zk.session().state, SessionState::Disconnected);
            let fresh = cluster.connect().await;
            assert_eq!(fresh.check_stat("/before").await?.is_none(), is_wiped);
            assert_eq!(fresh.check_stat("/after").await?, None);
            Ok(())
        });
    }
}

#[test]
fn an_operator_deletes_a_client_s_node_or_its_parent_and_watchers_hear_of_it() {
    on_seeds(false, async |actor| {
        let zk = actor.zk();
        zk.create("/parent", b"", Persistent).await?;
        for (node, keeps_parent) in [(NodePick::Ephemeral, true), (NodePick::Parent, false)] {
            zk.create("/parent/mine", b"", Ephemeral).await?;
            let (_, watcher) = zk.check_and_watch_stat("/parent/mine").await?;
            actor.cluster().inject(Action::Delete { client: ClientPick::Number(0), node });
            watcher.await;
            assert_eq!(zk.check_stat("/parent/mine").await?, None);
            assert_eq!(zk.check_stat("/parent").await?.is_some(), keeps_parent);
        }
        Ok(())
    });
}
