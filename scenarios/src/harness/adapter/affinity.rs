//! Keeps a worker and its adapter on one core. They take turns, and waking an idle core costs more than a step.

/// A thread of an adapter, by the number that the system gives it. The threads that it starts inherit its core.
#[derive(Clone, Copy, serde::Deserialize)]
pub(super) struct ThreadId(#[cfg_attr(not(target_os = "linux"), expect(dead_code))] i32);

#[cfg(target_os = "linux")]
impl ThreadId {
    /// An adapter in a container has numbers of its own, which here name other programs' threads.
    pub fn is_of(self, process: u32) -> bool {
        std::path::Path::new(&format!("/proc/{process}/task/{}", self.0)).exists()
    }

    /// Does `work` on one core with that thread.
    pub fn beside<T>(self, work: impl FnOnce() -> T) -> T {
        use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};
        let (Ok(allowed), Some(other)) = (sched_getaffinity(None), Pid::from_raw(self.0)) else { return work() };
        // On waking, the system moves this thread to an idle core if its own is busy.
        std::thread::sleep(std::time::Duration::from_micros(1));
        let mut core = CpuSet::new();
        core.set(sched_getcpu());
        _ = sched_setaffinity(Some(other), &core).and_then(|()| sched_setaffinity(None, &core));
        let result = work();
        _ = sched_setaffinity(None, &allowed);
        result
    }
}

#[cfg(not(target_os = "linux"))]
impl ThreadId {
    pub fn is_of(self, _: u32) -> bool {
        false
    }

    pub fn beside<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}
