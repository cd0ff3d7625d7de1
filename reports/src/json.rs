//! Results for scripts.

use crate::{Failure, Summary, TraceHash, Verdict};
use serde::Serialize;
use zksim_models::check::Coverage;

/// A [`Summary`] as `--json` prints it. Scripts rely on these keys: add to them, and change none.
#[derive(Debug, Serialize)]
pub struct JsonSummary<'a> {
    scenario: &'a str,
    verdict: &'static str,
    reason: Option<String>,
    first_seed: u64,
    runs: u64,
    trace_hash: TraceHash,
    #[serde(flatten)]
    coverage: &'a Coverage,
    untested: Vec<String>,
    steps: u64,
    failure: Option<&'a Failure>,
    failures: Vec<&'a Failure>,
}

impl<'a> JsonSummary<'a> {
    /// `summary`, with `verdict` as its verdict.
    pub fn new(summary: &'a Summary, verdict: Verdict) -> Self {
        let (verdict, reason) = match verdict {
            Verdict::Pass => ("pass", None),
            Verdict::Fail => ("fail", None),
            Verdict::Inconclusive(why) => ("inconclusive", Some(why)),
        };
        let &Summary { ref scenario, first_seed, runs, trace_hash, ref coverage, steps, ref failure, .. } = summary;
        let untested = summary.untested();
        Self {
            scenario,
            verdict,
            reason,
            first_seed,
            runs,
            trace_hash,
            coverage,
            untested,
            steps,
            failure: failure.as_ref(),
            failures: failure.iter().chain(&summary.later_failures).collect(),
        }
    }
}

impl<'a> From<&'a Summary> for JsonSummary<'a> {
    fn from(summary: &'a Summary) -> Self {
        Self::new(summary, summary.verdict())
    }
}
