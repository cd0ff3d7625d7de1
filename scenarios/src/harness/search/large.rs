//! Makes a run as large as its recipe says that it can be.

use crate::{Case, Scenario, workload::Growth};
use std::time::Duration;
use zksim_models::MAX_FRAME_BYTES;

/// One run in so many is large.
pub(super) const ODDS: u32 = 16;
/// In a smaller frame, what does not grow with the nodes would count for too much.
const SMALLEST_FRAME: usize = 32 * 1024;
const FEWEST_NODES: usize = 64;

/// Gives `case` the recipe's most nodes. To keep it short, the nodes and the frame limit are scaled down alike, unless the
/// scenario fixes that limit or brings a client whose own limits would stay as they are.
pub(super) fn enlarge(case: &mut Case, scenario: &Scenario, most_nodes: u32) {
    let (most, cluster) = (most_nodes as usize, &mut case.run.cluster);
    let has_own_limits = scenario.has_own_client || scenario.sockets.is_some();
    let nodes = if has_own_limits || scenario.definition.cluster.max_frame_bytes.is_some() {
        most
    } else {
        FEWEST_NODES.max((most * SMALLEST_FRAME).div_ceil(MAX_FRAME_BYTES)).min(most)
    };
    for bytes in [&mut cluster.max_frame_bytes, &mut cluster.set_watches_bytes] {
        *bytes = *bytes * nodes / most.max(1);
    }
    match scenario.workload.growth() {
        Growth::Clients if case.run.roles.is_empty() => case.run.clients = case.run.clients.max(nodes),
        _ => case.load.nodes = nodes as u32,
    }
    (case.load.rounds, case.load.think) = (1, Duration::ZERO);
    case.load.hold = case.load.hold.min(Duration::from_millis(20));
}
