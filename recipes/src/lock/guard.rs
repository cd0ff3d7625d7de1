use super::{contenders::REVOKE, deposal::Deposal};
use crate::{
    Error, Result, Token,
    parts::{COUNTER_LIMIT, Ephemeral, Tag, Tries, UNWATCHED_TIME, check_ops, is_deferral, is_loss, rank, retry},
};
use futures_lite::FutureExt;
use futures_util::lock::Mutex as Turnstile;
use std::time::Duration;
use zksim_models::{self as zk, Client, CreateMode, MultiError, NodePath, Op, Response, Session, Zxid};

/// A hold on a lock. Dropping it releases the lock in the background.
///
/// No ZooKeeper lock can stop a holder from outliving its session unawares, as when it is paused. So guard what
/// matters with [`Guard::multi`] inside ZooKeeper, and with [`Guard::token`] outside it.
#[derive(Debug)]
#[must_use = "dropping a guard releases its lock"]
pub struct Guard<C: Client> {
    node: Ephemeral<C>,
    path: NodePath,
    token: Token,
    granted_in: Session,
    deposal: Deposal,
    /// For a node whose name comes again when its parent is made anew.
    sibling: Option<Box<Turnstile<Sibling<C>>>>,
}

/// A node with a tag in its name, beside the holder's. The parent cannot be deleted without it.
#[derive(Debug)]
struct Sibling<C: Client> {
    node: Ephemeral<C>,
    /// Its path, once the holder's node was seen to be there after it.
    proven: Option<NodePath>,
}

impl<C: Client> Guard<C> {
    /// `granted_in` is the session as it was before the request that proved the grant.
    pub(crate) fn new(node: Ephemeral<C>, path: NodePath, czxid: Zxid, granted_in: Session) -> Self {
        tracing::debug!(%path, token = czxid.0, session = %granted_in.id, "granted");
        let deposal = Deposal::watch(node.client(), path.clone(), czxid, granted_in, UNWATCHED_TIME);
        Self { node, path, token: Token(czxid.0), granted_in, deposal, sibling: None }
    }

    /// Watches the holder's node from now on.
    pub(crate) fn watched_at_once(mut self) -> Self {
        self.deposal =
            Deposal::watch(self.node.client(), self.path.clone(), Zxid(self.token.0), self.granted_in, Duration::ZERO);
        self
    }

    /// Says that the node has no tag in its name and no witness.
    pub(crate) fn untagged(mut self) -> Self {
        let client = self.node.client();
        let path = NodePath::from(self.path.parent()).child(&format!("{}-holds", Tag::new(client)));
        let node = Ephemeral::tagged(client, path, b"", CreateMode::Ephemeral);
        self.sibling = Some(Box::new(Turnstile::new(Sibling { node, proven: None })));
        self
    }

    /// A number that is higher than that of every earlier holder whom this one excludes.
    ///
    /// Send it with each write to an outside store, and have the store refuse any but the highest so far.
    pub fn token(&self) -> Token {
        self.token
    }

    /// The holder's node.
    pub fn path(&self) -> &NodePath {
        &self.path
    }

    /// Whether another client may have the lock by now: the connection that granted it has dropped, or someone has
    /// deleted the holder's node. A lock notices a delete once it has been held for a second, and an election at once.
    ///
    /// This is final, even if the session comes back: release the guard and acquire again.
    pub fn is_lost(&self) -> bool {
        self.node.client().session() != self.granted_in || self.deposal.has_happened()
    }

