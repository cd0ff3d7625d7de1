//! Saves and reports what campaigns found, for `run` and `merge` alike.

use super::output;
use super::status::Status;
use crate::harness::files::Output;
use crate::harness::shell;
use crate::{Findings, Summary, Verdict};
use anyhow::Result;
use std::{
    env, fs,
    path::{self, Path, PathBuf},
    time::Duration,
};
use zksim_reports::JsonSummary;

/// The options that choose the reports.
#[derive(clap::Args)]
pub struct Format {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print one JSON value: an object for one scenario, a list of them for several
    #[arg(long)]
    json: bool,
}

/// The line that ends the report of a failure saved as `file`.
pub fn how_to_replay(file: &Path, adapter: Option<&str>) -> String {
    let adapter = adapter.map(|command| format!(" --adapter {}", shell::quote(command))).unwrap_or_default();
    let looks_like_an_option = file.as_os_str().as_encoded_bytes().starts_with(b"-");
    let file = if looks_like_an_option { &Path::new(".").join(file) } else { file };
    format!("\nReplay it: {} replay {}{adapter}", this_program(), shell::quote(file))
}

/// `zksim` if that finds this build, which may be the only one with madsim. If not, the name that it was run by.
fn this_program() -> String {
    let folders = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&folders).find_map(|folder| fs::canonicalize(folder.join("zksim")).ok());
    let is_this = on_path.is_some() && on_path == env::current_exe().and_then(fs::canonicalize).ok();
    env::args_os().next().filter(|_| !is_this).map_or("zksim".into(), shell::quote)
}

pub struct Results {
    format: Format,
    adapter: Option<String>,
    campaigns: Vec<(Summary, Option<Duration>)>,
    /// The scenarios of a shard that got no seeds. They fail nothing, and the merge gives the verdict.
    empty: Vec<Summary>,
    /// A file that could not be written ends the command, but only once the results are out.
    unwritten: Option<anyhow::Error>,
}

impl Results {
    pub fn new(format: Format, adapter: Option<String>) -> Result<Self> {
        format.junit.iter().try_for_each(|path| Output::Junit.check(path))?;
        Ok(Self { format, adapter, campaigns: Vec::new(), empty: Vec::new(), unwritten: None })
    }

    /// Saves the failure, if there is one, in `folder`. Text is printed at once, and JSON at the end.
    pub fn add(&mut self, findings: Findings, folder: &Path, time: Option<Duration>) -> Result<()> {
        let (summary, text) = self.save(findings, folder)?;
        self.campaigns.push((summary, time));
        self.print(text)
    }

    /// As [`Results::add`], for the seeds that follow a failure of the last scenario.
    pub fn go_on(&mut self, findings: Findings, folder: &Path, time: Duration) -> Result<()> {
        let (next, text) = self.save(findings, folder)?;
        let (summary, total_time) = self.campaigns.last_mut().expect("a failure came first");
        let has_failed = next.failure.is_some();
        summary.go_on(next);
        *total_time = Some(time);
        if has_failed { self.print(format!("\n{text}")) } else { Ok(()) }
    }

    /// Says how much the last scenario found in all.
    pub fn sum_up(&self) -> Result<()> {
        let Some((summary, _)) = self.campaigns.last().filter(|(summary, _)| summary.failure.is_some()) else {
            return Ok(());
        };
        let count = 1 + summary.later_failures.len();
        self.print(format!(
            "\n{}: {count} distinct failure{} in {} runs\n",
            summary.scenario,
            if count == 1 { "" } else { "s" },
            summary.runs
        ))
    }

    /// Ends the command with `error`, once the results so far are out.
    pub fn abort(mut self, error: impl Into<anyhow::Error>) -> Result<Status> {
        if self.campaigns.is_empty() {
            return Err(error.into());
        }
        self.unwritten = Some(error.into());
        self.finish()
    }

    fn save(&mut self, findings: Findings, folder: &Path) -> Result<(Summary, String)> {
        let Findings { mut summary, saved } = findings;
        let mut text = summary.to_string();
        if let (Some(saved), Some(failure)) = (saved, &mut summary.failure)
            && let Some(file) = self.written(saved.save(folder))
        {
            text += &how_to_replay(&file, self.adapter.as_deref());
            failure.file = Some(path::absolute(file)?);
        }
        Ok((summary, text))
    }

    pub fn add_empty(&mut self, summary: Summary) -> Result<()> {
        self.print(format!("{}: this shard has no seeds", summary.scenario))?;
        self.empty.push(summary);
        Ok(())
    }

    /// Keeps the error of a write for the end.
    pub fn written<T>(&mut self, result: Result<T, crate::Error>) -> Option<T> {
        let keep = |error| _ = self.unwritten.get_or_insert(anyhow::Error::new(error).context("cannot write"));
        result.map_err(keep).ok()
    }

    fn print(&self, text: String) -> Result<()> {
        if self.format.json { Ok(()) } else { output::print(text) }
    }

    /// Writes the reports that cover all scenarios, and gives the worst status.
    pub fn finish(mut self) -> Result<Status> {
        if let Some(path) = &self.format.junit {
            let xml = zksim_reports::junit(self.campaigns.iter().map(|(summary, time)| (summary, *time)));
            self.written(Output::Junit.write(path, &xml));
        }
        let summaries = || self.campaigns.iter().map(|(summary, _)| summary);
        let statuses: Vec<Status> = summaries().map(|summary| summary.verdict().into()).collect();
        if self.format.json {
            let empty = self.empty.iter().map(|summary| JsonSummary::new(summary, Verdict::Pass));
            match &summaries().map(JsonSummary::from).chain(empty).collect::<Vec<_>>()[..] {
                [one] => output::print_json(one),
                several => output::print_json(&several),
            }?;
        } else if statuses.len() > 1 {
            let count = |wanted| statuses.iter().filter(|status| **status == wanted).count();
            let [passed, failed, undecided] = [Status::Pass, Status::Fail, Status::Inconclusive].map(count);
            output::print(format_args!("\n{passed} passed, {failed} failed, {undecided} inconclusive"))?;
        }
        self.unwritten.map_or(Ok(statuses.into_iter().max().unwrap_or(Status::Pass)), Err)
    }
}
