//! The vocabulary of faults, as plain data.

use crate::ConfigError;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use zksim_models::{NodePath, validate_path};

/// Which client a fault strikes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "expected \"subject\", \"holder\" or a client's number")]
pub enum ClientPick {
    /// The client whose doing set the fault off, or that the fault before it struck. Failing that, the holder.
    #[default]
    Subject,
    /// The client that last came to hold something, such as a lock. Failing that, client 0.
    Holder,
    /// A client by number, wrapping round if there are fewer.
    #[serde(untagged)]
    Number(u32),
}

/// Which server a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    rename_all = "kebab-case",
    expecting = "expected \"leader\", \"follower\", \"host\", \"all\" or a server's number"
)]
pub enum ServerPick {
    /// The leader. During an election, the running server with the longest log.
    Leader,
    /// A running server other than the leader: the subject's if that is one, and a different one each time in a list.
    Follower,
    /// The server that the subject client is connected to.
    Host,
    /// Every server.
    All,
    /// A server by number, wrapping round if there are fewer.
    #[serde(untagged)]
    Number(u8),
}

/// Which way messages are held up, seen from the fault's target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// It neither hears nor is heard.
    #[default]
    Both,
    /// It hears nothing.
    Inbound,
    /// It is not heard.
    Outbound,
}

/// Which write loses its reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WriteKind {
    /// The next that changes anything.
    #[default]
    Any,
    /// The next that creates a node.
    Create,
    /// The next that deletes one.
    Delete,
}

/// Which node an operator deletes, with all that lies below it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "expected \"ephemeral\", \"parent\" or a path")]
pub enum NodePick {
    /// The client's newest ephemeral node.
    #[default]
    Ephemeral,
    /// The parent of that node.
    Parent,
    /// The node at this path.
    #[serde(untagged)]
    Path(String),
}

/// What a fault does. All but `Reset`, `Expiry` and `Delete` go on until they are lifted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum Action {
    /// Stalls the links between `servers` and the other servers. Clients still reach them all.
    Partition {
        servers: Vec<ServerPick>,
        #[serde(default)]
        direction: Direction,
    },
    /// Stalls the links between a client and every server.
    CutOff {
        #[serde(default)]
        client: ClientPick,
        #[serde(default)]
        direction: Direction,
    },
    /// Resets a client's connection, losing what is in flight.
    Reset {
        #[serde(default)]
        client: ClientPick,
    },
    /// Lets a client's next such write be applied, and resets the connection in place of the reply.
    LostReply {
        #[serde(default)]
        client: ClientPick,
        #[serde(default)]
        write: WriteKind,
    },
    /// Has the leader end a client's session at once.
    Expiry {
        #[serde(default)]
        client: ClientPick,
    },
    /// Kills a server, which loses what is not on disk, and restarts it when lifted.
    Crash { server: ServerPick },
    /// Makes a follower hear from other servers late.
    Lag {
        server: ServerPick,
        #[serde(with = "humantime_serde")]
        by: Duration,
    },
    /// Makes every message take longer.
    LatencySpike {
        #[serde(with = "humantime_serde")]
        by: Duration,
    },
    /// Kills a client process, and restarts it with a new session when lifted.
    ClientCrash {
        #[serde(default)]
        client: ClientPick,
    },
    /// Stops a client process, pings and all.
    Pause {
        #[serde(default)]
        client: ClientPick,
    },
    /// Makes a client's clock run at `percent` of the true rate.
    ClockDrift {
        #[serde(default)]
        client: ClientPick,
        percent: u32,
    },
    /// Every other time that a task of a client is about to run, holds it up, while the rest and the connection go on.
    SlowTask {
        #[serde(default)]
        client: ClientPick,
        #[serde(with = "humantime_serde")]
        by: Duration,
    },
    /// Has an operator delete a node, whatever its ACL.
    Delete {
        #[serde(default)]
        client: ClientPick,
        #[serde(default)]
        node: NodePick,
    },
    /// Kills every server and empties its disk, and restarts them when lifted.
    Wipe {},
    /// Takes a backup, and restarts every server from it when lifted.
    Restore {},
}

impl Action {
    /// Whether it is over as soon as it has happened.
    pub fn is_instant(&self) -> bool {
        matches!(self, Self::Reset { .. } | Self::Expiry { .. } | Self::Delete { .. })
    }

    /// Whether it takes away what the ensemble has committed.
    pub fn destroys_data(&self) -> bool {
        matches!(self, Self::Delete { .. } | Self::Wipe {} | Self::Restore {})
    }

    /// The client that it names, if it strikes one.
    pub fn client(&self) -> Option<ClientPick> {
        self.clone().client_mut().copied()
    }

    /// As [`Action::client`], to change it.
    pub fn client_mut(&mut self) -> Option<&mut ClientPick> {
        match self {
            Self::CutOff { client, .. }
            | Self::Reset { client }
            | Self::LostReply { client, .. }
            | Self::Expiry { client }
            | Self::ClientCrash { client }
            | Self::Pause { client }
            | Self::SlowTask { client, .. }
            | Self::Delete { client, .. }
            | Self::ClockDrift { client, .. } => Some(client),
            _ => None,
        }
    }

    /// The servers that it names.
    pub fn servers(&self) -> &[ServerPick] {
        match self {
            Self::Partition { servers, .. } => servers,
            Self::Crash { server } | Self::Lag { server, .. } => std::slice::from_ref(server),
            _ => &[],
        }
    }

    /// Brings the numbers that it names into range, as a run of so many clients and servers does.
    pub fn wrap_numbers(&mut self, clients: usize, servers: usize) {
        if let Some(ClientPick::Number(number)) = self.client_mut() {
            *number %= clients as u32;
        }
        let picks = match self {
            Self::Partition { servers, .. } => servers.as_mut_slice(),
            Self::Crash { server } | Self::Lag { server, .. } => std::slice::from_mut(server),
            _ => &mut [],
        };
        for pick in picks {
            if let ServerPick::Number(number) = pick {
                *number %= servers as u8;
            }
        }
    }

    /// Checks that its values are possible.
    pub fn validate(&self) -> Result<(), ConfigError> {
        match self {
            Self::Partition { servers, .. } => {
                ConfigError::unless(!servers.is_empty(), "servers", "must name a server")
            }
            Self::Lag { by, .. } | Self::LatencySpike { by } | Self::SlowTask { by, .. } => {
                ConfigError::unless(!by.is_zero() && by.as_secs() < 3600, "by", "must be above zero and under 1h")
            }
            Self::ClockDrift { percent, .. } => {
                ConfigError::unless((10..=1000).contains(percent), "percent", "must be from 10 to 1000")
            }
            Self::Delete { node: NodePick::Path(path), .. } => {
                let problem = "must be \"ephemeral\", \"parent\" or a legal path outside /zookeeper";
                ConfigError::unless(
                    validate_path(path).is_ok() && !NodePath::from(&**path).is_within("/zookeeper"),
                    "node",
                    problem,
                )
            }
            _ => Ok(()),
        }
    }
}
