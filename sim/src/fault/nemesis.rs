//! Carries out a fault plan.

use super::{Fault, FaultPlan, Moment, Trigger};
use crate::{World, net::Due};
use std::time::Duration;
use zksim_models::history::{ClientId, EventKind, FaultId, Time};

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// It waits for the workload to start, or for the fault before it.
    Dormant,
    /// It waits for this many more of its moments, of this client or of any.
    Armed(u32, Option<ClientId>),
    Due(Time, Option<ClientId>),
    Active(FaultId, Time),
    Over {
        fired: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Nemesis {
    faults: Vec<(Fault, Stage)>,
    last_lift: Time,
    has_healed: bool,
    /// How many faults of the plan have begun.
    pub injected: usize,
}

impl Nemesis {
    pub fn new(plan: FaultPlan) -> Self {
        Self {
            faults: plan.into_iter().map(|fault| (fault, Stage::Dormant)).collect(),
            last_lift: Time(0),
            has_healed: false,
            injected: 0,
        }
    }

    pub fn start(&mut self, world: &mut World) {
        for (position, (fault, stage)) in self.faults.iter_mut().enumerate() {
            *stage = match fault.when {
                when if when.follows() && position > 0 => continue,
                Trigger::At(wait) | Trigger::After(wait) => due(world.now() + wait, None, world),
                Trigger::On { nth, .. } | Trigger::Then { nth, .. } => Stage::Armed(nth, None),
            };
        }
        self.poll(world);
    }

    /// Counts the moments that have come, and begins and lifts whatever is due.
    pub fn poll(&mut self, world: &mut World) {
        let now = world.now();
        let mut moments = std::mem::take(&mut world.env.recorder.moments);
        for (seen, subject) in moments.drain(..) {
            for (fault, stage) in &mut self.faults {
                let Stage::Armed(left, whose) = *stage else { continue };
                // An election is nobody's moment, and so everybody's.
                if let Some((moment, delay)) = aim(fault.when)
                    && moment == seen
                    && whose.zip(subject).is_none_or(|(whose, subject)| whose == subject)
                {
                    *stage = if left > 1 {
                        Stage::Armed(left - 1, whose)
                    } else {
                        due(now + delay, subject.or(whose), world)
                    };
                }
            }
        }
        world.env.recorder.moments = moments;
        let (mut awaited, mut just_began) = (0, None);
        for (fault, stage) in &mut self.faults {
            match (fault.when, just_began.take()) {
                (Trigger::After(delay), subject @ Some(_)) => *stage = due(now + delay, subject, world),
                (Trigger::Then { nth, .. }, subject @ Some(_)) => *stage = Stage::Armed(nth, subject),
                _ => {}
            }
            if let Stage::Due(at, subject) = *stage
                && at <= now
            {
                let (id, client) = world.inject_about(&fault.action, subject);
                self.injected += 1;
                let until = if fault.action.is_instant() { now } else { now + fault.lasts };
                world.env.net.agenda.add(until, Due::Driver);
                (*stage, just_began) = (Stage::Active(id, until), Some(client));
            }
            match (*stage, fault.when) {
                (Stage::Active(id, until), _) if until <= now => {
                    (*stage, self.last_lift) = (Stage::Over { fired: world.lift(id) }, now)
                }
                (Stage::Armed(..), when) if let Some((moment, _)) = aim(when) => awaited |= moment.bit(),
                _ => {}
            }
        }
        world.env.recorder.awaited = awaited;
    }

    /// When a fault was last lifted, if none of the plan is in place or bound to come.
    pub fn calm_since(&self) -> Option<Time> {
        let is_pending = |(_, stage): &(Fault, Stage)| matches!(stage, Stage::Due(..) | Stage::Active(..));
        (!self.faults.iter().any(is_pending)).then_some(self.last_lift)
    }

    /// Lifts every fault, and gives up those that have not begun.
    pub fn heal(&mut self, world: &mut World) {
        for (_, stage) in &mut self.faults {
            match *stage {
                Stage::Over { .. } => {}
                Stage::Active(id, _) => (*stage, self.last_lift) = (Stage::Over { fired: world.lift(id) }, world.now()),
                _ => *stage = Stage::Over { fired: false },
            }
        }
        world.heal();
        world.env.recorder.awaited = 0;
        if !std::mem::replace(&mut self.has_healed, true) {
            world.env.record(EventKind::Healed);
        }
    }

    /// The positions of the faults that have made no difference.
    pub fn idle_faults(&self, world: &World) -> Vec<usize> {
        let has_fired = |stage: &Stage| match stage {
            Stage::Over { fired } => *fired,
            Stage::Active(id, _) => world.active.get(id).is_some_and(|active| active.has_fired),
            _ => false,
        };
        (0..self.faults.len()).filter(|position| !has_fired(&self.faults[*position].1)).collect()
    }
}

/// The moment that a trigger counts, and how long after it the fault strikes.
fn aim(when: Trigger) -> Option<(Moment, Duration)> {
    match when {
        Trigger::On { moment, delay, .. } => Some((moment, delay)),
        Trigger::Then { moment, .. } => Some((moment, Duration::ZERO)),
        Trigger::At(_) | Trigger::After(_) => None,
    }
}

fn due(at: Time, subject: Option<ClientId>, world: &mut World) -> Stage {
    world.env.net.agenda.add(at, Due::Driver);
    Stage::Due(at, subject)
}
