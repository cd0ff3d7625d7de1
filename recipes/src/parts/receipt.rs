//! A transaction that takes effect once, however often its reply is lost.

use super::{Tag, Tries, inherited, is_deferral, is_passing, prepare_parent, restore_parent, retry};
use crate::{Error, Result};
use zksim_models::{self as zk, Client, CreateMode, MultiError, NodePath, Op, Response};

/// An ephemeral node that is created with a transaction, so that a repeat of it is refused. It goes when dropped.
pub(crate) struct Receipt<C: Client> {
    client: C,
    path: NodePath,
    may_exist: bool,
}

impl<C: Client> Receipt<C> {
    /// A receipt that will be a child of `folder`.
    pub fn new(client: &C, folder: &NodePath) -> Self {
        Self { client: client.clone(), path: folder.child(&Tag::new(client)), may_exist: false }
    }

    /// Commits `ops` once, creating the folder if need be. The inner error is a refusal, which had no effect.
    /// There are no responses if the reply with them was lost.
    ///
    /// Fails with [`Error::OutcomeUnknown`] if the session ends between a send and its answer.
    pub async fn commit(mut self, ops: &[Op]) -> Result<Result<Vec<Response>, MultiError>> {
        let (mut tries, mut txn) = (Tries::default(), self.transaction(ops).await?);
        loop {
            if let Err(error) = self.client.connected().await {
                return Err(if self.may_exist { Error::OutcomeUnknown } else { error.into() });
            }
            let was_unsure = std::mem::replace(&mut self.may_exist, true);
            let refusal = match self.client.multi(txn.clone()).await {
                Ok(responses) => return Ok(Ok(responses.into_iter().skip(1).collect())),
                Err(refusal) => refusal,
            };
            match (refusal.index, refusal.error) {
                (Some(0), zk::Error::NodeExists) => return Ok(Ok(Vec::new())),
                (_, error) if is_passing(error) => {
                    self.may_exist = was_unsure || !is_deferral(error);
                    tries.failed(&self.client, error).await.map_err(|_| Error::OutcomeUnknown)?;
                    continue;
                }
                (_, zk::Error::SessionExpired) => return Err(Error::OutcomeUnknown),
                _ => self.may_exist = false,
            }
            match (refusal.index, refusal.error) {
                (Some(0), zk::Error::NoNode) => {
                    txn.iter().for_each(|op| self.client.remember_acl(op.path().parent(), None));
                    restore_parent(&self.client, self.path.parent(), CreateMode::Persistent).await?;
                    txn = Box::pin(self.transaction(ops)).await?;
                }
                (Some(0) | None, error) => return Err(error.into()),
                (Some(index), error) => return Ok(Err(MultiError { index: Some(index - 1), error })),
            }
        }
    }

    /// The receipt's create and then `ops`, where each create has the ACL of its parent.
    async fn transaction(&self, ops: &[Op]) -> zk::Result<Vec<Op>> {
        let folder_acls = prepare_parent(&self.client, self.path.parent(), CreateMode::Persistent).await?;
        let receipt = Op::create(&self.path, b"", CreateMode::Ephemeral);
        let mut txn: Vec<_> = [receipt].into_iter().chain(ops.iter().cloned()).collect();
        for op in &mut txn {
            if let Op::Create { path, acls, .. } = op {
                *acls = inherited(&self.client, path.parent()).await?.unwrap_or_else(|| folder_acls.clone());
            }
        }
        Ok(txn)
    }
}

impl<C: Client> Drop for Receipt<C> {
    fn drop(&mut self) {
        if self.may_exist && !self.client.session().state.is_terminal() {
            let (client, path) = (self.client.clone(), self.path.clone());
            self.client.spawn(async move {
                // Whatever the answer, nothing more can be done.
                let _ = retry(&client, || client.delete(&path, None)).await;
            });
        }
    }
}
