//! The locks that are one ephemeral node with a fixed name.

use super::{Guard, Lock, lock_path};
use crate::{
    Error, Result, Wait,
    parts::{Ephemeral, Tag, until_changed},
};
use std::time::Duration;
use zksim_models::{Client, NodePath};

const NODE_NAME: &str = "lock";

/// A lock whose contenders try to create one node, again and again.
///
/// It is exclusive but not fair, and the lock stands idle between polls. It sets no watches. Each poll is one write.
///
/// ```
/// # use zksim_recipes::{Client, Lock, Result, SpinLock};
/// # async fn example(client: impl Client) -> Result<()> {
/// let lock = SpinLock::new(&client, "/locks/report")?.with_poll(std::time::Duration::from_millis(20))?;
/// if let Some(guard) = lock.try_acquire().await? {
///     guard.release().await?;
/// }
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct SpinLock<C> {
    client: C,
    node: NodePath,
    pauses: Pauses,
}

/// How long a contender that polls waits before each further try.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pauses {
    /// Zero if each is the longest.
    next: Duration,
    longest: Duration,
    jitter_percent: u32,
}

impl Pauses {
    fn take(&mut self, client: &impl Client) -> Duration {
        let pause = if self.next.is_zero() { self.longest } else { self.next.min(self.longest) };
        self.next = pause.saturating_mul(2);
        if self.jitter_percent == 0 {
            return pause;
        }
        let jitter = pause / 100 * self.jitter_percent;
        (pause - jitter).saturating_add((jitter / 512).saturating_mul((client.random() % 1024) as u32))
    }
}

impl<C: Client> SpinLock<C> {
    /// The lock at `path`, polled every 100 ms.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        let node = lock_path(client, path)?.child(NODE_NAME);
        let pauses = Pauses { next: Duration::ZERO, longest: Duration::from_millis(100), jitter_percent: 0 };
        Ok(Self { client: client.clone(), node, pauses })
    }

    /// Sets the pause between polls, which must not be zero.
    pub fn with_poll(self, poll: Duration) -> Result<Self> {
        if poll.is_zero() {
            return Err(Error::InvalidArgument("the pause between polls must not be zero"));
        }
        Ok(Self { pauses: Pauses { longest: poll, ..self.pauses }, ..self })
    }

    /// Makes the first pause of each acquire `first`, and doubles it up to the pause between polls. Zero turns that off.
    pub fn with_backoff(self, first: Duration) -> Self {
        Self { pauses: Pauses { next: first, ..self.pauses }, ..self }
    }

    /// Makes each pause up to `percent` shorter or longer, so that contenders do not poll in step.
    pub fn with_jitter(self, percent: u32) -> Result<Self> {
        if percent > 100 {
            return Err(Error::InvalidArgument("the jitter must be at most 100 percent"));
        }
        Ok(Self { pauses: Pauses { jitter_percent: percent, ..self.pauses }, ..self })
    }
}

impl<C: Client> Lock for SpinLock<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    fn contend(&self, wait: Wait) -> impl Future<Output = Result<Option<Guard<C>>>> + Send {
        race(&self.client, &self.node, b"", wait, Some(self.pauses))
    }
}

/// A lock whose contenders all watch one node, and race to create it when it goes.
///
/// It is exclusive but not fair. Each release wakes every waiter, and costs each of them two requests.
///
/// ```
/// # use zksim_recipes::{Client, HerdLock, Lock, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let guard = HerdLock::new(&client, "/locks/report")?.acquire().await?;
/// guard.release().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct HerdLock<C> {
    client: C,
    node: NodePath,
}

impl<C: Client> HerdLock<C> {
    /// The lock at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { client: client.clone(), node: lock_path(client, path)?.child(NODE_NAME) })
    }
}

impl<C: Client> Lock for HerdLock<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    fn contend(&self, wait: Wait) -> impl Future<Output = Result<Option<Guard<C>>>> + Send {
        race(&self.client, &self.node, b"", wait, None)
    }
}

/// Races to create `path`, with a tag and then `payload` as its data. A loser pauses, or else watches.
pub(crate) async fn race<C: Client>(
    client: &C,
    path: &NodePath,
    payload: &[u8],
    wait: Wait,
    mut pauses: Option<Pauses>,
) -> Result<Option<Guard<C>>> {
    let data = [Tag::new(client).as_bytes(), payload].concat();
    let mut node = Ephemeral::witnessed(client, path.clone(), &data);
    loop {
        let session = client.connected().await?;
        match (node.create().await?, &mut pauses) {
            (Some((path, czxid)), _) if client.session() == session => {
                return Ok(Some(Guard::new(node, path, czxid, session)));
            }
            (Some(_), _) => node.doubt(),
            (None, _) if wait == Wait::No => return Ok(None),
            (None, Some(pauses)) => client.sleep(pauses.take(client)).await,
            (None, None) => until_changed(client, path).await?,
        }
    }
}
