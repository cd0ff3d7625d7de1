//! Owners that keep a node for a while, and then stop or die.

use super::check::{Kept, RunsOut, StaysWhileKept};
use crate::check::{Checker, NoOrphans};
use crate::history::Item;
use crate::workload::{CallWindow, Family, Growth, Items, OddStart, Opened, one_in, random_pause, reconnected, spend};
use crate::zk::NodePath;
use crate::{Actor, Case, Cast, Fallible, Load, Scenario, SimClient};
use std::{sync::Arc, time::Duration};

/// The parent of the nodes under test. It does not exist at first.
pub const TTL_PATH: &str = "/agents";
/// A child goes in one round of reaping, and its container in the next. One more is for where in a round it began.
const REAPINGS: u32 = 3;
const SHORTEST_TTL: Duration = Duration::from_secs(1);

/// A node that its owner keeps alive, as its workload uses it. Dropping the object must stop that.
///
/// It outlasts its sessions. A call may fail if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait TtlNodeRecipe: 'static {
    /// Makes the node, and begins to keep it.
    async fn start(&mut self, data: &[u8], ttl: Duration) -> Fallible;

    /// Replaces its data.
    async fn set_data(&mut self, data: &[u8]) -> Fallible;
}

impl Scenario {
    /// Tests the node that `open` makes from a session and a path. It demands `convergence`: the node is there while
    /// it is kept; and `no-orphans`: it goes after that, whenever its owner stops or dies.
    pub fn ttl_node<N: TtlNodeRecipe>(
        open: impl AsyncFn(SimClient, String) -> Fallible<N> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load, items, cluster) = (open.clone(), case.load, Items::default(), &case.run.cluster);
            let shortest = SHORTEST_TTL.max(4 * cluster.slow_round_trip());
            let ttl = cluster.negotiate(cluster.session_timeout).max(shortest);
            let reaping = REAPINGS * cluster.reap_interval;
            Cast::new(async move |actor| {
                for _ in 0..load.rounds.div_ceil(2) {
                    random_pause(&actor, &load).await;
                    let first = items.next();
                    let path = NodePath::from(TTL_PATH).child(&first.0.to_string());
                    let mut node = Opened::new(&actor, true, async |zk| open(zk, path.to_string()).await);
                    match keep(&actor, &load, node.get().await?, [first, items.next()], ttl).await? {
                        Some(item) => actor.note(Kept(path.clone(), item, ttl)),
                        None => reconnected(&actor).await,
                    }
                }
                actor.settled().await;
                actor.sleep(ttl + reaping).await;
                Ok(())
            })
        };
        let checkers =
            || -> Vec<Box<dyn Checker>> { vec![Box::new(StaysWhileKept), Box::new(NoOrphans), Box::new(RunsOut)] };
        let (growth, odd_start) = (Growth::Clients, OddStart::OldNode(TTL_PATH));
        Self::new(Family { cast, checkers, clients: 1..=3, growth, odd_start, root: TTL_PATH, optional_calls: &[] })
    }
}

/// The item that the node has in the end, unless a call failed.
async fn keep(
    actor: &Actor,
    load: &Load,
    node: &mut impl TtlNodeRecipe,
    items: [Item; 2],
    ttl: Duration,
) -> Fallible<Option<Item>> {
    let [mut item, next] = items;
    actor.say(format!("starts a node with {item}"));
    if CallWindow::open(actor).excuse("start", node.start(&item.payload(), ttl).await)?.is_none() {
        return Ok(None);
    }
    if one_in(actor, load, 2) {
        spend(actor, load, ttl).await;
        item = next;
        actor.say(format!("sets its node to {item}"));
        if CallWindow::open(actor).excuse("set_data", node.set_data(&item.payload()).await)?.is_none() {
            return Ok(None);
        }
    }
    spend(actor, load, 3 * ttl).await;
    Ok(Some(item))
}
