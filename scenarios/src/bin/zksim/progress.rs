//! What a person at a terminal has of a long campaign: a progress bar, and Ctrl-C.

use crate::output;
use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};
use zksim::Campaign;

const REDRAW: Duration = Duration::from_millis(100);
const BAR_STEPS: f64 = 1e6;
/// `timeout` and others send one signal twice, which must not count as a second Ctrl-C.
const SAME_SIGNAL: Duration = Duration::from_millis(500);
/// What shells report for a process that Ctrl-C has killed.
const INTERRUPTED: i32 = 130;

/// A flag that Ctrl-C, SIGTERM and SIGHUP set. A second one ends the process.
pub fn stop_on_interrupt() -> Result<Arc<AtomicBool>> {
    let stop = Arc::<AtomicBool>::default();
    let (flag, mut first) = (stop.clone(), None);
    let handler = move || {
        if first.get_or_insert_with(Instant::now).elapsed() > SAME_SIGNAL {
            std::process::exit(INTERRUPTED);
        }
        if !flag.swap(true, Relaxed) {
            output::note("\nInterrupted: finishing the runs in progress. Interrupt again to quit at once.");
        }
    };
    ctrlc::set_handler(handler).context("cannot catch Ctrl-C")?;
    Ok(stop)
}

/// Does `work`, and meanwhile shows how far `campaign` is if standard error is a terminal.
pub fn with_bar<T>(name: &str, campaign: &Campaign, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{prefix:.40} {wide_bar} {msg}, {eta} left");
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style.expect("the template is valid"));
    let bar = bar.with_prefix(name.to_owned());
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            while finished.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                let (runs, elapsed) = (campaign.runs_done.load(Relaxed), bar.elapsed());
                let time_spent = campaign.time.map_or(0.0, |time| elapsed.div_duration_f64(time));
                let done = (runs as f64 / campaign.seeds.count as f64).max(time_spent).min(1.0);
                let rate = (runs as f64 / elapsed.as_secs_f64()) as u64;
                bar.set_message(format!("{} runs, {}/s", HumanCount(runs), HumanCount(rate)));
                bar.set_position((done * BAR_STEPS) as u64);
            }
            bar.finish_and_clear();
        });
        work()
    })
}
