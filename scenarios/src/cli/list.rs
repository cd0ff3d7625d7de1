//! `zksim list`

use super::output;
use super::status::Status;
use crate::Catalogue;
use crate::catalogue::Entry;
use anyhow::Result;
use serde::Serialize;

/// List the scenarios
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: super::source::Args,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    expect: String,
    about: &'static str,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        let source = self.source.open(own)?;
        let catalogue = &source.catalogue;
        let row = |entry: &Entry| Row {
            name: entry.name,
            expect: entry.expect.as_ref().map_or("pass".into(), |property| property.to_string()),
            about: entry.about,
        };
        let rows: Vec<_> = catalogue.entries().iter().map(row).collect();
        if self.json { output::print_json(&rows) } else { output::print(table(&rows)) }?;
        Ok(Status::Pass)
    }
}

fn table(rows: &[Row]) -> String {
    let heading = Row { name: "NAME", expect: "EXPECT".into(), about: "WHAT IT RUNS" };
    let rows = || [&heading].into_iter().chain(rows);
    let widest = |width: fn(&Row) -> usize| rows().map(width).max().unwrap_or_default();
    let (names, expects) = (widest(|row| row.name.len()), widest(|row| row.expect.len()));
    let lines = rows().map(|Row { name, expect, about }| format!("{name:names$}  {expect:expects$}  {about}"));
    lines.collect::<Vec<_>>().join("\n")
}
