//! Calls to the user's object in an adapter's process.

use super::{
    lock,
    process::{Call, RemoteProcess},
    protocol::{CallId, Input},
    run::SharedRun,
};
use crate::{Actor, Fallible, Property, SimClient, workload::NotOffered};
use futures_lite::future::poll_fn;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{
    sync::{Arc, Mutex},
    task::Poll,
};

/// The code under test, in one client process of an adapter.
pub struct Remote {
    process: Arc<Mutex<RemoteProcess>>,
    is_open: bool,
}

/// Tells the adapter when nobody waits for a call any more.
struct Pending<'a> {
    remote: &'a Remote,
    call: CallId,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let mut process = lock(&self.remote.process);
        if let Some(Call::Pending(_)) = process.calls.swap_remove(&self.call) {
            process.push(Input::Cancel { call: self.call });
        }
    }
}

impl Remote {
    pub(super) fn of(actor: Actor, run: Arc<SharedRun>) -> Self {
        Self { process: RemoteProcess::of(actor, run), is_open: false }
    }

    /// Has the process of `zk` make its object for `path`. Dropping the result closes that object.
    pub async fn open(zk: &SimClient, path: &str) -> Fallible<Self> {
        let mut remote = Self::of(Actor::of(zk), SharedRun::current().ok_or("the scenario has no adapter")?);
        remote.perform("open", [path]).await?;
        remote.is_open = true;
        Ok(remote)
    }

    /// Hands each note that the code writes to `on_note`.
    pub fn on_note(&self, on_note: impl FnMut(Value) + Send + 'static) {
        lock(&self.process).on_note = Some(Box::new(on_note));
    }

    /// Whether the object has this optional method.
    pub fn has(&self, method: &str) -> bool {
        lock(&self.process).run.offer.has(method)
    }

    fn begin(&self, method: &'static str, args: impl Serialize, at_once: bool) -> Pending<'_> {
        let mut process = lock(&self.process);
        process.last_call.0 += 1;
        let (call, args) = (process.last_call, serde_json::to_value(args).expect("arguments are plain data"));
        process.calls.insert(call, Call::Pending(None));
        process.push(Input::Call { call, method, args, at_once });
        Pending { remote: self, call }
    }

    fn result<T: DeserializeOwned>(&self, method: &str, result: Result<Value, String>) -> Fallible<T> {
        Ok(serde_json::from_value(result?).map_err(|error| {
            // No fault can explain this, so it must not wait to be excused.
            let (actor, problem) = (&lock(&self.process).actor, format!("{method} returned the wrong type: {error}"));
            actor.fail(Property::NoUnexpectedError, &problem);
            problem
        })?)
    }

    /// Calls a method with a tuple or an array of arguments, or with `()` for none. What it raises is the error.
    pub async fn call<T: DeserializeOwned>(&self, method: &'static str, args: impl Serialize) -> Fallible<T> {
        let pending = self.begin(method, args, false);
        let result = poll_fn(|cx| match &mut lock(&self.process).calls[&pending.call] {
            Call::Returned(result) => Poll::Ready(std::mem::replace(result, Ok(Value::Null))),
            Call::Pending(waker) => {
                *waker = Some(cx.waker().clone());
                Poll::Pending
            }
        })
        .await;
        self.result(method, result)
    }

    /// As [`Remote::call`], whatever it returns.
    pub async fn perform(&self, method: &'static str, args: impl Serialize) -> Fallible {
        self.call::<Value>(method, args).await.map(drop)
    }

    /// As [`Remote::call`], for a method that the object need not have.
    pub async fn optional<T: DeserializeOwned>(&self, method: &'static str, args: impl Serialize) -> Fallible<T> {
        if self.has(method) { self.call(method, args).await } else { Err(NotOffered.into()) }
    }

    /// Calls a method that must return before any time passes.
    pub fn call_at_once<T: DeserializeOwned>(&self, method: &'static str) -> Fallible<T> {
        let pending = self.begin(method, (), true);
        lock(&self.process).step();
        let call = lock(&self.process).calls.swap_remove(&pending.call);
        let Some(Call::Returned(result)) = call else { return Err(format!("{method} must not wait").into()) };
        self.result(method, result)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if self.is_open && self.has("close") {
            std::mem::forget(self.begin("close", (), false));
        }
    }
}
