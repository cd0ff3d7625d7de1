//! Clients that ask for a lease now and then.

use super::check::{OneAtATime, RunsOut};
use super::note::LeaseNote;
use crate::check::{Checker, NoOrphans};
use crate::history::Remark;
use crate::workload::{CallWindow, Family, Growth, OddStart, Opened, spend};
use crate::{Case, Cast, Fallible, Scenario, SimClient};
use std::{sync::Arc, time::Duration};

/// The path that a lease under test is given. At first it is missing, or has no data.
pub const LEASE_PATH: &str = "/lease";
const LONGEST: Duration = Duration::from_secs(2);

/// A lease, as its workload uses it. A call may fail if the connection is down at any time during it.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait LeaseRecipe: 'static {
    /// Takes or renews the lease, for `duration` from the start of this call, unless another has it.
    async fn try_acquire(&mut self, duration: Duration) -> Fallible<bool>;
}

impl Scenario {
    /// Tests the lease that `open` makes from a session, a path and the client's name, which stays the same across
    /// restarts. It demands `mutual-exclusion` and `no-orphans`, and that a lease runs out.
    pub fn lease<L: LeaseRecipe>(
        open: impl AsyncFn(SimClient, &'static str, String) -> Fallible<L> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(open);
        let cast = move |case: &Case| {
            let (open, load) = (open.clone(), case.load);
            Cast::new(async move |actor| {
                let mut lease = Opened::new(&actor, false, async |zk| open(zk, LEASE_PATH, actor.name()).await);
                for _ in 0..2 * load.rounds {
                    let duration = Duration::from_millis(1 + actor.random_below(LONGEST.as_millis() as u64));
                    let (lease, window) = (lease.get().await?, CallWindow::open(&actor));
                    actor.note(LeaseNote::Asks(duration));
                    if let Some(is_granted) = window.excuse("try_acquire", lease.try_acquire(duration).await)? {
                        actor.note(if is_granted { LeaseNote::Granted } else { LeaseNote::Refused });
                        actor.note(Remark::Called("try_acquire", is_granted));
                    }
                    spend(&actor, &load, [load.think, LONGEST, 2 * LONGEST][actor.random_below(3) as usize]).await;
                }
                Ok(())
            })
        };
        let checkers =
            || -> Vec<Box<dyn Checker>> { vec![Box::new(OneAtATime), Box::new(RunsOut), Box::new(NoOrphans)] };
        let (growth, odd_start) = (Growth::Clients, OddStart::OldNode(LEASE_PATH));
        Self::new(Family { cast, checkers, clients: 2..=4, growth, odd_start, root: LEASE_PATH, optional_calls: &[] })
    }
}
