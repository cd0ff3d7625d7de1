//! The file that a finished shard leaves.

use super::Shard;
use crate::harness::files;
use crate::harness::logging::quietly;
use crate::{Campaign, Error, Findings, SavedFailure, Scenario, Seeds};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use zksim_reports::{Summary, TraceHash};
use zksim_sim::Engine;

/// The version of the format that this release writes.
const VERSION: u32 = 1;
pub(super) const EXTENSION: &str = "shard.json";

/// One shard's results, with enough about its campaign to tell whether another shard belongs to the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShardFile {
    version: u32,
    /// The release that ran it.
    zksim: String,
    pub(super) shard: Shard,
    /// The seeds of the whole campaign.
    seeds: Seeds,
    pub(super) parts: Vec<Part>,
}

/// One scenario's share of a shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Part {
    engine: Engine,
    /// The scenario as a file, if it can be one.
    settings: Option<String>,
    /// The trace of the campaign's first seed. Every shard runs it, to tell apart builds that behave differently.
    probe: TraceHash,
    pub summary: Summary,
    pub saved: Option<SavedFailure>,
}

impl ShardFile {
    /// No results yet, for `shard` of a campaign over `seeds`.
    pub fn new(shard: Shard, seeds: Seeds) -> Self {
        Self { version: VERSION, zksim: env!("CARGO_PKG_VERSION").into(), shard, seeds, parts: Vec::new() }
    }

    /// Adds what the shard's seeds found in one scenario.
    pub fn add(&mut self, scenario: &Scenario, findings: Findings) -> Result<(), Error> {
        let probe = quietly(|| Campaign::new(self.seeds.first, 1).run(scenario))?;
        let (Findings { summary, saved }, probe) = (findings, probe.summary.trace_hash);
        self.parts.push(Part { engine: scenario.engine, settings: scenario.to_toml(), probe, summary, saved });
        Ok(())
    }

    /// Whether every scenario ran to the shard's last seed, or to a failure.
    pub fn is_complete(&self) -> bool {
        let share = self.shard.seeds(self.seeds);
        let has_finished = |Part { summary, saved, .. }: &Part| {
            let has_ended = if saved.is_some() { summary.runs <= share.count } else { summary.runs == share.count };
            has_ended && summary.first_seed == share.first && saved.is_some() == summary.failure.is_some()
        };
        !self.parts.is_empty() && self.parts.iter().all(has_finished)
    }

    /// Writes it into `folder`, and returns the path. A shard that is run again finds its file there and adds none.
    pub fn save(&self, folder: &Path) -> Result<PathBuf, Error> {
        let stem = format!("{}-of-{}", self.shard.number, self.shard.count);
        files::write_new(folder, &stem, EXTENSION, &files::to_json(self))
    }

    pub(super) fn load(path: &Path) -> Result<Self, Error> {
        let file: Self = files::read_versioned_json(path, "a shard's result", VERSION)?;
        if file.is_complete() {
            return Ok(file);
        }
        let problem = format!("shard {} does not cover its seeds; delete the file and run it again", file.shard);
        Err(Error::BadFile { path: path.into(), problem })
    }

    /// What shows that `other` belongs to another campaign, if anything does.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let names = |file: &Self| file.parts.iter().map(|part| &*part.summary.scenario).collect::<Vec<_>>().join(", ");
        let seeds = |file: &Self| format!("{} from {}", file.seeds.count, file.seeds.first);
        let whole = differ("number of shards", self.shard.count, other.shard.count)
            .or_else(|| differ("seeds", seeds(self), seeds(other)))
            .or_else(|| differ("scenarios", names(self), names(other)))
            .or_else(|| differ("number of scenarios", self.parts.len(), other.parts.len()))
            .or_else(|| differ("version of zksim", &self.zksim, &other.zksim));
        whole.or_else(|| self.parts.iter().zip(&other.parts).find_map(|(one, other)| one.difference(other)))
    }
}

impl Part {
    fn difference(&self, other: &Self) -> Option<String> {
        let name = &self.summary.scenario;
        differ("engine", self.engine, other.engine)
            .or_else(|| (self.settings != other.settings).then(|| format!("settings of {name}")))
            .or_else(|| differ("build of zksim, as the trace of the first seed shows", self.probe, other.probe))
    }
}

fn differ<T: PartialEq + std::fmt::Display>(what: &str, one: T, other: T) -> Option<String> {
    (one != other).then(|| format!("{what} ({one} against {other})"))
}
