//! Faults: what they are, how they are put in place, and how a plan of them is carried out.

mod action;
mod inject;
mod nemesis;
mod plan;
mod restore;
mod slow_task;
mod target;

pub use action::{Action, ClientPick, Direction, NodePick, ServerPick, WriteKind};
pub(crate) use inject::{Active, AwaitedReply, lose_reply_if_awaited};
pub(crate) use nemesis::Nemesis;
pub use plan::{Fault, FaultPlan, Moment, Trigger};
pub(crate) use slow_task::{SlowTasks, TaskKey};
