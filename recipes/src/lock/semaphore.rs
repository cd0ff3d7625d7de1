use super::{
    Contender, Guard, Lock,
    contenders::{Mark, contenders, unmarked},
    lock_path,
};
use crate::{
    Error, Result, Wait,
    parts::{Place, found, retry, within},
};
use std::time::Duration;
use zksim_models::{Client, NodePath};

/// A lock that up to a fixed number of clients hold at once.
///
/// Contenders stand in line, and the first `permits` of them hold a lease. Only the first waiter watches the line,
/// and each other waiter watches the one ahead, so a release wakes one client, and in a race at most `permits`
/// more. All users of a path must give the same number of permits; one who finds another number ahead gets
/// [`Error::Incompatible`].
///
/// ```
/// # use zksim_recipes::{Client, Lock, Result, Semaphore};
/// # async fn example(client: impl Client) -> Result<()> {
/// let downloads = Semaphore::new(&client, "/limits/downloads", 2)?;
/// let _leases = (downloads.acquire().await?, downloads.acquire().await?);
/// assert!(downloads.try_acquire().await?.is_none());
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct Semaphore<C> {
    client: C,
    path: NodePath,
    permits: usize,
    label: String,
    data: Vec<u8>,
}

impl<C: Client> Semaphore<C> {
    /// The semaphore at `path`. `permits` must not be zero.
    pub fn new(client: &C, path: &str, permits: usize) -> Result<Self> {
        if permits == 0 {
            return Err(Error::InvalidArgument("a semaphore needs at least one permit"));
        }
        Ok(Self {
            client: client.clone(),
            path: lock_path(client, path)?,
            permits,
            label: format!("-of{permits}-"),
            data: Vec::new(),
        })
    }

    /// As [`FairLock::with_name`](super::FairLock::with_name).
    pub fn with_name(self, name: &[u8]) -> Result<Self> {
        unmarked(name).map(|data| Self { data, ..self })
    }

    /// The holders, and then the waiters in order.
    pub async fn contenders(&self) -> Result<Vec<Contender>> {
        contenders(&self.client, &self.path).await
    }

    /// Waits for `leases` leases, from 1 to the number of permits. They come all at once, so two such callers cannot
    /// deadlock with a part each. The guard releases them all.
    pub async fn acquire_several(&self, leases: usize) -> Result<Guard<C>> {
        Ok(self.contend_for(leases, Wait::Yes).await?.expect("a contender that waits is not refused"))
    }

    /// As [`Semaphore::acquire_several`], for at most `limit`.
    pub async fn acquire_several_timeout(&self, leases: usize, limit: Duration) -> Result<Option<Guard<C>>> {
        within(&self.client, limit, self.contend_for(leases, Wait::Yes)).await
    }

    /// How many leases the node of this name stands for.
    fn leases_of(&self, name: &str) -> Result<usize> {
        let count = name.split_once(&self.label).map(|(_, rest)| rest.split_once("x-"));
        let leases = count.and_then(|count| count.map_or(Some(1), |(count, _)| count.parse().ok()));
        leases.ok_or_else(|| Error::Incompatible(self.path.child(name), "was made with another number of permits"))
    }

    async fn contend_for(&self, leases: usize, wait: Wait) -> Result<Option<Guard<C>>> {
        if !(1..=self.permits).contains(&leases) {
            return Err(Error::InvalidArgument("the leases must be from 1 to the number of permits"));
        }
        let client = &self.client;
        let label = if leases == 1 { self.label.clone() } else { format!("{}{leases}x-", self.label) };
        let mut place = Place::new(client, &self.path, &label, &self.data);
        loop {
            let standing = place.look().await?;
            let ahead = &standing.ahead;
            let wanted_ahead = ahead.iter().map(|name| self.leases_of(name)).sum::<Result<usize>>()?;
            if wanted_ahead + leases <= self.permits {
                let served = Mark::Served.after(&self.data);
                let told = !standing.anyone_behind
                    || found(retry(client, || client.set_data(&standing.path, &served, None)).await)?.is_some();
                if told && client.session() == standing.session {
                    return Ok(Some(Guard::new(place.node, standing.path, standing.czxid, standing.session)));
                }
            } else if wait == Wait::No {
                return Ok(None);
            } else if wanted_ahead <= self.permits {
                self.until_a_holder_leaves(ahead).await?;
            } else {
                self.until_served(&self.path.child(&ahead[ahead.len() - 1])).await?;
            }
        }
    }

    /// Waits until one of `ahead`, who all hold, may have left.
    async fn until_a_holder_leaves(&self, ahead: &[String]) -> Result<()> {
        let client = &self.client;
        if let Some((mut names, watcher)) = found(retry(client, || client.list_and_watch_children(&self.path)).await)? {
            names.sort_unstable();
            if ahead.iter().all(|holder| names.binary_search(holder).is_ok()) {
                watcher.await;
            }
        }
        Ok(())
    }

    /// Waits until a waiter has left, or has written to its node to say that it holds.
    async fn until_served(&self, waiter: &NodePath) -> Result<()> {
        let client = &self.client;
        if let Some((data, _, watcher)) = found(retry(client, || client.get_and_watch_data(waiter)).await)?
            && !Mark::Served.is_on(&data)
        {
            watcher.await;
        }
        Ok(())
    }
}

impl<C: Client> Lock for Semaphore<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    async fn contend(&self, wait: Wait) -> Result<Option<Guard<C>>> {
        self.contend_for(1, wait).await
    }
}
