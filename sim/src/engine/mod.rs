//! Runs client code against the world. The engines differ only in who polls the tasks and keeps the clock.

mod actor;
mod actors;
mod builtin;
mod cluster;
mod condition;
mod director;
#[cfg(madsim)]
mod embedded;
mod hints;
mod limits;
#[cfg(madsim)]
mod nodes;
mod observer;
#[cfg(madsim)]
mod on_madsim;
mod overdue;
mod probe;
mod rest;
mod shared;
mod task;

pub use actor::{Actor, ActorError};
pub use cluster::{ActiveFault, Cluster};
pub use condition::{Condition, equal};
#[cfg(madsim)]
pub use embedded::Ensemble;
pub use limits::Limits;
pub use observer::{Observer, Pulse};
pub(crate) use shared::{Core, Shared};

use crate::{ClusterConfig, ConfigError, FaultPlan, Recording, process::Library};
use futures_lite::future::BoxedLocal;
use serde::{Deserialize, Serialize};
use std::{rc::Rc, time::Duration};
use zksim_models::history::{ClientId, History, Roles};

/// The most client processes in one run.
pub const MAX_CLIENTS: usize = 100_000;
/// The most faults in one plan.
pub const MAX_FAULTS: usize = 1_000;

/// Who polls the clients' tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Engine {
    /// zksim's own executor. It is the faster, and needs no compiler flag.
    #[default]
    Builtin,
    /// madsim, which also makes `HashMap`, `Instant::now` and `madsim-tokio` repeatable. It needs `--cfg madsim`.
    Madsim,
}

impl Engine {
    /// The engines of this build.
    pub const AVAILABLE: &[Self] = if cfg!(madsim) { &[Self::Builtin, Self::Madsim] } else { &[Self::Builtin] };

    /// Checks that this build has the engine.
    pub fn validate(self) -> Result<(), ConfigError> {
        let problem = "is madsim, which this build lacks: build with RUSTFLAGS=\"--cfg madsim\" to get it";
        ConfigError::unless(Self::AVAILABLE.contains(&self), "engine", problem)
    }
}

/// All that decides a run, besides the clients' code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunConfig {
    /// Decides latencies, task order and the clients' random numbers.
    pub seed: u64,
    /// Who polls the tasks. Each engine gives its own trace.
    pub engine: Engine,
    /// How many client processes there are.
    pub clients: usize,
    /// The parts that they play, if those have names.
    #[serde(default, skip_serializing_if = "Roles::is_empty")]
    pub roles: Roles,
    /// The ensemble.
    pub cluster: ClusterConfig,
    /// What goes wrong.
    pub faults: FaultPlan,
    /// How long it may go on.
    pub limits: Limits,
}

/// The code of a client process.
type Part = Rc<dyn Fn(Actor) -> BoxedLocal<Result<(), ActorError>>>;

/// The clients' code for one run. State that the parts share lives as long as the run.
pub struct Cast {
    setup: Option<Part>,
    actor: Part,
    services: Vec<ClientId>,
    library: Library,
    sockets: Option<Timers>,
}

/// Which timers the code of a [cast on sockets](Cast::with_sockets) uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timers {
    /// tokio's too. madsim does not show those, so the run waits out its patience before it counts as at rest.
    Any,
    /// Only those of its process and its ZooKeeper client.
    OfTheProcess,
}

fn part(code: impl AsyncFn(Actor) -> Result<(), ActorError> + 'static) -> Part {
    let code = Rc::new(code);
    Rc::new(move |actor| {
        let code = code.clone();
        Box::pin(async move { code(actor).await })
    })
}

impl Cast {
    /// Every client runs `actor`, and one that restarts after a crash runs it again from the start.
    pub fn new(actor: impl AsyncFn(Actor) -> Result<(), ActorError> + 'static) -> Self {
        Self { setup: None, actor: part(actor), services: Vec::new(), library: Library::Simulated, sockets: None }
    }

    /// Client 0 runs `setup` first, free of faults. Every server has its writes when the actors start.
    pub fn with_setup(self, setup: impl AsyncFn(Actor) -> Result<(), ActorError> + 'static) -> Self {
        Self { setup: Some(part(setup)), ..self }
    }

    /// This client runs `code` in place of its part, as a [service](Cast::with_services).
    pub fn with_service(
        mut self,
        client: ClientId,
        code: impl AsyncFn(Actor) -> Result<(), ActorError> + 'static,
    ) -> Self {
        let (own, others) = (part(code), self.actor);
        self.services.push(client);
        Self { actor: Rc::new(move |actor| if actor.id() == client { own(actor) } else { others(actor) }), ..self }
    }

    /// These clients are services: they may run until the run ends, and nothing waits for them to return.
    pub fn with_services(self, services: impl IntoIterator<Item = ClientId>) -> Self {
        Self { services: services.into_iter().collect(), ..self }
    }

    /// No session is opened for the clients, whose code speaks ZooKeeper's protocol through [`Actor::process`].
    pub fn with_own_client(self) -> Self {
        Self { library: Library::Own, ..self }
    }

    /// As [`Cast::with_own_client`], for a client that reads madsim's clock, such as `zookeeper-client`.
    pub fn with_sockets(self, timers: Timers) -> Self {
        Self { sockets: Some(timers), ..self.with_own_client() }
    }
}

impl RunConfig {
    /// A run of `clients` on the default ensemble, without faults.
    pub fn new(seed: u64, clients: usize) -> Self {
        let (engine, roles, cluster, faults, limits) = Default::default();
        Self { seed, engine, clients, roles, cluster, faults, limits }
    }

    /// Checks that such a run is possible.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let (require, month) = (ConfigError::unless, Duration::from_secs(30 * 24 * 3600));
        require((1..=MAX_CLIENTS).contains(&self.clients), "clients", "must be from 1 to 100000")?;
        require(self.roles.is_empty() || self.roles.clients() == self.clients, "roles", "must add up to `clients`")?;
        require(self.faults.len() <= MAX_FAULTS, "faults", "must number at most 1000")?;
        require(self.limits.time <= month, "time", "must be at most 30days")?;
        require(self.limits.patience <= month, "patience", "must be at most 30days")?;
        require(self.limits.steps <= 1_000_000_000, "steps", "must be at most 1000000000")?;
        self.engine.validate()?;
        self.cluster.validate()?;
        self.faults.iter().try_for_each(crate::Fault::validate)
    }

    /// Runs the cast that `cast` makes. A panic in it ends the run, and is part of the history.
    pub fn run(&self, observer: &Observer, cast: &(dyn Fn() -> Cast + Sync)) -> Result<History, ConfigError> {
        self.validate()?;
        let observer = &Observer { recording: observer.recording.max(Recording::Checks), ..observer.clone() };
        let history = match self.engine {
            #[cfg(madsim)]
            Engine::Madsim => on_madsim::run(self, observer, cast),
            _ => builtin::run(self, observer, cast),
        };
        observer.pulse.rest();
        history
    }
}
