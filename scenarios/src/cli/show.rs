//! `zksim show`

use super::output;
use super::status::Status;
use crate::Catalogue;
use anyhow::Result;

const HELP: &str = "\
Example:
  zksim show lock/fair > mine.toml    Then edit it, and: zksim run mine.toml";

/// Print a scenario as a scenario file to start from
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A name from `list`
    name: String,
    #[command(flatten)]
    source: super::source::Args,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        let source = self.source.open(own)?;
        let catalogue = &source.catalogue;
        let text = catalogue.find(&self.name)?.scenario().to_toml().expect("an entry is its own recipe");
        output::print(text.trim_end())?;
        Ok(Status::Pass)
    }
}
