//! Plain writes, to measure the ensemble itself.

use crate::check::{Checker, NoOrphans};
use crate::sim::MAX_CLIENTS;
use crate::workload::{CallWindow, live_session};
use crate::{Case, Cast, Client, Demands, Property, Workload};

/// Each client sets the root's data `rounds` times, one write after another.
pub(crate) struct Writes;

impl Workload for Writes {
    fn cast(&self, case: &Case) -> Cast {
        let rounds = case.load.rounds;
        Cast::new(async move |actor| {
            let (mut zk, mut window) = (actor.zk().clone(), CallWindow::open(&actor));
            let mut last = None;
            for round in 0..rounds {
                match zk.set_data("/", &round.to_be_bytes(), None).await {
                    Ok(stat) => {
                        actor.always("each write has a later zxid", last.replace(stat.mzxid) < Some(stat.mzxid))
                    }
                    Err(error) => {
                        window.excuse::<()>("setData", Err(error.into()))?;
                        (zk, window) = (live_session(&actor).await?, CallWindow::open(&actor));
                    }
                }
                actor.progress();
            }
            Ok(())
        })
    }

    fn checkers(&self, _: &Demands) -> Vec<Box<dyn Checker>> {
        vec![Box::new(NoOrphans)]
    }

    fn promises(&self) -> Vec<Property> {
        vec![Property::NoOrphans]
    }

    fn most_clients(&self) -> usize {
        MAX_CLIENTS
    }
}
