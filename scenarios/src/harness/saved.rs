//! The file that keeps a failure.

use crate::harness::campaign::nearby;
use crate::harness::files;
use crate::{Case, Catalogue, Demands, Error, Run, Scenario};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use zksim_reports::{Failure, TraceHash, Undecided};
use zksim_sim::{ClientPick, Recording, ServerPick};

/// The version of the format that this release writes.
const VERSION: u32 = 1;

/// A shrunk failure, with all that is needed to run it again but the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFailure {
    version: u32,
    /// The scenario's name.
    pub scenario: String,
    /// The catalogue's scenario whose workload it has. `None` if the code is in a test of its own.
    pub recipe: Option<String>,
    /// What had to hold.
    pub demands: Demands,
    /// The resolved configuration and the shrunk plan.
    pub case: Case,
    /// The digest of that run.
    pub trace_hash: TraceHash,
    /// What it broke, and its story.
    pub failure: Failure,
}

impl SavedFailure {
    pub(crate) fn new(scenario: &Scenario, case: Case, trace_hash: TraceHash, failure: Failure) -> Self {
        let Scenario { name, recipe, definition, .. } = scenario;
        let demands = definition.demands.clone();
        Self { version: VERSION, scenario: name.clone(), recipe: recipe.clone(), demands, case, trace_hash, failure }
    }

    /// Reads a failure file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let saved: Self = files::read_versioned_json(path, "a saved failure", VERSION)?;
        let problem = saved.case.validate().err().map(|error| error.to_string()).or_else(|| saved.missing_target());
        problem.map_or(Ok(saved), |problem| Err(Error::BadFile { path: path.into(), problem }))
    }

    /// A client or a server that the plan names and the run does not have.
    fn missing_target(&self) -> Option<String> {
        let Self { case, failure, .. } = self;
        // Release 0.1.0 left a shrunk plan's numbers to wrap round. Its header shows that the file is as it wrote it.
        if failure.identity.is_none() && failure.setting == case.setting() {
            return None;
        }
        let clients = case.run.clients.max(if self.recipe.is_none() { failure.clients } else { 0 });
        let missing = |noun: &str, number: usize, count: usize| {
            (number >= count).then(|| format!("a fault strikes {noun} {number}, and they are 0 to {}", count - 1))
        };
        case.run.faults.iter().find_map(|fault| match fault.action.client() {
            Some(ClientPick::Number(number)) => missing("client", number as usize, clients),
            _ => fault.action.servers().iter().find_map(|server| match server {
                ServerPick::Number(number) => missing("server", usize::from(*number), case.run.cluster.servers),
                _ => None,
            }),
        })
    }

    /// Writes it into `folder`, under a name that no other failure has, and returns the path.
    pub fn save(&self, folder: &Path) -> Result<PathBuf, Error> {
        let stem = format!("{}-seed-{}", self.scenario, self.failure.seed);
        files::write_new(folder, &stem, "json", &files::to_json(self))
    }

    /// The scenario of `catalogue` that has its code.
    pub fn scenario_in(&self, catalogue: &Catalogue) -> Result<Scenario, Error> {
        let recipe = self.recipe.as_ref().ok_or_else(|| Error::NotInCatalogue(self.scenario.clone()))?;
        let scenario = catalogue.find(recipe)?.scenario().named(&self.scenario);
        // Release 0.1.0 judged a counter whatever was demanded.
        let broken = scenario.definition.demands.properties.get(&self.failure.property).cloned();
        Ok(scenario.with(|definition| definition.demands = self.demands.clone()).demand(broken))
    }

    /// Runs its plan on the code of `scenario`, as that is today.
    ///
    /// If that takes another course and passes, the code may have done no more than shift the timing. Then nearby
    /// timings are tried, and the result is that of one that fails, if any does.
    pub fn replay(&self, scenario: &Scenario, recording: Recording) -> Result<Run, Error> {
        let mut scenario = scenario.clone().on(self.case.run.engine).random_faults([]);
        scenario.definition.clients = scenario.workload.roles().is_empty().then_some(self.case.run.clients);
        scenario.validate()?;
        let mut replay = scenario.replay(&self.case, recording)?;
        if replay.summary.failure.is_some() || replay.summary.trace_hash == self.trace_hash {
            return Ok(replay);
        }
        let nearby = nearby::search(&scenario, &self.case, &self.failure);
        let doubt = match &nearby {
            None => Some("client code never yielded under a nearby timing"),
            Some(nearby) if let Some(case) = &nearby.failing => {
                replay = scenario.replay(case, recording)?;
                None
            }
            Some(nearby) if !nearby.has_struck && !self.case.run.faults.is_empty() => {
                Some("no fault of the saved plan takes effect any more, even under a nearby timing")
            }
            Some(_) => None,
        };
        let doubt = doubt.map(|why| Undecided { seed: self.failure.seed, why: why.into() });
        replay.summary.undecided = replay.summary.undecided.or(doubt);
        Ok(Run { nearby, ..replay })
    }

    /// Says whether a replay took the same course as the saved run, and if not, whether it met the same failure.
    pub fn divergence(&self, replay: &Run) -> String {
        let (saved, now) = (self.trace_hash, replay.summary.trace_hash);
        if saved == now {
            return format!("The trace is the saved one ({saved}).");
        }
        let is_same = replay.violation.as_ref().map(|found| nearby::resembles(found, &self.failure));
        let outcome = match (&replay.nearby, is_same) {
            (None, None) => String::new(),
            (None, Some(true)) => " It fails in the same way.".into(),
            (None, Some(false)) => " This is another failure than the saved one.".into(),
            (Some(nearby), None) => format!(" None of {} nearby timings fails either.", nearby.tried),
            (Some(_), Some(true)) => " The saved timing passes, but this nearby one fails in the same way.".into(),
            (Some(_), Some(false)) => " The saved failure was not met, but this nearby timing shows another.".into(),
        };
        format!("The trace has diverged: it was {saved} when saved, and is {now} now.{outcome}")
    }
}
