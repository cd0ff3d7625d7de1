//! Results for a terminal.

use crate::{Conclusion, Failure, Summary};
use std::fmt;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} is broken: {}.", self.property, self.summary)?;
        write!(f, "Seed {}, shrunk to {}:", self.seed, self.setting)?;
        self.story.iter().try_for_each(|line| write!(f, "\n{line}"))?;
        self.remarks.iter().try_for_each(|remark| write!(f, "\n{remark}"))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scenario, runs, trace_hash, coverage, .. } = self;
        let runs = if *runs == 1 { "1 run".into() } else { format!("{runs} runs") };
        match (self.conclusion(), &self.failure) {
            (_, Some(failure)) => return write!(f, "{scenario}: FAIL after {runs}\n{failure}"),
            (Conclusion::Inconclusive(why), _) => write!(f, "{scenario}: INCONCLUSIVE after {runs}: {why}")?,
            _ => write!(f, "{scenario}: pass, {runs} from seed {}, trace {trace_hash}", self.first_seed)?,
        }
        counts(f, "faults fired", &coverage.faults_fired)?;
        counts(f, "stale holds", &coverage.stale_holds)?;
        counts(f, "reached", coverage.sometimes.iter().filter(|(_, count)| **count > 0))?;
        self.unmet().try_for_each(|name| write!(f, "\n  never reached: {name}"))
    }
}

fn counts<'a>(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    counts: impl IntoIterator<Item = (impl fmt::Display, &'a u64)>,
) -> fmt::Result {
    let counts: Vec<_> = counts.into_iter().map(|(name, count)| format!("{name} {count}")).collect();
    if counts.is_empty() { Ok(()) } else { write!(f, "\n  {title}: {}", counts.join(", ")) }
}
