//! `RUST_LOG` shows a run, stamped with virtual time and node.

use std::{
    cell::RefCell,
    io, panic,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};
use tracing::{Dispatch, Subscriber, level_filters::LevelFilter, span::Id, subscriber::NoSubscriber};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    fmt::{self, FormattedFields, format::DefaultFields},
    layer::Context,
    prelude::*,
    registry::LookupSpan,
};
use zksim_reports::printable;

/// Prints to standard error what `RUST_LOG` asks for, unless the program has a subscriber of its own.
///
/// `info` shows the workload, sessions, roles and faults; `debug` adds requests and commits; `trace` adds messages.
pub fn init_logging() {
    let Some(wanted) = std::env::var("RUST_LOG").ok().filter(|wanted| !wanted.is_empty()) else { return };
    match wanted.parse::<Targets>() {
        Ok(filter) => {
            let lines = fmt::layer().without_time().with_ansi(false).with_target(false).with_writer(|| Stderr);
            _ = tracing_subscriber::registry().with(lines).with(Restamp).with(filter).try_init();
        }
        Err(error) => {
            print(&format!("RUST_LOG={wanted} is ignored: {error}; try RUST_LOG=info or RUST_LOG=zksim=debug\n"))
        }
    }
}

/// A span that outlasts a poll has the stamp of that poll as its root. This gives the root the present one.
struct Restamp;

const STAMP: &str = "sim";

thread_local! {
    static ENTERED_STAMPS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Restamp {
    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let root = context.span_scope(id).and_then(Iterator::last).filter(|root| root.name() == STAMP);
        let Some(root) = root else { return };
        let mut extensions = root.extensions_mut();
        let Some(words) = extensions.get_mut::<FormattedFields<DefaultFields>>() else { return };
        ENTERED_STAMPS.with_borrow_mut(|stamps| match stamps.last() {
            _ if root.id() == *id => stamps.push(words.fields.clone()),
            Some(present) => words.fields.clone_from(present),
            None => {}
        });
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        if context.span(id).is_some_and(|span| span.name() == STAMP && span.parent().is_none()) {
            ENTERED_STAMPS.with_borrow_mut(Vec::pop);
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
