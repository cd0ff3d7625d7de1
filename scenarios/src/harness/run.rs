//! Runs one case, and judges it.

use crate::harness::campaign::Nearby;
use crate::harness::logging::quietly;
use crate::{Case, Faults, Scenario, Summary};
use zksim_models::check::{Property, Violation, judge};
use zksim_models::history::{Change, Ending, EventKind, FaultKind, History};
use zksim_models::{Map, NodePath};
use zksim_reports::{TraceHash, Undecided};
use zksim_sim::{ConfigError, Observer, Preset};

/// One run, and what came of it.
#[derive(Debug)]
pub struct Run {
    /// Its verdict, its counts and its story.
    pub summary: Summary,
    /// What happened. It is empty if client code never yielded.
    pub history: History,
    /// What it broke.
    pub violation: Option<Violation>,
    /// The other timings that were tried, if this is a saved failure whose own timing passes.
    pub nearby: Option<Nearby>,
}

impl Scenario {
    /// Runs one case on this thread, and judges it. A violation is not yet told in the summary.
    pub(crate) fn run_case(&self, case: &Case, observer: &Observer) -> Result<Run, ConfigError> {
        let mut run = self.run_and_judge(case, observer)?;
        let doubt = match (&run.violation, &run.history.ending) {
            (None, Ending::OutOfBudget(why)) => Some(why.clone()),
            (None, _) => self.idle_fault(&run.history),
            (Some(violation), _) if violation.property == Property::Simulator => None,
            (Some(violation), _) => self.preset_to_blame(case, &run.history, observer)?.map(|path| {
                format!(
                    "the run fails only with the preset at {path}, where the workload expects nothing but its \
                     own writes: {}",
                    violation.summary
                )
            }),
        };
        if let Some(why) = doubt {
            (run.violation, run.summary.undecided) = (None, Some(Undecided { seed: case.seed(), why }));
        }
        Ok(run)
    }

    fn run_and_judge(&self, case: &Case, observer: &Observer) -> Result<Run, ConfigError> {
        case.validate()?;
        let (had, has) =
            (case.run.roles.0.iter().map(|(name, _)| &**name), self.workload.roles().iter().map(|(name, _)| *name));
        if had.clone().ne(has.clone()) {
            let problem =
                format!("are {:?} in this run, and {:?} in the workload", Vec::from_iter(had), Vec::from_iter(has));
            return Err(ConfigError { key: "roles", problem });
        }
        let has_engine = self.sockets.is_none() || case.run.engine == crate::Engine::Madsim;
        ConfigError::unless(has_engine, "engine", "must be madsim for code on sockets")?;
        let cast = || match (self.workload.cast(case), self.sockets) {
            (cast, Some(timers)) => cast.with_sockets(timers),
            (cast, None) if self.has_own_client => cast.with_own_client(),
            (cast, None) => cast,
        };
        let run = || case.run.run(observer, &cast);
        let history = self.adapter.as_ref().map_or_else(run, |adapter| adapter.around(case, run))?;
        let demands = &self.definition.demands;
        let mut checkers = self.workload.checkers(demands);
        checkers.retain(|it| demands.properties.contains(&it.property()) || self.optional.contains(&it.property()));
        checkers.extend(self.own_checkers.iter().map(|make| make()));
        let (violation, coverage) = judge(&history, &checkers);
        let (trace_hash, traffic, steps) = (TraceHash(history.trace_hash), history.traffic, history.steps);
        let summary = Summary { runs: 1, trace_hash, coverage, traffic, steps, ..Summary::default() };
        Ok(Run { summary, history, violation, nearby: None })
    }

    /// Why the faults that the scenario asks for did not strike, if they did not.
    fn idle_fault(&self, history: &History) -> Option<String> {
        match &self.definition.faults {
            Faults::Scripted(_) => {
                idle_scripted_fault(history).map(|fault| format!("a scripted fault never took effect: {fault}"))
            }
            // A list of most kinds asks for whatever can strike. A short one asks for each.
            Faults::Random(kinds)
                if self.definition.cluster.fixed_servers() == Some(1)
                    && 2 * kinds.len() <= FaultKind::defaults().count() =>
            {
                let kind = kinds.difference(&self.fault_kinds()).next().copied()?;
                Some(format!("the random fault {kind} cannot strike an ensemble of one server"))
            }
            Faults::Random(_) => None,
        }
    }

    /// A preset that puts data or a stranger among the recipe's nodes, if the run passes without all such presets.
    fn preset_to_blame(
        &self,
        case: &Case,
        history: &History,
        observer: &Observer,
    ) -> Result<Option<String>, ConfigError> {
        let Some(root) = self.workload.root() else { return Ok(None) };
        let intrudes = |preset: &Preset| {
            let numbers = |change: &Change| matches!(change, Change::Create { path, mode, .. } if mode.is_sequential() && path.parent() == preset.path);
            let is_a_parent = || history.commits().any(|(_, txn)| txn.changes().iter().any(numbers));
            let is_a_stranger = preset.path != root && !is_a_parent();
            !preset.on_first_use
                && NodePath::from(&*preset.path).is_within(root)
                && (is_a_stranger || !preset.data.is_empty())
        };
        let Some(preset) = case.run.cluster.presets.iter().find(|preset| intrudes(preset)) else { return Ok(None) };
        let mut without = case.clone();
        without.run.cluster.presets.retain(|preset| !intrudes(preset));
        Ok(quietly(|| self.run_and_judge(&without, observer))?.violation.is_none().then(|| preset.path.clone()))
    }
}

/// A fault of the plan, or one injected by hand, that made no difference.
fn idle_scripted_fault(history: &History) -> Option<String> {
    if let Some(position) = history.idle_faults.first() {
        return Some(format!("number {} of the plan", position + 1));
    }
    let mut unfired = Map::default();
    for event in &history.events {
        match &event.kind {
            EventKind::FaultBegan(id, injected) => _ = unfired.insert(*id, &injected.description),
            EventKind::FaultFired(id) => _ = unfired.swap_remove(id),
            _ => {}
        }
    }
    unfired.first().map(|(_, description)| description.to_string())
}
