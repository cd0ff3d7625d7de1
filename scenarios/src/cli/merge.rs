//! `zksim merge`

use super::results::{Format, Results};
use super::status::Status;
use crate::harness::shard;
use crate::harness::shard::Merged;
use anyhow::Result;
use std::path::PathBuf;

const HELP: &str = "\
Example:
  parallel zksim run lock/fair --seeds 1000000 --jobs 1 --shard {}/8 --out results ::: 1 2 3 4 5 6 7 8
  zksim merge results";

/// Join the results of `run --shard` into the result of the whole campaign
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The --out folders of the shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where a failure is saved [default: the folder of the shard that found it]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let mut results = Results::new(self.format, None)?;
        for Merged { findings, folder } in shard::merge(&self.folders)? {
            results.add(findings, self.out.as_ref().unwrap_or(&folder), None)?;
        }
        results.finish()
    }
}
