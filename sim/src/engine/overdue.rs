//! Who is to blame when a run's patience has run out.

use super::{limits::Timekeeper, probe::Probe};
use crate::World;
use humantime::format_duration;
use std::time::Duration;
use zksim_models::{
    Map, NodePath, Set,
    check::{Identity, Property},
    history::{ClientId, Ending, Waiting},
};

/// How many long sleeps in a row, with no progress between, are waited for.
const MOST_SLEEPS: u32 = 10;
/// The longest sleep on an engine's own timer that is found.
const LONGEST_HIDDEN_SLEEP: Duration = Duration::from_secs(1800);

pub(super) fn never_started() -> Ending {
    Ending::OutOfBudget(
        "the ensemble and its clients never got started: the latency is too high for the timeouts".into(),
    )
}

/// The end of a run in which no client could have got on, whatever its code.
pub(super) fn blame_the_ensemble(world: &mut World, patience: Duration) -> Option<Ending> {
    if !world.active.is_empty() {
        let why = "a fault that the test injected still keeps a server from serving, so nothing could be waited for";
        return (!world.is_serving()).then(|| Ending::OutOfBudget(why.into()));
    }
    let config = &world.env.config;
    // A server also pauses for up to a few hundred milliseconds between its steps in an election.
    let is_slow =
        config.longest_round_trip() + Duration::from_secs(1) > config.sync_timeout().min(config.init_timeout());
    if !world.is_serving() && !is_slow {
        let breach = "the ensemble did not recover once all was healed";
        world.env.recorder.broken(world.now(), Property::Simulator, Identity::of_kind(breach), breach.into());
        return Some(Ending::Broken);
    }
    (!world.is_serving() || world.now() - world.env.recorder.last_timeout < patience / 2).then(|| {
        Ending::OutOfBudget(format!(
            "connections keep timing out with no fault in place: a message can take {}, which is too long for \
             session_timeout = {}, tick = {} and sync_limit = {}",
            format_duration(config.longest_delay()),
            format_duration(config.session_timeout),
            format_duration(config.tick),
            config.sync_limit,
        ))
    })
}

/// Declares `stuck` to be so, unless a client is only asleep. Then patience starts again when it wakes.
///
/// A client with a watch is not asleep: its timer would only hide an event that never came.
pub(super) fn blame_the_clients(
    world: &World,
    stuck: &[ClientId],
    timekeeper: &mut Timekeeper,
    probe: Option<&mut Probe>,
) -> Option<Ending> {
    let (processes, long, watches) = (&world.env.processes, timekeeper.patience / 4, watches(world));
    let is_busy = |it: &Waiting| world.now() - world.env.tap[it.client].asked_at < long;
    let stuck =
        stuck.iter().map(|client| waiting(world, *client, &watches)).map(|it| Waiting { busy: is_busy(&it), ..it });
    let stuck: Vec<_> = stuck.collect();
    if timekeeper.extensions < MOST_SLEEPS && !timekeeper.is_livelocked(world) {
        let unwatching = processes.ids().filter(|client| !watches.contains_key(client));
        if let Some(end) = unwatching.filter_map(|client| processes[client].long_sleep_ends(long)).min() {
            timekeeper.extend(end);
            return None;
        }
        if let Some(probe) = probe.filter(|probe| **probe != Probe::FoundNothing)
            && stuck.iter().any(|it| it.watches.is_empty() && it.pending.is_none())
        {
            *probe = Probe::Wanted(LONGEST_HIDDEN_SLEEP);
            return None;
        }
    }
    Some(Ending::Stuck(stuck))
}

type Watches<'a> = Map<ClientId, Set<&'a NodePath>>;

fn watches(world: &World) -> Watches<'_> {
    let mut watches = Watches::default();
    // Curator watches the ensemble's configuration for as long as it lives, and never waits for that.
    let own = world.watches().filter(|(_, path)| !path.is_within("/zookeeper"));
    own.for_each(|(client, path)| _ = watches.entry(client).or_default().insert(path));
    watches
}

fn waiting(world: &World, client: ClientId, watches: &Watches) -> Waiting {
    let last_path = world.env.tap[client].asked_about.clone();
    let mut watches: Vec<_> = watches.get(&client).into_iter().flatten().copied().cloned().collect();
    // The others may be left over from earlier waits.
    watches.sort_by_key(|path| Some(path) != last_path.as_ref());
    Waiting { client, watches, busy: false, last_path, pending: world.pending(client) }
}

/// What the live clients that `is_told` accepts wait for. It is also given whether the client has a watch.
pub(super) fn waits(world: &World, is_told: impl Fn(ClientId, bool) -> bool) -> Vec<Waiting> {
    let (processes, watches) = (&world.env.processes, watches(world));
    let told = processes.ids().filter(|it| processes.alive(*it).is_some() && is_told(*it, watches.contains_key(it)));
    told.map(|client| waiting(world, client, &watches)).collect()
}
