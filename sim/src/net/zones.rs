//! Servers and clients in places that are far apart.

use crate::ConfigError;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use zksim_models::history::NodeId;

const MAX_ZONES: usize = 16;
const MAX_SHARE: usize = 100_000;

/// A place with some of the servers and clients. A message between two zones takes both their delays more than usual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Zone {
    /// How many servers it has. The first zone has those with the highest numbers, and so the first leader.
    pub servers: usize,
    /// Its share of the clients: zones with 1 and 3 have a quarter and three quarters.
    pub clients: usize,
    /// How long a message takes to leave or to enter it.
    #[serde(with = "humantime_serde")]
    pub delay: Duration,
}

/// How many servers `zones` have, unless there are no zones.
pub fn servers_in(zones: &[Zone]) -> Option<usize> {
    zones.iter().map(|zone| zone.servers).reduce(usize::saturating_add)
}

/// The most that `zones` add to a message.
pub fn longest_zone_delay(zones: &[Zone]) -> Duration {
    let delays = || zones.iter().map(|zone| zone.delay);
    let pairs =
        delays().enumerate().flat_map(|(index, far)| delays().take(index).map(move |it| it.saturating_add(far)));
    pairs.take(MAX_ZONES * MAX_ZONES).max().unwrap_or_default()
}

pub(crate) fn validate(zones: &[Zone], servers: usize) -> Result<(), ConfigError> {
    let Some(placed) = servers_in(zones) else { return Ok(()) };
    let require = |holds, problem: &str| ConfigError::unless(holds, "zones", problem);
    require(zones.len() <= MAX_ZONES, "must number at most 16")?;
    require(matches!(placed, 1 | 3 | 5 | 7), &format!("must have 1, 3, 5 or 7 servers in all, and have {placed}"))?;
    require(placed == servers, &format!("have {placed} servers in all, and `servers` is {servers}"))?;
    require(zones.iter().any(|zone| zone.clients > 0), "must give one a share of the clients")?;
    require(zones.iter().all(|zone| zone.clients <= MAX_SHARE), "must have shares of at most 100000 clients")
}

/// What `zones` add to a message between two nodes.
pub(super) fn delay_between(zones: &[Zone], servers: usize, nodes: [NodeId; 2]) -> Duration {
    let place = |node| match node {
        NodeId::Server(server) => position(zones.iter().map(|zone| zone.servers), servers - 1 - server.index()),
        NodeId::Client(client) => {
            let shares = zones.iter().map(|zone| zone.clients);
            position(shares.clone(), client.index() % shares.sum::<usize>())
        }
    };
    let [from, to] = nodes.map(place);
    if from == to { Duration::ZERO } else { zones[from].delay + zones[to].delay }
}

/// Which of the groups of these sizes has the member with this number.
fn position(sizes: impl Iterator<Item = usize>, member: usize) -> usize {
    let mut before = 0;
    let is_earlier = |size: &usize| {
        before += size;
        before <= member
    };
    sizes.take_while(is_earlier).count()
}
