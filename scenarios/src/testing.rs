//! Scenarios as `cargo test` tests: a failure panics with its story and the command that replays it.

use crate::{Campaign, Case, SavedFailure, Scenario, init_logging};
use std::{
    env,
    fmt::Display,
    path::{Path, PathBuf},
    str::FromStr,
};
use zksim_reports::{Conclusion, Summary};
use zksim_sim::{Engine, Recording};

/// Enough for every kind of fault to fire many times.
const DEFAULT_SEEDS: u64 = 1000;

impl Scenario {
    /// Runs 1,000 seeds, and panics unless all pass. See [`Scenario::check_seeds`].
    #[track_caller]
    pub fn check(&self) -> Summary {
        self.check_seeds(DEFAULT_SEEDS)
    }

    /// Runs `count` seeds from 0 on all cores, and panics unless all pass. The environment can say otherwise:
    ///
    /// | Variable | Effect |
    /// |---|---|
    /// | `ZKSIM_SEED` | Runs this seed alone, or starts from it if `ZKSIM_SEEDS` is set too |
    /// | `ZKSIM_SEEDS` | How many seeds to run |
    /// | `ZKSIM_ENGINE` | `builtin` or `madsim` |
    /// | `ZKSIM_OUT` | Where a failure is saved; by default `zksim-failures` in the `target` folder |
    /// | `RUST_LOG` | Logs the runs; see [`init_logging`] |
    #[track_caller]
    pub fn check_seeds(&self, count: u64) -> Summary {
        init_logging();
        let (seed, engine) = (variable::<u64>("ZKSIM_SEED"), variable::<Engine>("ZKSIM_ENGINE"));
        let count = variable("ZKSIM_SEEDS").unwrap_or(if seed.is_some() { 1 } else { count });
        let test = std::thread::current().name().filter(|name| *name != "main").map(str::to_owned);
        let mut scenario = self.clone().on(engine.unwrap_or(self.engine));
        if let Some(test) = test.as_ref().filter(|_| scenario.name == crate::scenario::UNNAMED) {
            scenario.name.clone_from(test);
        }
        let findings = or_panic(Campaign::new(seed.unwrap_or(0), count).run(&scenario));
        let summary = findings.summary;
        if let Some(saved) = findings.saved {
            let command = replay_command(saved.failure.seed, engine, test);
            let file = saved
                .save(&failure_folder())
                .map_or_else(|error| format!("Not saved: {error}"), |path| format!("Saved as {}", path.display()));
            panic!("{summary}\n{file}\nReplay it: {command}");
        }
        assert!(summary.conclusion() == Conclusion::Pass, "{summary}");
        println!("{summary}");
        summary
    }

    /// Runs one case and panics if it fails, which is what a proptest campaign over [`Scenario::cases`] needs.
    #[track_caller]
    pub fn check_case(&self, case: &Case) {
        init_logging();
        let replay = or_panic(self.replay(case, Recording::Calls));
        if let Some(failure) = replay.summary.failure {
            panic!("{failure}");
        }
        assert!(replay.summary.conclusion() == Conclusion::Pass, "{}", replay.summary);
    }

    /// Runs a saved failure's plan as a regression test, and says whether the trace has diverged from the saved one.
    #[track_caller]
    pub fn check_saved(&self, file: impl AsRef<Path>) {
        init_logging();
        let saved = or_panic(SavedFailure::load(file.as_ref()));
        let summary = or_panic(saved.replay(self, Recording::Calls)).summary;
        let trace = saved.divergence(&summary);
        assert!(summary.conclusion() == Conclusion::Pass, "{summary}\n{trace}");
        println!("{summary}\n{trace}");
    }
}

#[track_caller]
fn or_panic<T>(result: Result<T, impl Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn variable<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.trim().is_empty())?;
    Some(or_panic(text.trim().parse().map_err(|error| format!("{name}={text} is not valid: {error}"))))
}

fn replay_command(seed: u64, engine: Option<Engine>, test: Option<String>) -> String {
    let engine = engine.map(|engine| format!(" ZKSIM_ENGINE={engine}")).unwrap_or_default();
    let package = env::var("CARGO_PKG_NAME").map(|name| format!(" -p {name}")).unwrap_or_default();
    let is_test_name = |name: &String| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == ':');
    let test = test.filter(is_test_name).map(|name| format!(" -- --exact {name}")).unwrap_or_default();
    format!("ZKSIM_SEED={seed}{engine} cargo test{package}{test}")
}

/// Test programs live in `target/PROFILE/deps`.
fn failure_folder() -> PathBuf {
    let in_target = || {
        let program = env::current_exe()
            .ok()
            .filter(|program| program.parent().is_some_and(|folder| folder.ends_with("deps")))?;
        Some(program.ancestors().nth(3)?.join("zksim-failures"))
    };
    env::var_os("ZKSIM_OUT")
        .map(PathBuf::from)
        .or_else(in_target)
        .unwrap_or_else(|| env::temp_dir().join("zksim-failures"))
}
