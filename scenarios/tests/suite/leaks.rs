//! `no-orphans` judges all that a process can leave behind. `checkers.rs` has ephemeral nodes and watches.

use crate::{
    checkers::assert_breaks,
    doubles::{LockFlaw, SECOND, lock},
};
use zksim::{
    Client, CounterRecipe, CreateMode, Engine, Fallible, Property, RegistryRecipe, Scenario, SimClient,
    recipes::Counter,
    zk::{EventType, NodePath},
};

#[test]
fn a_session_that_is_never_closed_is_an_orphan() {
    assert_breaks(lock(LockFlaw::KeepsASessionAnAcquire).random_faults([]), Property::NoOrphans, "2 sessions open");
    lock(LockFlaw::DropsASessionAnAcquire).check_seeds(200);
}

#[test]
fn logins_and_persistent_nodes_must_not_pile_up() {
    assert_breaks(lock(LockFlaw::LogsInAnew), Property::NoOrphans, "added a login to one session in each of 3 calls");
    assert_breaks(lock(LockFlaw::LeavesPersistentNode), Property::NoOrphans, "left a persistent node behind in /");
}

/// Its record is a persistent node with a new name each time, so a crash leaves one for good.
struct Persistent(SimClient, Option<NodePath>);

impl RegistryRecipe for Persistent {
    async fn register(&mut self, record: &str) -> Fallible {
        _ = self.0.create("/registry", b"", CreateMode::Persistent).await;
        self.1 = Some(self.0.create("/registry/r-", record.as_bytes(), CreateMode::PersistentSequential).await?.0);
        Ok(())
    }

    async fn unregister(&mut self) -> Fallible {
        Ok(self.0.delete(&self.1.take().unwrap(), None).await?)
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        let mut records = Vec::new();
        for name in self.0.list_children("/registry").await? {
            records.push(self.0.get_data(&format!("/registry/{name}")).await?.0);
        }
        Ok(records)
    }
}

#[test]
fn a_record_that_outlives_its_registrant_is_an_orphan() {
    let scenario = Scenario::registry(async |zk, _, _| Ok(Persistent(zk, None)));
    assert_breaks(scenario.random_faults([zksim::FaultKind::ClientCrash]), Property::NoOrphans, "still holds item");
}

#[test]
fn dropping_the_last_handle_closes_a_session_whatever_else_is_kept() {
    for &engine in Engine::AVAILABLE {
        let script = Scenario::script(async |actor| {
            for other in [actor.zk().new_session().await?, actor.cluster().connect().await] {
                other.create("/mine", b"", CreateMode::Ephemeral).await?;
                let (copy, (_, watcher)) = (other.clone(), other.check_and_watch_stat("/never").await?);
                drop(other);
                actor.sleep(SECOND).await;
                assert!(actor.zk().check_stat("/mine").await?.is_some());
                drop(copy);
                assert_eq!(watcher.await.event_type, EventType::SessionEnded);
                actor.sleep(SECOND).await;
                assert_eq!(actor.zk().check_stat("/mine").await?, None);
            }
            Ok(())
        });
        script.on(engine).demand([Property::NoOrphans]).check_seeds(5);
    }
}

/// It works on a session of its own, and closes that a moment after it is dropped.
struct OwnSession(Counter<SimClient>, SimClient);

impl Drop for OwnSession {
    fn drop(&mut self) {
        let zk = self.1.clone();
        self.1.spawn(async move {
            zk.sleep(SECOND / 1000).await;
            zk.close().await;
        });
    }
}

impl CounterRecipe for OwnSession {
    async fn increment(&mut self) -> Fallible<Option<i64>> {
        Ok(Some(self.0.add(1).await?))
    }

    async fn get(&mut self) -> Fallible<i64> {
        Ok(self.0.get().await?)
    }
}

#[test]
fn a_new_recipe_is_not_given_a_session_that_the_last_one_opened() {
    let scenario = Scenario::counter(async |given, path| {
        given.sleep(SECOND / 100).await;
        given.sync("/").await?;
        let zk = given.new_session().await?;
        // As if the session that it was given had expired by itself.
        if given.random() % 2 == 0 {
            given.close().await;
        }

        Ok(OwnSession(Counter::new(&zk, path)?, zk))
    });
    scenario.random_faults([]).waive(Property::NoOrphans).check_seeds(50);
}
