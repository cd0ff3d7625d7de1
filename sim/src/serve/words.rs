//! The four-letter words.

use crate::{ServerStatus, World};
use zksim_models::history::{Role, ServerId};

/// Clients choose their requests by the numbers at its start.
const VERSION: &str = concat!("3.9.6-zksim-", env!("CARGO_PKG_VERSION"));

/// What a server calls its role, if it serves.
pub(super) fn mode(role: Role, servers: usize) -> Option<&'static str> {
    match role {
        Role::Leading { .. } if servers == 1 => Some("standalone"),
        Role::Leading { .. } => Some("leader"),
        Role::Following { .. } => Some("follower"),
        Role::Down | Role::Looking => None,
    }
}

pub(super) fn answer(word: &[u8; 4], server: ServerId, world: &World) -> String {
    let status = world.status();
    let ServerStatus { role, zxid, nodes, sessions, connections, .. } = status[server.index()];
    match (word, mode(role, status.len())) {
        _ if role == Role::Down => String::new(),
        (b"ruok", _) => "imok".into(),
        (b"envi", _) => format!("Environment:\nzookeeper.version={VERSION}\n"),
        (b"isro", _) => world.env.availability[server.index()].isro().into(),
        (b"srvr", Some(mode)) => format!(
            "Zookeeper version: {VERSION}\nConnections: {connections}\nZxid: {zxid}\nMode: {mode}\nNode count: {nodes}\n"
        ),
        (b"mntr", Some(mode)) => format!(
            "zk_version\t{VERSION}\nzk_server_state\t{mode}\nzk_num_alive_connections\t{connections}\n\
             zk_znode_count\t{nodes}\nzk_global_sessions\t{sessions}\n"
        ),
        (b"srvr" | b"mntr", None) => "This ZooKeeper instance is not currently serving requests\n".into(),
        _ => format!("{} is not executed because it is not in the whitelist.\n", word.escape_ascii()),
    }
}
