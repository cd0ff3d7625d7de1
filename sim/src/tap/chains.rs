//! Follows which request sets off which, to tell a feedback loop from clients that poll.

use std::{collections::VecDeque, time::Duration};
use zksim_models::{
    Map, Request, SessionId, Xid, Zxid,
    history::{ClientId, Ending, Time},
};

/// How many of a chain's last requests are kept to describe it.
const KEPT: usize = 16;

/// Requests of which each was sent as soon as a reply to, or a watch event of, the one before had arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Chain {
    began: Time,
    length: u64,
}

#[derive(Debug)]
pub(crate) struct Chains {
    since: Time,
    /// How long after a reply or event an engine may run the task that it woke.
    reaction: Duration,
    /// What has just arrived at each client.
    arrived: Map<ClientId, VecDeque<(Time, Chain)>>,
    unanswered: Map<(SessionId, Xid), Chain>,
    committed: Map<Zxid, Chain>,
    /// The last requests of chains that have lasted for most of the time.
    longest: VecDeque<(Time, Chain, ClientId, Request)>,
}

impl Chains {
    pub fn new(since: Time, reaction: Duration) -> Self {
        let (arrived, unanswered, committed, longest) = Default::default();
        Self { since, reaction, arrived, unanswered, committed, longest }
    }

    pub fn sent(&mut self, now: Time, client: ClientId, call: (SessionId, Xid), request: &Request) {
        let causes = self.arrived.get(&client).into_iter().flatten().filter(|(at, _)| now - *at <= self.reaction);
        let cause = causes.map(|(_, chain)| *chain).min().unwrap_or(Chain { began: now, length: 0 });
        let chain = Chain { length: cause.length + 1, ..cause };
        self.unanswered.insert(call, chain);
        if chain.length > 1 && now - chain.began >= (now - self.since) / 2 {
            if self.longest.len() == KEPT {
                self.longest.pop_front();
            }
            self.longest.push_back((now, chain, client, request.clone()));
        }
    }

    pub fn committed(&mut self, zxid: Zxid, call: (SessionId, Xid)) {
        self.committed.extend(self.unanswered.get(&call).map(|chain| (zxid, *chain)));
    }

    pub fn answered(&mut self, now: Time, client: ClientId, call: (SessionId, Xid)) {
        let chain = self.unanswered.swap_remove(&call);
        self.arrive(now, client, chain);
    }

    pub fn notified(&mut self, now: Time, client: ClientId, cause: Zxid) {
        self.arrive(now, client, self.committed.get(&cause).copied());
    }

    fn arrive(&mut self, now: Time, client: ClientId, chain: Option<Chain>) {
        let arrived = self.arrived.entry(client).or_default();
        arrived.retain(|(at, _)| now - *at <= self.reaction);
        arrived.extend(chain.map(|chain| (now, chain)));
    }

    /// The loop, if a chain that has lasted for most of the time sent a request within the last `round_trip`.
    pub fn feedback_loop(&self, now: Time, round_trip: Duration) -> Option<Ending> {
        let (_, chain, ..) = self.longest.back().filter(|(at, ..)| now - *at <= round_trip)?;
        let requests = self.longest.iter().map(|(.., client, request)| (*client, request.clone())).collect();
        Some(Ending::Looping { length: chain.length, requests })
    }
}