    /// Waits until [`Guard::is_lost`].
    pub fn lost(&self) -> impl Future<Output = ()> + Send + 'static + use<C> {
        let changed = self.node.client().session_changed(self.granted_in);
        self.deposal.happened().or(async { _ = changed.await })
    }

    /// Makes all of the writes if the lock is still held when they commit, and otherwise none.
    ///
    /// # Errors
    /// [`Error::LockLost`] and [`Error::Refused`] mean that nothing was written. [`Error::OutcomeUnknown`] means that
    /// the connection dropped; the writes are not repeated.
    pub async fn multi(&self, ops: impl IntoIterator<Item = Op>) -> Result<Vec<Response>> {
        self.multi_with(&[], ops).await
    }

    /// As [`Guard::multi`], while `others` are held too. Their nodes must have tags in their names.
    pub(super) async fn multi_with(&self, others: &[Self], ops: impl IntoIterator<Item = Op>) -> Result<Vec<Response>> {
        let mut txn: Vec<_> = [self].into_iter().chain(others).flat_map(|it| it.node.checks(&it.path)).collect();
        let mut checks = txn.len();
        txn.extend(ops);
        check_ops(&txn)?;
        let (client, mut tries) = (self.node.client(), Tries::default());
        if client.session().state.is_terminal() || self.deposal.has_happened() {
            return Err(Error::LockLost);
        }
        if let Some(sibling) = &self.sibling {
            txn.insert(0, Box::pin(self.check_of(sibling)).await?);
            checks += 1;
        }
        loop {
            let MultiError { index, error } = match client.multi(txn.clone()).await {
                Ok(responses) => return Ok(responses.into_iter().skip(checks).collect()),
                Err(refusal) => refusal,
            };
            match (index.map(|index| index.checked_sub(checks)), error) {
                _ if is_deferral(error) => tries.failed(client, error).await?,
                (Some(None), zk::Error::NoNode | zk::Error::SessionExpired) => return Err(Error::LockLost),
                _ if is_loss(error) || error == zk::Error::SessionExpired => return Err(Error::OutcomeUnknown),
                (Some(None) | None, _) => return Err(error.into()),
                (Some(index), _) => return Err(Error::Refused(MultiError { index, error })),
            }
        }
    }

    /// Waits until someone has asked this holder to let go, with [`FairLock::revoke`](super::FairLock::revoke) or
    /// Curator's `Revoker`. It is for the holder to do so. This also returns if the holder's node or session has gone.
    pub async fn revoked(&self) {
        let client = self.node.client();
        while let Ok((data, _, changed)) = retry(client, || client.get_and_watch_data(&self.path)).await
            && data != REVOKE
        {
            changed.await;
        }
    }

    /// Replaces the data of the holder's node.
    pub(super) async fn mark(&self, data: &[u8]) -> Result<()> {
        let client = self.node.client();
        match retry(client, || client.set_data(&self.path, data, None)).await {
            Err(zk::Error::NoNode | zk::Error::SessionExpired) => Err(Error::LockLost),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// The check that passes only below the parent in which the holder's node was created.
    async fn check_of(&self, sibling: &Turnstile<Sibling<C>>) -> Result<Op> {
        let (client, mut sibling) = (self.node.client(), sibling.lock().await);
        // At its limit, a counter gives the same name twice below one parent.
        if sibling.proven.is_none() || rank(&self.path) == Some(COUNTER_LIMIT) {
            let proof = async {
                let created = sibling.node.create().await?.map(|(path, _)| path);
                let own = retry(client, || client.check_stat(&self.path)).await?;
                Ok(created.filter(|_| own.is_some_and(|stat| stat.czxid.0 == self.token.0)))
            };
            sibling.proven = match proof.await {
                Err(zk::Error::SessionExpired) => None,
                proof => proof?,
            };
        }
        sibling.proven.as_ref().map(|path| Op::check(path, None)).ok_or(Error::LockLost)
    }

    /// The operations that release the lock, and fail if it is no longer held.
    pub(crate) fn deletes(&self) -> Vec<Op> {
        self.node.deletes(&self.path)
    }

    /// Ends a hold whose [deletes](Guard::deletes) the caller has made.
    pub(crate) fn deleted(mut self) {
        self.node.forget();
    }

    /// Releases the lock, and returns once its node is gone or the session has ended.
    pub async fn release(mut self) -> Result<()> {
        self.end_hold();
        self.node.remove().await?;
        if let Some(sibling) = &mut self.sibling {
            sibling.get_mut().node.remove().await?;
        }
        Ok(())
    }

    fn end_hold(&mut self) {
        if self.deposal.end() && self.deposal.has_happened() {
            self.node.doubt();
        }
    }
}

impl<C: Client> Drop for Guard<C> {
    fn drop(&mut self) {
        self.end_hold();
    }
}
