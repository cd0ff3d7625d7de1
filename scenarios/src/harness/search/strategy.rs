//! The generator and the shrinker as proptest strategies.

use super::shrink::Shrinker;
use super::simpler::{Fixed, simpler_cases, simpler_clusters, simpler_plans};
use super::{Generator, Technique};
use crate::harness::logging::quietly;
use crate::{Case, ClusterChoices, Load, Scenario};
use proptest::{
    prelude::any,
    strategy::{NewTree, Strategy, ValueTree},
    test_runner::TestRunner,
};
use std::{cell::LazyCell, collections::BTreeSet, fmt};
use strum::VariantArray;
use zksim_models::history::FaultKind;
use zksim_sim::{ClusterConfig, FaultPlan, Recording};

/// Draws a value from a seed that proptest picks.
struct Seeded<F>(F);

impl<F> fmt::Debug for Seeded<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seeded")
    }
}

impl<T: Clone + fmt::Debug, F: Fn(u64) -> Shrinker<T>> Strategy for Seeded<F> {
    type Tree = Shrinker<T>;
    type Value = T;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(self.0(any::<u64>().new_tree(runner)?.current()))
    }
}

fn roll<T>(seed: u64, draw: impl FnOnce(&mut Generator) -> T) -> T {
    draw(&mut Generator::new(seed, &Technique::VARIANTS.iter().copied().collect(), true))
}

/// Ensembles of every size, with various timeouts and latencies.
pub fn cluster_configs() -> impl Strategy<Value = ClusterConfig> {
    let simpler = |cluster: &ClusterConfig| simpler_clusters(cluster, &Fixed::default());
    Seeded(move |seed| Shrinker::new(roll(seed, |generator| generator.cluster(&ClusterChoices::default())), simpler))
}

/// Plans with the default kinds of fault, timed for `clients` clients on `cluster`. They shrink to fewer and shorter faults.
pub fn fault_plans(cluster: ClusterConfig, clients: usize) -> impl Strategy<Value = FaultPlan> {
    let kinds = FaultKind::defaults().collect();
    Seeded(move |seed| Shrinker::new(draw_plan(seed, &kinds, &cluster, clients, &Load::default()), simpler_plans))
}

/// A plan that a campaign might draw for such a run, without chains.
pub(crate) fn draw_plan(
    seed: u64,
    kinds: &BTreeSet<FaultKind>,
    cluster: &ClusterConfig,
    clients: usize,
    load: &Load,
) -> FaultPlan {
    roll(seed, |generator| generator.plan(kinds, cluster, clients, load, None))
}

impl Scenario {
    /// The runs that this scenario's seeds draw, for [`Scenario::check_case`]. They shrink as a campaign's do:
    /// one that breaks a property shrinks only to runs with the same failure.
    pub fn cases(&self) -> impl Strategy<Value = Case> + use<> {
        let scenario = self.clone();
        Seeded(move |seed| {
            let (case, fixed, scenario) = (scenario.case(seed), Fixed::by(&scenario), scenario.clone());
            let violation = move |case: &Case| quietly(|| scenario.replay(case, Recording::Checks)).ok()?.violation;
            let (drawn, of_drawn) = (case.clone(), violation.clone());
            let first = LazyCell::new(move || of_drawn(&drawn));
            Shrinker::new(case, move |case| simpler_cases(case, &fixed)).only(move |case| {
                first.as_ref().is_none_or(|first| violation(case).is_some_and(|found| found.is_same_failure(first)))
            })
        })
    }
}
