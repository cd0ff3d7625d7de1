//! Draws chains: faults that follow each other on one client, each within a few steps of the last.
//!
//! Code is least tried where it recovers from a fault, and independent faults seldom land there.

use super::{Generator, faults::Target};
use rand::{RngExt, seq::IndexedRandom};
use std::time::Duration;
use zksim_models::history::FaultKind;
use zksim_sim::{Action, ClientPick, Fault, FaultPlan, Moment, ServerPick, Trigger};

const MOST_CHAINS: u32 = 16;
const MOST_LINKS: u32 = 5;
/// The most steps of the client from one link to the next.
const LONGEST_GAP: u32 = 6;
const STARTS: [Moment; 6] = [
    Moment::WriteSent,
    Moment::CreateSent,
    Moment::DeleteSent,
    Moment::ReadSent,
    Moment::WriteCommitted,
    Moment::Notified,
];

/// A reset is cheap and makes a client recover. Servers that are behind are what it must then cope with.
fn weight(kind: FaultKind, is_first: bool) -> u32 {
    let as_setting = if is_first { 4 } else { 1 };
    match kind {
        FaultKind::Reset => 40,
        FaultKind::Lag => 16 * as_setting,
        FaultKind::Partition | FaultKind::OneWayPartition => 8 * as_setting,
        _ if kind.destroys_data() => 12,
        FaultKind::LostReply => 4,
        FaultKind::Expiry | FaultKind::CutOff => 2,
        _ => 1,
    }
}

impl Generator<'_> {
    pub(super) fn chains(&mut self, kinds: &[FaultKind], target: &Target) -> FaultPlan {
        let mut plan = FaultPlan::new();
        for _ in 0..self.rng.random_range(1..=MOST_CHAINS) {
            let nth = self.rng.random_range(1..=target.operations);
            let mut when = Trigger::On { moment: self.pick(&STARTS), nth, delay: Duration::ZERO };
            for link in 0..self.rng.random_range(2..=MOST_LINKS) {
                let kind = *kinds.choose_weighted(&mut self.rng, |it| weight(*it, link == 0)).expect("there is a kind");
                let fault = self.link(kind, when, target);
                when = if fault.action.client().is_none() && self.rng.random() {
                    Trigger::After(Duration::ZERO)
                } else {
                    let [one, other] = [(); 2].map(|()| self.rng.random_range(1..=LONGEST_GAP));
                    Trigger::Then { moment: Moment::Step, nth: one.min(other) }
                };
                plan.push(fault);
            }
        }
        plan
    }

    fn link(&mut self, kind: FaultKind, when: Trigger, target: &Target) -> Fault {
        let (mut fault, tick) = (self.fault(&[kind], when, target), target.cluster.tick);
        match &mut fault.action {
            // A leader that hears late keeps writes in flight, which a client's next connection can overtake.
            Action::Lag { server, by } => {
                let other = self.pick(&[ServerPick::Host, ServerPick::Follower]);
                *server = if self.one_in(4) { other } else { ServerPick::Leader };
                *by = self.duration(tick / 4, 2 * tick);
            }
            Action::Partition { servers, .. } if self.rng.random() => servers[0] = ServerPick::Leader,
            action => action.client_mut().into_iter().for_each(|client| *client = ClientPick::Subject),
        }
        if kind != FaultKind::LostReply && self.rng.random() {
            fault.lasts = fault.lasts.min(2 * tick);
        }
        fault
    }
}
