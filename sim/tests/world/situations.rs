//! What a real ensemble of three did in each of these situations, with a tick of 1 s and a `syncLimit` of 5.

use crate::pass;
use futures_lite::future::poll_once;
use std::time::Duration;
use zksim_models::{
    Client,
    CreateMode::{Ephemeral, Persistent},
    Error, SessionState,
    history::{Role, ServerId},
};
use zksim_sim::{Action, Actor, ActorError, Cluster, Direction, RunConfig, ServerPick, SimClient};

const SECOND: Duration = Duration::from_secs(1);
const MOMENT: Duration = Duration::from_millis(20);

/// A client on each server. The leader's is first.
struct Stage {
    cluster: Cluster,
    servers: [ServerId; 3],
    clients: [SimClient; 3],
}

impl Stage {
    async fn set(actor: &Actor) -> Self {
        let cluster = actor.cluster();
        let servers = [cluster.leader().unwrap(), cluster.followers()[0], cluster.followers()[1]];
        let clients = [
            cluster.connect_to(servers[0]).await,
            cluster.connect_to(servers[1]).await,
            cluster.connect_to(servers[2]).await,
        ];
        // Start anywhere between two ticks.
        actor.sleep(MOMENT).await;
        actor.sleep_up_to(2 * SECOND).await;
        Self { cluster, servers, clients }
    }

    fn role(&self, server: ServerId) -> Role {
        self.cluster.status()[server.index()].role
    }

    fn deafen(&self, server: ServerId) {
        let servers = vec![ServerPick::Number(server.0)];
        self.cluster.inject(Action::Partition { servers, direction: Direction::Inbound });
    }
}

fn with_timers(tick: u32, timeout: u32, script: impl AsyncFn(Stage) -> Result<(), ActorError> + Copy + Sync + 'static) {
    for seed in 0..20 {
        let mut config = RunConfig::new(seed, 1);
        (config.cluster.tick, config.cluster.session_timeout) = (tick * SECOND, timeout * SECOND);
        pass(&config, async move |actor| script(Stage::set(&actor).await).await);
    }
}

fn situation(script: impl AsyncFn(Stage) -> Result<(), ActorError> + Copy + Sync + 'static) {
    with_timers(1, 15, script);
}

/// For how many seconds the client's server goes on answering its reads.
async fn reads_last(client: &SimClient) -> f64 {
    let (start, session) = (client.now(), client.session());
    while client.session() == session && client.check_stat("/").await.is_ok() {
        client.sleep(MOMENT).await;
    }
    (client.now() - start).as_secs_f64()
}

#[test]
fn when_the_leader_is_killed_every_client_is_dropped_and_a_new_one_soon_leads() {
    situation(async |stage| {
        stage.cluster.crash(stage.servers[0]);
        stage.cluster.advance(MOMENT).await;
        assert!(stage.clients.iter().all(|client| client.session().state == SessionState::Disconnected));
        stage.cluster.advance(8 * MOMENT).await;
        assert_eq!(stage.cluster.leader(), None, "it waits 200 ms for a better vote");
        // A vote that comes before its receiver has noticed the crash is lost, which costs up to two resends.
        stage.cluster.advance(25 * MOMENT).await;
        assert_eq!(stage.role(stage.servers[2]), Role::Leading { epoch: 2 });
        Ok(())
    });
}

#[test]
fn when_a_follower_is_killed_only_its_clients_notice() {
    situation(async |stage| {
        let before = stage.clients.each_ref().map(Client::session);
        stage.cluster.crash(stage.servers[1]);
        stage.cluster.advance(30 * SECOND).await;
        stage.clients[2].create("/written", b"", Persistent).await?;
        assert_eq!([0, 1, 2].map(|index| stage.clients[index].session() == before[index]), [true, false, true]);
        Ok(())
    });
}

