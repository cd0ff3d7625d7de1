//! `zksim run`

use super::results::{Format, Results};
use super::status::Status;
use super::{duration, output, progress};
use crate::catalogue::Entry;
use crate::harness::files;
use crate::harness::shard::{Shard, ShardFile};
use crate::{Campaign, Catalogue, Engine, Findings, Scenario, Seeds};
use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};
use zksim_reports::Undecided;

const DEFAULT_SEEDS: u64 = 1000;
pub const DEFAULT_FOLDER: &str = "zksim-failures";

const HELP: &str = "\
Examples:
  zksim run lock/fair                              1,000 seeds under random faults
  zksim run lock queue --time 5m --junit out.xml   Two families, for as many seeds as fit
  zksim run mine.toml --seed 646 --seeds 1         One seed of a scenario file
  zksim run lock/fair --seeds 1000000 --shard 3/8 --out results";

/// Run scenarios over many seeds, and shrink and save the first failure of each
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A scenario from `list`, a family of them (the part before the /), or a scenario file
    #[arg(value_name = "NAME|FILE.toml", required = true)]
    scenarios: Vec<PathBuf>,
    /// The first seed
    #[arg(long, value_name = "FIRST", default_value_t = 0, allow_negative_numbers = true)]
    seed: u64,
    /// How many seeds of each scenario [default: 1000, or with --time as many as fit]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seeds: Option<u64>,
    /// The real time that the scenarios share, such as 30s or 5m
    #[arg(long, value_parser = |text: &str| duration::parse(text).map(Duration::from))]
    time: Option<Duration>,
    /// How many threads; the result is the same with any [default: all cores]
    #[arg(long, value_name = "J", allow_negative_numbers = true)]
    jobs: Option<usize>,
    /// Who polls the clients' tasks [default: the scenario's own, which is mostly builtin]
    #[arg(long, ignore_case = true, value_parser = engines())]
    engine: Option<Engine>,
    /// Run only the Kth of N parts of the seeds, counted from 1, and leave the result for `zksim merge`
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Go on past a failure, and report each distinct one once
    #[arg(long, conflicts_with = "shard")]
    keep_going: bool,
    /// Where failures and a shard's result are saved [default: zksim-failures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    source: super::source::Args,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        let source = self.source.open(own)?;
        let catalogue = &source.catalogue;
        let (all_seeds, scenarios) = (self.all_seeds()?, self.scenarios(catalogue)?);
        let folder = self.out.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER));
        if self.out.is_some() || self.shard.is_some() {
            files::prepare_folder(folder).context("cannot use the --out folder")?;
        }
        let seeds = self.shard.map_or(all_seeds, |shard| shard.seeds(all_seeds));
        let mut base = Campaign {
            stop: progress::stop_on_interrupt(progress::FINISHING)?,
            ..Campaign::new(seeds.first, seeds.count)
        };
        base.jobs = self.jobs.unwrap_or(base.jobs);
        let mut shard_file = self.shard.map(|shard| ShardFile::new(shard, all_seeds));
        let (mut results, started) = (Results::new(self.format, source.command())?, Instant::now());
        for (done, scenario) in scenarios.iter().enumerate() {
            let share = |time: Duration| time.saturating_sub(started.elapsed()) / (scenarios.len() - done) as u32;
            let campaign = Campaign { time: self.time.map(share), runs_done: Arc::default(), ..base.clone() };
            if self.keep_going {
                match keep_going(&campaign, scenario, folder, &mut results) {
                    Ok(reported) => reported?,
                    Err(error) => return results.abort(error),
                }
                continue;
            }
            let began = Instant::now();
            let mut findings = match progress::with_bar(&scenario.name, &campaign, || campaign.run(scenario)) {
                Ok(findings) => findings,
                Err(error) => return results.abort(error),
            };
            if let Some(file) = &mut shard_file {
                mark_if_out_of_time(&mut findings, seeds);
                file.add(scenario, findings.clone())?;
            }
            match seeds.count {
                0 => results.add_empty(findings.summary),
                _ => results.add(findings, folder, Some(began.elapsed())),
            }?;
        }
        match shard_file {
            Some(file) if file.is_complete() => _ = results.written(file.save(folder)),
            Some(_) => output::note("The shard did not finish, and leaves no result to merge."),
            None => {}
        }
        results.finish()
    }

    /// The seeds of the whole campaign, of which a shard runs some.
    fn all_seeds(&self) -> Result<Seeds> {
        ensure!(self.time != Some(Duration::ZERO), "--time must be above zero");
        let count = match (self.seeds, self.time) {
            (Some(0), _) => bail!("--seeds must be at least 1"),
            (Some(count), _) if self.seed.checked_add(count - 1).is_none() => {
                bail!("--seeds {count} from --seed {} goes past the highest seed, {}", self.seed, u64::MAX)
            }
            (Some(count), _) => count,
            (None, Some(_)) if self.shard.is_some() => bail!("--shard splits a fixed range of seeds; add --seeds N"),
            (None, Some(_)) => u64::MAX,
            (None, None) => DEFAULT_SEEDS,
        };
        Ok(Seeds { first: self.seed, count: count.min((u64::MAX - self.seed).saturating_add(1)) })
    }

    fn scenarios(&self, catalogue: &Catalogue) -> Result<Vec<Scenario>> {
        self.engine.map(Engine::validate).transpose()?;
        let scenarios = self.scenarios.iter().map(|name| resolve(catalogue, name)).collect::<Result<Vec<_>>>()?;
        Ok(scenarios.into_iter().flatten().map(|scenario| scenario.on_if_given(self.engine)).collect())
    }
}

