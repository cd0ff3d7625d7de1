//! Runs one case again, as it stands.

use super::explain::{bare, tell};
use super::watchdog::{HUNG, watched};
use crate::{Case, Run, Scenario};
use zksim_models::check::Property;
use zksim_models::history::History;
use zksim_reports::{Summary, TraceHash};
use zksim_sim::{ConfigError, Observer, Recording};

impl Run {
    /// This run of `case` as one self-contained HTML page. It has arrows if [`Recording::Messages`] was asked for.
    ///
    /// ```
    /// let scenario = zksim::catalogue::find("lock/fair")?.scenario();
    /// let case = scenario.case(7);
    /// let page = scenario.replay(&case, zksim::sim::Recording::Messages)?.timeline(&case);
    /// assert!(page.contains("lock/fair, seed 7"));
    /// # Ok::<(), zksim::Error>(())
    /// ```
    pub fn timeline(&self, case: &Case) -> String {
        let Self { summary, history, violation, .. } = self;
        let (faults, clients) = case.counts_in(history);
        zksim_reports::Timeline {
            name: &summary.scenario,
            seed: Some(summary.first_seed),
            summary: Some(summary),
            setting: &case.setting_with(faults, clients),
            history,
            violation: violation.as_ref(),
        }
        .to_html()
    }
}

impl Scenario {
    /// Runs `case` without shrinking it.
    pub fn replay(&self, case: &Case, recording: Recording) -> Result<Run, ConfigError> {
        let (scenario, owned, seed) = (self.clone(), case.clone(), case.seed());
        let mut summary = self.empty_summary(seed);
        let recording = recording.max(Recording::Calls);
        let Some(run) = watched(move |pulse| scenario.run_case(&owned, &Observer { recording, pulse })) else {
            let failure = Some(bare(case, Property::Progress, HUNG));
            let summary = Summary { runs: 1, trace_hash: TraceHash(0), failure, ..summary };
            return Ok(Run { summary, history: History::default(), violation: None, nearby: None });
        };
        let run = run?;
        let failure = tell(case, &run);
        summary.append(Summary { failure, ..run.summary });
        Ok(Run { summary, ..run })
    }
}
