//! The generator and the shrinker as proptest strategies.

use super::{
    Dice, Technique,
    shrink::{Shrinker, simpler_cases, simpler_clusters, simpler_plans},
};
use crate::{Case, ClusterChoices, Load, Scenario};
use proptest::{
    prelude::any,
    strategy::{NewTree, Strategy, ValueTree},
    test_runner::TestRunner,
};
use std::fmt;
use strum::VariantArray;
use zksim_models::history::FaultKind;
use zksim_sim::{ClusterConfig, FaultPlan, Stream};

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

fn roll<T>(seed: u64, draw: impl FnOnce(&mut Dice) -> T) -> T {
    draw(&mut Dice {
        rng: Stream::Faults.of(seed),
        techniques: &Technique::VARIANTS.iter().copied().collect(),
        varies: true,
    })
}

/// Ensembles of every size, with various timeouts and latencies.
pub fn cluster_configs() -> impl Strategy<Value = ClusterConfig> {
    Seeded(|seed| Shrinker::new(roll(seed, |dice| dice.cluster(&ClusterChoices::default())), simpler_clusters))
}

/// Plans with every kind of fault, timed for `clients` clients on `cluster`. They shrink to fewer and shorter faults.
pub fn fault_plans(cluster: ClusterConfig, clients: usize) -> impl Strategy<Value = FaultPlan> {
    let kinds = FaultKind::VARIANTS.iter().copied().collect();
    Seeded(move |seed| {
        Shrinker::new(roll(seed, |dice| dice.plan(&kinds, &cluster, clients, &Load::default())), simpler_plans)
    })
}

impl Scenario {
    /// The runs that this scenario's seeds draw, for [`Scenario::check_case`]. They shrink as a campaign's do.
    pub fn cases(&self) -> impl Strategy<Value = Case> + use<> {
        let (scenario, fewest) = (self.clone(), self.workload.fewest_clients());
        Seeded(move |seed| Shrinker::new(scenario.case(seed), move |case| simpler_cases(case, fewest)))
    }
}
