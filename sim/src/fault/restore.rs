//! Takes the whole ensemble back to an earlier state.

use crate::{World, server::Backup};
use std::sync::Arc;
use zksim_models::{
    Xid,
    history::{EventKind, ServerId, Txn, TxnBody},
};

impl World {
    /// All that has been committed.
    pub(super) fn back_up(&self) -> Backup {
        self.servers.iter().max_by_key(|server| server.length()).expect("there is a server").back_up()
    }

    /// Kills every server, and gives each `backup` for its disk. Returns those that were running.
    pub(super) fn restore(&mut self, backup: &Backup) -> Vec<ServerId> {
        let running: Vec<_> = (0..self.servers.len() as u8).map(ServerId).filter(|it| self.is_running(*it)).collect();
        running.iter().for_each(|server| self.servers[server.index()].crash(&mut self.env));
        self.record_loss(&self.back_up(), backup);
        self.servers.iter_mut().for_each(|server| server.restore(backup));
        self.env.recorder.monitor.rewind(backup.state.length);
        running
    }

    /// Checkers follow the tree and the sessions by the commits, so what is lost is told as commits.
    fn record_loss(&mut self, Backup { state: before, .. }: &Backup, Backup { state: after, .. }: &Backup) {
        let changes = before.tree.changes_toward(&after.tree);
        let by_operator = (!changes.is_empty()).then_some((Txn::OPERATOR, TxnBody::Multi(changes)));
        let forgotten = before.sessions.keys().filter(|session| !after.sessions.contains_key(*session));
        let ends = forgotten.map(|session| (*session, TxnBody::CloseSession(Vec::new())));
        for (session, body) in by_operator.into_iter().chain(ends) {
            let txn = Txn { zxid: before.last_applied, time: self.env.wall_millis(), session, xid: Xid(0), body };
            let txn = Arc::new(txn);
            self.env.record(EventKind::Commit(txn.clone()));
            self.env.committed(&txn);
        }
    }
}
