//! Rules of Zab that only a slow disk or a well-timed crash brings out.

use crate::pass;
use std::time::Duration;
use zksim_models::{
    Client,
    CreateMode::Persistent,
    Error,
    history::{EventKind, Role},
};
use zksim_sim::{Action, RunConfig, ServerPick};

const FSYNC: Duration = Duration::from_millis(200);

fn slow_disks(servers: usize) -> RunConfig {
    let mut config = RunConfig::new(1, 1);
    (config.cluster.servers, config.cluster.fsync) = (servers, FSYNC);
    config
}

#[test]
fn a_write_is_neither_answered_nor_safe_until_it_is_on_disk() {
    for servers in [1, 3] {
        pass(&slow_disks(servers), async |actor| {
            let (zk, start) = (actor.zk(), actor.zk().now());
            zk.create("/kept", b"", Persistent).await?;
            assert!(zk.now() - start >= FSYNC);

            let unsynced = zk.create("/lost", b"", Persistent);
            actor.sleep(FSYNC / 2).await;
            actor.cluster().inject(Action::Crash { server: ServerPick::All }).lift();
            assert_eq!(unsynced.await, Err(Error::ConnectionLoss));
            zk.connected().await?;
            assert!(zk.check_stat("/kept").await?.is_some() && zk.check_stat("/lost").await?.is_none());
            Ok(())
        });
    }
}

#[test]
fn a_followers_sync_waits_for_the_proposals_in_flight() {
    pass(&slow_disks(5), async |actor| {
        let (cluster, followers) = (actor.cluster(), actor.cluster().followers());
        let (writer, reader) = (cluster.connect_to(followers[0]).await, cluster.connect_to(followers[0]).await);
        for slow in &followers[1..] {
            cluster.inject(Action::Lag { server: ServerPick::Number(slow.0), by: 5 * FSYNC });
        }
        drop(writer.create("/slow", b"", Persistent));
        actor.sleep(FSYNC / 2).await;
        reader.sync("/").await?;
        assert!(reader.check_stat("/slow").await?.is_some());
        Ok(())
    });
}

#[test]
fn an_epoch_that_was_proposed_but_never_led_is_not_proposed_again() {
    let epochs_led = |micros: u64| {
        let history = pass(&RunConfig::new(1, 1), async move |actor| {
            let cluster = actor.cluster();
            let (old, followers) = (cluster.leader().unwrap(), cluster.followers());
            actor.sleep(FSYNC).await;
            let old = cluster.crash(old);
            actor.sleep(Duration::from_micros(micros)).await;
            cluster.crash(followers[0]);
            cluster.crash(followers[1]).lift();
            old.lift();
            actor.sleep(Duration::from_secs(1)).await;
            assert!(cluster.leader().is_some());
            Ok(())
        });
        let epoch = |kind: &EventKind| match kind {
            EventKind::Role { role: Role::Leading { epoch }, .. } => Some(*epoch),
            _ => None,
        };
        history.events.iter().filter_map(|event| epoch(&event.kind)).collect::<Vec<_>>()
    };
    // Crash the next leader at each point of its first milliseconds, however many resends its election took.
    let moments = [200_000, 400_000, 600_000].into_iter().flat_map(|start| (start..start + 4000).step_by(100));
    assert!(moments.map(epochs_led).filter(|epochs| epochs[..] == [1, 3]).count() > 0);
}

#[test]
fn the_longer_log_wins_an_election_over_the_higher_id() {
    pass(&RunConfig::new(1, 1), async |actor| {
        let cluster = actor.cluster();
        let (leader, followers) = (cluster.leader().unwrap(), cluster.followers());
        let writer = cluster.connect_to(followers[0]).await;
        let behind = cluster.crash(followers[1]);
        writer.create("/new", b"", Persistent).await?;
        cluster.crash(leader);
        behind.lift();
        actor.sleep(Duration::from_secs(1)).await;
        assert_eq!(cluster.leader(), Some(followers[0]));
        Ok(())
    });
}
