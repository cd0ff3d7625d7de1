//! `zksim run`

use crate::{output, status::Status};
use anyhow::Result;
use std::{path::PathBuf, time::Duration};
use zksim::{Campaign, Engine, catalogue, reports::JsonSummary};

const DEFAULT_SEEDS: u64 = 1000;

/// Run a scenario over many seeds, and shrink and save the first failure
#[derive(clap::Args)]
pub struct Args {
    /// A built-in scenario
    name: String,
    /// The first seed
    #[arg(long, value_name = "FIRST", default_value_t = 0)]
    seed: u64,
    /// How many seeds [default: 1000, or with --time as many as fit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Start no more seeds after this long, such as 30s or 5m
    #[arg(long, value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// How many threads; the result is the same with any [default: all cores]
    #[arg(long, value_name = "J")]
    jobs: Option<usize>,
    /// Who polls the clients' tasks: builtin or madsim
    #[arg(long, default_value_t)]
    engine: Engine,
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "zksim-failures")]
    out: PathBuf,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let scenario = catalogue::find(&self.name)?.scenario().on(self.engine);
        let count = self.seeds.unwrap_or(if self.time.is_some() { u64::MAX } else { DEFAULT_SEEDS });
        let campaign = Campaign::new(self.seed, count);
        let campaign = Campaign { time: self.time, jobs: self.jobs.unwrap_or(campaign.jobs), ..campaign };
        let mut findings = campaign.run(&scenario)?;
        if let (Some(saved), Some(failure)) = (&findings.saved, &mut findings.summary.failure) {
            failure.file = Some(std::path::absolute(saved.save(&self.out)?)?);
        }
        let summary = &findings.summary;
        if self.json { output::print_json(&JsonSummary::from(summary)) } else { output::print(summary) }?;
        Ok(summary.conclusion().into())
    }
}
