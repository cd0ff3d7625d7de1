//! `zksim explore`

use super::status::Status;
use super::{output, progress, run};
use crate::harness::search::{Covered, Exploration};
use crate::{Campaign, Catalogue, Findings};
use anyhow::Result;
use std::path::{self, PathBuf};
use zksim_reports::JsonSummary;

const HELP: &str = "\
Examples:
  zksim explore lock/fair                      Every single fault, then pairs, up to 20,000 runs
  zksim explore mine.toml --budget 1000000     A file can set fewer clients, rounds or kinds of fault";

/// Try every fault at every step of one small run, then pairs of faults, and say what that covered
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A scenario from `list` or a scenario file
    #[arg(value_name = "NAME|FILE.toml")]
    scenario: PathBuf,
    /// The seed that decides the timing of every run
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most runs with faults to make
    #[arg(long, value_name = "RUNS", default_value_t = 20_000)]
    budget: u64,
    /// How many threads; the result is the same with any [default: all cores]
    #[arg(long, value_name = "J")]
    jobs: Option<usize>,
    /// Where a failure is saved
    #[arg(long, value_name = "DIR", default_value = run::DEFAULT_FOLDER)]
    out: PathBuf,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: super::source::Args,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    summary: JsonSummary<'a>,
    covered: Covered,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        let source = self.source.open(own)?;
        let scenario = &run::resolve_one(&source.catalogue, &self.scenario)?;
        let mut campaign = Campaign {
            stop: progress::stop_on_interrupt(progress::FINISHING)?,
            ..Campaign::new(self.seed, self.budget)
        };
        campaign.jobs = self.jobs.unwrap_or(campaign.jobs);
        let Exploration { findings: Findings { mut summary, saved }, covered } =
            progress::with_bar(&scenario.name, &campaign, || campaign.explore(scenario))?;
        let mut text = format!("{summary}\n{covered}");
        if let (Some(saved), Some(failure)) = (saved, &mut summary.failure) {
            let file = saved.save(&self.out)?;
            text += &super::results::how_to_replay(&file, source.command().as_deref());
            failure.file = Some(path::absolute(file)?);
        }
        if self.json {
            output::print_json(&Report { summary: (&summary).into(), covered })
        } else {
            output::print(text)
        }?;
        Ok(summary.verdict().into())
    }
}
