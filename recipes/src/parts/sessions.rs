use crate::{Error, Result};
use futures_lite::future::Boxed;
use futures_util::lock::Mutex as Turnstile;
use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering::Relaxed},
};
use zksim_models::{self as zk, Client, SessionState};

/// A session, and then each of those that replace it when it expires.
///
/// Elections, caches and registrations carry on after an expiry. Given `&client`, each opens its own next session;
/// given clones of one `Sessions`, they share it. A session that was opened here is closed when the last clone goes.
/// One that its user closes is not replaced.
#[derive(Clone, Debug)]
pub struct Sessions<C: Client>(Arc<Shared<C>>);

#[derive(Debug)]
struct Shared<C: Client> {
    /// Whether the newest session was opened here, and is not the user's.
    is_renewed: AtomicBool,
    newest: Mutex<C>,
    /// The opening of the next session. It is kept here so that a cancelled call leaves no stray one.
    renewal: Turnstile<Option<Boxed<zk::Result<C>>>>,
}

impl<C: Client> From<&C> for Sessions<C> {
    fn from(client: &C) -> Self {
        let (is_renewed, newest) = (AtomicBool::new(false), Mutex::new(client.clone()));
        Self(Arc::new(Shared { is_renewed, newest, renewal: Turnstile::new(None) }))
    }
}

impl<C: Client> Sessions<C> {
    /// The newest session, whatever its state.
    pub fn newest(&self) -> C {
        self.0.newest().clone()
    }

    /// A session that is not known to have ended. It opens one if the newest has expired.
    pub async fn live(&self) -> Result<C> {
        let mut renewal = self.0.renewal.lock().await;
        loop {
            let client = self.newest();
            match client.session().state {
                SessionState::Expired => {
                    let next = renewal.get_or_insert_with(|| Box::pin(client.new_session())).await;
                    *renewal = None;
                    let next = next?;
                    tracing::info!(expired = %client.session().id, session = %next.session().id, "opened a new session");
                    *self.0.newest() = next;
                    self.0.is_renewed.store(true, Relaxed);
                }
                state if state.is_terminal() => return Err(Error::SessionEnded),
                _ => return Ok(client),
            }
        }
    }

    /// Runs `job`, and again on a new session each time that its session ends.
    pub(crate) async fn outlast<T, F: Future<Output = Result<T>>>(&self, mut job: impl FnMut(C) -> F) -> Result<T> {
        loop {
            let client = self.live().await?;
            match job(client.clone()).await {
                Err(Error::SessionEnded) => until_ended(&client).await,
                outcome => return outcome,
            }
        }
    }
}

/// A call can be told of an expiry a moment before the session's state shows it.
pub(crate) async fn until_ended(client: &impl Client) {
    let mut session = client.session();
    while !session.state.is_terminal() {
        session = client.session_changed(session).await;
    }
}

impl<C: Client> Shared<C> {
    fn newest(&self) -> MutexGuard<'_, C> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<C: Client> Drop for Shared<C> {
    fn drop(&mut self) {
        let client = self.newest();
        if self.is_renewed.load(Relaxed) && !client.session().state.is_terminal() {
            let closing = client.clone();
            client.spawn(async move {
                // A close that reaches no server would leave the session's nodes until it expires.
                if closing.connected().await.is_ok() {
                    closing.close().await;
                }
            });
        }
    }
}
