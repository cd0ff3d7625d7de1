use crate::{catalogue, spelling::suggestion};
use std::{io, path::PathBuf};
use zksim_sim::ConfigError;

/// Why a scenario cannot be run, or its result cannot be kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is impossible.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// No built-in scenario has this name.
    #[error("there is no scenario called {0:?}{hint}", hint = nearest_scenario(.0))]
    UnknownScenario(String),
    /// A saved failure came from code that this program does not have.
    #[error("{0:?} is not a built-in scenario; replay its failure in its own test, with `Scenario::check_saved`")]
    NotBuiltIn(String),
    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{}: {problem}", path.display())]
    BadFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A line of a scenario file is wrong.
    #[error("{}:{line}: {problem}", path.display())]
    BadLine {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it, and the likely fix.
        problem: String,
    },
    /// Shards are missing, repeated or from different campaigns.
    #[error("{0}")]
    Shards(String),
}

fn nearest_scenario(name: &str) -> String {
    let names = catalogue::all().into_iter().map(|entry| entry.name);
    let names = names.flat_map(|name| [name].into_iter().chain(name.split('/').next()));
    // A family is no use where one scenario is wanted, and that is the only place where its own name is refused.
    let guess = suggestion(name, names.filter(|known| !known.eq_ignore_ascii_case(name.trim())));
    guess.unwrap_or_else(|| ";".into()) + " `zksim list` shows those that there are"
}
