//! A create that takes effect once, however often its reply is lost.

use crate::{
    Error, Result,
    parts::{
        self, Tag, Tries, catch_up, check_payload, checked_path, children, is_passing, prepare_parent, restore_parent,
    },
};
use zksim_models::{self as zk, Client, CreateMode, NodePath, Stat};

/// Creates a node and its missing parents, and waits out dropped connections. `None` if another has that name.
///
/// After a lost reply it looks for its own node before it tries again:
///
/// | The node | Counts as its own if |
/// |---|---|
/// | Is sequential | Its name has the random tag that this call puts before the counter |
/// | Is ephemeral | This session owns it and it has `data`, even if an earlier call made it |
/// | Is any other | It has `data`, so put something in that which rivals do not |
///
/// So a node that another client deletes or rewrites within that moment is not recognised. If the session ends with
/// the answer unknown, a persistent node gives [`Error::OutcomeUnknown`]. Dropping the call does not remove the node.
pub async fn create_once(
    client: &impl Client,
    path: &str,
    data: &[u8],
    mode: CreateMode,
) -> Result<Option<(NodePath, Stat)>> {
    check_payload(data)?;
    let stem =
        if mode.is_sequential() { checked_path(&format!("{path}{}-", Tag::new(client)))? } else { checked_path(path)? };
    let (mut tries, mut may_exist) = (Tries::default(), false);
    let created = async {
        loop {
            let acls = prepare_parent(client, stem.parent(), CreateMode::Persistent).await?;
            client.connected().await?;
            let error = match client.create_with_acls(&stem, data, mode, acls).await {
                Ok(created) => return Ok(Some(created)),
                Err(error) => error,
            };
            may_exist = parts::is_loss(error) || error == zk::Error::SessionExpired;
            match error {
                zk::Error::NodeExists if mode.is_ephemeral() => return own_node(client, &stem, data, mode).await,
                zk::Error::NodeExists => return Ok(None),
                zk::Error::NoNode => restore_parent(client, stem.parent(), CreateMode::Persistent).await?,
                _ if is_passing(error) => tries.failed(client, error).await?,
                _ => return Err(error),
            }
            if may_exist {
                catch_up(client, stem.parent()).await?;
                if let Some(own) = own_node(client, &stem, data, mode).await? {
                    return Ok(Some(own));
                }
                may_exist = false;
            }
        }
    };
    match created.await {
        Err(zk::Error::SessionExpired) if mode.is_ephemeral() => Err(Error::SessionEnded),
        Err(_) if may_exist => Err(Error::OutcomeUnknown),
        outcome => Ok(outcome?),
    }
}

async fn own_node(
    client: &impl Client,
    stem: &NodePath,
    data: &[u8],
    mode: CreateMode,
) -> zk::Result<Option<(NodePath, Stat)>> {
    let mut path = stem.clone();
    if mode.is_sequential() {
        let names = children(client, stem.parent()).await?;
        let Some(name) = names.iter().find(|name| name.starts_with(stem.name())) else { return Ok(None) };
        path = NodePath::from(stem.parent()).child(name);
    }
    let owner = mode.is_ephemeral().then(|| client.session().id);
    let is_own =
        |(found, stat): &(Vec<u8>, Stat)| mode.is_sequential() || found == data && stat.ephemeral_owner == owner;
    Ok(parts::data(client, &path).await?.filter(is_own).map(|(_, stat)| (path, stat)))
}