#[test]
fn a_leader_that_hears_no_follower_serves_reads_for_sync_limit_and_up_to_a_tick_more() {
    situation(async |stage| {
        stage.deafen(stage.servers[0]);
        let seconds = reads_last(&stage.clients[0]).await;
        assert!((4.5..6.1).contains(&seconds), "{seconds}");
        Ok(())
    });
}

#[test]
fn a_follower_that_hears_no_leader_serves_reads_for_sync_limit_while_sync_hangs() {
    situation(async |stage| {
        let syncer = stage.cluster.connect_to(stage.servers[1]).await;
        stage.deafen(stage.servers[1]);
        let mut sync = Box::pin(syncer.sync("/"));
        let seconds = reads_last(&stage.clients[1]).await;
        assert!((4.5..5.1).contains(&seconds), "{seconds}");
        stage.cluster.advance(MOMENT).await;
        assert_eq!(poll_once(&mut sync).await, Some(Err(Error::ConnectionLoss)));
        Ok(())
    });
}

#[test]
fn without_a_quorum_nobody_connects_and_nothing_expires() {
    situation(async |stage| {
        let client = &stage.clients[1];
        client.create("/mine", b"", Ephemeral).await?;
        let crash = stage.cluster.crash(stage.servers[0]);
        stage.cluster.crash(stage.servers[2]);
        client.disconnected().await;
        let dropped = client.session();
        stage.cluster.advance(60 * SECOND).await;
        assert_eq!((client.session(), stage.role(stage.servers[1])), (dropped, Role::Looking));
        crash.lift();
        client.connected().await?;
        assert!(client.check_stat("/mine").await?.is_some());
        Ok(())
    });
}

/// Leaves a create in the old leader's log alone, restarts `first` and then the rest, and sees whether it took effect.
async fn lone_proposal_survives(stage: Stage, first: [usize; 2]) -> Result<bool, ActorError> {
    let partition = stage.cluster.partition(&stage.servers[..1]);
    let create = stage.clients[0].create("/lone", b"", Persistent);
    stage.cluster.advance(MOMENT).await;
    let crashes = stage.servers.map(|server| stage.cluster.crash(server));
    partition.lift();
    assert_eq!(create.await, Err(Error::ConnectionLoss));
    first.into_iter().for_each(|index| crashes[index].clone().lift());
    stage.cluster.advance(5 * SECOND).await;
    stage.cluster.connect().await.create("/later", b"", Persistent).await?;
    stage.cluster.heal();
    stage.cluster.advance(5 * SECOND).await;
    let mut found = Vec::new();
    for server in stage.servers {
        let reader = stage.cluster.connect_to(server).await;
        assert_eq!(reader.server(), server);
        found.push(reader.check_stat("/lone").await?.is_some());
    }
    assert_eq!(found, [found[0]; 3]);
    Ok(found[0])
}

#[test]
fn a_proposal_that_only_the_old_leader_has_commits_if_that_server_votes() {
    situation(async |stage| lone_proposal_survives(stage, [0, 1]).await.map(|survives| assert!(survives)));
}

#[test]
fn a_proposal_that_only_the_old_leader_has_is_truncated_if_it_does_not() {
    situation(async |stage| lone_proposal_survives(stage, [1, 2]).await.map(|survives| assert!(!survives)));
}

#[test]
fn sync_succeeds_on_a_leader_that_is_cut_off() {
    situation(async |stage| {
        let writer = stage.cluster.connect_to(stage.servers[0]).await;
        stage.cluster.partition(&stage.servers[..1]);
        drop(writer.create("/stalled", b"", Persistent));
        stage.cluster.advance(SECOND).await;
        stage.clients[0].sync("/").await?;
        assert_eq!(stage.clients[0].check_stat("/stalled").await?, None);
        Ok(())
    });
}

#[test]
fn sync_brings_a_lagging_follower_up_to_date() {
    situation(async |stage| {
        stage.cluster.inject(Action::Lag { server: ServerPick::Number(stage.servers[1].0), by: SECOND });
        stage.clients[2].create("/new", b"", Persistent).await?;
        assert_eq!(stage.clients[1].check_stat("/new").await?, None);
        stage.clients[1].sync("/").await?;
        assert!(stage.clients[1].check_stat("/new").await?.is_some());
        Ok(())
    });
}

