//! `Client::lock` of `zookeeper-client`, with each kind of prefix.

use std::time::Duration;
use zksim::{
    Catalogue, Fallible, Load, LockRecipe, Property, Scenario, SimClient,
    search::Technique,
    sim::Process,
    workload::{LOCK_PATH, LockWorkload, NotOffered},
};
use zookeeper_client::{Acls, Client, CreateMode, LockOptions, LockPrefix, OwnedLockClient, SessionState};

type Prefix = fn() -> Result<LockPrefix<'static>, zookeeper_client::Error>;

pub fn catalogue() -> Catalogue {
    let curator: Prefix = || LockPrefix::new_curator(LOCK_PATH, "lock-");
    let shared: Prefix = || LockPrefix::new_shared("/lock/lock-");
    // A sequence counter near its limit would hide the other bugs.
    let [cancelled, plain, shared] = [scenario::<true>(curator), scenario::<false>(curator), scenario::<false>(shared)]
        .map(|scenario| scenario.without(Technique::OddStarts));
    let progress = || Some(Property::Progress);
    Catalogue::new()
        .with_expectation("zookeeper-client/lock", "Its lock, with Curator's names", progress(), plain)
        .with_expectation(
            "zookeeper-client/cancelled-lock",
            "The same, with calls that are dropped",
            progress(),
            cancelled,
        )
        .with_expectation("zookeeper-client/shared-prefix", "The same, with one prefix for all", progress(), shared)
        .with_expectation(
            "zookeeper-client/sequence-limit",
            "The same, at odd starts too",
            progress(),
            scenario::<false>(curator),
        )
}

fn scenario<const CANCELS: bool>(prefix: Prefix) -> Scenario {
    let open = async move |zk: SimClient, _: &Load| {
        let process = Process::of(&zk);
        let client =
            Client::connector().with_session_timeout(process.session_timeout()).connect(&process.hosts()).await?;
        process.keep(client.clone());
        Ok(Lock::<CANCELS> { client, prefix })
    };
    Scenario::new(LockWorkload::new(1, open)).with_sockets()
}

struct Lock<const CANCELS: bool> {
    client: Client,
    prefix: Prefix,
}

impl<const CANCELS: bool> LockRecipe for Lock<CANCELS> {
    type Guard = OwnedLockClient;

    const CLEANS_UP_ON_DROP: bool = CANCELS;
    const HAS_FENCED_WRITES: bool = true;

    async fn acquire(&self) -> Fallible<OwnedLockClient> {
        let parents = CreateMode::Container.with_acls(Acls::anyone_all());
        let options = LockOptions::new(Acls::anyone_all()).with_ancestor_options(parents)?;
        Ok(self.client.lock((self.prefix)()?, b"", options).await?.into_owned())
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<OwnedLockClient>> {
        CANCELS.then_some(()).ok_or(NotOffered)?;
        tokio::time::timeout(limit, self.acquire()).await.ok().transpose()
    }

    async fn lost(&self, _: &OwnedLockClient) {
        let mut states = self.client.state_watcher();
        if states.state() == SessionState::SyncConnected {
            states.changed().await;
        }
    }

    async fn release(&self, _: OwnedLockClient) -> Fallible {
        Ok(())
    }

    async fn write(&self, guard: &OwnedLockClient, path: &str, data: &[u8]) -> Fallible {
        Ok(guard.set_data(path, data, None).await.map(drop)?)
    }
}
