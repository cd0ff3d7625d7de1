use futures_lite::{FutureExt, Stream, future::Boxed};
use std::{
    pin::Pin,
    sync::Mutex,
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};
use zksim_sim::{ClientAtWork, Process};

#[doc(hidden)]
#[track_caller]
pub fn current_process() -> Process {
    Process::current().expect("this needs a scenario `with_sockets`, or an `Ensemble` that has been started")
}

/// A future for one moment, or a stream of ticks.
pub struct Timer {
    /// The mutex only makes it `Sync`.
    wait: Mutex<Option<Boxed<()>>>,
    interval: Option<(Process, Duration)>,
    _at_work: Option<ClientAtWork>,
}

impl Timer {
    /// It never ends.
    pub fn never() -> Self {
        Self { wait: None.into(), interval: None, _at_work: None }
    }

    /// The run is not at rest meanwhile.
    pub fn after(duration: Duration) -> Self {
        if Instant::now().checked_add(duration).is_none() {
            return Self::never();
        }
        let process = current_process();
        let wait = if duration.is_zero() { async {}.boxed() } else { process.sleep(duration).boxed() };
        Self { wait: Some(wait).into(), interval: None, _at_work: Some(process.client_at_work()) }
    }

    /// As [`Timer::after`].
    pub fn at(deadline: Instant) -> Self {
        Self::after(deadline.saturating_duration_since(Instant::now()))
    }

    /// A client times its pings with this, so the run can come to rest meanwhile. Ticks that a pause has missed are one.
    pub fn interval(period: Duration) -> Self {
        let process = current_process();
        Self { wait: Some(process.heartbeat(period).boxed()).into(), interval: Some((process, period)), _at_work: None }
    }
}

impl Future for Timer {
    type Output = Instant;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Instant> {
        let Self { wait, interval, .. } = self.get_mut();
        let wait = wait.get_mut().expect("it is never locked");
        ready!(wait.as_mut().map_or(Poll::Pending, |wait| wait.poll(cx)));
        *wait = interval.as_ref().map(|(process, period)| process.heartbeat(*period).boxed());
        Poll::Ready(Instant::now())
    }
}

impl Stream for Timer {
    type Item = Instant;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Instant>> {
        Future::poll(self, cx).map(Some)
    }
}
