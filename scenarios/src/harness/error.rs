use std::{io, path::PathBuf};
use zksim_sim::ConfigError;

/// Why a scenario cannot be run, or its result cannot be kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is impossible.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The catalogue has no scenario of this name.
    #[error("there is no scenario called {name:?}{} the command `list` shows those that there are", guess.as_deref().unwrap_or(";"))]
    UnknownScenario {
        /// The name.
        name: String,
        /// The words that offer a name like it.
        guess: Option<String>,
    },
    /// A saved failure came from code that this program does not have.
    #[error(
        "{0:?} is not a scenario of this program; replay its failure in its own test, with `Scenario::check_saved`"
    )]
    NotInCatalogue(String),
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
