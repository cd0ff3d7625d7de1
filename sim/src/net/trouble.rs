//! What active faults do to messages.

use std::time::Duration;
use zksim_models::history::{ClientId, FaultId, NodeId};

/// As a fault's target, it stands for every client.
pub(crate) const EVERY_CLIENT: ClientId = ClientId(u32::MAX);

/// Whether a fault aimed at `target` strikes `node`.
#[inline]
pub(crate) fn covers(target: NodeId, node: NodeId) -> bool {
    target == node || target == NodeId::Client(EVERY_CLIENT) && matches!(node, NodeId::Client(_))
}

/// The messages that a trouble touches.
#[derive(Debug)]
pub(crate) enum Route {
    Everywhere,
    /// Those that cross the edge of a group of nodes, in the given directions.
    Across {
        group: Vec<NodeId>,
        inbound: bool,
        outbound: bool,
        servers_only: bool,
    },
}

#[derive(Debug)]
pub(crate) enum Effect {
    /// Holds messages until the trouble ends, but for the next `passes`.
    Stall {
        passes: u32,
    },
    Delay(Duration),
}

#[derive(Debug)]
pub(crate) struct Trouble {
    pub fault: FaultId,
    pub effect: Effect,
    route: Route,
    has_fired: bool,
}

impl Trouble {
    pub fn new(fault: FaultId, route: Route, effect: Effect) -> Self {
        Self { fault, effect, route, has_fired: false }
    }

    pub(super) fn delay(&mut self, from: NodeId, to: NodeId, fired: &mut Vec<FaultId>) -> Duration {
        let Effect::Delay(extra) = self.effect else { return Duration::ZERO };
        if self.touches(from, to, fired) { extra } else { Duration::ZERO }
    }

    pub(super) fn holds(&mut self, from: NodeId, to: NodeId, fired: &mut Vec<FaultId>) -> bool {
        let Effect::Stall { passes } = self.effect else { return false };
        let touches = self.touches(from, to, fired);
        if touches {
            self.effect = Effect::Stall { passes: passes.saturating_sub(1) };
        }
        touches && passes == 0
    }

    pub fn stalls_either_way(&self, one: NodeId, other: NodeId) -> bool {
        matches!(self.effect, Effect::Stall { .. }) && (self.route.has(one, other) || self.route.has(other, one))
    }

    fn touches(&mut self, from: NodeId, to: NodeId, fired: &mut Vec<FaultId>) -> bool {
        let touches = self.route.has(from, to);
        if touches && !std::mem::replace(&mut self.has_fired, true) {
            fired.push(self.fault);
        }
        touches
    }
}

impl Route {
    fn has(&self, from: NodeId, to: NodeId) -> bool {
        match self {
            Self::Everywhere => true,
            Self::Across { servers_only: true, .. }
                if !matches!((from, to), (NodeId::Server(_), NodeId::Server(_))) =>
            {
                false
            }
            Self::Across { group, inbound, outbound, .. } => match (has(group, from), has(group, to)) {
                (false, true) => *inbound,
                (true, false) => *outbound,
                _ => false,
            },
        }
    }
}

fn has(group: &[NodeId], node: NodeId) -> bool {
    group.iter().any(|member| covers(*member, node))
}
