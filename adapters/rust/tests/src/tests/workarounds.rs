//! What `zookeeper-client` does when it reconnects by itself, which is why `RealClient` never lets it.

use super::{EPHEMERAL, SECOND, connect, failure};
use zksim::{Action, Actor, Client, ClusterConfig, CreateMode, Fallible, Fault, Scenario, ServerPick};
use zksim_recipes::real::RealClient;

/// Together they are over the megabyte that a server takes in one frame.
fn long_paths() -> impl Iterator<Item = String> {
    (0..120).map(|number| format!("/{number:010000}"))
}

/// The only server is down for `seconds`, from the tenth on. It gives every session its whole time again.
fn outage(seconds: u32, code: impl AsyncFn(Actor) -> Fallible + Clone + Send + Sync + 'static) -> Scenario {
    let cluster = ClusterConfig { servers: 1, session_timeout: 10 * SECOND, ..ClusterConfig::default() };
    let crash = Fault::at(10 * SECOND, Action::Crash { server: ServerPick::Leader }, seconds * SECOND);
    Scenario::script(code).cluster(cluster).scripted_faults([crash]).with_sockets()
}

fn plain(seconds: u32, watches: usize) -> Scenario {
    outage(seconds, async move |actor| {
        let (client, mut watchers) = (connect(actor.process()).await?, Vec::new());
        client.create("/mine", b"", &EPHEMERAL).await?;
        for path in long_paths().take(watches) {
            watchers.push(client.check_and_watch_stat(&path).await?);
        }
        actor.sleep(60 * SECOND).await;
        actor.always("the session lasts", matches!(client.check_stat("/mine").await, Ok(Some(_))));
        Ok(())
    })
}

fn real(seconds: u32, watches: usize) -> Scenario {
    outage(seconds, async move |actor| {
        let (client, mut watchers) = (RealClient::connect(&actor.process().hosts(), 10 * SECOND).await?, Vec::new());
        client.create("/mine", b"", CreateMode::Ephemeral).await?;
        for path in long_paths().take(watches) {
            watchers.push(client.check_and_watch_stat(&path).await?);
        }
        actor.sleep(60 * SECOND).await;
        actor.always("the session lasts", matches!(client.check_stat("/mine").await, Ok(Some(_))));
        Ok(())
    })
}

#[test]
fn a_large_set_of_watches_ends_only_the_plain_client_s_session() {
    plain(1, 10).check_seeds(10);
    assert_eq!(failure(&plain(1, usize::MAX), 1).property.to_string(), "the session lasts");
    real(1, usize::MAX).check_seeds(3);
}

#[test]
fn an_outage_within_the_timeout_ends_only_the_plain_client_s_session() {
    assert_eq!(failure(&plain(9, 0), 20).property.to_string(), "the session lasts");
    real(9, 0).check_seeds(20);
}
