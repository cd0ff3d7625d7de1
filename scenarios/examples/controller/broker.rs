//! Brokers in the style of Kafka's. Each registers itself, and one of them is the controller, which gives every topic
//! a leader. This is production code: it knows nothing of the simulator.

use futures_lite::FutureExt;
use std::collections::BTreeMap;
use zksim_models::{Client, CreateMode, Token};
use zksim_recipes::{Error, Habits, Result, create_once, retry};

/// The broker that leads each topic.
pub type Leaders = BTreeMap<String, String>;

/// Runs a broker for ever. `elected` is told its epoch when it becomes the controller, and `None` when it resigns.
pub async fn run_broker(
    zk: impl Client,
    name: &str,
    elected: impl Fn(Option<Token>),
    publish: impl AsyncFn(Token, Leaders),
) -> Result<()> {
    // A controller rides out a short disconnect, and gives up its session when that has lasted half the timeout.
    let mut zk = Habits::NONE.giving_up_at(50).wrap(zk);
    loop {
        let session = async {
            claim(&zk, &format!("/brokers/{name}"), name).await?;
            let epoch = claim(&zk, "/controller", name).await?;
            elected(Some(epoch));
            add(&zk, "/topics").await?;
            loop {
                let (leaders, changed) = assign(&zk).await?;
                publish(epoch, leaders).await;
                changed.await;
            }
        };
        let outcome: Result<()> = session.await;
        elected(None);
        match outcome {
            Err(Error::SessionEnded) => zk = zk.new_session().await?,
            other => return other,
        }
    }
}

/// Waits until this session owns the ephemeral node at `path`. The broker's last session may still have it.
async fn claim(zk: &impl Client, path: &str, name: &str) -> Result<Token> {
    loop {
        if let Some((_, stat)) = create_once(zk, path, name.as_bytes(), CreateMode::Ephemeral).await? {
            return Ok(Token(stat.czxid.0));
        }
        if let (Some(_), changed) = retry(zk, || zk.check_and_watch_stat(path)).await? {
            changed.await;
        }
    }
}

/// Deals the topics out to the registered brokers. The future ends when either have changed.
pub async fn assign(zk: &impl Client) -> Result<(Leaders, impl Future<Output = ()>)> {
    let (mut brokers, of_brokers) = retry(zk, || zk.list_and_watch_children("/brokers")).await?;
    let (mut topics, of_topics) = retry(zk, || zk.list_and_watch_children("/topics")).await?;
    brokers.sort();
    topics.sort();
    Ok((topics.into_iter().zip(brokers.into_iter().cycle()).collect(), async { _ = of_brokers.or(of_topics).await }))
}

/// Adds a topic. It may be called again if it fails.
pub async fn add_topic(zk: &impl Client, name: &str) -> Result<()> {
    add(zk, &format!("/topics/{name}")).await
}

async fn add(zk: &impl Client, path: &str) -> Result<()> {
    // It does not matter who made the node, so a lost session is the only failure to report.
    match create_once(zk, path, b"", CreateMode::Persistent).await {
        Err(Error::OutcomeUnknown) => Err(Error::SessionEnded),
        created => created.map(drop),
    }
}
