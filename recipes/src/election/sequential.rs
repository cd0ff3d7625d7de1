use super::Leadership;
use crate::{
    Result, Sessions, Wait,
    lock::{Access, take_turn},
    parts::{
        Place, catch_up, check_payload, checked_path, children, data, in_order, until_changed, watch_children, within,
    },
};
use std::time::Duration;
use zksim_models::{Client, NodePath};

/// An election in which the candidate who came first leads, and each of the others watches the one ahead.
///
/// There is one leader at a time, in the sense of [`Guard`](crate::Guard), and a leader's departure wakes one
/// candidate. A candidate keeps its place across dropped connections, and goes to the back after an expiry.
///
/// ```
/// # use zksim_recipes::{Client, Election, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let election = Election::new(&client, "/elections/scheduler", b"node-1")?;
/// let leadership = election.campaign().await?;
/// assert_eq!(election.leader().await?.as_deref(), Some(&b"node-1"[..]));
/// leadership.resign().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct Election<C: Client> {
    sessions: Sessions<C>,
    path: NodePath,
    name: Vec<u8>,
}

impl<C: Client> Election<C> {
    /// The election at `path`. Others see this candidate as `name`.
    pub fn new(sessions: impl Into<Sessions<C>>, path: &str, name: &[u8]) -> Result<Self> {
        check_payload(name)?;
        Ok(Self { sessions: sessions.into(), path: checked_path(path)?, name: name.into() })
    }

    /// Stands, and waits to lead. Dropping this call withdraws.
    pub async fn campaign(&self) -> Result<Leadership<C>> {
        Ok(self.stand().await?.expect("a candidate that waits is not refused"))
    }

    /// Stands for at most `limit`.
    pub async fn campaign_timeout(&self, limit: Duration) -> Result<Option<Leadership<C>>> {
        within(&self.sessions.newest(), limit, self.stand()).await
    }

    /// The name of the candidate who was first in line at some moment during this call.
    pub async fn leader(&self) -> Result<Option<Vec<u8>>> {
        let read = |client| async move {
            catch_up(&client, &self.path).await?;
            Ok(self.first(&client).await?.map(|(_, name)| name))
        };
        self.sessions.outlast(read).await
    }

    /// Waits until [`Election::leader`] differs from `seen`, and returns it.
    pub async fn leader_changed(&self, seen: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        let watch = |client| async move {
            catch_up(&client, &self.path).await?;
            loop {
                match self.first(&client).await? {
                    Some((path, name)) if Some(&*name) == seen => until_changed(&client, &path).await?,
                    None if seen.is_none() => {
                        let (names, changed) = watch_children(&client, &self.path).await?;
                        if in_order(&client, &self.path, names).await?.is_empty() {
                            changed.await;
                        }
                    }
                    leader => return Ok(leader.map(|(_, name)| name)),
                }
            }
        };
        self.sessions.outlast(watch).await
    }

    async fn stand(&self) -> Result<Option<Leadership<C>>> {
        let contest = |client| {
            take_turn(Place::new(&client, &self.path, "-n-", &self.name), &self.path, Wait::Yes, Access::Exclusive)
        };
        Leadership::win(&self.sessions, contest).await
    }

    async fn first(&self, client: &C) -> Result<Option<(NodePath, Vec<u8>)>> {
        loop {
            let line = in_order(client, &self.path, children(client, &self.path).await?).await?;
            let Some(path) = line.first().map(|name| self.path.child(name)) else { return Ok(None) };
            if let Some((name, _)) = data(client, &path).await? {
                return Ok(Some((path, name)));
            }
        }
    }
}
