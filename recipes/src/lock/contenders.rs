//! What the data of a node in a lock's line says: who it is, and any mark that has been put on it.

use crate::{
    Result,
    parts::{catch_up, check_payload, children, data, in_order},
};
use futures_util::future::try_join_all;
use zksim_models::{Client, NodePath};

/// What Curator's `Revoker` writes in place of a holder's data.
pub(super) const REVOKE: &[u8] = b"__REVOKE__";

/// Ends a contender's name, if it has one. A mark may follow.
const END_OF_NAME: u8 = 0;

/// What a holder tells those behind it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mark {
    /// It has its leases of a semaphore.
    Served,
    /// It was a writer, and now only reads.
    Downgraded,
}

impl Mark {
    fn word(self) -> &'static [u8] {
        match self {
            Self::Served => b"held",
            Self::Downgraded => b"reads",
        }
    }

    pub fn after(self, unmarked: &[u8]) -> Vec<u8> {
        [unmarked, self.word()].concat()
    }

    pub fn is_on(self, data: &[u8]) -> bool {
        data.rsplit(|byte| *byte == END_OF_NAME).next() == Some(self.word())
    }
}

/// The data of a contender with this name.
pub(super) fn unmarked(name: &[u8]) -> Result<Vec<u8>> {
    check_payload(name).map(|()| [name, &[END_OF_NAME]].concat())
}

/// A holder of a lock, or one who waits for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contender {
    /// Its node.
    pub path: NodePath,
    /// What it gave to `with_name`. That is gone once it has been asked to let go.
    pub name: Vec<u8>,
}

/// The nodes of the line, first to last, with all that had joined it before this call.
pub(super) async fn line(client: &impl Client, parent: &NodePath) -> Result<Vec<NodePath>> {
    catch_up(client, parent).await?;
    Ok(in_order(client, parent, children(client, parent).await?).await?.iter().map(|name| parent.child(name)).collect())
}

pub(super) async fn contenders(client: &impl Client, parent: &NodePath) -> Result<Vec<Contender>> {
    let read = |path: NodePath| async move {
        let found = data(client, &path).await?;
        Result::<_>::Ok(found.map(|(data, _)| Contender { path, name: name_in(&data).into() }))
    };
    Ok(try_join_all(line(client, parent).await?.into_iter().map(read)).await?.into_iter().flatten().collect())
}

/// Other libraries' contenders have their names alone.
fn name_in(data: &[u8]) -> &[u8] {
    match data.iter().rposition(|byte| *byte == END_OF_NAME) {
        Some(end) => &data[..end],
        None if data == REVOKE || Mark::Served.is_on(data) || Mark::Downgraded.is_on(data) => b"",
        None => data,
    }
}
