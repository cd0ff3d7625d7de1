//! A user's own lock: one ephemeral node that all waiters watch.

use zksim_models::{Client, CreateMode, Error, Result, Session};

pub struct MyLock<C> {
    pub zk: C,
    pub path: String,
    /// Without this, a create whose reply is lost leaves the client waiting for its own node.
    pub checks_owner: bool,
}

impl<C: Client> MyLock<C> {
    /// Returns the session as it was before the grant.
    pub async fn lock(&self) -> Result<Session> {
        loop {
            let session = self.zk.connected().await?;
            match self.try_lock(session).await {
                Ok(true) => return Ok(session),
                Ok(false) | Err(Error::ConnectionLoss) => {}
                Err(error) => return Err(error),
            }
        }
    }

    async fn try_lock(&self, session: Session) -> Result<bool> {
        match self.zk.create(&self.path, b"", CreateMode::Ephemeral).await {
            Err(Error::NodeExists) => {}
            created => return created.map(|_| true),
        }
        match self.zk.check_and_watch_stat(&self.path).await? {
            (Some(stat), _) if self.checks_owner && stat.ephemeral_owner == Some(session.id) => return Ok(true),
            (Some(_), watcher) => _ = watcher.await,
            (None, _) => {}
        }
        Ok(false)
    }

    pub async fn unlock(&self) -> Result<()> {
        loop {
            match self.try_unlock(self.zk.connected().await?).await {
                Err(Error::ConnectionLoss) => {}
                done => return done,
            }
        }
    }

    async fn try_unlock(&self, session: Session) -> Result<()> {
        // An earlier try may have worked, and the node may be a successor's by now.
        self.zk.sync(&self.path).await?;
        let owner = self.zk.check_stat(&self.path).await?.and_then(|stat| stat.ephemeral_owner);
        if owner == Some(session.id) && self.zk.session() == session {
            return self.zk.delete(&self.path, None).await;
        }
        if self.zk.session() == session { Ok(()) } else { Err(Error::ConnectionLoss) }
    }
}
