//! What a person at a terminal has of a long campaign: a progress bar, and Ctrl-C.

use super::output;
use crate::Campaign;
use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};
use zksim_reports::printable;

pub const FINISHING: &str = "Finishing the runs in progress.";
const REDRAW: Duration = Duration::from_millis(100);
const BAR_STEPS: f64 = 1e6;
/// `timeout` and others send one signal twice, which must not count as a second Ctrl-C.
const SAME_SIGNAL: Duration = Duration::from_millis(500);

/// A flag that Ctrl-C and SIGTERM set. A second one ends the process. SIGHUP is left alone, so that `nohup` works.
pub fn stop_on_interrupt(doing: &'static str) -> Result<Arc<AtomicBool>> {
    let (stop, has_warned) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, has_warned.clone())
            .and_then(|_| flag::register(signal, stop.clone()))
            .context("cannot catch Ctrl-C")?;
    }
    let stopping = stop.clone();
    thread::spawn(move || {
        while !stopping.load(Relaxed) {
            thread::sleep(REDRAW);
        }
        thread::sleep(SAME_SIGNAL);
        has_warned.store(true, Relaxed);
        output::note(format_args!("\n{doing} Interrupt again to quit at once."));
    });
    Ok(stop)
}

/// Does `work`, and meanwhile shows how far `campaign` is if standard error is a terminal.
pub fn with_bar<T>(name: &str, campaign: &Campaign, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {msg}, {eta} left");
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style.expect("the template is valid"));
    let bar = bar.with_prefix(printable(name));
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
