//! A workload with its settings.

use crate::harness::case::MAX_NODES;
use crate::harness::search;
use crate::harness::search::Technique;
use crate::{Case, Definition, Faults, StepDown, Workload};
use std::{collections::BTreeSet, fmt, sync::Arc, time::Duration};
use zksim_models::Set;
use zksim_models::check::{Checker, Property};
use zksim_models::history::FaultKind;
use zksim_reports::Expected;
use zksim_sim::{ClusterConfig, ConfigError, Engine, Fault, MAX_CLIENTS, Timers};

/// The properties that are judged in every run, whatever a scenario demands.
const ALWAYS_JUDGED: [Property; 5] =
    [Property::Progress, Property::NoPanic, Property::NoUnexpectedError, Property::Repeatable, Property::Simulator];

pub(crate) const UNNAMED: &str = "scenario";

type MakeChecker = Arc<dyn Fn() -> Box<dyn Checker> + Send + Sync>;

/// What clients do, on which ensemble, under which faults, and what must hold.
#[derive(Clone)]
pub struct Scenario {
    /// What reports call it.
    pub name: String,
    /// The catalogue's scenario whose workload it has, if any, so that a saved failure can find the code again.
    pub recipe: Option<String>,
    /// Its settings.
    pub definition: Definition,
    /// Who polls the clients' tasks.
    pub engine: Engine,
    pub(crate) workload: Arc<dyn Workload>,
    /// If set, it stands in for the generator.
    pub(crate) sweep: Option<Arc<search::Sweep>>,
    /// The properties that are judged if the recipe allows, without being demanded.
    pub(crate) optional: BTreeSet<Property>,
    pub(crate) own_checkers: Vec<MakeChecker>,
    pub(crate) has_own_client: bool,
    pub(crate) sockets: Option<Timers>,
    pub(crate) adapter: Option<super::adapter::Binding>,
}

impl Scenario {
    /// Runs `workload` under the default kinds of fault, and demands what it promises.
    pub fn new(workload: impl Workload) -> Self {
        Self {
            name: UNNAMED.into(),
            recipe: None,
            definition: Definition::demanding(workload.promises()),
            engine: Engine::default(),
            optional: workload.optional_properties().into_iter().collect(),
            workload: Arc::new(workload),
            sweep: None,
            own_checkers: Vec::new(),
            has_own_client: false,
            sockets: None,
            adapter: None,
        }
    }

    /// Changes any of the settings.
    pub fn with(mut self, change: impl FnOnce(&mut Definition)) -> Self {
        change(&mut self.definition);
        self
    }

