//! `zksim compare`

use super::status::Status;
use super::{duration, output};
use crate::compare::{CompareError, Comparison, LockKind, comparison_csv, comparison_html, comparison_table};
use crate::harness::files::Output;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;
use strum::VariantNames;

const HELP: &str = "\
Examples:
  zksim compare                                      All four locks at 2, 10 and 50 contenders
  zksim compare --html locks.html                    The same, with charts
  zksim compare --clients 10 --rounds 20 --csv       Steady contention, for a spreadsheet
  zksim compare --clients 10000 --locks handoff      The one lock that stays cheap at this size";

/// Measure what each lock costs, and how fair it is, as contenders grow
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The numbers of contenders, with commas between
    #[arg(long, value_name = "N", value_delimiter = ',', default_values_t = Comparison::default().clients)]
    clients: Vec<usize>,
    /// The locks, with commas between [default: all]
    #[arg(long, value_name = "LOCK", value_delimiter = ',', hide_default_value = true)]
    #[arg(default_values_t = Comparison::default().locks)]
    #[arg(value_parser = PossibleValuesParser::new(LockKind::VARIANTS).try_map(|name| name.parse::<LockKind>()))]
    locks: Vec<LockKind>,
    /// How long each contender holds the lock
    #[arg(long, value_name = "TIME", value_parser = duration::parse, default_value_t = Comparison::default().hold.into())]
    hold: humantime::Duration,
    /// The spin lock's pause between polls
    #[arg(long, value_name = "TIME", value_parser = duration::parse, default_value_t = Comparison::default().poll.into())]
    poll: humantime::Duration,
    /// How often each contender takes the lock
    #[arg(long, value_name = "N", default_value_t = Comparison::default().rounds)]
    rounds: u32,
    /// Decides the latencies, and which server each contender uses
    #[arg(long, default_value_t = Comparison::default().seed)]
    seed: u64,
    /// Also measure on this real ensemble, under fresh paths that are removed afterwards
    #[arg(long, value_name = "HOSTS")]
    zookeeper: Option<String>,
    /// Also write charts to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let Self { clients, locks, hold, poll, rounds, seed, .. } = self;
        let comparison = Comparison { locks, clients, hold: hold.into(), poll: poll.into(), rounds, seed };
        self.html.iter().try_for_each(|path| Output::Html.check(path))?;
        let rows = match self.zookeeper.map_or_else(|| comparison.run(), |hosts| comparison.run_beside(&hosts)) {
            Ok(rows) => rows,
            Err(error @ CompareError::Broken { .. }) => return Ok(stop(&error, Status::Fail)),
            Err(error @ CompareError::Unfinished { .. }) => return Ok(stop(&error, Status::Inconclusive)),
            Err(error) => return Err(error.into()),
        };
        if let Some(path) = &self.html {
            Output::Html.write(path, &comparison_html(&comparison.to_string(), &rows))?;
        }
        match () {
            _ if self.json => output::print_json(&rows)?,
            _ if self.csv => output::print(comparison_csv(&rows).trim_end())?,
            _ => output::print(format_args!("{comparison}\n\n{}", comparison_table(&rows)))?,
        }
        Ok(Status::Pass)
    }
}

fn stop(error: &CompareError, status: Status) -> Status {
    output::note(error);
    status
}
