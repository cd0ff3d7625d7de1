//! Wraps client code so that whatever it does ends up in the history.

use super::{
    Actor, Cast, Shared, hints,
    shared::{Command, Spinning},
};
use crate::fault::TaskKey;
use futures_lite::future::{BoxedLocal, poll_fn};
use std::{
    any::Any,
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    pin::pin,
    sync::{Arc, Once},
    task::Poll,
};
use zksim_models::{
    check::{Identity, Property},
    history::{ClientId, Ending},
};

thread_local! {
    static IS_SIMULATING: Cell<bool> = const { Cell::new(false) };
    static PANIC_SITE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs an engine. A panic on this thread is recorded in place of being printed, since shrinking repeats it often.
pub(super) fn contain_panics(shared: &Shared, engine: impl FnOnce()) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(site) if IS_SIMULATING.get() => PANIC_SITE.set(format!(" at {site}")),
            _ => print(info),
        }));
    });
    let was_simulating = IS_SIMULATING.replace(true);
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(engine)) {
        record_panic(shared, None, &*payload);
    }
    IS_SIMULATING.set(was_simulating);
}

fn record_panic(shared: &Shared, client: Option<ClientId>, payload: &(dyn Any + Send)) {
    let core = &mut *shared.lock_quietly();
    if payload.is::<Spinning>() {
        core.director.ending.get_or_insert(Ending::Spinning(client.unwrap_or(ClientId(0))));
        return;
    }
    let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    let (property, who) = match client {
        _ if shared.is_poisoned() => (Property::Simulator, "the simulator".into()),
        Some(client) => (Property::NoPanic, core.world.env.recorder.roles.name(client)),
        None => (Property::NoPanic, "a client".into()),
    };
    let (site, message) = (PANIC_SITE.take(), message.unwrap_or("(no message)"));
    let (identity, mut summary) =
        (Identity::of_panic(site.trim(), message), format!("{who} panicked{site}: {message}"));
    if let Some(hint) = hints::for_panic(&site, message) {
        summary += &format!("\n{hint}");
    }
    core.world.env.recorder.broken(core.world.env.net.now, property, identity, summary);
    core.director.ending.get_or_insert(Ending::Broken);
}

/// Polls `task` as part of `client`, with its panics caught and its log lines stamped.
pub(super) async fn supervised(shared: Arc<Shared>, client: ClientId, task: impl Future<Output = ()>) {
    let mut task = pin!(task);
    // A local of a pinned future has an address of its own, which is compared and never shown.
    let key = TaskKey(std::ptr::from_ref(&shared).addr());
    poll_fn(|cx| {
        if shared.holds_task(client, key, cx.waker()) {
            return Poll::Pending;
        }
        let _stamp = shared.logs.then(|| shared.stamp(client).entered());
        let poll = AssertUnwindSafe(|| {
            shared.count_activity();
            task.as_mut().poll(cx)
        });
        panic::catch_unwind(poll).unwrap_or_else(|payload| {
            drop(shared.lock());
            record_panic(&shared, Some(client), &*payload);
            Poll::Ready(())
        })
    })
    .await;
}

/// What an engine does for a command.
pub(super) enum Order {
    Spawn(BoxedLocal<()>),
    Kill,
    Pause,
    Resume,
}

/// Makes the task that a command asks for, if it asks for one.
pub(super) fn order(command: Command, cast: &Cast, shared: &Arc<Shared>) -> (ClientId, Order) {
    let (client, part) = match command {
        Command::Kill(client) => return (client, Order::Kill),
        Command::Pause(client) => return (client, Order::Pause),
        Command::Resume(client) => return (client, Order::Resume),
        Command::Spawn(client, task) => {
            let counted = shared.clone();
            let task = async move {
                task.await;
                let core = &mut *counted.lock_quietly();
                core.director.task_done(client, &mut core.world);
            };
            return (client, Order::Spawn(Box::pin(supervised(shared.clone(), client, task))));
        }
        Command::SetUp => (ClientId(0), cast.setup.clone().expect("only a cast with a set-up is asked for it")),
        Command::Start(client) => (client, cast.actor.clone()),
    };
    let actor = Actor::new(shared, client);
    let task = async move {
        let result = part(actor.clone()).await;
        actor.done(result);
    };
    (client, Order::Spawn(Box::pin(supervised(shared.clone(), client, task))))
}
