//! Sequential nodes in the order of their creation, and a place among them.

use super::{Ephemeral, Tag, children, found, retry};
use zksim_models::{Client, CreateMode, Error, NodePath, OneshotWatcher, Result, Session, Zxid, sequence_number};

/// Where a parent's counter sticks.
pub(crate) const COUNTER_LIMIT: u64 = i32::MAX as u64;

/// A sequential node's counter, with all that were created at or past the limit counted as the limit.
pub(crate) fn rank(name: &str) -> Option<u64> {
    let number = sequence_number(name)?;
    let stem = &name[..name.len() - 10];
    // Lock and queue names end in `-` or `_`, so a further `-` is a sign.
    let negative = stem.ends_with("--") || stem.ends_with("_-");
    Some(if negative { COUNTER_LIMIT } else { number.min(COUNTER_LIMIT) })
}

/// The sequential nodes among `names`, oldest first.
///
/// The counter says nothing about nodes that were created at its limit, so those cost a request each.
pub(crate) async fn in_order(client: &impl Client, parent: &NodePath, names: Vec<String>) -> Result<Vec<String>> {
    let mut ranked: Vec<_> = names.into_iter().filter_map(|name| Some((rank(&name)?, name))).collect();
    ranked.sort_unstable_by_key(|(rank, _)| *rank);
    let unranked = ranked.split_off(ranked.partition_point(|(rank, _)| *rank < COUNTER_LIMIT));
    let mut ordered: Vec<_> = ranked.into_iter().map(|(_, name)| name).collect();
    if !unranked.is_empty() {
        let by_age = retry(client, || {
            let calls: Vec<_> =
                unranked.iter().map(|(_, name)| (client.check_stat(&parent.child(name)), name)).collect();
            async move {
                let mut by_age = Vec::new();
                for (call, name) in calls {
                    by_age.extend(call.await?.map(|stat| (stat.czxid, name.clone())));
                }
                by_age.sort_unstable();
                Ok(by_age)
            }
        });
        ordered.extend(by_age.await?.into_iter().map(|(_, name)| name));
    }
    Ok(ordered)
}

/// A place in the line of a parent's ephemeral sequential children.
#[derive(Debug)]
pub(crate) struct Place<C: Client> {
    parent: NodePath,
    pub node: Ephemeral<C>,
    tagged: bool,
}

/// The line as one listing showed it.
pub(crate) struct Standing {
    /// The session from before the listing.
    pub session: Session,
    pub path: NodePath,
    pub czxid: Zxid,
    /// The names of those ahead, oldest first.
    pub ahead: Vec<String>,
    pub anyone_behind: bool,
}

impl<C: Client> Place<C> {
    /// A place named by a tag, then `label`, then the counter. It is taken by the first [`Place::look`].
    pub fn new(client: &C, parent: &NodePath, label: &str, data: &[u8]) -> Self {
        let stem = parent.child(&[&Tag::new(client), label].concat());
        let node = Ephemeral::tagged(client, stem, data, CreateMode::EphemeralSequential);
        Self { parent: parent.clone(), node, tagged: true }
    }

    /// A place whose node has its tag in its data, so that others can guess its name.
    pub fn untagged(parent: &NodePath, node: Ephemeral<C>) -> Self {
        Self { parent: parent.clone(), node, tagged: false }
    }

    pub fn is_tagged(&self) -> bool {
        self.tagged
    }

    /// Lists the line. It first joins at the back, if it has no node yet or someone else has deleted it.
    pub async fn look(&mut self) -> Result<Standing> {
        loop {
            let (path, czxid) = self.node.create().await?.ok_or(Error::NodeExists)?;
            let client = self.node.client();
            let session = client.connected().await?;
            let mut ahead = match self.tagged {
                true => in_order(client, &self.parent, children(client, &self.parent).await?).await?,
                false => Box::pin(self.line_unless_replaced(&path, czxid)).await?,
            };
            let name = path.name();
            match ahead.iter().position(|other| other == name) {
                None => self.node.doubt(),
                Some(_) if client.session() != session => {}
                Some(position) => {
                    let anyone_behind = position + 1 < ahead.len();
                    ahead.truncate(position);
                    return Ok(Standing { session, path, czxid, ahead, anyone_behind });
                }
            }
        }
    }

    /// An untagged name passes to another node if the parent is made anew, or at the counter's limit.
    async fn line_unless_replaced(&self, path: &NodePath, czxid: Zxid) -> Result<Vec<String>> {
        let client = self.node.client();
        let listing = found(retry(client, || client.get_children(&self.parent)).await)?;
        let names = listing.filter(|(_, parent)| parent.czxid < czxid).map(|(names, _)| names);
        let line = in_order(client, &self.parent, names.unwrap_or_default()).await?;
        let replaced = rank(path) == Some(COUNTER_LIMIT)
            && retry(client, || client.check_stat(path)).await?.is_none_or(|stat| stat.czxid != czxid);
        Ok(if replaced { Vec::new() } else { line })
    }
}

/// Reads and watches a node that was ahead of the one created at `czxid`, unless it is gone or its name has passed to a later one.
pub(crate) async fn watch_ahead(
    client: &impl Client,
    path: &str,
    czxid: Zxid,
) -> Result<Option<(Vec<u8>, OneshotWatcher)>> {
    let watched = found(retry(client, || client.get_and_watch_data(path)).await)?;
    Ok(watched.filter(|(_, stat, _)| stat.czxid < czxid).map(|(data, _, watcher)| (data, watcher)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_from_past_the_limit_rank_last_and_alike() {
        assert_eq!(rank("a-lock-0000000007"), Some(7));
        assert_eq!(rank("a__lock__2147483646"), Some(COUNTER_LIMIT - 1));
        for name in ["a-lock-2147483647", "a-lock--2147483648", "a-lock--2147483600", "a__lock__-2147483646"] {
            assert_eq!(rank(name), Some(COUNTER_LIMIT), "{name}");
        }
        assert_eq!(rank("receipts"), None);
    }
}
