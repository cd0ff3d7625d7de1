//! How seeds become runs, and how failing runs become small. The proptest strategies here and the campaigns of
//! [`Scenario::check`] and the command line share one generator and one shrinker.

mod chains;
mod faults;
mod fewer_faults;
mod large;
mod settings;
mod shrink;
mod simpler;
mod strategy;
mod systematic;

pub(crate) use faults::can_strike;
pub(crate) use shrink::shrink;
pub(crate) use simpler::MAX_SHIFT;
#[cfg(feature = "cli")]
pub(crate) use strategy::draw_plan;
pub use strategy::{cluster_configs, fault_plans};
pub(crate) use systematic::Sweep;
pub use systematic::{Covered, Exploration};

use crate::{Case, Faults, Scenario};
use rand::{RngExt, seq::IndexedRandom};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, ops::RangeInclusive, time::Duration};
use zksim_models::history::Roles;
use zksim_sim::{Rng, RunConfig, Stream};

/// A way of finding bugs sooner than plain random faults do. All are on by default.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Technique {
    /// Faults aim at moments of the protocol, and at the client whose moment it is.
    AimedFaults,
    /// Faults follow each other on one client, each within a few steps of its recovery from the last.
    // Stored files may name the two techniques whose work this does.
    #[serde(alias = "fault-pairs", alias = "short-holds")]
    Chains,
    /// Each run turns about half of the kinds of fault off.
    Swarm,
    /// Some runs have one or two kinds of fault many times over.
    Storms,
    /// Some links are slow, and some messages are very late.
    SkewedDelays,
    /// Some runs start with counters near their 32-bit limit.
    OddStarts,
}

/// A seed's choices.
struct Generator<'a> {
    rng: Rng,
    techniques: &'a BTreeSet<Technique>,
    /// If not, every choice takes its default.
    varies: bool,
    /// Whether the plan is of chains. Such a run has three servers and short holds, which makes it cheap.
    is_chained: bool,
}

impl<'a> Generator<'a> {
    fn new(seed: u64, techniques: &'a BTreeSet<Technique>, varies: bool) -> Self {
        Self { rng: Stream::Faults.of(seed), techniques, varies, is_chained: false }
    }

    fn uses(&self, technique: Technique) -> bool {
        self.varies && self.techniques.contains(&technique)
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.random_ratio(1, odds)
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.rng).expect("there is an option")
    }

    /// What the scenario fixes, or else one of `options`, or `default` if nothing varies.
    fn setting<T: Copy>(&mut self, fixed: Option<T>, default: T, options: &[T]) -> T {
        let drawn = self.pick(options);
        fixed.unwrap_or(if self.varies { drawn } else { default })
    }

    /// Whole milliseconds from `least` to `most`, with each doubling about as likely as the next.
    fn duration(&mut self, least: Duration, most: Duration) -> Duration {
        let least = (least.as_millis() as u64).max(1);
        let most = (most.as_millis() as u64).max(least);
        let ceiling = most >> self.rng.random_range(0..=(most / least).ilog2().saturating_sub(1));
        Duration::from_millis(self.rng.random_range((ceiling / 4).max(least)..=ceiling))
    }
}

pub(crate) fn draw_case(scenario: &Scenario, seed: u64) -> Case {
    let definition = &scenario.definition;
    let varies = matches!(definition.faults, Faults::Random(_));
    let mut generator = Generator::new(seed, &definition.techniques, varies);
    generator.is_chained = generator.uses(Technique::Chains) && !generator.one_in(3);
    let mut cluster = generator.cluster(&definition.cluster);
    if definition.cluster.presets.is_none() && generator.uses(Technique::OddStarts) && generator.one_in(12) {
        cluster.presets.extend(scenario.workload.odd_start().map(|start| generator.odd_start(start)));
    }
    let usual = scenario.workload.usual_clients();
    let drawn = generator.rng.random_range(usual.clone());
    let clients = generator.setting(definition.clients, 3.clamp(*usual.start(), *usual.end()), &[drawn]);
    let count = |(name, counts): &(&str, RangeInclusive<usize>)| {
        let (drawn, default) = (generator.rng.random_range(counts.clone()), 3.clamp(*counts.start(), *counts.end()));
        (name.to_string(), generator.setting(definition.roles.get(*name).copied(), default, &[drawn]))
    };
    let roles = Roles(scenario.workload.roles().iter().map(count).collect());
    let clients = if roles.is_empty() { clients } else { roles.clients() };
    let load = generator.load(&definition.load, &cluster);
    let (engine, limits) = (scenario.engine, definition.limits);
    let run = RunConfig { seed, engine, clients, roles, cluster, faults: Vec::new(), limits };
    let mut case = Case { run, load, drawn_from: None };
    if let Some(most_nodes) =
        definition.demands.most_nodes.filter(|_| !varies || seed.is_multiple_of(large::ODDS.into()))
    {
        large::enlarge(&mut case, scenario, most_nodes);
    }
    case.run.faults = match &definition.faults {
        Faults::Scripted(plan) => plan.clone(),
        Faults::Random(kinds) => {
            generator.plan(kinds, &case.run.cluster, case.run.clients, &case.load, scenario.workload.root())
        }
    };
    case
}
