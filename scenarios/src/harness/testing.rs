//! Scenarios as `cargo test` tests: a failure panics with its story and the command that replays it.

use crate::harness::files::Output;
use crate::harness::logging::quietly;
use crate::harness::shell;
use crate::{Campaign, Case, Error, SavedFailure, Scenario, init_logging};
use std::{
    env,
    fmt::Display,
    path::{Path, PathBuf},
    str::FromStr,
};
use zksim_reports::{Summary, Verdict, printable};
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
    /// | `ZKSIM_OUT` | Where a failure is saved and drawn; by default `zksim-failures` in the `target` folder |
    /// | `RUST_LOG` | Logs the runs; see [`init_logging`] |
    #[track_caller]
    pub fn check_seeds(&self, count: u64) -> Summary {
        init_logging();
        let (seed, engine) = (variable::<u64>("ZKSIM_SEED"), variable::<Engine>("ZKSIM_ENGINE"));
        let count = variable("ZKSIM_SEEDS").unwrap_or(if seed.is_some() { 1 } else { count });
        let test = std::thread::current().name().filter(|name| *name != "main").map(str::to_owned);
        let mut scenario = self.clone().on_if_given(engine);
        if let Some(test) = test.as_ref().filter(|_| scenario.name == super::scenario::UNNAMED) {
            scenario.name.clone_from(test);
        }
        let findings = or_panic(Campaign::new(seed.unwrap_or(0), count).run(&scenario));
        let summary = findings.summary;
        if let Some(saved) = findings.saved {
            let command = replay_command(saved.failure.seed, engine, scenario.engine, test);
            let file = scenario.keep(&saved).unwrap_or_else(|error| format!("Not saved: {error}"));
            panic!("{summary}\n{}\nReplay it: {command}", printable(file));
        }
        assert!(summary.verdict() == Verdict::Pass, "{summary}");
        println!("{summary}");
        summary
    }

    /// Saves a failure with its timeline, and says where.
    fn keep(&self, saved: &SavedFailure) -> Result<String, Error> {
        let file = saved.save(&failure_folder())?;
        let mut words = format!("Saved as {}", file.display());
        // A failure without a story hung or does not repeat, so there is no run to draw.
        if !saved.failure.story.is_empty() {
            let (run, page) = (quietly(|| self.replay(&saved.case, Recording::Messages))?, file.with_extension("html"));
            words += &match Output::Html.write(&page, &run.timeline(&saved.case)) {
                Ok(()) => format!(", and drawn in {}", page.display()),
                Err(error) => format!(", and not drawn: {error}"),
            };
        }
        Ok(words)
    }

    /// Runs one case and panics if it fails, which is what a proptest campaign over [`Scenario::cases`] needs.
    #[track_caller]
    pub fn check_case(&self, case: &Case) {
        init_logging();
        let replay = or_panic(self.replay(case, Recording::Calls));
        if let Some(failure) = replay.summary.failure {
            panic!("{failure}");
        }
        assert!(replay.summary.verdict() == Verdict::Pass, "{}", replay.summary);
    }

    /// Runs a saved failure's plan as a regression test, and says whether the trace has diverged from the saved one.
    /// If it has, nearby timings must pass too.
    #[track_caller]
    pub fn check_saved(&self, file: impl AsRef<Path>) {
        init_logging();
        let saved = or_panic(SavedFailure::load(file.as_ref()));
        let replay = or_panic(saved.replay(self, Recording::Calls));
        let (summary, trace) = (&replay.summary, saved.divergence(&replay));
        assert!(summary.verdict() == Verdict::Pass, "{summary}\n{trace}");
        println!("{summary}\n{trace}");
    }
}

#[track_caller]
fn or_panic<T>(result: Result<T, impl Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{}", printable(error)),
    }
}

#[track_caller]
fn variable<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.trim().is_empty())?;
    Some(or_panic(text.trim().parse().map_err(|error| format!("{name}={text} is not valid: {error}"))))
}

/// `chosen` is the engine that the environment asked for, and `engine` the one that ran.
fn replay_command(seed: u64, chosen: Option<Engine>, engine: Engine, test: Option<String>) -> String {
    let mut words = vec![format!("ZKSIM_SEED={seed}")];
    words.extend(chosen.map(|engine| format!("ZKSIM_ENGINE={engine}")));
    // Under cargo, flags that the environment lacks came from a config file, which the variable would override.
    let needed = (engine == Engine::Madsim && env::var_os("CARGO").is_none()).then(|| "--cfg madsim".into());
    let flags = env::var_os("RUSTFLAGS").or(needed);
    words.extend(flags.map(|flags| format!("RUSTFLAGS={}", shell::quote(flags))));
    words.push("cargo test".into());
    words.extend(env::var("CARGO_PKG_NAME").ok().map(|name| format!("-p {name}")));
    // Overflow checks and debug assertions depend on the profile.
    let profile = profile_folder().and_then(|folder| Some(folder.file_name()?.to_owned()));
    words.extend(profile.filter(|name| name != "debug").map(|name| format!("--profile {}", shell::quote(name))));
    let ignored =
        env::args_os().any(|it| it == "--ignored" || it == "--include-ignored").then_some("--include-ignored");
    let is_test_name = |name: &String| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | ':' | '#'));
    let test = test.filter(is_test_name).map(|name| format!("--exact {}", shell::quote(name)));
    let for_the_test: Vec<_> = ignored.map(String::from).into_iter().chain(test).collect();
    words.extend((!for_the_test.is_empty()).then(|| format!("-- {}", for_the_test.join(" "))));
    words.join(" ")
}

/// Test programs live in `target/PROFILE/deps`.
fn profile_folder() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent().filter(|folder| folder.ends_with("deps"))?.parent()?.into())
}

fn failure_folder() -> PathBuf {
    env::var_os("ZKSIM_OUT")
        .map(PathBuf::from)
        .or_else(|| Some(profile_folder()?.parent()?.join("zksim-failures")))
        .unwrap_or_else(|| env::temp_dir().join("zksim-failures"))
}
