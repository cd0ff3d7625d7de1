//! A user's own family: of all the clients that are asked to run a job, at most one does.

use std::{fmt, sync::Arc};
use zksim::{
    Case, Cast, Fallible, Property, Scenario, SimClient,
    check::{Checker, Coverage, Violation},
    history::{Activity, History, Note},
    workload::{CallWindow, Family, Growth, OddStart, live_session, random_pause},
};

const PATH: &str = "/job";

#[derive(Debug, Hash)]
enum JobNote {
    Asks,
    Runs,
    Stops,
}

impl fmt::Display for JobNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Asks => "asks whether the job is its own",
            Self::Runs => "runs the job",
            Self::Stops => "is done with the job",
        })
    }
}

impl Note for JobNote {
    fn activity(&self) -> Option<Activity> {
        Some(match self {
            Self::Asks => Activity::Waits,
            Self::Runs => Activity::Holds,
            Self::Stops => Activity::Idle,
        })
    }

    fn bar(&self) -> String {
        if matches!(self, Self::Runs) { "at work on the job" } else { "bids for the job" }.into()
    }
}

struct AtMostOnce;

impl Checker for AtMostOnce {
    fn property(&self) -> Property {
        Property::Named("at-most-once".into())
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let runs: Vec<_> = history.notes().filter(|(.., note)| matches!(note, JobNote::Runs)).collect();
        coverage.count_judged(self.property(), runs.len());
        let [(first, ..), (second, client, _), ..] = runs[..] else { return Ok(()) };
        Err(Violation::new(self.property(), second, format!("{} runs the job again", history.name(client)))
            .because([first]))
    }
}

/// Tests `claim`, which says whether the job at a path is the caller's to run.
pub fn scenario(claim: impl AsyncFn(&SimClient, &str) -> Fallible<bool> + Send + Sync + 'static) -> Scenario {
    let claim = Arc::new(claim);
    let cast = move |case: &Case| {
        let (claim, load) = (claim.clone(), case.load);
        Cast::new(async move |actor| {
            random_pause(&actor, &load).await;
            let (zk, window) = (live_session(&actor).await?, CallWindow::open(&actor));
            actor.note(JobNote::Asks);
            if window.excuse("claim", claim(&zk, PATH).await)? == Some(true) {
                actor.note(JobNote::Runs);
                actor.sleep(load.hold).await;
            }
            actor.note(JobNote::Stops);
            Ok(())
        })
    };
    let checkers = || vec![Box::new(AtMostOnce) as _];
    Scenario::new(Family {
        cast,
        checkers,
        clients: 2..=4,
        odd_start: OddStart::Sequence,
        growth: Growth::Clients,
        root: PATH,
        optional_calls: &[],
    })
}
