//! Contenders that ask the holder to let go, and holders that must hear of it.

use super::LockRecipe;
use crate::history::{Event, EventKind, Time};
use crate::workload::{CallWindow, refusable};
use crate::{Actor, Fallible};
use futures_lite::FutureExt;
use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

/// What the contenders of one run know of each other's requests.
#[derive(Default)]
pub(super) struct Revocations {
    /// Whether each hold that still lasts has surely been asked to end.
    holds: RefCell<Vec<Weak<Cell<bool>>>>,
    /// How many requests have not returned. One that fails may take effect later, and stays counted.
    unanswered: Cell<usize>,
    last_answered: Cell<Option<Time>>,
}

impl Revocations {
    pub async fn ask(&self, actor: &Actor, lock: &impl LockRecipe) -> Fallible {
        self.holds.borrow_mut().retain(|hold| hold.strong_count() > 0);
        let (holds, window) = (self.holds.borrow().clone(), CallWindow::open(actor));
        self.unanswered.update(|count| count + 1);
        let result = refusable(actor, "revoke", async { Ok(lock.revoke().await?.then_some(())) }).await;
        let is_offered = result.is_some();
        let Some(found_holder) = window.excuse("revoke", result.unwrap_or(Ok(None)))? else { return Ok(()) };
        self.unanswered.update(|count| count - 1);
        if is_offered {
            self.last_answered.set(Some(actor.time()));
            actor.say(if found_holder.is_some() { "has asked the holder to let go" } else { "finds no holder to ask" });
            holds.iter().filter_map(Weak::upgrade).for_each(|is_asked| is_asked.set(true));
        }
        Ok(())
    }

    /// Whether the lock has turned out to have them.
    pub fn are_offered(&self) -> bool {
        self.unanswered.get() > 0 || self.last_answered.get().is_some()
    }

    /// Does `work` unless the holder is asked to let go first. One that has been asked holds on until it hears of that.
    pub async fn hold(&self, actor: &Actor, revoked: impl Future, since: Time, work: impl Future) {
        let is_asked = Rc::new(Cell::new(false));
        self.holds.borrow_mut().push(Rc::downgrade(&is_asked));
        let told = async {
            revoked.await;
            let is_upset = |event: &Event| matches!(event.kind, EventKind::FaultFired(_));
            let has_cause = self.unanswered.get() > 0 || self.last_answered.get() >= Some(since);
            actor.always("only a holder that was asked hears so", has_cause || actor.has_happened(is_upset));
            actor.say("hears that it is to let go");
        };
        let done = async {
            work.await;
            if is_asked.get() {
                std::future::pending().await
            }
        };
        told.or(done).await;
    }
}
