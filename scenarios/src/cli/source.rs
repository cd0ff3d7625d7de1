//! Where a command's scenarios come from.

use crate::{Catalogue, adapter::Adapter};
use anyhow::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Take the scenarios from this program, such as "python -m zksim.kazoo"
    #[arg(long, value_name = "COMMAND")]
    adapter: Option<String>,
}

pub struct Source {
    pub catalogue: Catalogue,
    /// Its command, and its programs, which end with this.
    adapter: Option<(String, Adapter)>,
}

impl Args {
    pub fn open(&self, own: Catalogue) -> Result<Source> {
        let Some(command) = &self.adapter else { return Ok(Source { catalogue: own, adapter: None }) };
        let adapter = Adapter::start(command)?;
        Ok(Source { catalogue: adapter.catalogue()?, adapter: Some((command.clone(), adapter)) })
    }
}

impl Source {
    pub fn command(&self) -> Option<String> {
        self.adapter.as_ref().map(|(command, _)| command.clone())
    }
}