/// Reports each distinct failure as it is found. The outer error is the campaign's, and the inner one the report's.
fn keep_going(campaign: &Campaign, scenario: &Scenario, folder: &Path, results: &mut Results) -> Result<Result<()>> {
    let (began, mut is_first, mut reported) = (Instant::now(), true, Ok(()));
    let report = |findings| {
        let result = if std::mem::take(&mut is_first) {
            results.add(findings, folder, Some(began.elapsed()))
        } else {
            results.go_on(findings, folder, began.elapsed())
        };
        if result.is_err() {
            reported = result;
        }
    };
    progress::with_bar(&scenario.name, campaign, || campaign.keep_going(scenario, report))?;
    Ok(reported.and_then(|()| results.sum_up()))
}

pub fn engines() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["builtin", "madsim"]).try_map(|name| name.parse::<Engine>())
}

pub fn resolve_one(catalogue: &Catalogue, argument: &Path) -> Result<Scenario> {
    let Ok([scenario]) = <[_; 1]>::try_from(resolve(catalogue, argument)?) else {
        bail!("{} is a family; name one of its scenarios from `list`", argument.display());
    };
    Ok(scenario)
}

pub fn resolve(catalogue: &Catalogue, argument: &Path) -> Result<Vec<Scenario>> {
    let ends_in = |extension| argument.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
    ensure!(!ends_in("json"), "{} is not a scenario file; a saved failure goes to `zksim replay`", argument.display());
    match catalogue.select(&argument.to_string_lossy()) {
        Ok(entries) => Ok(entries.iter().map(Entry::scenario).collect()),
        Err(_) if ends_in("toml") || argument.exists() => Ok(vec![catalogue.load(argument)?]),
        Err(unknown) => Err(unknown.into()),
    }
}

/// A time budget asks only for the seeds that fit, except of a shard.
fn mark_if_out_of_time(Findings { summary, .. }: &mut Findings, seeds: Seeds) {
    if summary.failure.is_none() && summary.runs < seeds.count {
        let (seed, why) = (summary.first_seed + summary.runs, "the shard's time ran out".into());
        summary.undecided.get_or_insert(Undecided { seed, why });
    }
}
