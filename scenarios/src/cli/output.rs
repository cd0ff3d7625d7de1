//! Standard output and standard error, without the panic that `println!` has for a closed pipe or a full disk,
//! and without characters that would act on a terminal.

use anyhow::{Context, Result};
use serde::Serialize;
use std::{
    fmt::Display,
    io::{self, Write},
};
use zksim_reports::printable;

/// Writes `text` and a line end to standard output.
pub fn print(text: impl Display) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all((printable(text) + "\n").as_bytes()).and_then(|()| stdout.flush());
    written.context("cannot write to standard output")
}

/// Writes one JSON value to standard output.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).context("cannot write the result as JSON")?)
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{}", printable(text));
}
