//! `zksim show`

use crate::{output, status::Status};
use anyhow::Result;
use zksim::catalogue;

const HELP: &str = "\
Example:
  zksim show lock/fair > mine.toml    Then edit it, and: zksim run mine.toml";

/// Print a built-in scenario as a scenario file to start from
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A name from `zksim list`
    name: String,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let text = catalogue::find(&self.name)?.scenario().to_toml().expect("a built-in scenario is its own recipe");
        output::print(text.trim_end())?;
        Ok(Status::Pass)
    }
}
