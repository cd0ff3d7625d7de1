mod embedded;
mod scenarios;
mod tokio_code;
mod workarounds;

use std::time::Duration;
use zksim::{Campaign, Failure, Scenario, sim::Process};
use zookeeper_client::{Acls, Client, CreateMode, CreateOptions, Error};

const SECOND: Duration = Duration::from_secs(1);
const EPHEMERAL: CreateOptions = CreateMode::Ephemeral.with_acls(Acls::anyone_all());

async fn connect(process: &Process) -> Result<Client, Error> {
    Client::connector().with_session_timeout(process.session_timeout()).connect(&process.hosts()).await
}

#[track_caller]
fn failure(scenario: &Scenario, seeds: u64) -> Failure {
    let summary = Campaign::new(0, seeds).run(scenario).unwrap().summary;
    summary.failure.clone().unwrap_or_else(|| panic!("{summary}"))
}
