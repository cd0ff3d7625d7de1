//! ZooKeeper's fast leader election.

use crate::{MAX_SERVERS, world::Env};
use std::{fmt, time::Duration};
use zksim_models::{
    Zxid,
    history::{ServerId, Time},
};

/// How long a server that has a majority waits for a better vote; also its first wait before it asks again.
const FINALIZE_WAIT: Duration = Duration::from_millis(200);
const MAX_RESEND_WAIT: Duration = Duration::from_secs(60);

/// A candidate. The fields are in the order in which they rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Vote {
    pub epoch: u32,
    pub zxid: Zxid,
    pub leader: ServerId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ballot {
    pub from: ServerId,
    pub round: u64,
    pub vote: Vote,
    /// Whether the sender has stopped looking, and follows or is `vote.leader`.
    pub decided: bool,
}

impl fmt::Display for Ballot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.decided { "decided on" } else { "vote for" };
        write!(f, "{verb} {} in round {}", self.vote.leader, self.round)
    }
}

/// One server's part in an election. Once it has decided, it goes on telling latecomers the result.
#[derive(Debug)]
pub(super) struct Election {
    ballot: Ballot,
    own: Vote,
    /// Each server's last word.
    heard: [Option<Ballot>; MAX_SERVERS],
    decides_at: Time,
    resends_at: Time,
    resend_wait: Duration,
}

impl Election {
    pub fn start(own: Vote, round: u64, env: &mut Env) -> Self {
        let ballot = Ballot { from: own.leader, round, vote: own, decided: false };
        let (decides_at, resends_at) = (Time::NEVER, env.now() + FINALIZE_WAIT);
        env.broadcast(ballot);
        Self { ballot, own, heard: [None; MAX_SERVERS], decides_at, resends_at, resend_wait: FINALIZE_WAIT }
    }

    pub fn round(&self) -> u64 {
        self.ballot.round
    }

    pub fn deadline(&self) -> Time {
        if self.decides_at == Time::NEVER { self.resends_at } else { self.decides_at }
    }

    /// Returns the leader, if this ballot settles the election.
    pub fn handle_ballot(&mut self, theirs: Ballot, env: &mut Env) -> Option<ServerId> {
        if !theirs.decided && (self.ballot.decided || theirs.round < self.ballot.round) {
            env.send_ballot(theirs.from, self.ballot);
            return None;
        }
        if self.ballot.decided {
            return None;
        }
        self.resends_at = env.now() + self.resend_wait;
        self.heard[theirs.from.index()] = Some(theirs);
        if theirs.decided {
            return self.join(theirs, env.config.quorum());
        }
        if theirs.round > self.ballot.round {
            self.ballot.round = theirs.round;
            self.back(theirs.vote.max(self.own), env);
        } else if theirs.vote > self.ballot.vote {
            self.back(theirs.vote, env);
        }
        if self.decides_at == Time::NEVER && self.backers_this_round(self.ballot.vote) >= env.config.quorum() {
            self.decides_at = env.now() + FINALIZE_WAIT;
        }
        None
    }

    /// Returns the leader, if no better vote has come in time.
    pub fn handle_timeout(&mut self, env: &mut Env) -> Option<ServerId> {
        if self.decides_at <= env.now() {
            self.ballot.decided = true;
            return Some(self.ballot.vote.leader);
        }
        if self.deadline() <= env.now() {
            env.broadcast(self.ballot);
            self.resend_wait = MAX_RESEND_WAIT.min(2 * self.resend_wait);
            self.resends_at = env.now() + self.resend_wait;
        }
        None
    }

    fn back(&mut self, vote: Vote, env: &mut Env) {
        (self.ballot.vote, self.decides_at) = (vote, Time::NEVER);
        env.broadcast(self.ballot);
    }

    fn backers_this_round(&self, vote: Vote) -> usize {
        let ballots = self.heard.iter().flatten().chain([&self.ballot]);
        ballots.filter(|ballot| ballot.round == self.ballot.round && ballot.vote == vote).count()
    }

    /// Goes along with a majority that has already decided, provided that its leader says that it leads.
    fn join(&mut self, theirs: Ballot, quorum: usize) -> Option<ServerId> {
        let leader = theirs.vote.leader;
        let is_behind_leader = |ballot: &&Ballot| ballot.decided && ballot.vote.leader == leader;
        let same_round = theirs.round == self.ballot.round;
        let has_majority = same_round && self.backers_this_round(theirs.vote) >= quorum
            || self.heard.iter().flatten().filter(is_behind_leader).count() >= quorum;
        let leads = match leader == self.ballot.from {
            true => same_round,
            false => self.heard[leader.index()].as_ref().filter(is_behind_leader).is_some(),
        };
        (has_majority && leads).then(|| {
            self.ballot = Ballot { from: self.ballot.from, ..theirs };
            leader
        })
    }
}
