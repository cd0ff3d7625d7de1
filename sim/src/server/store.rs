//! What a server keeps across a crash: its log, and the state that the committed part of it leads to.

use super::message::Catchup;
use crate::{net::LinkId, tree::Tree};
use std::{collections::VecDeque, sync::Arc, time::Duration};
use zksim_models::{
    Map, SessionId, Zxid,
    history::{Time, Txn},
};

/// The replicated state machine. Only committed transactions reach it, so it never has to be rolled back.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub tree: Tree,
    pub sessions: Map<SessionId, Duration>,
    pub last_applied: Zxid,
    /// How many transactions it has seen.
    pub length: u64,
}

/// A transaction that is logged, and not yet known to be committed.
#[derive(Debug)]
pub(crate) struct Entry {
    pub txn: Arc<Txn>,
    pub origin: Option<LinkId>,
    pub on_disk_at: Time,
}

/// A copy of a server's disk, without what is not known to be committed.
#[derive(Clone, Debug)]
pub(crate) struct Backup {
    pub state: State,
    epoch: u32,
}

impl Backup {
    pub fn empty() -> Self {
        Store::new(Tree::new(&[], 0)).back_up()
    }
}

#[derive(Debug)]
pub(crate) struct Store {
    pub state: State,
    pub unapplied: VecDeque<Entry>,
    pub accepted_epoch: u32,
    pub current_epoch: u32,
    /// The last applied transactions, for DIFF.
    recent: VecDeque<Arc<Txn>>,
    before_recent: Zxid,
    /// When the latest flush of the log starts.
    flush_starts: Time,
}

impl Store {
    pub fn new(tree: Tree) -> Self {
        Self {
            state: State { tree, sessions: Map::default(), last_applied: Zxid(0), length: 0 },
            unapplied: VecDeque::with_capacity(8),
            accepted_epoch: 0,
            current_epoch: 0,
            recent: VecDeque::with_capacity(128),
            before_recent: Zxid(0),
            flush_starts: Time(0),
        }
    }

    pub fn back_up(&self) -> Backup {
        Backup { state: self.state.clone(), epoch: self.current_epoch }
    }

    pub fn restore(&mut self, Backup { state, epoch }: &Backup) {
        self.accepted_epoch = *epoch;
        self.adopt(Catchup::Snap(Box::new(state.clone())), Vec::new());
    }

    pub fn last_logged(&self) -> Zxid {
        self.unapplied.back().map_or(self.state.last_applied, |entry| entry.txn.zxid)
    }

    /// Logs a transaction, and returns when it will be on disk. Those that come during a flush share the next.
    pub fn append(&mut self, txn: Arc<Txn>, origin: Option<LinkId>, now: Time, fsync: Duration) -> Time {
        if self.flush_starts < now {
            self.flush_starts = now.max(self.flush_starts + fsync);
        }
        let on_disk_at = self.flush_starts + fsync;
        self.unapplied.push_back(Entry { txn, origin, on_disk_at });
        on_disk_at
    }

    /// Forces the whole log to disk.
    pub fn flush(&mut self) {
        self.unapplied.iter_mut().for_each(|entry| entry.on_disk_at = Time(0));
    }

    /// Loses the tail of the log that is not on disk by `now`.
    pub fn crash(&mut self, now: Time) {
        self.unapplied.retain(|entry| entry.on_disk_at <= now);
    }

    /// Keeps a transaction that has just been applied.
    pub fn remember(&mut self, txn: Arc<Txn>, window: usize) {
        self.recent.push_back(txn);
        if self.recent.len() > window
            && let Some(oldest) = self.recent.pop_front()
        {
            self.before_recent = oldest.zxid;
        }
    }

    /// What a follower whose log ends at `theirs` needs in order to have this log.
    pub fn catchup_from(&self, theirs: Zxid) -> (Catchup, Vec<Arc<Txn>>) {
        let log = || self.recent.iter().chain(self.unapplied.iter().map(|entry| &entry.txn));
        let after = |zxid: Zxid| log().filter(|txn| txn.zxid > zxid).cloned().collect();
        let zxids = std::iter::once(self.before_recent).chain(log().map(|txn| txn.zxid));
        match zxids.take_while(|zxid| *zxid <= theirs).last() {
            Some(shared) if shared == theirs => (Catchup::Diff, after(shared)),
            // Across epochs nothing says that the follower has `shared`.
            Some(shared) if shared.epoch() == theirs.epoch() => (Catchup::Trunc(shared), after(shared)),
            _ => (Catchup::Snap(Box::new(self.state.clone())), after(self.state.last_applied)),
        }
    }

    /// Takes over the leader's log and epoch, and forces both to disk.
    pub fn adopt(&mut self, catchup: Catchup, missing: Vec<Arc<Txn>>) {
        match catchup {
            Catchup::Diff => {}
            Catchup::Trunc(last) => self.unapplied.retain(|entry| entry.txn.zxid <= last),
            Catchup::Snap(state) => {
                self.unapplied.clear();
                self.recent.clear();
                self.before_recent = state.last_applied;
                self.state = *state;
            }
        }
        self.unapplied.extend(missing.into_iter().map(|txn| Entry { txn, origin: None, on_disk_at: Time(0) }));
        self.current_epoch = self.accepted_epoch;
    }
}
