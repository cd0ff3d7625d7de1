//! The part of a server that is the same in every role: its store, its clients, and applying commits to both.

use super::{frontend::Frontend, store::Store};
use crate::{net::LinkId, world::Env};
use zksim_models::{
    Response, Zxid,
    history::{Change, Role, ServerId, Txn, TxnBody},
};

/// What a client finds at a server's port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Availability {
    #[default]
    Down,
    /// It accepts a socket, and closes it.
    NotServing,
    ReadOnly,
    ReadWrite,
}

impl Availability {
    /// The answer to the four-letter word `isro`.
    pub fn isro(self) -> &'static str {
        match self {
            Self::Down => "",
            Self::NotServing => "null",
            Self::ReadOnly => "ro",
            Self::ReadWrite => "rw",
        }
    }
}

#[derive(Debug)]
pub(super) struct Replica {
    pub id: ServerId,
    pub role: Role,
    pub store: Store,
    pub frontend: Frontend,
}

impl Replica {
    pub fn is_serving(&self) -> bool {
        matches!(self.role, Role::Leading { .. } | Role::Following { .. })
    }

    pub fn take_role(&mut self, role: Role, env: &mut Env) {
        if std::mem::replace(&mut self.role, role) != role {
            env.recorder.role(env.net.now, self.id, role, self.store.state.length);
        }
        self.frontend.is_read_only = false;
        env.availability[self.id.index()] = match role {
            Role::Down => Availability::Down,
            Role::Looking => Availability::NotServing,
            Role::Following { .. } | Role::Leading { .. } => Availability::ReadWrite,
        };
        self.frontend.leads = matches!(role, Role::Leading { .. });
        match role {
            Role::Down | Role::Looking => self.frontend.close_all(env),
            Role::Following { .. } => self.frontend.last_zxid = self.store.state.last_applied,
            Role::Leading { .. } => {}
        }
    }

    /// Starts or stops serving reads without a quorum.
    pub fn set_read_only(&mut self, is_read_only: bool, env: &mut Env) {
        self.take_role(Role::Looking, env);
        if is_read_only {
            (self.frontend.is_read_only, self.frontend.last_zxid) = (true, self.store.state.last_applied);
            env.availability[self.id.index()] = Availability::ReadOnly;
        }
    }

    /// Applies the log as far as `committed`.
    pub fn apply_through(&mut self, committed: Zxid, env: &mut Env) {
        while let Some(entry) = self.store.unapplied.pop_front_if(|entry| entry.txn.zxid <= committed) {
            let state = &mut self.store.state;
            if env.recorder.applied(env.net.now, self.id, state.length, &entry.txn) {
                env.committed(&entry.txn);
            }
            (state.last_applied, state.length) = (entry.txn.zxid, state.length + 1);
            self.frontend.last_zxid = entry.txn.zxid;
            let asker = entry.origin.filter(|link| self.frontend.connections.contains_key(*link));
            self.apply(&entry.txn, asker, env);
            if let (Some(link), None) = (entry.origin, asker) {
                self.frontend.finish_abandoned(link, &self.store.state, env);
            }
            self.store.remember(entry.txn, env.config.diff_window);
        }
    }

    /// `asker` is the connection that waits for this transaction, if it is to this server.
    fn apply(&mut self, txn: &Txn, asker: Option<LinkId>, env: &mut Env) {
        let result = match &txn.body {
            TxnBody::Write(change) => Ok(self.change(change, txn, asker.is_some(), env)),
            TxnBody::Multi(changes) => {
                let responses = changes.iter().map(|change| self.change(change, txn, asker.is_some(), env));
                Ok(Response::Multi(Ok(responses.collect())))
            }
            TxnBody::Refused(_, failure) if failure.index.is_some() => Ok(Response::Multi(Err(*failure))),
            TxnBody::Refused(_, failure) => Err(failure.error),
            TxnBody::OpenSession(timeout) => {
                self.store.state.sessions.insert(txn.session, *timeout);
                return asker.into_iter().for_each(|link| self.frontend.welcome(link, &self.store.state, env));
            }
            TxnBody::CloseSession(deletes) => {
                deletes.iter().for_each(|delete| _ = self.change(delete, txn, false, env));
                self.store.state.sessions.swap_remove(&txn.session);
                self.store.state.tree.forget(txn.session);
                Ok(Response::Done)
            }
        };
        if let Some(link) = asker {
            self.frontend.finish(link, result, &self.store.state, env);
            crate::fault::lose_reply_if_awaited(link, txn, env);
        }
        if txn.ends_session() {
            self.frontend.drop_session(txn.session, env);
        }
    }

    #[inline]
    fn change(&mut self, change: &Change, txn: &Txn, is_awaited: bool, env: &mut Env) -> Response {
        let tree = &mut self.store.state.tree;
        if !self.frontend.watches.is_empty() {
            self.frontend.fire_watches(change, txn.zxid, tree, env);
        }
        match (change, tree.apply(change, txn).filter(|_| is_awaited)) {
            (Change::Create { path, .. }, Some(stat)) => Response::Created(path.clone(), stat),
            (_, Some(stat)) => Response::Stat(stat),
            (_, None) => Response::Done,
        }
    }
}
