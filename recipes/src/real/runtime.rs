//! Tasks and timers. The timers are those that `zookeeper-client` uses, so one stand-in simulates both.

use async_io::Timer;
use futures_lite::FutureExt;
use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};
use tokio::runtime::Handle;

#[derive(Clone)]
pub(super) enum Runtime {
    Tokio(Handle),
    /// A client process on madsim, which takes tasks as it does from `zookeeper-client`.
    #[cfg(madsim)]
    Simulated,
}

impl Runtime {
    pub fn current() -> Self {
        #[cfg(madsim)]
        if madsim::runtime::Handle::try_current().is_ok() {
            return Self::Simulated;
        }
        Self::Tokio(Handle::current())
    }

    pub fn now(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self {
            Self::Tokio(_) => START.elapsed(),
            // Each run has a clock of its own, which a static would outlast.
            #[cfg(madsim)]
            Self::Simulated => madsim::time::TimeHandle::current().elapsed(),
        }
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        match self {
            Self::Tokio(runtime) => drop(runtime.spawn(task)),
            #[cfg(madsim)]
            Self::Simulated => drop(spawns_core::spawn(task)),
        }
    }
}

/// The time counts from this call.
pub(super) fn sleep(duration: Duration) -> impl Future<Output = ()> + Send + use<> {
    let timer = Timer::after(duration);
    async { _ = timer.await }
}

pub(super) async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let elapsed = async {
        sleep(limit).await;
        None
    };
    async { Some(work.await) }.or(elapsed).await
}
