//! The loads that are timed.

mod writes;

use std::time::Duration;

use super::lock::scenarios::fair;
use crate::sim::Placement;
use crate::{Action, Catalogue, ClientPick, ClusterConfig, Connect, Fault, Moment, Scenario, ServerPick, SimClient};
use writes::Writes;

pub(super) fn catalogue() -> Catalogue {
    let about = "5 clients make 20 writes each through the followers of 3 servers";
    [Catalogue::new().with("bench/writes", about, writes()), failover::<SimClient>()].into_iter().collect()
}

fn slow_links() -> ClusterConfig {
    ClusterConfig {
        min_latency: Duration::from_millis(1),
        max_latency: Duration::from_millis(10),
        ..ClusterConfig::default()
    }
}

fn writes() -> Scenario {
    let cluster = ClusterConfig { placement: Placement::Followers, ..slow_links() };
    Scenario::new(Writes).cluster(cluster).clients(5).rounds(20).scripted_faults([])
}

pub(super) fn failover<C: Connect>() -> Catalogue {
    let second = Duration::from_secs(1);
    let scenario =
        fair::<C>().cluster(slow_links()).clients(5).rounds(4).hold(Duration::from_millis(20)).scripted_faults([
            Fault::on(Moment::Granted, 5, Action::Crash { server: ServerPick::Leader }, second),
            Fault::on(Moment::Granted, 10, Action::ClientCrash { client: ClientPick::Subject }, second),
        ]);
    let about = "5 clients take a fair lock 4 times each; a holder dies and the leader restarts";
    Catalogue::new().with("bench/failover", about, scenario)
}
