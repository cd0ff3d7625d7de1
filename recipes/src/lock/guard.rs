use crate::{
    Error, Result, Token,
    parts::{Ephemeral, check_ops, is_loss},
};
use zksim_models::{self as zk, Client, MultiError, NodePath, Op, Response, Session, Zxid};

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
}

impl<C: Client> Guard<C> {
    /// `granted_in` is the session as it was before the request that proved the grant.
    pub(crate) fn new(node: Ephemeral<C>, path: NodePath, czxid: Zxid, granted_in: Session) -> Self {
        Self { node, path, token: Token(czxid.0), granted_in }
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

    /// Whether the connection that granted the lock has dropped, so that another client may have it by now.
    ///
    /// This is final, even if the session comes back: release the guard and acquire again. A delete of the holder's
    /// node from outside is not noticed here, only by [`Guard::multi`].
    pub fn is_lost(&self) -> bool {
        self.node.client().session() != self.granted_in
    }

    /// Waits until [`Guard::is_lost`].
    pub fn lost(&self) -> impl Future<Output = ()> + Send + 'static + use<C> {
        let changed = self.node.client().session_changed(self.granted_in);
        async {
            changed.await;
        }
    }

    /// Makes all of the writes if the lock is still held when they commit, and otherwise none.
    ///
    /// # Errors
    /// [`Error::LockLost`] and [`Error::Refused`] mean that nothing was written. [`Error::OutcomeUnknown`] means that
    /// the connection dropped; the writes are not repeated.
    pub async fn multi(&self, ops: impl IntoIterator<Item = Op>) -> Result<Vec<Response>> {
        let ops: Vec<_> = [Op::check(&self.path, None)].into_iter().chain(ops).collect();
        check_ops(&ops)?;
        let client = self.node.client();
        if client.session().state.is_terminal() {
            return Err(Error::LockLost);
        }
        match client.multi(ops).await {
            Ok(responses) => Ok(responses.into_iter().skip(1).collect()),
            Err(MultiError { index, error }) => Err(match (index, error) {
                (Some(0), zk::Error::NoNode | zk::Error::SessionExpired) => Error::LockLost,
                _ if is_loss(error) || error == zk::Error::SessionExpired => Error::OutcomeUnknown,
                (Some(0) | None, _) => error.into(),
                (Some(index), _) => Error::Refused(MultiError { index: Some(index - 1), error }),
            }),
        }
    }

    /// Ends a hold whose node the caller has deleted.
    pub(crate) fn deleted(mut self) {
        self.node.forget();
    }

    /// Releases the lock, and returns once its node is gone or the session has ended.
    pub async fn release(mut self) -> Result<()> {
        Ok(self.node.remove().await?)
    }
}
