//! Sessions on a real ensemble whose traffic is counted, and a path for them that is removed afterwards.

use super::Outcome;
use super::relay::{self, Meter};
use std::{cell::Cell, rc::Rc, time::Duration};
use tokio::task::JoinSet;
use zksim_models::{Client, CreateMode, NodePath, Op};
use zksim_recipes::real::RealClient;

const SESSION_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Metered {
    pub zk: RealClient,
    pub meter: Rc<Meter>,
}

/// The servers of a connect string, each with its port, and its chroot.
pub(super) fn servers_and_chroot(hosts: &str) -> (Vec<String>, &str) {
    let (servers, chroot) = hosts.split_at(hosts.find('/').unwrap_or(hosts.len()));
    let has_port = |server: &str| server.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    let with_port = |server: &str| if has_port(server) { server.into() } else { format!("{server}:2181") };
    (servers.split(',').map(with_port).collect(), chroot)
}

/// Gives `work` that many sessions, spread evenly over the servers, and a fresh node.
pub(super) async fn with_sessions<T>(
    hosts: &str,
    count: usize,
    work: impl AsyncFnOnce(&[Metered], &NodePath) -> Outcome<T>,
) -> Outcome<T> {
    let owner = RealClient::connect(hosts, SESSION_TIMEOUT).await?;
    let root = format!("/zksim-compare-{:016x}", owner.random());
    // A container goes once it has been emptied. The owner's node keeps this one for as long as the owner lives.
    let nodes = [(root.clone(), CreateMode::Container), (format!("{root}/owner"), CreateMode::Ephemeral)];
    let ops = nodes.map(|(path, mode)| Op::create(&path, b"", mode)).into();
    let (mut relays, mut sessions) = (JoinSet::new(), Vec::new());
    let outcome = async {
        owner.multi(ops).await.map_err(|error| format!("cannot create {root}: {error}"))?;
        let worked = async {
            connect(hosts, count, &root, &mut relays, &mut sessions).await?;
            work(&sessions, &root.as_str().into()).await
        };
        let worked = worked.await;
        futures_util::future::join_all(sessions.iter().map(|session| session.zk.close())).await;
        remove(&owner, root.as_str().into()).await.map_err(|error| format!("cannot remove {root}: {error}"))?;
        worked
    };
    let outcome = outcome.await;
    owner.close().await;
    outcome
}

async fn connect(
    hosts: &str,
    count: usize,
    root: &str,
    relays: &mut JoinSet<()>,
    sessions: &mut Vec<Metered>,
) -> Outcome<()> {
    let (mut servers, chroot) = servers_and_chroot(hosts);
    let prefix = format!("{}{root}", chroot.trim_end_matches('/'));
    for number in 0..count {
        let (traffic, arrival, login) = (Cell::default(), Cell::default(), Cell::default());
        let meter = Rc::new(Meter { prefix: prefix.clone(), traffic, arrival, login });
        servers.rotate_left(1);
        let (address, relay) = relay::listen(servers.clone(), meter.clone()).await?;
        relays.spawn_local(relay);
        let zk = RealClient::connect(&format!("{address}{chroot}"), SESSION_TIMEOUT).await.map_err(|error| {
            let hint = "a server admits 60 from one address unless `maxClientCnxns` says more";
            format!("client {number} got no session ({error}); {hint}")
        })?;
        sessions.push(Metered { zk: zk.clone(), meter });
        zk.sync(root).await?;
    }
    Ok(())
}

/// Deletes a subtree, of which the ensemble may already have reaped any part.
async fn remove(zk: &RealClient, path: NodePath) -> zksim_models::Result<()> {
    let removal = async {
        zk.sync(&path).await?;
        for child in zk.list_children(&path).await? {
            Box::pin(remove(zk, path.child(&child))).await?;
        }
        zk.delete(&path, None).await
    };
    removal.await.or_else(|error| if error == zksim_models::Error::NoNode { Ok(()) } else { Err(error) })
}
