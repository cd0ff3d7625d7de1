//! Which actors still have work, which wait for rest, and which have left tasks running.

use std::task::Waker;
use zksim_models::history::ClientId;

#[derive(Debug, Default)]
pub(super) struct ActorState {
    /// Whether it may run until the run ends.
    pub is_service: bool,
    pub is_finished: bool,
    pub restarts: u32,
    /// How many of the tasks that it spawned through its client are running.
    pub tasks: usize,
    /// Its tasks that wait for the run to settle.
    pub settling: Vec<(u64, Waker)>,
}

impl ActorState {
    /// Whether the run must wait for it before it can settle.
    pub fn is_working(&self) -> bool {
        !self.is_finished && !self.is_service && self.settling.is_empty()
    }

    /// Whether the run must wait for it before it can end.
    fn is_awaited(&self) -> bool {
        !self.is_finished && (!self.is_service || !self.settling.is_empty())
    }

    fn counts(&self) -> [usize; 4] {
        let unfinished = usize::from(!self.is_finished);
        [self.is_working().into(), self.is_awaited().into(), self.tasks + unfinished, unfinished]
    }
}

/// The actors, with totals that are kept up as they change, since the director asks for them at every look.
#[derive(Debug)]
pub(super) struct Actors {
    states: Vec<ActorState>,
    totals: [usize; 4],
}

impl Actors {
    pub fn new(count: usize) -> Self {
        Self { states: std::iter::repeat_with(ActorState::default).take(count).collect(), totals: [count; 4] }
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = ClientId> + use<> {
        (0..self.len() as u32).map(ClientId)
    }

    /// `None` for a process that a script started, which has no actor.
    pub fn get(&self, client: ClientId) -> Option<&ActorState> {
        self.states.get(client.index())
    }

    pub fn update(&mut self, client: ClientId, change: impl FnOnce(&mut ActorState)) {
        let Some(actor) = self.states.get_mut(client.index()) else { return };
        let before = actor.counts();
        change(actor);
        let after = actor.counts();
        self.totals = std::array::from_fn(|which| self.totals[which] + after[which] - before[which]);
    }

    pub fn working(&self) -> usize {
        self.totals[0]
    }

    pub fn awaited(&self) -> usize {
        self.totals[1]
    }

    pub fn unfinished(&self) -> usize {
        self.totals[3]
    }

    /// How many tasks are running, the actors' own included.
    pub fn tasks(&self) -> usize {
        self.totals[2]
    }
}
