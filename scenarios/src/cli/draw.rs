//! `zksim draw`

use super::status::Status;
use super::{output, run};
use crate::harness::files::Output;
use crate::sim::Recording;
use crate::{Catalogue, Engine};
use anyhow::Result;
use std::path::PathBuf;

const HELP: &str = "\
Examples:
  zksim draw lock/fair --seed 7 --html run.html
  zksim draw mine.toml --html run.html";

/// Run one seed of a scenario, and draw it as a timeline whether it passes or fails
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A scenario from `list` or a scenario file
    #[arg(value_name = "NAME|FILE.toml")]
    scenario: PathBuf,
    /// The seed
    #[arg(long, default_value_t = 0, allow_negative_numbers = true)]
    seed: u64,
    /// Who polls the clients' tasks [default: the scenario's own, which is mostly builtin]
    #[arg(long, ignore_case = true, value_parser = run::engines())]
    engine: Option<Engine>,
    /// Where to write the timeline
    #[arg(long, value_name = "FILE")]
    html: PathBuf,
    #[command(flatten)]
    source: super::source::Args,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        let source = self.source.open(own)?;
        let scenario = run::resolve_one(&source.catalogue, &self.scenario)?.on_if_given(self.engine);
        scenario.validate()?;
        Output::Html.check(&self.html)?;
        let case = scenario.case(self.seed);
        let replay = scenario.replay(&case, Recording::Messages)?;
        Output::Html.write(&self.html, &replay.timeline(&case))?;
        output::print(&replay.summary)?;
        Ok(replay.summary.verdict().into())
    }
}
