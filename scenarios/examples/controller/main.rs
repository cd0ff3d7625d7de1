//! The worked example of the testing guide: `cargo run --example controller -- run controller`.

mod broker;

use broker::{Leaders, add_topic, assign, run_broker};
use std::time::Duration;
use zksim::{Candidate, Catalogue, Client, Fallible, FencedStore, Property, Protocol, Scenario, StepDown, equal};

fn controller() -> Scenario {
    let protocol = Protocol::sharing(FencedStore::<Leaders>::default)
        .service("broker", 1..=4, async |actor, store| {
            let candidate = Candidate::new(&actor);
            let elected = |epoch: Option<_>| epoch.map_or_else(|| candidate.steps_down(), |it| candidate.leads(it));
            let publish = async |epoch, leaders| _ = store.write(&actor, epoch, leaders).await;
            Ok(run_broker(actor.zk().clone(), &actor.name(), elected, publish).await?)
        })
        .role("admin", 1..=2, async |actor, store| {
            actor.sleep_up_to(Duration::from_secs(20)).await;
            while add_topic(&actor.live_session().await?, &format!("topic-{}", actor.number())).await.is_err() {}
            let look = async || -> Fallible<_> {
                let zk = actor.live_session().await?;
                let found = (zk.list_children("/brokers").await?.len(), store.value());
                Ok(equal(found, (actor.count_of("broker"), Some(assign(&zk).await?.0))))
            };
            actor.eventually("all brokers are registered, and the store has each topic's leader", look).await;
            Ok(())
        });
    let demands = [Property::MutualExclusion, Property::Fencing];
    Scenario::new(protocol).demand(demands).step_down_within(StepDown::SessionTimeout)
}

fn main() -> std::process::ExitCode {
    zksim::cli::run(Catalogue::new().with("controller", "Brokers elect a controller", controller()))
}

#[test]
fn the_controller_keeps_its_promises() {
    controller().named("controller").check();
}
