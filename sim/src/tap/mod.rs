//! The clients' ends of their links. Every message of every client passes through here, and all that the history says
//! of calls, sessions and watch events is read from those messages.

mod chains;
mod links;
mod sessions;

pub(crate) use chains::Chains;

use crate::{client::ConnectionId, net::LinkId};
use links::TappedLink;
use sessions::TappedSession;
use slotmap::SecondaryMap;
use zksim_models::{
    Map, NodePath, SessionId, Set, Zxid,
    history::{ClientId, Pending, ServerId, Time},
};

/// Who gets what arrives on a link.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reader {
    SimClient(ConnectionId),
    Inbox(usize),
    #[cfg(feature = "serve")]
    Socket,
}

/// What has been seen of one process since it last started.
#[derive(Debug, Default)]
pub(crate) struct Observed {
    /// When it last made a request, and about which node.
    pub asked_at: Time,
    pub asked_about: Option<NodePath>,
    /// The last zxid seen, as the handshake has it that it is trying to connect with.
    pub zxid_offered: Zxid,
    /// The server that it last dialled.
    server: Option<ServerId>,
    links: Vec<LinkId>,
    /// Those that it can still use, and the newest in any case, oldest first.
    sessions: Vec<TappedSession>,
    newest: SessionId,
    disconnects: u64,
    /// Digests of the logins that it has used.
    logins: Set<u64>,
}

#[derive(Debug, Default)]
pub(crate) struct Tap {
    /// Followed only while the run waits for rest.
    pub chains: Option<Box<Chains>>,
    /// How many connections have been lost, by all clients.
    pub disconnects: u64,
    /// How often a client has reached [`Moment::Step`](crate::Moment::Step).
    pub steps: u64,
    /// The processes that have been left without a link or a session, the latest last.
    #[cfg(feature = "serve")]
    pub vacated: Set<ClientId>,
    links: SecondaryMap<LinkId, TappedLink>,
    processes: Vec<Observed>,
    owners: Map<SessionId, ClientId>,
    /// Sessions that have ended before their clients were welcomed, as when one is paused.
    ended_unseen: Set<SessionId>,
}

impl std::ops::Index<ClientId> for Tap {
    type Output = Observed;

    #[inline]
    fn index(&self, client: ClientId) -> &Observed {
        &self.processes[client.index()]
    }
}

impl Tap {
    pub fn add_process(&mut self) {
        self.processes.push(Observed::default());
    }

    pub fn owner(&self, session: SessionId) -> Option<ClientId> {
        self.owners.get(&session).copied()
    }

    /// The owner of a session that the ensemble has not ended.
    #[cfg(feature = "serve")]
    pub fn owner_if_alive(&self, session: SessionId) -> Option<ClientId> {
        self.owner(session).filter(|owner| !self[*owner].sessions.iter().any(|it| it.id == session && it.has_ended))
    }

    /// What the process waits for on its links.
    pub fn pending(&self, client: ClientId) -> Option<Pending> {
        self[client].links.iter().find_map(|link| self.links[*link].pending())
    }

    /// The server of the process's newest session, or else the one that it last dialled.
    pub fn host(&self, client: ClientId) -> Option<ServerId> {
        let process = self.processes.get(client.index())?;
        process.newest().and_then(TappedSession::host).or(process.server)
    }

    /// How many links have a session.
    pub fn connections(&self) -> usize {
        self.links.values().filter(|link| link.is_welcomed).count()
    }
}
