//! Measures a lock on a simulated ensemble, with its checkers on.

use super::contender::Harness;
use super::limits::MAX_TIME;
use super::{CompareError, Comparison, LockKind, Measurement, SESSION_TIMEOUT};
use crate::families::lock::{Attempt, Attempts, Grant, LockNote};
use crate::workload::LOCK_PATH;
use crate::{Definition, Property};
use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};
use zksim_models::check::{Checker, judge};
use zksim_models::history::{Ending, History, Traffic};
use zksim_models::{Client, CreateMode};
use zksim_reports::Turn;
use zksim_sim::{Actor, Cast, ConfigError, Recording, RunConfig};

/// A holder shows progress this often, or the polls during one long hold would look like a livelock.
const STINT: Duration = Duration::from_secs(60);

struct Simulated {
    actor: Actor,
    /// The traffic until all had opened their locks.
    set_up: Arc<OnceLock<Traffic>>,
}

impl Harness for Simulated {
    async fn gather(&self) {
        self.actor.settled().await;
        self.set_up.get_or_init(|| self.actor.cluster().traffic());
    }

    fn note(&self, note: LockNote) {
        self.actor.note(note);
    }

    async fn work(&self, time: Duration) {
        let mut left = time;
        while !left.is_zero() {
            let stint = left.min(STINT);
            self.actor.sleep(stint).await;
            left -= stint;
        }
    }
}

fn checkers(lock: LockKind) -> Vec<Box<dyn Checker>> {
    let mut promises = vec![Property::MutualExclusion, Property::Fencing, Property::NoOrphans];
    if matches!(lock, LockKind::Fair | LockKind::Handoff) {
        promises.extend([Property::Fifo, Property::Herd]);
    }
    let mut checkers = crate::families::lock::checkers(1, &Definition::demanding([]).demands);
    checkers.retain(|checker| promises.contains(&checker.property()));
    checkers
}

impl Comparison {
    /// The history of one lock at one number of clients, unjudged. [`Recording::Messages`] suits a timeline.
    pub fn history(&self, lock: LockKind, clients: usize, recording: Recording) -> Result<History, ConfigError> {
        Self { locks: vec![lock], clients: vec![clients], ..self.clone() }.validate()?;
        let mut config = RunConfig::new(self.seed, clients);
        config.cluster.session_timeout = SESSION_TIMEOUT;
        config.limits.time = 2 * MAX_TIME;
        config.limits.steps = 1_000_000_000;
        let set_up = Arc::new(OnceLock::new());
        let mut history = config.run(&recording.into(), &|| {
            let (comparison, set_up) = (self.clone(), set_up.clone());
            Cast::new(async move |actor| {
                let harness = Simulated { actor, set_up: set_up.clone() };
                Ok(comparison.contend(lock, harness.actor.zk(), LOCK_PATH, &harness).await?)
            })
            .with_setup(async |actor| Ok(actor.zk().create(LOCK_PATH, b"", CreateMode::Persistent).await.map(drop)?))
        })?;
        history.traffic -= set_up.get().copied().unwrap_or_default();
        Ok(history)
    }

    pub(super) fn simulate(&self, lock: LockKind, clients: usize) -> Result<Measurement, CompareError> {
        let history = self.history(lock, clients, Recording::Checks)?;
        if let (Some(violation), _) = judge(&history, &checkers(lock)) {
            return Err(CompareError::Broken { lock, clients, violation });
        }
        if let Ending::OutOfBudget(why) = history.ending {
            return Err(CompareError::Unfinished { lock, clients, why });
        }
        let attempts = Attempts::of(&history);
        let turn = |(attempt, grant): (&Attempt, Grant)| Turn {
            client: attempt.client,
            arrival: attempt.arrived.unwrap_or(attempt.requested).0 as u64,
            wait: history.time_of(grant.at) - history.time_of(attempt.requested),
        };
        Ok(Measurement::new(
            lock.to_string(),
            lock as usize,
            &attempts.grants().map(turn).collect::<Vec<_>>(),
            history.traffic,
        ))
    }
}
