//! One run's use of an adapter.

use super::{
    Offer, Pool, error, lock,
    pipe::Pipe,
    process::RemoteProcess,
    protocol::{Answer, Command, Habits},
};
use crate::{Case, Engine, harness::logging::quietly};
use std::{
    cell::RefCell,
    sync::{Arc, Mutex, Weak, atomic::Ordering::Relaxed},
    task::Waker,
};
use zksim_models::{
    Map,
    history::{ClientId, Ending, History},
};
use zksim_sim::ConfigError;

/// How many threads a report describes.
const MAX_REMARKS: usize = 4;
/// How often a run is made before it counts, if each time it uses code for the first time.
const MAX_WARM_UPS: usize = 3;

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
    pub habits: Habits,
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
    is_spent: bool,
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
        self.is_spent |= answer.is_spent;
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
    ///
    /// Code that sets itself up on first use takes another course then, so such a run is made again.
    pub fn around(&self, case: &Case, run: impl Fn() -> Result<History, ConfigError>) -> Result<History, ConfigError> {
        ConfigError::unless(case.run.engine == Engine::Builtin, "engine", "must be builtin with an adapter")?;
        let (mut pipe, mut warm_ups) = (self.pool.take().map_err(error)?, 0..MAX_WARM_UPS);
        // Only the run that counts is logged.
        let mut is_quiet = self.pool.habits.warms_up && is_logged();
        loop {
            let thread = pipe.thread;
            let once =
                || if is_quiet { quietly(|| self.run_on(pipe, case, &run)) } else { self.run_on(pipe, case, &run) };
            let (history, ended) = match thread {
                Some(thread) => thread.beside(once),
                None => once(),
            }?;
            let Some(Ended { pipe: free, was_cold }) = ended else {
                self.pool.is_spent.store(true, Relaxed);
                return Ok(history);
            };
            let is_warm_up = was_cold && (is_quiet || !is_logged()) && warm_ups.next().is_some();
            if !is_warm_up && !std::mem::take(&mut is_quiet) {
                lock(&self.pool.idle).push(free);
                return Ok(history);
            }
            pipe = free;
        }
    }

    /// The history, and the adapter unless it is spent.
    fn run_on(
        &self,
        mut pipe: Pipe,
        case: &Case,
        run: impl Fn() -> Result<History, ConfigError>,
    ) -> Result<(History, Option<Ended>), ConfigError> {
        let (cluster, habits) = (&case.run.cluster, self.pool.habits);
        pipe.tell(&Command::Begin {
            scenario: &self.offer.name,
            seed: case.run.seed,
            servers: cluster.servers,
            clients: case.run.clients,
            roles: &case.run.roles.0,
            session_timeout: cluster.session_timeout.as_micros() as u64,
            stalls: case.load.varied,
            log: is_logged(),
        });
        let (processes, tasks, killed, is_spent) = Default::default();
        let state = Mutex::new(RunState { pipe: Ok(pipe), processes, tasks, killed, is_spent });
        let shared = Arc::new(SharedRun { offer: self.offer.clone(), habits, state });
        CURRENT.set(Some(shared.clone()));
        let history = run();
        CURRENT.take();
        let in_this_run = |problem| error(format!("{problem}, in the run of seed {}", case.run.seed));
        let mut pipe = std::mem::replace(&mut lock(&shared.state).pipe, Err(String::new())).map_err(in_this_run)?;
        let mut history = history?;
        if !habits.removes_watches {
            history.watches_left.clear();
        }
        if lock(&shared.state).is_spent {
            return Ok((history, None));
        }
        let mut ask = |command| pipe.ask(&command, || ()).map_err(in_this_run);
        if matches!(history.ending, Ending::Stuck(_)) || !history.waits.is_empty() {
            history.remarks = ask(Command::Describe)?.remarks;
            history.remarks.truncate(MAX_REMARKS);
        }
        let Answer { was_cold, is_spent, .. } = if habits.warms_up { ask(Command::End)? } else { Answer::default() };
        Ok((history, (!is_spent).then_some(Ended { pipe, was_cold })))
    }
}

struct Ended {
    pipe: Pipe,
    was_cold: bool,
}

fn is_logged() -> bool {
    tracing::enabled!(target: "zksim", tracing::Level::INFO)
}