#[test]
fn a_read_sent_behind_a_write_waits_for_it_and_sees_it() {
    situation(async |stage| {
        for client in &stage.clients {
            let (write, read) = (client.set_data("/", b"new", None), client.get_data("/"));
            assert_eq!(read.await?.1, write.await?);
        }
        Ok(())
    });
}

#[test]
fn a_stalled_write_holds_up_its_own_sessions_reads_and_pings_only() {
    with_timers(1, 4, async |stage| {
        let (writer, other) = (&stage.clients[1], stage.cluster.connect_to(stage.servers[1]).await);
        stage.deafen(stage.servers[1]);
        let (write, read) = (writer.set_data("/", b"new", None), writer.get_data("/"));
        assert_eq!((read.await, write.await), (Err(Error::ConnectionLoss), Err(Error::ConnectionLoss)));
        assert!(matches!(stage.role(stage.servers[1]), Role::Following { .. }), "the client gave up first");
        assert_eq!(other.get_data("/").await?.1.version, 0);
        Ok(())
    });
}

/// ZooKeeper's `CommitProcessor` queues by session, and not by connection.
#[test]
fn a_read_waits_for_a_write_of_its_sessions_last_connection_to_the_same_server() {
    with_timers(8, 24, async |stage| {
        let writer = stage.cluster.connect_to(stage.servers[0]).await;
        let partition = stage.cluster.partition(&stage.servers[..1]);
        let write = writer.set_data("/", b"new", None);
        stage.cluster.advance(Duration::from_millis(100)).await;
        stage.cluster.reset(&writer);
        assert_eq!(write.await, Err(Error::ConnectionLoss));
        // The followers cannot resume the session, so it comes back to the leader.
        writer.connected().await?;
        let read = writer.get_data("/");
        stage.cluster.advance(Duration::from_millis(100)).await;
        partition.lift();
        assert_eq!(read.await?.0, b"new");
        Ok(())
    });
}

/// On the real ensemble the rival had the lock after 4.4 s, and the holder's connection looked sound until 10.0 s.
#[test]
fn two_clients_hold_one_lock_though_neither_is_paused() {
    with_timers(2, 4, async |stage| {
        let [_, holder, rival] = &stage.clients;
        holder.create("/lock", b"", Ephemeral).await?;
        rival.sync("/").await?;
        let (_, released) = rival.check_and_watch_stat("/lock").await?;
        let (start, session) = (holder.now(), holder.session());
        let seconds = || (holder.now() - start).as_secs_f64();
        stage.cluster.partition(&stage.servers[1..2]);

        released.await;
        rival.create("/lock", b"", Ephemeral).await?;
        assert!((2.0..6.1).contains(&seconds()), "{}", seconds());
        assert_eq!(holder.get_data("/lock").await?.1.ephemeral_owner, Some(session.id));
        assert_eq!(holder.session(), session);
        holder.disconnected().await;
        assert!((9.0..10.1).contains(&seconds()), "{}", seconds());
        Ok(())
    });
}

/// On the real ensemble, with a timeout of 6 s and the leader killed after 4 s, the node went at 10.9 s.
#[test]
fn a_new_leader_restarts_every_sessions_timer() {
    with_timers(1, 6, async |stage| {
        let [_, doomed, observer] = &stage.clients;
        doomed.create("/mine", b"", Ephemeral).await?;
        observer.sync("/").await?;
        let (_, deleted) = observer.check_and_watch_stat("/mine").await?;
        let start = observer.now();
        stage.cluster.crash_client(doomed);
        stage.cluster.advance(4 * SECOND).await;
        stage.cluster.crash(stage.servers[0]);
        deleted.await;
        let seconds = (observer.now() - start).as_secs_f64();
        assert!((10.2..11.4).contains(&seconds), "{seconds}");
        Ok(())
    });
}
