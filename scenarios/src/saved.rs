//! The file that keeps a failure.

use crate::{Case, Demands, Error, Replay, Scenario, catalogue, files};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use zksim_reports::{Failure, Summary, TraceHash};
use zksim_sim::Recording;

/// The version of the format that this release writes.
const VERSION: u32 = 1;

/// A shrunk failure, with all that is needed to run it again but the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFailure {
    version: u32,
    /// The scenario's name.
    pub scenario: String,
    /// The built-in scenario whose workload it has. `None` if the code is in a test of its own.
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
        saved.case.validate().map_err(|error| Error::BadFile { path: path.into(), problem: error.to_string() })?;
        Ok(saved)
    }

    /// Writes it into `folder`, under a name that no other failure has, and returns the path.
    pub fn save(&self, folder: &Path) -> Result<PathBuf, Error> {
        let stem = format!("{}-seed-{}", self.scenario, self.failure.seed);
        files::write_new(folder, &stem, "json", &files::to_json(self))
    }

    /// The built-in scenario that has its code.
    pub fn built_in(&self) -> Result<Scenario, Error> {
        let recipe = self.recipe.as_ref().ok_or_else(|| Error::NotBuiltIn(self.scenario.clone()))?;
        let scenario = catalogue::find(recipe)?.scenario().named(&self.scenario);
        Ok(scenario.with(|definition| definition.demands = self.demands.clone()))
    }

    /// Runs its plan on the code of `scenario`, as that is today.
    pub fn replay(&self, scenario: &Scenario, recording: Recording) -> Result<Replay, Error> {
        let scenario = scenario.clone().on(self.case.run.engine).clients(self.case.run.clients).random_faults([]);
        scenario.validate()?;
        Ok(scenario.replay(&self.case, recording)?)
    }

    /// Says whether a replay took the same course as the saved run.
    pub fn divergence(&self, replay: &Summary) -> String {
        match (self.trace_hash, replay.trace_hash) {
            (saved, now) if saved == now => format!("The trace is the saved one ({saved})."),
            (saved, now) => format!("The trace has diverged: it was {saved} when saved, and is {now} now."),
        }
    }
}
