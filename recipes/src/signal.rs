//! Wakes tasks, on any runtime and in simulation.

use futures_lite::future::poll_fn;
use std::{
    sync::{Arc, Mutex, MutexGuard},
    task::{Poll, Waker},
};

/// A wake-up call between tasks. It counts how often it was raised, so one that comes early is not lost.
///
/// ```
/// let mut signal = zksim_recipes::Signal::default();
/// signal.clone().raise();
/// futures_lite::future::block_on(signal.wait());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Signal {
    shared: Arc<Mutex<Raises>>,
    /// The count when this handle last returned from [`Signal::wait`].
    seen: usize,
}

#[derive(Debug, Default)]
struct Raises {
    count: usize,
    waiters: Vec<Waker>,
}

impl Signal {
    fn raises(&self) -> MutexGuard<'_, Raises> {
        self.shared.lock().expect("nothing panics under this lock")
    }

    /// Wakes all who wait on any clone.
    pub fn raise(&self) {
        let mut raises = self.raises();
        raises.count += 1;
        let waiters = std::mem::take(&mut raises.waiters);
        drop(raises);
        waiters.into_iter().for_each(Waker::wake);
    }

    /// How often it has been raised.
    pub fn count(&self) -> usize {
        self.raises().count
    }

    /// Waits until it has been raised `times` in all.
    pub async fn raised(&self, times: usize) {
        poll_fn(|cx| {
            let mut raises = self.raises();
            if raises.count >= times {
                return Poll::Ready(());
            }
            if !raises.waiters.iter().any(|known| known.will_wake(cx.waker())) {
                raises.waiters.push(cx.waker().clone());
            }
            Poll::Pending
        })
        .await;
    }

    /// Waits until it has been raised since this handle last waited. Several raises wake it once.
    pub async fn wait(&mut self) {
        self.raised(self.seen + 1).await;
        self.seen = self.count();
    }
}
