//! Tries every fault at every step of one small run, and then pairs of them, in place of random plans.

use super::can_strike;
use crate::{Campaign, Case, Faults, Findings, Scenario};
use serde::Serialize;
use std::{
    fmt,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};
use zksim_models::history::FaultKind;
use zksim_reports::{Summary, Undecided};
use zksim_sim::{
    Action, ClientPick, ConfigError, Direction, Fault, FaultPlan, Moment, NodePick, Observer, Recording, ServerPick,
    WriteKind,
};

/// Rounds that a scenario leaves open are kept few, since the pairs grow with the square of the steps.
const ROUNDS: u32 = 2;
/// A run with more steps than this is not small.
const MAX_STEPS: u32 = 10_000;
/// More runs than this would take days.
const MAX_BUDGET: u64 = 100_000_000;

/// What a systematic search found, and how far it got.
#[derive(Clone, Debug)]
pub struct Exploration {
    /// The verdict and the counts of all its runs.
    pub findings: Findings,
    /// What it covered.
    pub covered: Covered,
}

/// How much of a scenario a systematic search covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Covered {
    /// The steps of the run without faults: requests sent, and replies and watch events received.
    pub steps: u32,
    /// How many different faults were tried at each.
    pub faults: usize,
    /// How many of the `steps` times `faults` single faults were run.
    pub singles_run: u64,
    /// How many pairs there are: any fault at any later step of a run with one fault. Known once all singles pass.
    pub pairs: Option<u64>,
    /// How many of them were run. Those whose faults are closest together come first.
    pub pairs_run: u64,
    /// Every pair that is at most this many steps apart was run.
    pub pairs_within: u32,
}

impl fmt::Display for Covered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { steps, faults, singles_run, pairs_run, pairs_within, .. } = *self;
        let singles = u64::from(steps) * faults as u64;
        write!(f, "Covered {singles_run} of {singles} single faults ({faults} faults at each of {steps} steps)")?;
        match self.pairs {
            None => f.write_str(" and no pairs."),
            Some(pairs) if pairs == pairs_run => write!(f, " and all {pairs} pairs."),
            Some(pairs) if pairs_within == 0 => write!(f, " and {pairs_run} of {pairs} pairs."),
            Some(pairs) => {
                write!(f, " and {pairs_run} of {pairs} pairs, with every pair at a distance of up to {pairs_within}.")
            }
        }
    }
}

/// Numbered runs that differ only in their faults. A scenario that has one gives run `n` for seed `n`.
#[derive(Debug)]
pub(crate) struct Sweep {
    base: Case,
    faults: Vec<(Action, Duration)>,
    /// Each is the number of a single fault, and the step of a second. Without any, the runs are the single faults.
    openings: Vec<(u64, u32)>,
}

impl Sweep {
    pub fn case(&self, number: u64) -> Case {
        let kinds = self.faults.len() as u64;
        let at = |step: u32, number: u64| {
            let (action, lasts) = self.faults[(number % kinds) as usize].clone();
            Fault::on(Moment::Step, step, action, lasts)
        };
        let plan: FaultPlan = match self.openings.get((number / kinds) as usize) {
            Some(&(single, step)) => vec![at(self.step_of(single), single), at(step, number)],
            None => vec![at(self.step_of(number), number)],
        };
        let mut case = self.base.clone();
        case.run.faults = plan;
        case
    }

    fn step_of(&self, single: u64) -> u32 {
        (single / self.faults.len() as u64) as u32 + 1
    }
}

impl Campaign {
    /// Runs `scenario` once without faults, then with each fault at each step of that run, then with pairs of faults.
    ///
    /// The first seed decides the timing of every run, and the number of seeds is the most runs with faults to make.
    /// Settings that the scenario leaves open take their defaults, with two rounds.
    pub fn explore(&self, scenario: &Scenario) -> Result<Exploration, ConfigError> {
        let (seed, budget) = (self.seeds.first, self.seeds.count);
        ConfigError::unless(budget <= MAX_BUDGET, "budget", "must be at most 100000000")?;
        let calm = scenario.clone().rounds(scenario.definition.load.rounds.unwrap_or(ROUNDS)).scripted_faults([]);
        calm.validate()?;
        let base = calm.case(seed);
        let faults = faults_to_try(scenario, &base)?;
        let mut covered = Covered { faults: faults.len(), ..Covered::default() };
        let mut findings = self.with_seeds(seed, 1).run(&calm)?;
        if findings.saved.is_some() {
            return Ok(Exploration { findings, covered });
        }
        covered.steps = steps(&calm, &base)?;
        ConfigError::unless(covered.steps <= MAX_STEPS, "rounds", "and `clients` must give at most 10000 steps")?;
        let kinds = faults.len() as u64;
        let singles = u64::from(covered.steps) * kinds;
        let sweep = Arc::new(Sweep { base, faults, openings: Vec::new() });
        covered.singles_run = self.sweep(scenario, &sweep, singles.min(budget), &mut findings)?;
        if findings.saved.is_some() {
            return Ok(Exploration { findings, covered });
        }
        if covered.singles_run < singles {
            let why = format!("only {} of the {singles} single faults were run", covered.singles_run);
            findings.summary.undecided.get_or_insert(Undecided { seed, why });
            return Ok(Exploration { findings, covered });
        }

        let later_steps = |single| Ok(steps(scenario, &sweep.case(single))?.saturating_sub(sweep.step_of(single)));
        let unless_stopped = (0..singles).take_while(|_| !self.stop.load(Relaxed));
        let later_steps = unless_stopped.map(later_steps).collect::<Result<Vec<_>, ConfigError>>()?;
        if (later_steps.len() as u64) < singles {
            findings.summary.undecided.get_or_insert(Undecided { seed, why: "the search was interrupted".into() });
            return Ok(Exploration { findings, covered });
        }
        let pairs = later_steps.iter().map(|steps| u64::from(*steps) * kinds).sum::<u64>();
        let farthest = later_steps.iter().copied().max().unwrap_or(0);
        let openings_at = |distance: u32| {
            let reaching = (0..singles).zip(&later_steps).filter(move |(_, later)| **later >= distance);
            reaching.map(move |(single, _)| (single, distance))
        };
        let wanted = pairs.min(budget - singles);
        let nearest = || (1..=farthest).flat_map(openings_at);
        let openings = nearest().map(|(single, distance)| (single, sweep.step_of(single) + distance));
        let openings = openings.take(wanted.div_ceil(kinds) as usize).collect();
        let paired = Sweep { base: sweep.base.clone(), faults: sweep.faults.clone(), openings };
        covered.pairs = Some(pairs);
        covered.pairs_run = self.sweep(scenario, &Arc::new(paired), wanted, &mut findings)?;
        let first_not_run = nearest().nth((covered.pairs_run / kinds) as usize);
        covered.pairs_within = first_not_run.map_or(farthest, |(_, distance)| distance - 1);
        Ok(Exploration { findings, covered })
    }

