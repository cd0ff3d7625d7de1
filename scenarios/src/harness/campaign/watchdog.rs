//! Notices client code that never returns from a poll, which no simulated clock can.

use std::{
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};
use zksim_sim::Pulse;

/// How often the watchdog looks.
pub(super) const INTERVAL: Duration = Duration::from_millis(100);
/// Looks are counted, not seconds, so that a suspended machine raises no alarm.
const LOOKS_UNTIL_HUNG: u32 = 100;
/// As much as a main thread has, since unoptimised futures are large.
const STACK_BYTES: usize = 8 << 20;

pub(crate) const HUNG: &str = "client code ran for 10 seconds without once yielding";

static EXPECTS_BREAKPOINTS: AtomicBool = AtomicBool::new(false);

/// Says that the code under test is in another program, which a debugger can hold.
pub(crate) fn expect_breakpoints() {
    EXPECTS_BREAKPOINTS.store(true, Relaxed);
}

#[derive(Default)]
pub(super) struct Watchdog {
    pub pulse: Pulse,
    last: Option<u64>,
    still_looks: u32,
    looked_at: Option<Instant>,
}

impl Watchdog {
    /// To be called every [`INTERVAL`].
    pub fn is_hung(&mut self) -> bool {
        let beats = self.pulse.read();
        let is_still = beats.is_some() && std::mem::replace(&mut self.last, beats) == beats;
        // A look is late if the whole process was stopped, as it is at each step in a debugger.
        let is_on_time = self.looked_at.replace(Instant::now()).is_some_and(|at| at.elapsed() < 5 * INTERVAL);
        self.still_looks = match is_still && !output_is_blocked() {
            true => self.still_looks + u32::from(is_on_time),
            false => 0,
        };
        self.still_looks >= LOOKS_UNTIL_HUNG && !EXPECTS_BREAKPOINTS.load(Relaxed) && !is_being_debugged()
    }
}

/// Whether a write to standard output or standard error would wait for its reader, such as a pager.
#[cfg(unix)]
fn output_is_blocked() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let (stdout, stderr) = (std::io::stdout(), std::io::stderr());
    let mut streams = [PollFd::new(&stdout, PollFlags::OUT), PollFd::new(&stderr, PollFlags::OUT)];
    poll(&mut streams, Some(&Timespec::default())).is_ok_and(|ready| ready < streams.len())
}

#[cfg(not(unix))]
fn output_is_blocked() -> bool {
    false
}

/// A debugger can hold one thread and let the others run. Only Linux says that one is attached.
fn is_being_debugged() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|tracer| tracer.trim() != "0")
}

/// Starts a thread that logs where this one does. It is not scoped, since a hung one must be left behind.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let log = tracing::dispatcher::get_default(Clone::clone);
    let thread = std::thread::Builder::new().name("zksim".into()).stack_size(STACK_BYTES);
    thread.spawn(move || tracing::dispatcher::with_default(&log, work)).expect("the system can start a thread")
}

/// Does `work` on another thread, and gives up on it if it hangs.
pub(crate) fn watched<T: Send + 'static>(work: impl FnOnce(Pulse) -> T + Send + 'static) -> Option<T> {
    let mut watchdog = Watchdog::default();
    let ((sender, receiver), pulse) = (mpsc::channel(), watchdog.pulse.clone());
    let thread = spawn(move || _ = sender.send(work(pulse)));
    loop {
        match receiver.recv_timeout(INTERVAL) {
            Ok(result) => return Some(result),
            Err(RecvTimeoutError::Timeout) if watchdog.is_hung() => return None,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("it sent nothing"))
            }
        }
    }
}
