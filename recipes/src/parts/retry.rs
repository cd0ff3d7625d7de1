//! Calls that outlast a dropped connection.

use super::create_path;
use futures_lite::FutureExt;
use std::time::Duration;
use zksim_models::{Client, Error, Op, Result, Session, Stat};

/// Whether the call ended without an answer, though the session may live on.
pub(crate) fn is_loss(error: Error) -> bool {
    matches!(error, Error::ConnectionLoss | Error::SessionMoved)
}

/// How often in a row one request may lose its connection before a recipe gives up.
pub(crate) const MOST_LOSSES: u32 = 20;
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Whether the server turned the request down for now, being overloaded or read-only, and applied nothing.
pub(crate) fn is_deferral(error: Error) -> bool {
    matches!(error, Error::Throttled | Error::NotReadOnly)
}

/// Whether the same request may yet succeed.
pub(crate) fn is_passing(error: Error) -> bool {
    is_loss(error) || is_deferral(error)
}

/// The failed tries of one request.
#[derive(Debug, Default)]
pub(crate) struct Tries {
    losses: u32,
    pause: Duration,
}

impl Tries {
    /// Counts a [passing](is_passing) error, and lets an overloaded server rest. Too many losses are `ConnectionLoss`.
    pub async fn failed(&mut self, client: &impl Client, error: Error) -> Result<()> {
        tracing::debug!(session = %client.session().id, %error, "trying a request again");
        if is_deferral(error) {
            self.pause = (2 * self.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            Box::pin(client.sleep(self.pause)).await;
            return Ok(());
        }
        self.losses += 1;
        if self.losses < MOST_LOSSES { Ok(()) } else { Err(Error::ConnectionLoss) }
    }
}

/// Repeats a read, or a write that is harmless to repeat, until it is answered or the session ends.
///
/// It waits out dropped connections, throttling and read-only servers. After 20 drops in a row it fails with `ConnectionLoss`.
pub async fn retry<T, F: Future<Output = Result<T>>>(client: &impl Client, mut call: impl FnMut() -> F) -> Result<T> {
    let mut tries = Tries::default();
    loop {
        client.connected().await?;
        let error = match call().await {
            Err(error) if is_passing(error) => error,
            outcome => return outcome,
        };
        tries.failed(client, error).await?;
    }
}

/// Makes a missing node `None`.
pub(crate) fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::NoNode) => Ok(None),
        _ => outcome.map(Some),
    }
}

/// A node's data, if it exists.
pub(crate) async fn data(client: &impl Client, path: &str) -> Result<Option<(Vec<u8>, Stat)>> {
    found(retry(client, || client.get_data(path)).await)
}

/// The names of a node's children. A missing node has none.
pub(crate) async fn children(client: &impl Client, path: &str) -> Result<Vec<String>> {
    Ok(found(retry(client, || client.list_children(path)).await)?.unwrap_or_default())
}

/// Makes this session's later reads show everything that was committed before the call.
///
/// `sync` is not enough, because it succeeds on a leader that is cut off and out of date. A transaction needs a
/// quorum even if it changes nothing or is refused.
pub(crate) async fn catch_up(client: &impl Client, path: &str) -> Result<()> {
    retry(client, || {
        let outcome = client.multi(vec![Op::check(path, None)]);
        async {
            match outcome.await {
                Err(refusal) if !matches!(refusal.error, Error::NoNode | Error::NoAuth) => Err(refusal.error),
                _ => Ok(()),
            }
        }
    })
    .await
}

/// Lists a node's children, and gives a future that ends when they may have changed.
///
/// It creates a missing node, since listing that would set no watch.
pub(crate) async fn watch_children<C: Client>(
    client: &C,
    path: &str,
) -> Result<(Vec<String>, impl Future<Output = ()> + Send + use<C>)> {
    loop {
        let session = client.connected().await?;
        match found(retry(client, || client.list_and_watch_children(path)).await)? {
            Some((names, watcher)) => return Ok((names, fired_or_reconnected(client, session, watcher))),
            None => create_path(client, path).await?,
        }
    }
}

/// Once a parent's counter is at its limit, creates leave its `pzxid` alone, so a restored watch misses them.
pub(crate) fn fired_or_reconnected<C: Client, W: Future + Send>(
    client: &C,
    session: Session,
    watcher: W,
) -> impl Future<Output = ()> + Send + use<C, W> {
    let changed = client.session_changed(session);
    async { drop(watcher.await) }.or(async { _ = changed.await })
}

/// Waits until a node is written or gone, or the session ends. A node that is gone already is left unwatched.
pub(crate) async fn until_changed(client: &impl Client, path: &str) -> Result<()> {
    if let Some((_, _, watcher)) = found(retry(client, || client.get_and_watch_data(path)).await)? {
        watcher.await;
    }
    Ok(())
}

/// Runs a call for at most `limit`. `None` if the time runs out.
pub(crate) fn within<C: Client, T, E, F: Future<Output = Result<Option<T>, E>>>(
    client: &C,
    limit: Duration,
    call: F,
) -> impl Future<Output = Result<Option<T>, E>> + use<C, T, E, F> {
    // `Client::timeout` is not known to be `Send` in generic code.
    let expiry = client.sleep(limit);
    call.or(async {
        expiry.await;
        Ok(None)
    })
}
