//! Scenarios whose code runs in another program, in lockstep with the simulation.
//!
//! That program holds only threads, clocks and sockets. A family's workload reaches its code through a [`Remote`].

mod affinity;
mod pipe;
mod process;
mod protocol;
mod remote;
mod run;

pub use protocol::{Bytes, Offer};
pub use remote::Remote;
pub(crate) use run::Binding;

use super::scenario_file::with_settings;
use crate::{Catalogue, FaultKind, Scenario};
use pipe::{Pipe, Program};
use protocol::Habits;
use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering::Relaxed},
};
use zksim_sim::ConfigError;

/// The programs that one command starts: as many as there are runs at a time. Dropping this ends them.
pub struct Adapter {
    pool: Arc<Pool>,
    offers: Vec<Offer>,
}

struct Pool {
    command: Vec<String>,
    habits: Habits,
    /// Whether a copy has met code that it cannot stop. Every other would too, and keep a core busy.
    is_spent: AtomicBool,
    idle: Mutex<Vec<Pipe>>,
    started: Mutex<Vec<Program>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn error(problem: impl Into<String>) -> ConfigError {
    ConfigError { key: "adapter", problem: problem.into() }
}

impl Adapter {
    /// Starts `command`, which is split into words as a shell would, and asks it for its scenarios. `unix:PATH` names
    /// the socket of one that is running.
    pub fn start(command: &str) -> Result<Self, ConfigError> {
        let command =
            shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| error("is not a command"))?;
        let (pipe, hello) = Pipe::start(&command).map_err(error)?;
        if hello.habits.is_debugged {
            super::campaign::expect_breakpoints();
        }
        let (started, idle) = (Mutex::new(Vec::from_iter(pipe.program.clone())), Mutex::new(vec![pipe]));
        Ok(Self {
            pool: Arc::new(Pool { command, habits: hello.habits, is_spent: false.into(), idle, started }),
            offers: hello.scenarios,
        })
    }

    /// What it has, in its own order.
    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    /// Its scenarios. `workload` makes the scenario of an offer's family, or says why it cannot.
    pub fn catalogue_with(
        &self,
        workload: impl Fn(&Offer) -> Result<Scenario, String>,
    ) -> Result<Catalogue, ConfigError> {
        self.offers.iter().try_fold(Catalogue::new(), |catalogue, offer| {
            let refuse = |problem| error(format!("offers {}, but {problem}", offer.name));
            if catalogue.find(&offer.name).is_ok() {
                return Err(refuse("has another of that name".into()));
            }
            let mut scenario = workload(offer).map_err(refuse)?.with_own_client().demand(offer.demand.clone());
            scenario = offer.waive.iter().cloned().fold(scenario, Scenario::waive);
            // An adapter stalls its own threads.
            scenario = scenario.without_fault(FaultKind::SlowTask);
            scenario.adapter = Some(Binding::new(self.pool.clone(), offer.clone()));
            let scenario = with_settings(scenario, &offer.settings).map_err(refuse)?;
            // A program makes a catalogue once, and keeps it to its end.
            Ok(catalogue.with_expectation(
                offer.name.clone().leak(),
                offer.about.clone().leak(),
                offer.expect.clone(),
                scenario,
            ))
        })
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        lock(&self.pool.idle).clear();
        lock(&self.pool.started).iter().for_each(|program| _ = program.end());
    }
}

impl Pool {
    fn take(&self) -> Result<Pipe, String> {
        if self.is_spent.load(Relaxed) {
            return Err("cannot go on beside code that it could not stop".into());
        }
        let idle = lock(&self.idle).pop();
        idle.map_or_else(
            || {
                Pipe::start(&self.command)
                    .map(|(pipe, _)| pipe)
                    .inspect(|pipe| lock(&self.started).extend(pipe.program.clone()))
            },
            Ok,
        )
    }
}
