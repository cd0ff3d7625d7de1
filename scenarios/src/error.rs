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
    #[error("there is no scenario called {0:?}; `zksim list` shows those that there are")]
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
}
