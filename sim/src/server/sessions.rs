//! The leader's timers for sessions.

use std::time::Duration;
use zksim_models::{
    Error, Map, Result, SessionId,
    history::{ServerId, Time},
};

#[derive(Debug)]
struct Tracked {
    expires_at: Time,
    /// The server that its writes must come through. A new leader takes the first that it hears from.
    owner: Option<ServerId>,
}

#[derive(Debug)]
pub(super) struct Sessions {
    alive: Map<SessionId, Tracked>,
    tick_micros: u64,
    /// The next tick boundary.
    pub next_check: Time,
}

impl Sessions {
    /// Gives every session its full timeout, as a new leader does.
    pub fn restart(sessions: &Map<SessionId, Duration>, now: Time, tick: Duration) -> Self {
        let mut timers = Self { alive: Map::default(), tick_micros: tick.as_micros() as u64, next_check: now };
        timers.next_check = timers.boundary_after(now);
        for (&session, &timeout) in sessions {
            timers.alive.insert(session, Tracked { expires_at: timers.boundary_after(now + timeout), owner: None });
        }
        timers
    }

    fn boundary_after(&self, time: Time) -> Time {
        Time((time.0 / self.tick_micros + 1) * self.tick_micros)
    }

    pub fn open(&mut self, session: SessionId, timeout: Duration, owner: ServerId, now: Time) {
        self.alive.insert(session, Tracked { expires_at: self.boundary_after(now + timeout), owner: Some(owner) });
    }

    /// Moves a session to `owner`, and returns whether it is alive.
    pub fn resume(&mut self, session: SessionId, timeout: Duration, owner: ServerId, now: Time) -> bool {
        let is_alive = self.alive.contains_key(&session);
        if is_alive {
            self.open(session, timeout, owner, now);
        }
        is_alive
    }

    pub fn touch(&mut self, session: SessionId, timeout: Duration, at: Time) {
        let expires_at = self.boundary_after(at + timeout);
        if let Some(tracked) = self.alive.get_mut(&session) {
            // The leader's own touches are handed over late, and must not undo a later one.
            tracked.expires_at = tracked.expires_at.max(expires_at);
        }
    }

    /// Whether the session may write through `from`.
    #[inline]
    pub fn check(&mut self, session: SessionId, from: ServerId) -> Result<()> {
        let tracked = self.alive.get_mut(&session).ok_or(Error::SessionExpired)?;
        if *tracked.owner.get_or_insert(from) == from { Ok(()) } else { Err(Error::SessionMoved) }
    }

    /// Returns whether the session was alive.
    pub fn end(&mut self, session: SessionId) -> bool {
        self.alive.swap_remove(&session).is_some()
    }

    pub fn overdue(&mut self, now: Time) -> Vec<SessionId> {
        self.next_check = self.boundary_after(now);
        self.alive.iter().filter(|(_, tracked)| tracked.expires_at <= now).map(|(&session, _)| session).collect()
    }
}
