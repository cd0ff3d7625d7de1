//! What judges a lock, a semaphore or an election.

use crate::Demands;
use crate::check::{Checker, NoOrphans, TimeLimit};

mod fairness;
mod false_loss;
mod fencing;
mod fifo;
mod handovers;
mod herd;
mod leftovers;
mod line;
mod mutual_exclusion;

pub(super) use handovers::Handovers;
pub use herd::Herd;

/// A checker for each property of a lock that `permits` clients may hold at once.
pub fn checkers(permits: usize, demands: &Demands) -> Vec<Box<dyn Checker>> {
    let mut checkers: Vec<Box<dyn Checker>> = vec![
        Box::new(mutual_exclusion::MutualExclusion { permits, step_down: demands.step_down_within }),
        Box::new(fifo::Fifo { permits }),
        Box::new(Herd { max_wakeups: demands.max_wakeups }),
        Box::new(NoOrphans),
        Box::new(leftovers::NoNodeAnAttempt),
        Box::new(TimeLimit),
        Box::new(false_loss::NoFalseLoss),
    ];
    if permits == 1 {
        checkers.push(Box::new(fencing::Fencing));
        checkers.push(Box::new(fairness::Fairness { max_overtakes: demands.max_overtakes }));
    }
    checkers
}
