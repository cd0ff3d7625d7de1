//! Scenarios as TOML files: the workload of a catalogue's scenario, with any of its settings changed.

mod print;
mod read;
mod setting;
mod syntax;
mod table;

use crate::harness::files;
use crate::{Catalogue, Error, Scenario};
use std::path::Path;

/// The version of the format that this release writes, and assumes for a file that names none.
const VERSION: u32 = 1;

impl Catalogue {
    /// Reads a scenario file. Unless it has a `name`, it is named after the file.
    pub fn load(&self, path: &Path) -> Result<Scenario, Error> {
        let text = files::read_text(path)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace('\n', " ");
        read::scenario(self, &text, &stem).map_err(|mistake| Error::BadLine {
            path: path.into(),
            line: 1 + text.bytes().take(mistake.offset).filter(|byte| *byte == b'\n').count(),
            problem: mistake.problem,
        })
    }
}

impl Scenario {
    /// The text of a scenario file that gives the same results, if its workload is from a catalogue.
    pub fn to_toml(&self) -> Option<String> {
        Some(print::scenario(&self.name, self.recipe.as_ref()?, &self.definition, self.workload.roles()))
    }
}

/// `scenario` with `settings`, which are the keys of a scenario file.
pub(super) fn with_settings(scenario: Scenario, settings: &toml::Table) -> Result<Scenario, String> {
    let text = format!("recipe = 'it'\n{settings}");
    read::scenario(&Catalogue::new().with("it", "", scenario), &text, "it").map_err(|mistake| mistake.problem)
}
