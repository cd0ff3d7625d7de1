//! Random faults for as long as there are clients: one plan after another, with time to recover in between.

use crate::{ClientPick, FaultPlan, Rng, Stream, Trigger, World, fault::Nemesis, net::Due};
use rand::seq::IndexedRandom;
use std::time::Duration;
use zksim_models::history::{ClientId, Time};

/// How many ticks pass between the last fault of one plan and the next plan.
const CALM_TICKS: u32 = 2;

/// Draws a plan for so many connected clients, of which the longest session timeout is given.
pub type DrawPlan = Box<dyn FnMut(usize, Duration) -> FaultPlan + Send>;

pub(super) struct Rounds {
    draw: DrawPlan,
    rng: Rng,
    /// The plan that is being carried out, and when it began.
    round: Option<(Nemesis, Time)>,
}

impl Rounds {
    pub fn new(draw: DrawPlan, seed: u64) -> Self {
        Self { draw, rng: Stream::Faults.of(seed), round: None }
    }

    /// Lets the plan react to what has just happened.
    pub fn poll(&mut self, world: &mut World) {
        if !std::mem::take(&mut world.env.recorder.has_news) && world.env.recorder.moments.is_empty() {
            return;
        }
        if let Some((nemesis, began)) = &mut self.round {
            nemesis.poll(world);
            let Some(calm_since) = nemesis.calm_since() else { return };
            let ends = calm_since.max(*began) + CALM_TICKS * world.env.config.tick;
            if world.now() < ends {
                return world.env.net.agenda.add(ends, Due::Driver);
            }
            (self.round, world.env.recorder.awaited) = (None, 0);
        }
        world.free_stranded_servers();
        self.begin(world);
    }

    fn begin(&mut self, world: &mut World) {
        let tap = &world.env.tap;
        let timeout = |client| Some((client, tap[client].sessions().find(|it| it.is_connected())?.timeout));
        let (clients, timeouts): (Vec<ClientId>, Vec<_>) = world.env.processes.ids().filter_map(timeout).unzip();
        let Some(longest) = timeouts.into_iter().max() else { return };
        let mut plan = (self.draw)(clients.len(), longest);
        // Nothing says who holds a lock, and a number may be that of a client that has gone.
        for fault in &mut plan {
            let has_subject = !matches!(fault.when, Trigger::At(_));
            if let Some(pick) = fault.action.client_mut().filter(|pick| **pick != ClientPick::Subject || !has_subject) {
                *pick = ClientPick::Number(clients.choose(&mut self.rng).expect("one is connected").0);
            }
        }
        let mut nemesis = Nemesis::new(plan);
        nemesis.start(world);
        self.round = Some((nemesis, world.now()));
        world.env.net.agenda.add(world.now(), Due::Driver);
    }
}
