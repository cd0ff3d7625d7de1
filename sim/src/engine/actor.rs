//! What a workload's code can do besides calling ZooKeeper.

use super::{Cluster, Condition, Shared};
use crate::{Process, SimClient, process::Library};
use std::{
    borrow::Cow,
    hash::Hash,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};
use zksim_models::{
    Client, Result,
    check::{Identity, Property},
    history::{AnyNote, ClientId, Event, Note, Remark, Shown, Time},
};

/// How much of the values a failed check shows.
const MAX_FOUND_BYTES: usize = 1000;

/// An error that an actor gives up with. It fails the run as `no-unexpected-error`.
pub type ActorError = Box<dyn std::error::Error>;

/// One client process, as its workload sees it.
#[derive(Clone, Debug)]
pub struct Actor {
    zk: SimClient,
    clients: usize,
    restarts: u32,
}

impl Actor {
    pub(super) fn new(shared: &Arc<Shared>, client: ClientId) -> Self {
        let core = &mut *shared.lock_quietly();
        let zk = SimClient::newest(Process::new(shared, client, core), core);
        Self { zk, clients: core.director.clients(), restarts: core.director.restarts(client) }
    }

    /// The actor whose process `zk` belongs to.
    pub fn of(zk: &SimClient) -> Self {
        Self::new(&zk.process.shared, zk.process())
    }

    pub(super) fn done(&self, result: Result<(), ActorError>) {
        match result {
            Ok(()) => _ = self.zk.process.if_alive(|core| core.director.part_done(self.id(), &mut core.world)),
            Err(error) => self.fail(Property::NoUnexpectedError, format!("{} gave up: {error}", self.name())),
        }
    }

    /// Its process.
    pub fn process(&self) -> &Process {
        &self.zk.process
    }

    /// Whether its code [brings its own client](crate::Cast::with_own_client). Then [`Actor::zk`] has no session.
    pub fn has_own_client(&self) -> bool {
        self.zk.process.shared.lock().world.env.processes[self.id()].library == Library::Own
    }

    /// The session that the process started with.
    pub fn zk(&self) -> &SimClient {
        &self.zk
    }

    /// The latest session that the process has opened, by whatever code.
    pub fn newest_session(&self) -> SimClient {
        SimClient::newest(self.process().clone(), &mut self.zk.process.shared.lock())
    }

    /// Waits for a session that is connected: the newest, or an earlier one that is still open, or else a new one that,
    /// like the first, stays open whether or not anyone has a handle on it.
    pub async fn live_session(&self) -> Result<SimClient> {
        loop {
            let newest = self.newest_session();
            if newest.connected().await.is_ok() && !newest.is_over() {
                return Ok(newest);
            }
            // The recipe may have opened one by itself in the meantime.
            if !self.zk.process.shared.lock().world.env.fall_back(self.id()) {
                newest.new_lasting_session().await?;
            }
        }
    }

    /// Whether every server refuses this process for having seen a later zxid, as after a restore.
    pub fn is_ahead_of_the_ensemble(&self) -> bool {
        self.zk.process.shared.lock().world.pending(self.id()) == Some(zksim_models::history::Pending::LaterZxid)
    }

    /// How often this process has lost a connection, or `None` while it lacks one.
    pub fn disconnects(&self) -> Option<u64> {
        self.zk.process.shared.lock().world.env.tap[self.id()].disconnects()
    }

    /// How often any client has lost a connection.
    pub fn disconnects_of_all(&self) -> u64 {
        self.zk.process.shared.lock().world.env.tap.disconnects
    }

    /// The true time, whatever the process's clock says.
    pub fn time(&self) -> Time {
        self.zk.process.shared.lock().world.now()
    }

    /// Whether any event of the run so far passes `test`, which is given the newest first and must not call the client.
    pub fn has_happened(&self, test: impl FnMut(&Event) -> bool) -> bool {
        self.zk.process.shared.lock().world.env.recorder.events.iter().rev().any(test)
    }

    /// Which client this is.
    pub fn id(&self) -> ClientId {
        self.zk.process()
    }

    /// What reports call it, such as "broker 3".
    pub fn name(&self) -> String {
        self.zk.process.shared.lock().world.env.recorder.roles.name(self.id())
    }

    /// Its number among those who play its role, from 0.
    pub fn number(&self) -> usize {
        let place = self.zk.process.shared.lock().world.env.recorder.roles.place(self.id());
        place.map_or(self.id().index(), |(_, number)| number)
    }

    /// How many clients play `role`.
    pub fn count_of(&self, role: &str) -> usize {
        let core = self.zk.process.shared.lock();
        core.world.env.recorder.roles.0.iter().find(|(name, _)| name == role).map_or(0, |(_, count)| *count)
    }

    /// How many clients run the workload.
    pub fn clients(&self) -> usize {
        self.clients
    }

    /// How often this client has been restarted after a crash.
    pub fn restarts(&self) -> u32 {
        self.restarts
    }

    /// The means to inject faults by hand, and to look at the ensemble.
    pub fn cluster(&self) -> Cluster {
        Cluster::new(self.clone())
    }

    /// A seeded number below `bound`, or 0 if `bound` is 0.
    pub fn random_below(&self, bound: u64) -> u64 {
        ((u128::from(self.zk.random()) * u128::from(bound)) >> 64) as u64
    }

