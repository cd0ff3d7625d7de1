use super::{FairLock, Guard, Lock, fair::take_turn};
use crate::{
    Result, Wait,
    parts::{Place, checked_path},
};
use zksim_models::{Client, NodePath};

const READER_LABEL: &str = "-read-";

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
        let read = ReadLock { client: client.clone(), path: checked_path(path)? };
        Ok(Self { read, write: FairLock::new(client, path)? })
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
}

impl<C: Client> Lock for ReadLock<C> {
    type Client = C;

    fn client(&self) -> &C {
        &self.client
    }

    async fn contend(&self, wait: Wait) -> Result<Option<Guard<C>>> {
        let place = Place::new(&self.client, &self.path, READER_LABEL, b"");
        take_turn(place, &self.path, wait, |name| !name.contains(READER_LABEL)).await
    }
}