    /// Names it.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Runs it on `engine`.
    pub fn on(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    pub(crate) fn on_if_given(self, engine: Option<Engine>) -> Self {
        Self { engine: engine.unwrap_or(self.engine), ..self }
    }

    /// Fixes the number of clients.
    pub fn clients(self, clients: usize) -> Self {
        self.with(|definition| definition.clients = Some(clients))
    }

    /// Fixes how many clients play `role`.
    pub fn count(self, role: &str, count: usize) -> Self {
        self.with(|definition| _ = definition.roles.insert(role.into(), count))
    }

    /// For code that brings its own ZooKeeper client, and runs that on a [`Process`](crate::sim::Process). The
    /// `SimClient` that it is given has no session.
    pub fn with_own_client(self) -> Self {
        Self { has_own_client: true, ..self }
    }

    /// For code on `zookeeper-client` or `RealClient`, which connects to [`Process::hosts`](crate::sim::Process::hosts).
    /// It runs on madsim, and needs the stand-ins of `adapters/rust`.
    pub fn with_sockets(self) -> Self {
        self.with_sockets_and(Timers::Any)
    }

    /// As [`Scenario::with_sockets`]. Runs are faster for code that promises to use no timer of tokio's.
    pub fn with_sockets_and(self, timers: Timers) -> Self {
        Self { sockets: Some(timers), ..self.on(Engine::Madsim) }
    }

    /// Fixes the number of servers.
    pub fn servers(self, servers: usize) -> Self {
        self.with(|definition| definition.cluster.servers = Some(servers))
    }

    /// Fixes the whole ensemble.
    pub fn cluster(self, config: ClusterConfig) -> Self {
        self.with(|definition| definition.cluster = config.into())
    }

    /// Fixes how many operations each client makes.
    pub fn rounds(self, rounds: u32) -> Self {
        self.with(|definition| definition.load.rounds = Some(rounds))
    }

    /// Fixes how long a client holds what it has got.
    pub fn hold(self, hold: Duration) -> Self {
        self.with(|definition| definition.load.hold = Some(hold))
    }

    /// Draws faults of these kinds only. With none, seeds still vary the ensemble and the timing.
    pub fn random_faults(self, kinds: impl IntoIterator<Item = FaultKind>) -> Self {
        self.with(|definition| definition.faults = Faults::Random(kinds.into_iter().collect()))
    }

    /// Also draws faults of this kind, such as one that [destroys data](FaultKind::destroys_data).
    pub fn with_fault(self, kind: FaultKind) -> Self {
        self.with(|definition| {
            if let Faults::Random(kinds) = &mut definition.faults {
                kinds.insert(kind);
            }
        })
    }

    /// Lets a server that has no quorum give sessions for reading, and has the clients take them.
    pub fn with_read_only_mode(self) -> Self {
        self.with(|definition| definition.cluster.read_only = Some(true))
    }

    /// Says how many waiters, items or members the recipe can have. Some runs then come as near the frame limit as that.
    pub fn most_nodes(self, nodes: u32) -> Self {
        self.with(|definition| definition.demands.most_nodes = Some(nodes))
    }

    /// Draws no faults of this kind.
    pub fn without_fault(self, kind: FaultKind) -> Self {
        self.with(|definition| {
            if let Faults::Random(kinds) = &mut definition.faults {
                kinds.remove(&kind);
            }
        })
    }

    /// Gives every run this plan. Settings that are not fixed take their defaults.
    pub fn scripted_faults(self, plan: impl IntoIterator<Item = Fault>) -> Self {
        self.with(|definition| definition.faults = Faults::Scripted(plan.into_iter().collect()))
    }

    /// Turns off one way of searching.
    pub fn without(self, technique: Technique) -> Self {
        self.with(|definition| _ = definition.techniques.remove(&technique))
    }

    /// Demands more properties, which the workload must have checkers for. One that judges nothing is no pass.
    pub fn demand(self, properties: impl IntoIterator<Item = Property>) -> Self {
        self.with(|definition| definition.demands.properties.extend(properties))
    }

    /// Stops judging a property that the recipe does not promise.
    pub fn waive(mut self, property: Property) -> Self {
        self.optional.remove(&property);
        self.with(|definition| _ = definition.demands.properties.remove(&property))
    }

    /// Gives a running holder this long to let go once its client has lost its connection, in place of 5 ms.
    pub fn step_down_within(self, limit: impl Into<StepDown>) -> Self {
        self.with(|definition| definition.demands.step_down_within = limit.into())
    }

    /// Also judges every run by `checker`.
    pub fn judged_by(mut self, checker: impl Checker + Clone) -> Self {
        self.own_checkers.push(Arc::new(move || Box::new(checker.clone())));
        self
    }

    /// The run that `seed` draws.
    pub fn case(&self, seed: u64) -> Case {
        self.sweep.as_ref().map_or_else(|| search::draw_case(self, seed), |sweep| sweep.case(seed))
    }

    /// The kinds of random fault that can strike this scenario's ensemble.
    pub fn fault_kinds(&self) -> BTreeSet<FaultKind> {
        let Faults::Random(kinds) = &self.definition.faults else { return BTreeSet::new() };
        let servers = self.definition.cluster.fixed_servers().unwrap_or(3);
        kinds.iter().copied().filter(|kind| search::can_strike(*kind, servers)).collect()
    }

    /// What a campaign of it is to judge and to call.
    pub(crate) fn expected(&self) -> Expected {
        let demanded = self.definition.demands.properties.iter().filter(|it| !ALWAYS_JUDGED.contains(it));
        let calls = self.workload.optional_calls().iter().map(ToString::to_string).collect();
        let reasons = |checker: &dyn Checker| [false, true].map(|was_unfit| checker.why_no_evidence(was_unfit).into());
        // Of several checkers for one property, the first is the one that counts evidence.
        let checkers = self.workload.checkers(&self.definition.demands).into_iter().rev();
        let checkers = checkers.filter(|checker| self.definition.demands.properties.contains(&checker.property()));
        let why_no_evidence = checkers.map(|checker| (checker.property(), reasons(&*checker))).collect();
        Expected { demanded: demanded.cloned().collect(), optional: self.optional.clone(), calls, why_no_evidence }
    }

    fn validate_roles(&self) -> Result<(), ConfigError> {
        let (roles, require) = (self.workload.roles(), ConfigError::unless);
        for (name, count) in &self.definition.roles {
            let Some((_, counts)) = roles.iter().find(|(known, _)| known == name) else {
                let known = if roles.is_empty() {
                    "none".into()
                } else {
                    roles.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
                };
                return require(false, "roles", &format!("has {name}, and the roles of this workload are {known}"));
            };
            require(
                (*counts.start()..=MAX_CLIENTS).contains(count),
                "roles",
                &format!("must have from {} to {MAX_CLIENTS} of {name}", counts.start()),
            )?;
        }
        require(
            roles.is_empty() || self.definition.clients.is_none(),
            "clients",
            "cannot be set for a workload with roles; set the count of each role",
        )?;
        require(
            roles.is_empty() || roles.iter().any(|(_, counts)| *counts.start() > 0),
            "roles",
            "must have one that is always played",
        )
    }

    /// Checks that its runs are possible, and that each property that it demands can be judged.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.validate_roles()?;
        let is_possible = self.definition.demands.most_nodes.is_none_or(|nodes| (1..=MAX_NODES).contains(&nodes));
        ConfigError::unless(is_possible, "most_nodes", "must be from 1 to 1000000")?;
        let case = self.case(0);
        case.validate()?;
        let fewest = self.workload.fewest_clients();
        ConfigError::unless(
            case.run.clients >= fewest,
            "clients",
            &format!("must be at least {fewest} for this workload"),
        )?;
        let most = self.workload.most_clients();
        ConfigError::unless(case.run.clients <= most, "clients", &format!("must be at most {most} for this workload"))?;
        let judged: Set<_> =
            self.workload.checkers(&self.definition.demands).iter().map(|checker| checker.property()).collect();
        match self
            .definition
            .demands
            .properties
            .iter()
            .find(|wanted| !judged.contains(*wanted) && !ALWAYS_JUDGED.contains(wanted))
        {
            None => Ok(()),
            Some(wanted) => {
                let known: Vec<_> = judged.iter().chain(&ALWAYS_JUDGED[..1]).map(Property::to_string).collect();
                let problem = format!("has {wanted}, which this workload cannot judge; it judges {}", known.join(", "));
                Err(ConfigError { key: "properties", problem })
            }
        }
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenario")
            .field("name", &self.name)
            .field("definition", &self.definition)
            .finish_non_exhaustive()
    }
}
