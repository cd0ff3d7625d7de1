use super::{
    Contender, FairLock, Guard, Lock,
    contenders::Mark,
    fair::{Access, READER_LABEL, take_turn},
};
use crate::{
    Error, Result, Wait,
    parts::{Place, checked_path},
};
use zksim_models::{Client, NodePath};

/// A lock that many readers or one writer hold.
///
/// Readers and writers stand in one line, so neither starves: a reader waits for the writers that came before it, and
/// a writer for everyone who did. A writer's release wakes the readers just behind it, and any other release wakes at
/// most one client. A holder cannot upgrade: a reader that asks to write waits for its own guard.
///
/// ```
/// # use zksim_recipes::{Client, Lock, ReadWriteLock, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let lock = ReadWriteLock::new(&client, "/locks/index")?;
/// let readers = (lock.read().acquire().await?, lock.read().acquire().await?);
/// assert!(lock.write().try_acquire().await?.is_none());
/// drop(readers);
/// lock.write().acquire().await?.release().await?;
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct ReadWriteLock<C> {
    read: ReadLock<C>,
    write: FairLock<C>,
}

impl<C: Client> ReadWriteLock<C> {
    /// The lock at `path`.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        let read = ReadLock { client: client.clone(), path: checked_path(path)?, data: Vec::new() };
        Ok(Self { read, write: FairLock::new(client, path)? })
    }

    /// As [`FairLock::with_name`], for both sides.
    pub fn with_name(self, name: &[u8]) -> Result<Self> {
        let write = self.write.with_name(name)?;
        Ok(Self { read: ReadLock { data: write.data.clone(), ..self.read }, write })
    }

    /// The holders, and then the waiters in order.
    pub async fn contenders(&self) -> Result<Vec<Contender>> {
        self.write.contenders().await
    }

    /// Makes a writer's hold a reader's, with no other writer between. The readers just behind it then get in.
    pub async fn downgrade(&self, writer: &Guard<C>) -> Result<()> {
        if writer.path().parent() != &*self.read.path {
            return Err(Error::InvalidArgument("the guard is of another lock"));
        }
        writer.mark(&Mark::Downgraded.after(&self.write.data)).await
    }

    /// The shared side.
    pub fn read(&self) -> &ReadLock<C> {
        &self.read
    }

    /// The exclusive side.
    pub fn write(&self) -> &FairLock<C> {
        &self.write
    }
}

/// The shared side of a [`ReadWriteLock`].
#[derive(Clone, Debug)]
pub struct ReadLock<C> {
    client: C,
    path: NodePath,
    data: Vec<u8>,
}

impl<C: Client> Lock for ReadLock<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    async fn contend(&self, wait: Wait) -> Result<Option<Guard<C>>> {
        let place = Place::new(&self.client, &self.path, READER_LABEL, &self.data);
        take_turn(place, &self.path, wait, Access::Shared).await
    }
}
