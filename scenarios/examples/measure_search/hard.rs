//! The hard set: mutants that a search without chains needs hundreds of runs to catch.

use crate::mutant::{MUTATION, Mutant, Mutation, Mutation::*};
use crate::{Effort, Outcome};
use zksim::{Campaign, Catalogue, Scenario};

const MOST_RUNS: u64 = 20_000;

/// A mutation, and the built-in scenario that it spoils.
pub struct Flaw(Mutation, &'static str);

/// The half on which the chains' weights were chosen.
const TUNED: &[Flaw] = &[
    Flaw(CatchUpTriedOnce, "barrier/double"),
    Flaw(CatchUpTriedOnce, "lock/fair"),
    Flaw(CatchUpTriedOnce, "lock/herd"),
    Flaw(CreationUnchecked, "lock/handoff"),
    Flaw(SearchTriedOnce, "queue/work"),
    Flaw(SyncToCatchUp, "lock/herd"),
    Flaw(SyncToCatchUp, "queue/work"),
    Flaw(ThirdLossMeansMissing, "counter/cas"),
    Flaw(ThirdLossMeansMissing, "lock/herd"),
];

pub const UNTUNED: &[Flaw] = &[
    Flaw(CatchUpTriedOnce, "election/master"),
    Flaw(CatchUpTriedOnce, "lock/handoff"),
    Flaw(CatchUpTriedOnce, "queue/work"),
    Flaw(NoCatchUp, "queue/work"),
    Flaw(SyncToCatchUp, "group/members"),
    Flaw(SyncToCatchUp, "queue/fifo"),
    Flaw(ThirdLossMeansMissing, "cache/tree"),
    Flaw(ThirdLossMeansMissing, "election/master"),
];

impl Flaw {
    /// It has this flaw until another's scenario is asked for.
    pub fn scenario(&self) -> Outcome<Scenario> {
        *MUTATION.write()? = self.0;
        Ok(Catalogue::recipes_on::<Mutant>().find(self.1)?.scenario())
    }
}

pub fn measure() -> Outcome {
    for (half, flaws) in [("Untuned", UNTUNED), ("Tuned", TUNED)] {
        let mut efforts = Vec::new();
        for flaw in flaws {
            let (scenario, Flaw(mutation, name)) = (flaw.scenario()?, flaw);
            let effort = Effort::of(&scenario, 20, MOST_RUNS)?;
            let shrunk = Campaign::new(0, MOST_RUNS).run(&scenario)?.summary.failure.map(|failure| failure.faults);
            println!("{mutation} in {name}: {:.0} runs, {:.2} s, faults left {shrunk:?}", effort.runs, effort.seconds);
            efforts.push(effort);
        }
        let Effort { runs, seconds, .. } = Effort::geometric_mean(&efforts);
        println!("{half}: {runs:.0} runs and {seconds:.2} s to a failure\n");
    }
    Ok(())
}
