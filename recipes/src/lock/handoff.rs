use super::{Guard, Lock, fair::CURATOR_LABEL};
use crate::{
    Error, Result, Wait,
    parts::{COUNTER_LIMIT, Ephemeral, Place, Tag, checked_path, rank, retry, watch_ahead},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use sha1::{Digest, Sha1};
use zksim_models::{self as zk, Acl, Acls, Client, CreateMode, EventType, NodePath, Permissions, Session, Zxid};

const PREFIX: &str = "h-";

/// A fair lock whose holder hands it to the next in line, so that under contention nobody lists the line.
///
/// It has the guarantees of [`FairLock`](super::FairLock). A contended acquire costs three requests and a few
/// hundred reply bytes, however long the line. An uncontended one costs four.
///
/// A waiter watches the ticket just below its own. The holder releases with one transaction that writes to its own
/// node, checks that the next ticket exists, and deletes its own node. So a write to the node ahead is a grant, and
/// any other event makes the waiter list the line. An ACL lets only a node's creator write to it; a superuser, or a
/// server that skips ACL checks, can get round that and so grant the lock too early.
///
/// ```
/// # use zksim_recipes::{Client, HandoffLock, Lock, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let lock = HandoffLock::new(&client, "/locks/hot").await?;
/// for _ in 0..3 {
///     lock.acquire().await?.release().await?;
/// }
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct HandoffLock<C> {
    client: C,
    path: NodePath,
    acls: Acls,
}

impl<C: Client> HandoffLock<C> {
    /// The lock at `path`. This adds a `digest` login with a random password to the session, so make one lock a
    /// session, and the others with [`HandoffLock::at`].
    pub async fn new(client: &C, path: &str) -> Result<Self> {
        let path = checked_path(path)?;
        let login = format!("handoff:{}{}", Tag::new(client), Tag::new(client));
        retry(client, || client.auth("digest", login.as_bytes())).await?;
        let id = format!("handoff:{}", BASE64_STANDARD.encode(Sha1::digest(login)));
        let acls = vec![Acl::anyone(Permissions::READ), Acl::new(Permissions::WRITE, "digest", &id)].into();
        Ok(Self { client: client.clone(), path, acls })
    }

    /// The lock at another path, with the same login.
    pub fn at(&self, path: &str) -> Result<Self> {
        Ok(Self { path: checked_path(path)?, ..self.clone() })
    }

    fn ticket_path(&self, ticket: u64) -> NodePath {
        self.path.child(&format!("{PREFIX}{ticket:010}"))
    }

    /// Waits on the ticket below. Returns the session of the grant, or `None` if only a listing can tell.
    async fn handed_over(&self, ticket: u64, czxid: Zxid) -> Result<Option<Session>> {
        let (client, ahead) = (&self.client, self.ticket_path(ticket - 1));
        let session = client.connected().await?;
        let Some(watcher) = watch_ahead(client, &ahead, czxid).await? else { return Ok(None) };
        // After a reconnect, a node that was deleted and created again also looks written to.
        let written = watcher.await.event_type == EventType::NodeDataChanged;
        Ok((written && client.session() == session).then_some(session))
    }

    /// Waits with the place given. Fails with `NodeExists` if its name is taken, as at the counter's limit.
    async fn contend_with(&self, mut place: Place<C>, wait: Wait) -> Result<Option<Guard<C>>> {
        let (mut path, mut czxid) = place.node.create().await?.ok_or(zk::Error::NodeExists)?;
        let mut may_be_next = wait == Wait::Yes;
        let (session, anyone_behind) = loop {
            place.node.verify_on_drop = wait == Wait::Yes;
            if let Some(ticket @ 1..) = ticket(&path).filter(|_| may_be_next)
                && let Some(session) = self.handed_over(ticket, czxid).await?
            {
                break (session, true);
            }
            let standing = place.look().await?;
            (path, czxid) = (standing.path, standing.czxid);
            let ahead = match standing.ahead.last() {
                None => break (standing.session, standing.anyone_behind),
                Some(_) if wait == Wait::No => return Ok(None),
                Some(name) => self.path.child(name),
            };
            may_be_next = ticket(&ahead).is_some_and(|below| Some(below + 1) == ticket(&path));
            if !may_be_next && let Some(watcher) = watch_ahead(&self.client, &ahead, czxid).await? {
                watcher.await;
            }
        };
        place.node.verify_on_drop = false;
        if let Some(ticket) = ticket(&path).filter(|_| anyone_behind) {
            place.node.bequeath(self.ticket_path(ticket + 1));
        }
        Ok(Some(Guard::new(place.node, path, czxid, session)))
    }
}

/// The number of a node that takes part in handovers.
fn ticket(path: &NodePath) -> Option<u64> {
    rank(path.name().strip_prefix(PREFIX).filter(|digits| digits.len() == 10)?).filter(|rank| *rank < COUNTER_LIMIT)
}

impl<C: Client> Lock for HandoffLock<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    async fn contend(&self, wait: Wait) -> Result<Option<Guard<C>>> {
        let (client, tag) = (&self.client, Tag::new(&self.client));
        let node = Ephemeral::new(client, self.path.child(PREFIX), tag.as_bytes(), CreateMode::EphemeralSequential);
        match self.contend_with(Place::untagged(&self.path, node.with_acls(self.acls.clone())), wait).await {
            Err(Error::ZooKeeper(zk::Error::NodeExists)) => {
                Box::pin(self.contend_with(Place::new(client, &self.path, CURATOR_LABEL, b""), wait)).await
            }
            outcome => outcome,
        }
    }
}
