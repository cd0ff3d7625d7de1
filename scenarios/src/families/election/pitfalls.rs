//! Leader elections on a [`Line`], and on [`OneNode`].

use super::ElectionRecipe;
use crate::LockRecipe;
use crate::Property::{Fairness, Fencing, Fifo, Freshness, Herd, MutualExclusion, Progress};
use crate::families::lock::Resource;
use crate::families::lock::pitfalls::line::{Flaw, Line, NodeIsGone};
use crate::families::lock::pitfalls::one_node;
use crate::families::lock::pitfalls::one_node::{OneNode, Waits};
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::recipes::Habits;
use crate::zk::{NodePath, Op};
use crate::{Client, Fallible, FaultKind, Scenario};
use futures_lite::future::{or, pending};

pub(super) const PITFALLS: &[Pitfall] = &[
    Pitfall {
        name: "pitfall/counter-compared-as-text",
        about: "Sequence numbers are compared as text, so past the counter's limit every newcomer leads",
        source: "python-zk/kazoo#730",
        breaks: &[MutualExclusion, Fifo, Fairness, Herd],
        build: |version| election(version.with(Flaw::ComparesCountersAsText)),
    },
    Pitfall {
        name: "pitfall/leads-on-old-sessions-node",
        about: "A candidate on a new session leads because its old session's node is first, and then that node goes",
        source: "CURATOR-696",
        breaks: &[MutualExclusion, Fencing],
        build: |version| lasting_election(IMPATIENT, version.with(Flaw::TrustsOldSessionsNode)),
    },
    Pitfall {
        name: "pitfall/needless-rejoin",
        about: "A candidate whose predecessor has just gone gives up its place and joins at the back",
        source: "CURATOR-645",
        breaks: &[Fifo, Fairness],
        build: |version| election(version.with(Flaw::RejoinsIfPredecessorIsGone)),
    },
    Pitfall {
        name: "pitfall/all-watch-the-leader",
        about: "Every candidate watches the smallest node, so each resignation wakes them all",
        source: "ZOOKEEPER-1483",
        breaks: &[Herd],
        build: |version| election(version.with(Flaw::WatchesTheHead)),
    },
    Pitfall {
        name: "pitfall/deposed-leader-writes",
        about: "The client replaces an expired session by itself, so a deposed leader's last writes succeed",
        source: "apache/helix#1027",
        breaks: &[Fencing],
        build: |version| lasting_election(RENEWING, version.with(Flaw::WritesThroughAnySession)),
    },
    Pitfall {
        name: "pitfall/leader-never-steps-down",
        about: "A leader ignores its session's events, and leads on beside its successor",
        source: "tutorials: leader election",
        breaks: &[MutualExclusion],
        build: |version| election(version.with(Flaw::NeverStepsDown)),
    },
    Pitfall {
        name: "pitfall/master-waits-for-itself",
        about: "A create that is repeated after a lost reply finds the candidate's own node, and it waits for that to go",
        source: "tutorials: master election",
        breaks: &[Progress],
        build: |version| master_election(version.with(one_node::Flaw::MistakesOwnNodeForRivals)),
    },
    Pitfall {
        name: "pitfall/leads-without-its-node",
        about: "A leader does not watch its own node, and leads on after an operator has deleted that",
        source: "apache/curator#570",
        breaks: &[MutualExclusion],
        build: |version| watchful_election(version.with(Flaw::IgnoresOwnNode)).with_fault(FaultKind::OperatorDelete),
    },
    Pitfall {
        name: "pitfall/former-leader-named",
        about: "A lookup reads from whichever server it has, and one that lags or is read-only names a former leader",
        source: "mesos/chronos#463",
        breaks: &[Freshness],
        build: |version| watchful_election(version.with(Flaw::LooksUpWithoutCatchingUp)).with_read_only_mode(),
    },
    Pitfall {
        name: "pitfall/refused-for-ever",
        about: "A client never gives up its session, and an ensemble that has lost its data never takes it back",
        source: "python-zk/kazoo#42",
        breaks: &[Progress],
        build: |version| {
            lasting_election(version.with(RENEWING).unwrap_or(IMPATIENT), None).with_fault(FaultKind::Wipe)
        },
    },
];