    fn with_seeds(&self, first: u64, count: u64) -> Self {
        Self { seeds: crate::Seeds { first, count }, ..self.clone() }
    }

    /// Adds the first `count` runs of `sweep` to `findings`, and says how many were made.
    fn sweep(
        &self,
        scenario: &Scenario,
        sweep: &Arc<Sweep>,
        count: u64,
        findings: &mut Findings,
    ) -> Result<u64, ConfigError> {
        let mut swept = scenario.clone();
        swept.sweep = Some(sweep.clone());
        let Findings { summary, saved } = self.with_seeds(0, count).run(&swept)?;
        let runs = summary.runs;
        // The runs of a sweep are numbered as seeds, yet all have one seed.
        let undecided = summary.undecided.map(|undecided| Undecided { seed: self.seeds.first, ..undecided });
        findings.summary.append(Summary { undecided, ..summary });
        findings.saved = saved;
        Ok(runs)
    }
}

/// How often a run reaches [`Moment::Step`].
fn steps(scenario: &Scenario, case: &Case) -> Result<u32, ConfigError> {
    Ok(scenario.run_case(case, &Observer::from(Recording::Checks))?.history.client_steps as u32)
}

/// Each kind of fault that the scenario allows, aimed at the client whose step it is. Where it matters whether a
/// fault outlasts the session, there is a brief form and a long one.
fn faults_to_try(scenario: &Scenario, base: &Case) -> Result<Vec<(Action, Duration)>, ConfigError> {
    let cluster = &base.run.cluster;
    let timeout = cluster.negotiate(cluster.session_timeout);
    let (brief, long) = (timeout / 5, 2 * timeout + cluster.tick);
    let client = ClientPick::Subject;
    let partition = |direction| Action::Partition { servers: vec![ServerPick::Host], direction };
    let forms = |kind: &FaultKind| match kind {
        FaultKind::Partition => vec![(partition(Direction::Both), long)],
        FaultKind::OneWayPartition => vec![(partition(Direction::Inbound), long)],
        FaultKind::CutOff => {
            [brief, long].map(|lasts| (Action::CutOff { client, direction: Direction::Both }, lasts)).into()
        }
        FaultKind::Reset => vec![(Action::Reset { client }, Duration::ZERO)],
        FaultKind::LostReply => vec![(Action::LostReply { client, write: WriteKind::Any }, timeout)],
        FaultKind::Expiry => vec![(Action::Expiry { client }, Duration::ZERO)],
        FaultKind::LeaderCrash => vec![(Action::Crash { server: ServerPick::Leader }, brief)],
        FaultKind::FollowerCrash => vec![(Action::Crash { server: ServerPick::Follower }, brief)],
        FaultKind::EnsembleCrash => vec![(Action::Crash { server: ServerPick::All }, long)],
        FaultKind::Lag => vec![(Action::Lag { server: ServerPick::Follower, by: cluster.tick / 2 }, brief)],
        FaultKind::LatencySpike => vec![(Action::LatencySpike { by: timeout / 20 }, brief)],
        FaultKind::ClientCrash => vec![(Action::ClientCrash { client }, brief)],
        FaultKind::Pause => [brief, long].map(|lasts| (Action::Pause { client }, lasts)).into(),
        FaultKind::ClockDrift => vec![(Action::ClockDrift { client, percent: 400 }, long)],
        FaultKind::SlowTask => {
            vec![(Action::SlowTask { client, by: cluster.slow_round_trip().max(Duration::from_millis(1)) }, brief)]
        }
        FaultKind::OperatorDelete => {
            [NodePick::Ephemeral, NodePick::Parent].map(|node| (Action::Delete { client, node }, Duration::ZERO)).into()
        }
        FaultKind::Wipe => vec![(Action::Wipe {}, brief)],
        FaultKind::Restore => vec![(Action::Restore {}, brief)],
    };
    let faults: Vec<_> = match &scenario.definition.faults {
        Faults::Random(kinds) => {
            kinds.iter().filter(|kind| can_strike(**kind, cluster.servers)).flat_map(forms).collect()
        }
        Faults::Scripted(_) => Vec::new(),
    };
    ConfigError::unless(!faults.is_empty(), "faults", "must allow some random kind for a systematic search")?;
    Ok(faults)
}
