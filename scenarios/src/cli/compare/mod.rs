//! `zksim compare`

mod settings;

use super::{output, status::Status};
use crate::compare::{CompareError, Comparison, LockKind, Measurement};
use crate::compare::{comparison_conclusion, comparison_csv, comparison_html, comparison_table};
use crate::harness::files::Output;
use crate::{Catalogue, Scenario, adapter::Adapter};
use anyhow::{Context, Result};
use std::path::PathBuf;
use strum::VariantNames;

const HELP: &str = "\
An option that takes values with commas between is measured at each of them.

Examples:
  zksim compare                                      All four locks at 2, 10 and 50 contenders
  zksim compare --html locks.html                    The same, with charts
  zksim compare --clients 200 --hold 5ms --latency 30ms --rate 3
                                                     Your own load
  zksim compare --clients 50 --rate 10,20,40 --csv   A sweep, for a spreadsheet
  zksim compare --clients 50 --failover              What a crash of the leader does to each lock
  zksim compare --adapter \"python -m zksim.kazoo\"    kazoo's lock beside ours";

/// Measure which lock suits a load: its waits, its fairness, and what it costs the ensemble
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A scenario file with the load and the ensemble. Options take the place of its settings
    file: Option<PathBuf>,
    /// spin, herd, fair, handoff, or any lock that `list` shows [default: those four, and each adapter's first]
    #[arg(long, value_name = "LOCK", value_delimiter = ',')]
    locks: Vec<String>,
    /// Take locks from this program too, such as "python -m zksim.kazoo". It may be given several times
    #[arg(long, value_name = "COMMAND")]
    adapter: Vec<String>,
    /// Measure again through a crash of the leader
    #[arg(long)]
    failover: bool,
    /// The first seed
    #[arg(long, default_value_t = Comparison::default().seed)]
    seed: u64,
    /// How many seeds each figure is taken from
    #[arg(long, value_name = "N", default_value_t = Comparison::default().seeds)]
    seeds: u32,
    /// Calibrate on this real ensemble, which loads it fully for some seconds, and measure the shipped locks on it too
    #[arg(long, value_name = "HOSTS")]
    zookeeper: Option<String>,
    /// Also write charts to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    settings: settings::Args,
}

impl Args {
    pub fn execute(self, own: Catalogue) -> Result<Status> {
        self.html.iter().try_for_each(|path| Output::Html.check(path))?;
        let adapters: Vec<_> = self.adapter.iter().map(|command| Adapter::start(command)).collect::<Result<_, _>>()?;
        let offered: Vec<_> = adapters.iter().map(Adapter::catalogue).collect::<Result<_, _>>()?;
        let mut known = own;
        for entry in offered.iter().flat_map(Catalogue::entries) {
            anyhow::ensure!(known.find(entry.name).is_err(), "two scenarios are called {}", entry.name);
            known = known.with(entry.name, entry.about, entry.scenario());
        }
        let file = self.file.as_ref().map(|path| known.load(path)).transpose()?;
        let (locks, other_locks) = self.locks(&known, &adapters, file.as_ref())?;
        let (failover, load_curves, seed, seeds) = (self.failover, self.html.is_some(), self.seed, self.seeds);
        let base = Comparison { locks, other_locks, failover, load_curves, seed, seeds, ..Comparison::default() };
        let configure = |base: &Comparison| -> Result<_> {
            let from_file = file.iter().try_fold(base.clone(), Comparison::with_settings_of)?;
            let comparison = self.settings.applied_to(from_file);
            Ok(comparison.validate().map(|()| comparison)?)
        };
        let mut comparison = configure(&base)?;
        let rows = match &self.zookeeper {
            None => comparison.run(),
            Some(hosts) => {
                let calibrated = base.calibrated_on(hosts)?;
                output::note(format_args!("{hosts} is like {}", settings::options_for(&calibrated.cluster)));
                comparison = configure(&calibrated)?;
                if comparison.has_ensemble_of(&calibrated) {
                    comparison.run_beside(hosts)
                } else {
                    output::note("The settings are of another ensemble, so no lock is measured on the real one.");
                    comparison.run()
                }
            }
        };
        match rows {
            Ok(rows) => self.report(&comparison, &rows).map(|()| Status::Pass),
            Err(error @ CompareError::Broken { .. }) => Ok(stop(&error, Status::Fail)),
            Err(error @ CompareError::Unfinished { .. }) => Ok(stop(&error, Status::Inconclusive)),
            Err(error) => Err(error.into()),
        }
    }

    /// The shipped locks that are asked for, and the others.
    fn locks(
        &self,
        known: &Catalogue,
        adapters: &[Adapter],
        file: Option<&Scenario>,
    ) -> Result<(Vec<LockKind>, Vec<Scenario>)> {
        let mut names: Vec<&str> = self.locks.iter().map(|name| name.trim()).collect();
        if names.is_empty() {
            names.extend(LockKind::VARIANTS);
            names.extend(file.and_then(|file| file.recipe.as_deref()));
            for (adapter, command) in adapters.iter().zip(&self.adapter) {
                let is_lock = |name| known.find(name).is_ok_and(|entry| Comparison::can_measure(&entry.scenario()));
                let first = adapter.offers().iter().find(|offer| is_lock(&offer.name));
                names.push(&first.with_context(|| format!("{command} offers no lock"))?.name);
            }
        }
        let (mut shipped, mut others) = (Vec::new(), Vec::<Scenario>::new());
        for name in names {
            if let Ok(kind) = name.strip_prefix("lock/").unwrap_or(name).parse() {
                shipped.push(kind);
                continue;
            }
            let kinds = LockKind::VARIANTS.join(", ");
            let entry = known.find(name).with_context(|| format!("--locks takes {kinds} or a scenario's name"))?;
            others.extend(others.iter().all(|other| other.name != entry.name).then(|| entry.scenario()));
        }
        Ok((shipped, others))
    }

    fn report(&self, comparison: &Comparison, rows: &[Measurement]) -> Result<()> {
        if let Some(path) = &self.html {
            Output::Html.write(path, &comparison_html(&comparison.to_string(), rows))?;
        }
        if (self.json || self.csv) && rows.iter().any(|row| row.overloaded) {
            output::note("Some locks are overloaded: their waits grow for as long as the load lasts.");
        }
        match () {
            _ if self.json => output::print_json(&rows),
            _ if self.csv => output::print(comparison_csv(rows).trim_end()),
            _ => output::print(format_args!(
                "{comparison}\n\n{}\n\n{}",
                comparison_table(rows),
                comparison_conclusion(rows)
            )),
        }
    }
}

fn stop(error: &CompareError, status: Status) -> Status {
    output::note(error);
    status
}
