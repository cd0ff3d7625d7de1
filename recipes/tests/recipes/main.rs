//! Races scripted by hand, request costs and bad arguments. The seeded campaigns are in the `zksim` crate.

mod access;
mod arguments;
mod costs;
mod extras;
mod frames;
mod habits;
mod handoff;
mod identity;
mod races;
mod throttling;

use std::time::Duration;
use zksim_models::history::{Ending, EventKind, History};
use zksim_sim::{Actor, ActorError, Cast, Preset, Recording, RunConfig};

/// Long enough for anything that is not blocked to finish.
const WHILE: Duration = Duration::from_millis(500);

/// Runs `actor` on every client, and insists that the run ends well and leaves no watch.
#[track_caller]
fn pass(config: &RunConfig, actor: impl AsyncFn(Actor) -> Result<(), ActorError> + Clone + Sync + 'static) -> History {
    let history = config.run(&Recording::Calls.into(), &|| Cast::new(actor.clone())).unwrap();
    let broken = history.events.iter().find(|event| matches!(event.kind, EventKind::Broken { .. }));
    assert_eq!((broken, &history.ending), (None, &Ending::Finished));
    assert_eq!(history.watches_left, []);
    history
}

fn alone() -> RunConfig {
    RunConfig::new(1, 1)
}

fn with_node(mut config: RunConfig, path: &str, sequence: i32, version: i32) -> RunConfig {
    config.cluster.presets.push(Preset { path: path.into(), sequence, version, ..Preset::default() });
    config
}

/// Drives `call` for a while, and insists that it is still waiting.
async fn stays_pending<T>(actor: &Actor, call: &mut (impl Future<Output = T> + Unpin)) {
    use zksim_models::Client;
    assert!(actor.zk().timeout(WHILE, call).await.is_err(), "the call returned");
}
