//! One client process of an adapter: a task that gives it a step whenever it has something to do.

use super::{
    Remote, lock,
    protocol::{Answer, Base64, CallId, Command, Input, Output, SocketId},
    run::SharedRun,
};
use crate::{Actor, Condition, Property};
use futures_lite::{
    FutureExt,
    future::{Boxed, poll_fn},
};
use serde_json::Value;
use std::{
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
    time::Duration,
};
use zksim_models::{
    Map,
    history::{Remark, ServerId},
};
use zksim_sim::Socket;

pub(super) enum Call {
    Pending(Option<Waker>),
    Returned(Result<Value, String>),
}

pub(super) type OnNote = Box<dyn FnMut(Value) + Send>;

/// When a timer ends, and the wait for that.
type Timer = Option<(u64, Boxed<()>)>;

pub(super) struct RemoteProcess {
    pub actor: Actor,
    pub run: Arc<SharedRun>,
    pub calls: Map<CallId, Call>,
    pub last_call: CallId,
    pub on_note: Option<OnNote>,
    inputs: Vec<Input>,
    sockets: Map<SocketId, Socket>,
    timer: Timer,
    heartbeat: Timer,
    task: Option<Waker>,
}

/// What a check of the adapter's has found, if it does not hold.
struct Found(Option<String>);

impl Condition for Found {
    fn failure(self) -> Option<String> {
        self.0
    }
}

/// Tells the adapter when the task of a process is dropped, as it is by a crash.
struct KillOnDrop(Actor, Arc<SharedRun>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let mut run = lock(&self.1.state);
        run.processes.swap_remove(&self.0.id());
        run.tasks.swap_remove(&self.0.id());
        run.killed.push(self.0.id());
    }
}

impl RemoteProcess {
    /// The process of `actor`, which is started if this is its first use.
    pub fn of(actor: Actor, run: Arc<SharedRun>) -> Arc<Mutex<Self>> {
        if let Some(started) = lock(&run.state).processes.get(&actor.id()).and_then(|process| process.upgrade()) {
            return started;
        }
        let start = Input::Start {
            name: actor.name(),
            number: actor.number(),
            restarts: actor.restarts(),
            seed: actor.process().random(),
        };
        let (life, (calls, last_call, on_note, sockets, timer, heartbeat, task)) =
            (KillOnDrop(actor.clone(), run.clone()), Default::default());
        let process = Arc::new(Mutex::new(Self {
            actor: actor.clone(),
            run: run.clone(),
            calls,
            last_call,
            on_note,
            inputs: vec![start],
            sockets,
            timer,
            heartbeat,
            task,
        }));
        lock(&run.state).processes.insert(actor.id(), Arc::downgrade(&process));
        let own = process.clone();
        actor.process().spawn(async move {
            let _life = life;
            poll_fn(|cx| lock(&own).poll(cx)).await
        });
        process
    }

    pub fn push(&mut self, input: Input) {
        self.inputs.push(input);
        self.task.iter().for_each(Waker::wake_by_ref);
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if self.task.is_none() {
            self.task = Some(cx.waker().clone());
            lock(&self.run.state).tasks.insert(self.actor.id(), (cx.waker().clone(), false));
        }
        loop {
            self.sockets.retain(|&id, socket| {
                let (bytes, is_open) = socket.receive(cx);
                if !bytes.is_empty() {
                    self.inputs.push(Input::Bytes { socket: id, data: Base64(std::mem::take(bytes)) });
                }
                self.inputs.extend((!is_open).then_some(Input::Closed { socket: id }));
                is_open
            });
            let mut is_due = |timer: &mut Timer| timer.take_if(|(_, wait)| wait.poll(cx).is_ready()).is_some();
            let is_woken = std::mem::take(&mut lock(&self.run.state).tasks[&self.actor.id()].1);
            if !(is_due(&mut self.timer) | is_due(&mut self.heartbeat) | is_woken) && self.inputs.is_empty() {
                return Poll::Pending;
            }
            self.step();
        }
    }

    /// Runs the process until all of its threads wait.
    pub fn step(&mut self) {
        let process = self.actor.process().clone();
        let (now, inputs) = (process.now().as_micros() as u64, std::mem::take(&mut self.inputs));
        let step = Command::Step { process: process.id().0, now, inputs: &inputs };
        let answer = lock(&self.run.state).step(&step, || process.keep_alive());
        let Some(Answer { outputs, timer, heartbeat, .. }) = answer else {
            // This only ends the run. The caller is given the adapter's error in place of a history.
            return self.actor.fail(Property::Simulator, "the adapter has failed");
        };
        outputs.into_iter().for_each(|output| self.obey(output));
        let wait = |until: u64| Duration::from_micros(until.saturating_sub(now));
        if self.timer.as_ref().map(|(until, _)| *until) != timer {
            self.timer = timer.map(|until| (until, process.sleep(wait(until)).boxed()));
        }
        if self.heartbeat.as_ref().map(|(until, _)| *until) != heartbeat {
            self.heartbeat = heartbeat.map(|until| (until, process.heartbeat(wait(until)).boxed()));
        }
    }

    fn obey(&mut self, output: Output) {
        let actor = &self.actor;
        match output {
            Output::Connect { server, .. } if !actor.process().servers().contains(&ServerId(server)) => {
                actor.fail(Property::Simulator, format!("the adapter asks for server {server}, which does not exist"))
            }
            Output::Connect { socket, server } if self.run.habits.awaits_connect => {
                let connected = Socket::connect(actor.process(), ServerId(server));
                self.push(if connected.is_some() { Input::Connected { socket } } else { Input::Closed { socket } });
                self.sockets.extend(connected.map(|connected| (socket, connected)));
            }
            Output::Connect { socket, server } => {
                self.sockets.insert(socket, Socket::new(actor.process().connect(ServerId(server))));
            }
            Output::Bytes { socket, data } => self.sockets.get_mut(&socket).into_iter().for_each(|it| it.send(&data.0)),
            Output::Close { socket } => _ = self.sockets.shift_remove(&socket),
            Output::Returned { call, value } => self.finish(call, Ok(value)),
            Output::Raised { call, error } => self.finish(call, Err(error)),
            Output::Fail { property, summary } => actor.fail(property, format!("{} {summary}", actor.name())),
            Output::Stalled { thread } => actor.note(Remark::Stalled(thread)),
            Output::Log { text } => tracing::info!(target: "zksim", "{text}"),
            Output::Say { words } => actor.say(words),
            Output::Progress { ahead } => actor.expect_silence(Duration::from_micros(ahead)),
            Output::Always { name, found } => actor.always(&name, Found(found)),
            Output::Sometimes { name, is_met } => actor.sometimes(name, is_met),
            Output::Note { note } => self.on_note.iter_mut().for_each(|on_note| on_note(note.clone())),
            Output::Eventually { name, look } => {
                let (actor, run) = (actor.clone(), self.run.clone());
                self.actor.process().spawn(async move {
                    let remote = Remote::of(actor.clone(), run);
                    let find = async || {
                        Found(remote.call("look", [look]).await.unwrap_or_else(|error| Some(error.to_string())))
                    };
                    actor.eventually(&name, find).await;
                    _ = remote.perform("checked", [look]).await;
                });
            }
        }
    }

    fn finish(&mut self, call: CallId, result: Result<Value, String>) {
        if let Some(Call::Pending(Some(waker))) =
            self.calls.get_mut(&call).map(|it| std::mem::replace(it, Call::Returned(result)))
        {
            waker.wake();
        }
    }
}
