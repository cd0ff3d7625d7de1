//! Free-form tests of code on tokio.

use super::{EPHEMERAL, SECOND, connect, failure};
use tokio::{sync::watch, time::sleep};
use zksim::{Campaign, Engine, Protocol, Scenario, equal};

#[test]
fn a_seed_decides_select_and_the_order_of_watches_and_sets() {
    let scenario = Scenario::script(async |actor| {
        let (sender, receiver) = watch::channel(());
        let waiters = [0, 1, 2, 3].map(|number| {
            let (mut receiver, actor) = (receiver.clone(), actor.clone());
            tokio::spawn(async move { receiver.changed().await.map(|()| actor.say(format!("{number} wakes"))) })
        });
        sleep(SECOND).await;
        sender.send(())?;
        for waiter in waiters {
            waiter.await??;
        }
        let is_first = tokio::select! { () = async {} => true, () = async {} => false };
        actor.say(format!("{is_first} {:?}", std::collections::HashSet::<u8>::from_iter(0..8)));
        actor.sometimes("the second branch is taken", !is_first);
        actor.always("it ends", true);
        Ok(())
    });
    let run = || Campaign::new(0, 50).run(&scenario.clone().with_sockets()).unwrap().summary;
    let summary = run();
    assert_eq!((&summary.failure, summary.trace_hash), (&None, run().trace_hash));
    assert_eq!(summary.unmet().count(), 0);
}

#[test]
fn rest_waits_for_a_task_that_sleeps_on_tokio() {
    let scenario = Scenario::script(async |actor| {
        let client = connect(actor.process()).await?;
        let late = client.clone();
        tokio::spawn(async move {
            sleep(30 * SECOND).await;
            late.create("/late", b"", &EPHEMERAL).await
        });
        actor.eventually("it is made", async || matches!(client.check_stat("/late").await, Ok(Some(_)))).await;
        Ok(())
    });
    scenario.with_sockets().check_seeds(10);
}

#[test]
fn a_member_that_does_not_rejoin_is_missed() {
    let protocol = Protocol::sharing(|| ())
        .service("member", 1..=2, async |actor, _| {
            let Ok(client) = connect(actor.process()).await else { return Ok(()) };
            _ = client.create(&format!("/member-{}", actor.number()), b"", &EPHEMERAL).await;
            std::future::pending().await
        })
        .role("admin", 1..=1, async |actor, _| {
            actor.sleep(10 * SECOND).await;
            let look = async || -> zksim::Fallible<_> {
                let children = connect(actor.process()).await?.list_children("/").await?;
                Ok(equal(children.len() - 1, actor.count_of("member")))
            };
            actor.eventually("every member is listed", look).await;
            Ok(())
        });
    let scenario = Scenario::new(protocol).with_sockets();
    scenario.clone().scripted_faults([]).check_seeds(10);
    let found = failure(&scenario, 100);
    assert_eq!((&*found.property.to_string(), found.faults), ("every member is listed", 1));
}

#[test]
fn the_built_in_engine_is_refused() {
    let scenario = Scenario::script(async |_| Ok(())).with_sockets().on(Engine::Builtin);
    assert!(Campaign::new(0, 1).run(&scenario).unwrap_err().to_string().contains("must be madsim"));
}
