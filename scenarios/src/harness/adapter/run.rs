//! One run's use of an adapter.

use super::{
    Offer, Pool, error, lock,
    pipe::Pipe,
    process::RemoteProcess,
    protocol::{Answer, Command},
};
use crate::{Case, Engine};
use std::{
    cell::RefCell,
    sync::{Arc, Mutex, Weak},
    task::Waker,
};
use zksim_models::{
    Map,
    history::{ClientId, Ending, History},
};
use zksim_sim::ConfigError;

/// How many threads a report describes.
const MAX_REMARKS: usize = 4;

thread_local! {
    /// A recipe is opened with nothing but its process, so that finds its run here.
    static CURRENT: RefCell<Option<Arc<SharedRun>>> = const { RefCell::new(None) };
}

/// Where a scenario's code is.
#[derive(Clone)]
pub(crate) struct Binding {
    pool: Arc<Pool>,
    offer: Arc<Offer>,
}

pub(super) struct SharedRun {
    pub offer: Arc<Offer>,
    pub state: Mutex<RunState>,
}

pub(super) struct RunState {
    /// Or what became of the adapter.
    pipe: Result<Pipe, String>,
    pub processes: Map<ClientId, Weak<Mutex<RemoteProcess>>>,
    /// The task of each process, and whether another process has woken one of its threads.
    pub tasks: Map<ClientId, (Waker, bool)>,
    /// The adapter hears of these with the next step, and so never of those that only end with the run.
    pub killed: Vec<ClientId>,
}

impl SharedRun {
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }
}

impl RunState {
    /// `None` once the adapter has failed.
    pub fn step(&mut self, step: &Command, is_alive: impl Fn()) -> Option<Answer> {
        let pipe = self.pipe.as_mut().ok()?;
        self.killed.drain(..).for_each(|client| pipe.tell(&Command::Kill { process: client.0 }));
        let answer = pipe.ask(step, is_alive).map_err(|problem| self.pipe = Err(problem)).ok()?;
        for other in &answer.woken {
            if let Some((task, is_woken)) = self.tasks.get_mut(&ClientId(*other)) {
                *is_woken = true;
                task.wake_by_ref();
            }
        }
        Some(answer)
    }
}

impl Binding {
    pub(super) fn new(pool: Arc<Pool>, offer: Offer) -> Self {
        Self { pool, offer: Arc::new(offer) }
    }

    /// Has an adapter ready for `run`, which runs `case` on this thread.
    pub fn around(
        &self,
        case: &Case,
        run: impl FnOnce() -> Result<History, ConfigError>,
    ) -> Result<History, ConfigError> {
        ConfigError::unless(case.run.engine == Engine::Builtin, "engine", "must be builtin with an adapter")?;
        let (mut pipe, cluster) = (self.pool.take().map_err(error)?, &case.run.cluster);
        pipe.tell(&Command::Begin {
            scenario: &self.offer.name,
            seed: case.run.seed,
            servers: cluster.servers,
            clients: case.run.clients,
            roles: &case.run.roles.0,
            session_timeout: cluster.session_timeout.as_micros() as u64,
            stalls: case.load.varied,
            log: tracing::enabled!(target: "zksim", tracing::Level::INFO),
        });
        let state = RunState { pipe: Ok(pipe), processes: Map::default(), tasks: Map::default(), killed: Vec::new() };
        let shared = Arc::new(SharedRun { offer: self.offer.clone(), state: Mutex::new(state) });
        CURRENT.set(Some(shared.clone()));
        let history = run();
        CURRENT.take();
        let in_this_run = |problem| error(format!("{problem}, in the run of seed {}", case.run.seed));
        let mut pipe = std::mem::replace(&mut lock(&shared.state).pipe, Err(String::new())).map_err(in_this_run)?;
        let mut history = history?;
        if matches!(history.ending, Ending::Stuck(_)) || !history.waits.is_empty() {
            history.remarks = pipe.ask(&Command::Describe, || ()).map_err(in_this_run)?.remarks;
            history.remarks.truncate(MAX_REMARKS);
        }
        if !self.pool.removes_watches {
            history.watches_left.clear();
        }
        lock(&self.pool.idle).push(pipe);
        Ok(history)
    }
}
