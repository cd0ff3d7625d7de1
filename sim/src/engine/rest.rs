//! Observes whether a run in which no actor has work has come to rest.

use super::{limits::Timekeeper, probe::Probe};
use crate::{World, tap::Chains};
use std::time::Duration;
use zksim_models::history::{Ending, Time};

/// madsim polls a woken task up to a millisecond late, so rest is judged only after this much quiet.
const QUIET: Duration = Duration::from_millis(2);
/// Most runs rest sooner than this, and are spared the search for a loop.
const USUAL_WAIT: Duration = Duration::from_secs(1);
/// A background timer that ends later than this after patience has run out is not waited for.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);
/// How many long sleeps in a row are waited for. A task with more is taken to poll.
const MOST_SLEEPS: u32 = 2;

pub(super) enum Rest {
    Reached,
    /// It is worth another look at this time.
    NotYet(Time),
    Never(Ending),
}

/// What the director knows when it asks about rest.
pub(super) struct RestCheck<'a> {
    pub timekeeper: &'a mut Timekeeper,
    pub probe: &'a mut Probe,
    /// When patience runs out.
    pub overdue_at: Time,
    /// How late the engine may run a task that was woken.
    pub reaction: Duration,
    /// Whether any task may be waiting on a timer of the engine's.
    pub has_hidden_timers: bool,
}

impl RestCheck<'_> {
    pub fn observe(self, world: &mut World) -> Rest {
        let now = world.now();
        let is_idle = now - world.env.last_wake >= QUIET && world.is_idle();
        let is_probed = std::mem::take(self.probe) == Probe::FoundNothing;
        let is_overdue = now >= self.overdue_at || self.timekeeper.is_livelocked(world);
        if is_idle && !world.env.processes.have_timers() {
            if !self.has_hidden_timers || is_probed || is_overdue {
                return Rest::Reached;
            }
            *self.probe = Probe::Wanted(self.overdue_at - now);
        } else if is_overdue {
            return self.after_patience(is_idle, world);
        }
        let (waited, config) = (now - self.timekeeper.progress_at, &world.env.config);
        let next = now + waited.max(config.max_latency).max(QUIET).min(config.tick);
        if waited >= USUAL_WAIT.min(self.timekeeper.patience / 4) {
            world.env.tap.chains.get_or_insert_with(|| Box::new(Chains::new(now, self.reaction)));
        }
        Rest::NotYet(next.min(self.overdue_at))
    }

    /// Clients that poll never rest, so the run goes on between two polls.
    fn after_patience(self, is_idle: bool, world: &World) -> Rest {
        let (now, config) = (world.now(), &world.env.config);
        let round_trip = config.longest_round_trip() + 6 * self.reaction;
        if let Some(ending) = world.env.tap.chains.as_ref().and_then(|it| it.feedback_loop(now, round_trip)) {
            return Rest::Never(ending);
        }
        if self.timekeeper.is_livelocked(world) {
            return Rest::Reached;
        }
        let sleeps = world
            .env
            .processes
            .ids()
            .filter_map(|it| world.env.processes[it].long_sleep_ends(self.timekeeper.patience / 4));
        if let Some(end) = sleeps.filter(|end| *end - now <= LONGEST_SLEEP).max()
            && self.timekeeper.extensions < MOST_SLEEPS
        {
            self.timekeeper.extend(end);
            return Rest::NotYet(end + QUIET);
        }
        // The polls of many clients may leave no gap.
        if is_idle || now - self.overdue_at >= config.tick {
            return Rest::Reached;
        }
        Rest::NotYet(now + config.max_latency.max(QUIET))
    }
}