    /// Writes to the history, for checkers and the story. What a story tells counts as progress, unless a service says it.
    pub fn note(&self, note: impl Note + Hash) {
        self.zk.process.if_alive(|core| {
            if note.shown() != Shown::IfCited {
                core.world.env.recorder.digest((self.id(), &note));
                if !core.director.is_service(self.id()) {
                    core.director.progress(core.world.now(), &core.world);
                }
            }
            core.world.note(self.id(), AnyNote::new(note));
        });
    }

    /// Adds a line to the story. The words follow the client's name.
    pub fn say(&self, words: impl Into<String>) {
        self.note(Remark::Says(words.into()));
    }

    /// Says that the workload is getting on, so that a long one is not taken for a hang.
    pub fn progress(&self) {
        self.zk.process.if_alive(|core| core.director.progress(core.world.now(), &core.world));
    }

    /// Waits on the process's clock. Unlike a recipe's own sleep, this is never taken for a hang.
    pub async fn sleep(&self, duration: Duration) {
        self.expect_silence(duration);
        self.zk.sleep(duration).await;
    }

    /// Says that the workload has a reason to do nothing for this long, unless this is a service.
    pub fn expect_silence(&self, duration: Duration) {
        self.zk.process.if_alive(|core| {
            if !core.director.is_service(self.id()) {
                core.director.progress(core.world.now() + duration, &core.world);
            }
        });
    }

    /// Sleeps for a seeded time up to `limit`.
    pub async fn sleep_up_to(&self, limit: Duration) {
        self.sleep(Duration::from_micros(self.random_below(limit.as_micros() as u64))).await;
    }

    /// Waits until every client has finished, is a service or waits here too, the fault plan is over, and all is at rest: the
    /// replicas agree, dead clients' sessions have expired, and no request, event or timer is pending.
    ///
    /// If a background task polls for ever, this returns between two polls once the run's patience is used up. Requests
    /// that go on with no timer between them fail the run then.
    pub fn settled(&self) -> impl Future<Output = ()> + Unpin + use<> {
        let seen = self.zk.process.shared.lock().director.settlings;
        Settled { zk: self.zk.clone(), seen, ticket: None }
    }

    /// Fails the run, and ends it at this instant.
    pub fn fail(&self, property: Property, summary: impl Into<String>) {
        let summary = summary.into();
        self.zk.process.if_alive(|core| {
            let (now, recorder) = (core.world.now(), &mut core.world.env.recorder);
            recorder.broken(now, property, Identity::of_message(&summary, &recorder.roles), summary);
        });
    }

    /// Fails the run, with the property `name`, unless `condition` holds.
    ///
    /// ```
    /// # fn check(actor: zksim_sim::Actor, leaders: Vec<u32>) {
    /// actor.always("at most one leads", (leaders.len() <= 1, &leaders));
    /// actor.always("nobody leads twice", zksim_sim::equal(leaders.iter().filter(|id| **id == 7).count(), 1));
    /// # }
    /// ```
    #[inline]
    pub fn always(&self, name: &str, condition: impl Condition) {
        self.check(name, condition.failure(), "");
    }

    /// Waits until the run has [settled](Actor::settled), and then fails it unless what `look` returns holds.
    ///
    /// A check during which a connection drops was not made at rest. That is counted as an excuse, and not failed.
    pub async fn eventually<C: Condition>(&self, name: &str, look: impl AsyncFnOnce() -> C) {
        self.settled().await;
        let disconnects = self.disconnects_of_all();
        let found = look().await.failure();
        if found.is_some() && self.disconnects_of_all() != disconnects {
            return self.note(Remark::Excused("a connection dropped during a check at rest"));
        }
        self.check(name, found, "with all healed and at rest, ");
    }

    /// Counts a condition that a campaign should meet at least once. One that it never meets is reported.
    pub fn sometimes(&self, name: impl Into<Cow<'static, str>>, is_met: bool) {
        self.note(Remark::Sometimes(name.into(), is_met));
    }

    fn check(&self, name: &str, found: Option<String>, when: &str) {
        self.zk.process.if_alive(|core| {
            let (now, recorder) = (core.world.now(), &mut core.world.env.recorder);
            recorder.count_assertion(name);
            if let Some(mut found) = found {
                if found.len() > MAX_FOUND_BYTES {
                    found.replace_range(found.floor_char_boundary(MAX_FOUND_BYTES).., "…");
                }
                recorder.failed_checker.get_or_insert(self.id());
                // The values differ from run to run of one bug, so they are no part of its identity.
                let summary = format!("{when}{} found {found}", recorder.roles.name(self.id()));
                recorder.broken(now, Property::Named(name.into()), Identity::of_kind(when), summary);
            }
        });
    }
}

struct Settled {
    zk: SimClient,
    seen: u64,
    ticket: Option<u64>,
}

impl Future for Settled {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { zk, seen, ticket } = self.get_mut();
        let has_settled = zk.process.if_alive(|core| {
            let has_settled = core.director.settlings > *seen;
            let next = (!has_settled).then(|| core.director.await_settling(zk.process(), cx.waker(), &mut core.world));
            if let Some(previous) = std::mem::replace(ticket, next) {
                core.director.stop_settling(zk.process(), previous, &mut core.world);
            }
            has_settled
        });
        if has_settled == Some(true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for Settled {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            self.zk.process.if_alive(|core| core.director.stop_settling(self.zk.process(), ticket, &mut core.world));
        }
    }
}
