use super::Entry;
use crate::{Scenario, workload::Writes};
use std::time::Duration;
use zksim_sim::{Action, ClientPick, ClusterConfig, Fault, Moment, Placement, ServerPick};

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("bench/writes", "5 clients make 20 writes each through the followers of 3 servers", writes),
        Entry::new(
            "bench/failover",
            "5 clients take a fair lock 4 times each; a holder dies and the leader restarts",
            failover,
        ),
    ]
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

fn failover() -> Scenario {
    let second = Duration::from_secs(1);
    super::locks::fair().cluster(slow_links()).clients(5).rounds(4).hold(Duration::from_millis(20)).scripted_faults([
        Fault::on(Moment::Granted, 5, Action::Crash { server: ServerPick::Leader }, second),
        Fault::on(Moment::Granted, 10, Action::ClientCrash { client: ClientPick::Subject }, second),
    ])
}
