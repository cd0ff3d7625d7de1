//! `zksim replay`

use super::output;
use super::status::Status;
use crate::harness::files::Output;
use crate::sim::Recording;
use crate::{Catalogue, SavedFailure};
use anyhow::{Context, Result};
use serde::Serialize;
use std::path::PathBuf;
use zksim_reports::JsonSummary;

const HELP: &str = "\
Examples:
  zksim replay zksim-failures/spin-seed-0.json
  zksim replay zksim-failures/spin-seed-0.json --html run.html   Draw it
  RUST_LOG=debug zksim replay zksim-failures/spin-seed-0.json    Show every request and commit";

/// Run a saved failure again, and say whether it still fails
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A file that `zksim run` saved
    #[arg(value_name = "FAILURE.json")]
    file: PathBuf,
    /// Also draw the run as a timeline in this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: super::source::Args,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    summary: JsonSummary<'a>,
    diverged: bool,
    nearby_timings: u64,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        let source = self.source.open(own)?;
        let catalogue = &source.catalogue;
        let mut saved = SavedFailure::load(&self.file)?;
        // A test and a program of the same user know a scenario by one name. A built-in name says nothing of the code.
        if catalogue.find(&saved.scenario).is_ok() && Catalogue::built_in().find(&saved.scenario).is_err() {
            saved.recipe.get_or_insert(saved.scenario.clone());
        }
        self.html.iter().try_for_each(|path| Output::Html.check(path))?;
        let recording = if self.html.is_some() { Recording::Messages } else { Recording::Calls };
        let replay = saved.scenario_in(catalogue).and_then(|scenario| saved.replay(&scenario, recording));
        let mut replay = replay.with_context(|| self.file.display().to_string())?;
        if let Some(path) = &self.html {
            Output::Html.write(path, &replay.timeline(&saved.case))?;
        }
        if let Some(failure) = &mut replay.summary.failure {
            failure.file = Some(std::path::absolute(&self.file)?);
        }
        let summary = &replay.summary;
        if self.json {
            let nearby_timings = replay.nearby.as_ref().map_or(0, |nearby| nearby.tried);
            let diverged = summary.trace_hash != saved.trace_hash;
            output::print_json(&Json { summary: summary.into(), diverged, nearby_timings })?;
        } else {
            output::print(format_args!("{summary}\n{}", saved.divergence(&replay)))?;
        }
        Ok(summary.verdict().into())
    }
}
