//! A transaction that takes effect once, however often its reply is lost.

use super::{Tag, create_path, is_loss, retry};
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
        loop {
            if let Err(error) = self.client.connected().await {
                return Err(if self.may_exist { Error::OutcomeUnknown } else { error.into() });
            }
            self.may_exist = true;
            let receipt = Op::create(&self.path, b"", CreateMode::Ephemeral);
            let refusal = match self.client.multi([receipt].into_iter().chain(ops.iter().cloned()).collect()).await {
                Ok(responses) => return Ok(Ok(responses.into_iter().skip(1).collect())),
                Err(refusal) => refusal,
            };
            match (refusal.index, refusal.error) {
                (Some(0), zk::Error::NodeExists) => return Ok(Ok(Vec::new())),
                (_, error) if is_loss(error) => continue,
                (_, zk::Error::SessionExpired) => return Err(Error::OutcomeUnknown),
                _ => self.may_exist = false,
            }
            match (refusal.index, refusal.error) {
                (Some(0), zk::Error::NoNode) => create_path(&self.client, self.path.parent()).await?,
                (Some(0) | None, error) => return Err(error.into()),
                (Some(index), error) => return Ok(Err(MultiError { index: Some(index - 1), error })),
            }
        }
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
