//! A session's requests, from the call to the moment when its task collects the result.

use super::watches::{Interest, WatcherId, Watches};
use crate::{invariants::SessionMonitor, world::Env};
use slotmap::SlotMap;
use std::{
    collections::VecDeque,
    task::{Poll, Waker},
};
use zksim_models::{Error, NodePath, Request, Response, Result, Xid, Zxid};

slotmap::new_key_type! {
    pub(crate) struct CallId;
}

#[derive(Debug, Default)]
struct Slot {
    result: Option<Result<Response>>,
    waker: Option<Waker>,
}

#[derive(Debug)]
struct Unanswered {
    xid: Xid,
    call: CallId,
    is_write: bool,

    watch: Option<(WatcherId, NodePath, Interest)>,
}

#[derive(Debug)]
pub(super) struct Calls {
    pub next_xid: Xid,
    pub monitor: SessionMonitor,
    slots: SlotMap<CallId, Slot>,
    unanswered: VecDeque<Unanswered>,
    /// Logins are answered out of turn, and sent again on every connection.
    logins: Vec<CallId>,
    pub logins_answered: usize,
}

impl Calls {
    pub fn new() -> Self {
        Self {
            next_xid: Xid(1),
            monitor: SessionMonitor::default(),
            slots: SlotMap::with_capacity_and_key(3),
            unanswered: VecDeque::new(),
            logins: Vec::new(),
            logins_answered: 0,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.unanswered.is_empty()
    }

    #[inline]
    pub fn begin(&mut self, request: &Request, watches: &mut Watches) -> (Xid, CallId, Option<WatcherId>) {
        let call = self.slots.insert(Slot::default());
        if let Request::Auth { .. } = request {
            self.logins.push(call);
            return (Xid::AUTH, call, None);
        }
        let xid = self.next_xid;
        self.next_xid.0 += 1;
        let watch = Interest::of(request).map(|(path, interest)| (watches.expect(path), path.clone(), interest));
        let watcher = watch.as_ref().map(|(id, ..)| *id);

        self.unanswered.push_back(Unanswered { xid, call, is_write: request.is_write(), watch });
        (xid, call, watcher)
    }

    #[inline]
    pub fn answered(
        &mut self,
        xid: Xid,
        zxid: Zxid,
        result: Result<Response>,
        is_read_only: bool,
        watches: &mut Watches,
        env: &mut Env,
    ) {
        let head = self.unanswered.pop_front();
        let is_write = !is_read_only && head.as_ref().is_some_and(|head| head.is_write);
        env.recorder.uphold(env.net.now, self.monitor.reply(xid, head.as_ref().map(|head| head.xid), zxid, is_write));
        let Some(head) = head else { return };
        self.finish(head, result, watches, env);
    }

    /// The server refuses a request out of turn, and hangs up. Behind other requests it fails with them.
    pub fn refused(&mut self, xid: Xid, result: Result<Response>, watches: &mut Watches, env: &mut Env) {
        if let Some(head) = self.unanswered.pop_front_if(|head| head.xid == xid) {
            self.finish(head, result, watches, env);
        }
    }

    #[inline]
    fn finish(&mut self, request: Unanswered, result: Result<Response>, watches: &mut Watches, env: &mut Env) {
        if let Some((watcher, path, interest)) = request.watch {
            let set = result
                .as_ref()
                .ok()
                .map(|response| if *response == Response::Missing { Interest::Exist } else { interest });
            watches.answered(watcher, &path, set);
        }
        self.resolve(request.call, result, env);
    }

    #[inline]
    fn resolve(&mut self, call: CallId, result: Result<Response>, env: &mut Env) {
        if let Some(slot) = self.slots.get_mut(call).filter(|slot| slot.result.is_none()) {
            slot.result = Some(result);
            env.wake(slot.waker.take());
        }
    }

    /// Makes room for a login that no call waits for.
    pub fn inherit_login(&mut self) {
        self.logins.push(CallId::default());
    }

    pub fn login_answered(&mut self, result: Result<Response>, env: &mut Env) {
        self.logins_answered += 1;
        self.resolve(self.logins[self.logins_answered - 1], result, env);
    }

    pub fn fail_all(&mut self, error: Error, watches: &mut Watches, env: &mut Env) {
        while let Some(request) = self.unanswered.pop_front() {
            self.finish(request, Err(error), watches, env);
        }
    }

    pub fn fail_logins(&mut self, env: &mut Env) {
        for call in std::mem::take(&mut self.logins) {
            self.resolve(call, Err(Error::SessionExpired), env);
        }
    }

    #[inline]
    pub fn poll(&mut self, call: CallId, waker: &Waker) -> Poll<Result<Response>> {
        let slot = &mut self.slots[call];
        let Some(result) = slot.result.take() else {
            if !slot.waker.as_ref().is_some_and(|known| known.will_wake(waker)) {
                slot.waker = Some(waker.clone());
            }
            return Poll::Pending;
        };
        self.slots.remove(call);
        Poll::Ready(result)
    }

    pub fn abandon(&mut self, call: CallId) {
        self.slots.remove(call);
    }
}