fn election(flaw: Option<Flaw>) -> Scenario {
    line_election::<false>(RETRYING, flaw).demand([Fifo, Fairness, Herd])
}

fn lasting_election(habits: Habits, flaw: Option<Flaw>) -> Scenario {
    line_election::<true>(habits, flaw)
}

fn line_election<const RENEWS: bool>(habits: Habits, flaw: Option<Flaw>) -> Scenario {
    Scenario::election(async move |zk, path, _| Ok(Election::<RENEWS>(Line::new(habits.wrap(zk), path, flaw))))
}

struct Election<const RENEWS: bool>(Line);

impl<const RENEWS: bool> ElectionRecipe for Election<RENEWS> {
    type Term = NodePath;

    const OUTLASTS_ITS_SESSION: bool = RENEWS;
    const HAS_FENCED_WRITES: bool = RENEWS;

    async fn campaign(&self) -> Fallible<NodePath> {
        self.0.wait_for_the_head(Resource::Lock).await
    }

    async fn lost(&self, _: &NodePath) {
        self.0.doubt().await;
    }

    async fn resign(&self, node: NodePath) -> Fallible {
        Ok(remove(&self.0.zk, &node).await?)
    }

    async fn write(&self, node: &NodePath, path: &str, data: &[u8]) -> Fallible {
        let write = Op::set_data(path, data, None);
        let ops =
            if self.0.has(Flaw::WritesThroughAnySession) { vec![write] } else { vec![Op::check(node, None), write] };
        Ok(self.0.zk.multi(ops).await.map(drop)?)
    }
}

fn watchful_election(flaw: Option<Flaw>) -> Scenario {
    let open = async move |zk, path, name| Ok(Watchful(Line { name, ..Line::new(RETRYING.wrap(zk), path, flaw) }));
    Scenario::election(open).demand([Freshness])
}

/// An election that outlasts the deletion of its nodes, and can be asked who leads.
struct Watchful(Line);

impl ElectionRecipe for Watchful {
    type Term = NodePath;

    async fn campaign(&self) -> Fallible<NodePath> {
        loop {
            match self.0.wait_for_the_head(Resource::Lock).await {
                Err(error) if error.is::<NodeIsGone>() => {}
                outcome => return outcome,
            }
        }
    }

    async fn lost(&self, node: &NodePath) {
        let deleted = async {
            if self.0.has(Flaw::IgnoresOwnNode) {
                pending().await
            } else if let Ok((.., watcher)) = self.0.zk.get_and_watch_data(node).await {
                watcher.await;
            }
        };
        or(self.0.doubt(), deleted).await;
    }

    async fn resign(&self, node: NodePath) -> Fallible {
        Ok(remove(&self.0.zk, &node).await?)
    }

    async fn leader(&self) -> Option<Fallible<Option<String>>> {
        let name = async {
            let name = read_all(&self.0.zk, self.0.first().await?.as_slice()).await?.pop();
            Ok(name.map(String::from_utf8).transpose()?)
        };
        Some(name.await)
    }
}

fn master_election(flaw: Option<one_node::Flaw>) -> Scenario {
    Scenario::election(async move |zk, path, _| {
        Ok(Master(OneNode { zk: RETRYING.wrap(zk), parent: path.into(), waits: Waits::Watching, flaw }))
    })
}

struct Master(OneNode);

impl ElectionRecipe for Master {
    type Term = ();

    async fn campaign(&self) -> Fallible {
        self.0.acquire().await
    }

    async fn lost(&self, term: &()) {
        self.0.lost(term).await;
    }

    async fn resign(&self, term: ()) -> Fallible {
        self.0.release(term).await
    }
}
