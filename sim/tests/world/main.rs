//! The simulated ensemble, driven through its public interface.

#[cfg(madsim)]
mod embedded;
mod engines;
mod limits;
mod linearizable;
mod outages;
mod situations;
mod zab;

use zksim_models::history::{Ending, EventKind, History};
use zksim_sim::{Actor, ActorError, Cast, Recording, RunConfig};

/// Runs `actor` on every client, whatever comes of it.
pub fn run(
    config: &RunConfig,
    actor: impl AsyncFn(Actor) -> Result<(), ActorError> + Copy + Sync + 'static,
) -> History {
    config.run(&Recording::Messages.into(), &|| Cast::new(actor)).unwrap()
}

/// Runs `actor` on every client, and insists that the run ends well.
#[track_caller]
pub fn pass(
    config: &RunConfig,
    actor: impl AsyncFn(Actor) -> Result<(), ActorError> + Copy + Sync + 'static,
) -> History {
    let history = run(config, actor);
    assert_eq!(broken(&history), None, "seed {}", config.seed);
    assert_eq!(history.ending, Ending::Finished, "seed {}", config.seed);
    history
}

/// What a run broke on the spot, if anything.
pub fn broken(history: &History) -> Option<String> {
    history
        .events
        .iter()
        .find(|event| matches!(event.kind, EventKind::Broken { .. }))
        .map(|event| event.kind.to_string())
}
