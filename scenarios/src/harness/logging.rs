//! `RUST_LOG` shows a run, stamped with virtual time and node.

use std::{
    io, panic,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};
use tracing::{Dispatch, level_filters::LevelFilter, subscriber::NoSubscriber};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};
use zksim_reports::printable;

/// Prints to standard error what `RUST_LOG` asks for, unless the program has a subscriber of its own.
///
/// `info` shows the workload, sessions, roles and faults; `debug` adds requests and commits; `trace` adds messages.
pub fn init_logging() {
    let Some(wanted) = std::env::var("RUST_LOG").ok().filter(|wanted| !wanted.is_empty()) else { return };
    match wanted.parse::<Targets>() {
        Ok(filter) => {
            let lines = fmt::layer().without_time().with_ansi(false).with_target(false).with_writer(|| Stderr);
            _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
        }
        Err(error) => {
            print(&format!("RUST_LOG={wanted} is ignored: {error}; try RUST_LOG=info or RUST_LOG=zksim=debug\n"))
        }
    }
}

struct Stderr;

impl io::Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        print(&String::from_utf8_lossy(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Only `eprint!` is captured by a test harness. It panics on a closed pipe, which must not reach the run.
fn print(text: &str) {
    static IS_CLOSED: AtomicBool = AtomicBool::new(false);
    if !IS_CLOSED.load(Relaxed) && panic::catch_unwind(|| eprint!("{}", printable(text))).is_err() {
        IS_CLOSED.store(true, Relaxed);
    }
}

/// Runs `work` without logging, so that a log shows one run of each seed and not every repeat.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> T {
    if LevelFilter::current() == LevelFilter::OFF {
        return work();
    }
    tracing::dispatcher::with_default(&Dispatch::new(NoSubscriber::new()), work)
}
