use super::{Guard, Lock, fair::CURATOR_LABEL, lock_path, login::Login};
use crate::{
    Error, Result, Wait,
    parts::{COUNTER_LIMIT, Ephemeral, Place, Tag, Writers, rank, watch_ahead},
};
use std::sync::Arc;
use zksim_models::{self as zk, Client, CreateMode, EventType, NodePath, Op, Session, Zxid};

const PREFIX: &str = "h-";
/// For a node that is created and deleted in one transaction.
const UNUSED_PREFIX: &str = "unused-";

/// A fair lock whose holder hands it to the next in line, so that under contention nobody lists the line.
///
/// It has the guarantees of [`FairLock`](super::FairLock). A contended acquire costs three requests and a few
/// hundred reply bytes, however long the line. An uncontended one costs four.
///
/// A waiter watches the ticket just below its own. The holder releases with one transaction that writes to its own
/// node, checks that the next ticket exists, and deletes its own node. So a write to the node ahead is a grant, and
/// any other event makes the waiter list the line. An ACL lets only a node's creator write to it; a superuser, or a
/// server that skips ACL checks, can get round that and so grant the lock too early. On a server that has `digest`
/// logins off, it works and costs as a `FairLock`, plus one request.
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
    login: Arc<Login>,
}

impl<C: Client> HandoffLock<C> {
    /// The lock at `path`. Its first acquire adds a `digest` login with a random password to the session, so make one
    /// lock a session, and the others with [`HandoffLock::at`].
    pub async fn new(client: &C, path: &str) -> Result<Self> {
        let path = lock_path(client, path)?;
        Ok(Self { client: client.clone(), path, login: Login::new(client).into() })
    }

    /// The lock at another path, with the same login.
    pub fn at(&self, path: &str) -> Result<Self> {
        Ok(Self { path: lock_path(&self.client, path)?, ..self.clone() })
    }

    fn ticket_path(&self, ticket: u64) -> NodePath {
        self.path.child(&format!("{PREFIX}{ticket:010}"))
    }

    /// Waits on the ticket below. Returns the session of the grant, or `None` if only a listing can tell.
    async fn handed_over(&self, ticket: u64, czxid: Zxid) -> Result<Option<Session>> {
        let (client, ahead) = (&self.client, self.ticket_path(ticket - 1));
        let session = client.connected().await?;
        let Some((_, watcher)) = watch_ahead(client, &ahead, czxid).await? else { return Ok(None) };
        // After a reconnect, a node that was deleted and created again also looks written to.
        let written = watcher.await.event_type == EventType::NodeDataChanged;
        Ok((written && client.session() == session).then_some(session))
    }

    /// Waits with the place given. Fails with `NodeExists` if its name is taken, as at the counter's limit.
    async fn contend_with(&self, mut place: Place<C>, wait: Wait) -> Result<Option<Guard<C>>> {
        let (mut path, mut czxid) = place.node.create().await?.ok_or(zk::Error::NodeExists)?;
        if !place.is_tagged() {
            self.login.has_created(&path, czxid);
            // A server that took the ticket's ACL has digest logins on. Any other would end the session.
            self.login.make(&self.client).await?;
        }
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
            self.login.has_created(&path, czxid);
            let ahead = match standing.ahead.last() {
                None => break (standing.session, standing.anyone_behind),
                Some(_) if wait == Wait::No => return Ok(None),
                Some(name) => self.path.child(name),
            };
            may_be_next = ticket(&ahead).is_some_and(|below| Some(below + 1) == ticket(&path));
            if !may_be_next && let Some((_, watcher)) = watch_ahead(&self.client, &ahead, czxid).await? {
                watcher.await;
            }
        };
        place.node.verify_on_drop = false;
        if place.is_tagged() {
            return Ok(Some(Guard::new(place.node, path, czxid, session)));
        }
        place.node.spare_if(self.login.holds(&path, czxid));
        self.plan_release(&mut place.node, &path, anyone_behind);
        Ok(Some(Guard::new(place.node, path, czxid, session).untagged()))
    }

    /// Each way to release starts with a write, which the ACL refuses if the name has passed to another's node.
    fn plan_release(&self, node: &mut Ephemeral<C>, path: &NodePath, anyone_behind: bool) {
        let (write, delete) = (Op::set_data(path, b"", None), Op::delete(path, None));
        let Some(ticket) = ticket(path) else {
            // Nobody takes a write to a node at the counter's limit for a grant.
            return node.remove_by(vec![write, delete]);
        };
        node.remove_by(vec![write.clone(), Op::check(&self.ticket_path(ticket + 1), None), delete.clone()]);
        // The first ticket had nobody to watch, which pays for the refusal of the above.
        if !anyone_behind && (1..COUNTER_LIMIT - 2).contains(&ticket) {
            // Drawing the next number proves that it was never a waiter's, so nobody takes the write for a grant.
            let (stem, acls) = (self.path.child(UNUSED_PREFIX), vec![self.login.entry.clone()].into());
            let draw = Op::Create {
                path: stem.clone(),
                data: b"".as_slice().into(),
                acls,
                mode: CreateMode::EphemeralSequential,
            };
            node.remove_by(vec![write, draw, Op::delete(&format!("{stem}{:010}", ticket + 1), None), delete]);
        }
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
        match self
            .contend_with(Place::untagged(&self.path, node.written_by(Writers::Only(self.login.entry.clone()))), wait)
            .await
        {
            Err(Error::ZooKeeper(zk::Error::NodeExists | zk::Error::InvalidAcl)) => {
                Box::pin(self.contend_with(Place::new(client, &self.path, CURATOR_LABEL, b""), wait)).await
            }
            outcome => outcome,
        }
    }
}
