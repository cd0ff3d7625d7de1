//! `RUST_LOG` shows a run, stamped with virtual time and node.

use tracing::{Dispatch, level_filters::LevelFilter, subscriber::NoSubscriber};
use tracing_subscriber::{EnvFilter, fmt::TestWriter};

/// Prints to standard error what `RUST_LOG` asks for, unless the program has a subscriber of its own.
///
/// `info` shows the workload, sessions, roles and faults; `debug` adds requests and commits; `trace` adds messages.
pub fn init_logging() {
    if std::env::var_os("RUST_LOG").is_some() {
        let subscriber = tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env());
        _ = subscriber
            .without_time()
            .with_ansi(false)
            .with_target(false)
            .with_writer(TestWriter::with_stderr())
            .try_init();
    }
}

/// Runs `work` without logging, so that a log shows one run of each seed and not every repeat.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> T {
    if LevelFilter::current() == LevelFilter::OFF {
        return work();
    }
    tracing::dispatcher::with_default(&Dispatch::new(NoSubscriber::new()), work)
}
