//! A lock with a bug: a create whose reply is lost is made again, and the first node stays.

use std::time::Duration;
use tokio::{sync::oneshot, time::sleep};
use zookeeper_client::{Acls, Client, CreateMode, CreateOptions, Error, SessionState};

const PARENT: CreateOptions = CreateMode::Persistent.with_acls(Acls::anyone_all());
const PLACE: CreateOptions = CreateMode::EphemeralSequential.with_acls(Acls::anyone_all());
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub struct JobLock {
    client: Client,
    path: String,
}

/// Dropping it lets go.
pub struct Guard {
    _release: oneshot::Sender<()>,
}

async fn retry<T, F: Future<Output = Result<T, Error>>>(call: impl Fn() -> F) -> Result<T, Error> {
    loop {
        match call().await {
            Err(Error::ConnectionLoss | Error::Custom(_)) => sleep(RETRY_PAUSE).await,
            result => return result,
        }
    }
}

impl JobLock {
    pub async fn connect(hosts: &str, session_timeout: Duration, path: &str) -> Result<Self, Error> {
        let client = Client::connector().with_session_timeout(session_timeout).connect(hosts).await?;
        retry(|| client.mkdir(path, &PARENT)).await?;
        Ok(Self { client, path: path.into() })
    }

    pub async fn acquire(&self) -> Result<Guard, Error> {
        let Self { client, path } = self;
        let prefix = format!("{path}/job-");
        let name = format!("job-{}", retry(|| client.create(&prefix, b"", &PLACE)).await?.1);
        let guard = self.delete_on_drop(format!("{path}/{name}"));
        loop {
            let line = retry(|| client.list_children(path)).await?;
            let Some(ahead) = line.iter().filter(|other| **other < name).max() else { return Ok(guard) };
            let ahead = format!("{path}/{ahead}");
            if let (Some(_), watcher) = retry(|| client.check_and_watch_stat(&ahead)).await? {
                tokio::select! {
                    _ = watcher.changed() => {}
                    () = self.lost() => sleep(RETRY_PAUSE).await,
                }
            }
        }
    }

    /// Returns once the connection is down.
    pub async fn lost(&self) {
        let mut states = self.client.state_watcher();
        if states.state() == SessionState::SyncConnected {
            states.changed().await;
        }
    }

    fn delete_on_drop(&self, node: String) -> Guard {
        let (client, (release, released)) = (self.client.clone(), oneshot::channel());
        tokio::spawn(async move {
            _ = released.await;
            _ = retry(|| client.delete(&node, None)).await;
        });
        Guard { _release: release }
    }
}
