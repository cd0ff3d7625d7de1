//! Results for a terminal.

use crate::{Failure, Summary, Verdict, printable};
use std::fmt::{self, Display};

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { property, summary, seed, setting, .. } = self;
        let other = self.run_seed.map(|other| format!(", in a run of seed {other}")).unwrap_or_default();
        let heading = format!("{}: {summary}.\nSeed {seed}, shrunk to {setting}{other}:", property.failed());
        let lines = [&heading].into_iter().chain(&self.story).chain(&self.remarks);
        f.write_str(&lines.map(printable).collect::<Vec<_>>().join("\n"))
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, trace_hash, coverage, .. } = self;
        let runs = if *runs == 1 { "1 run".into() } else { format!("{runs} runs") };
        write!(f, "{}: ", printable(&self.scenario))?;
        match (self.verdict(), &self.failure) {
            (_, Some(failure)) => {
                write!(f, "FAIL after {runs}\n{failure}")?;
                return self.later_failures.iter().try_for_each(|failure| write!(f, "\n{failure}"));
            }
            (Verdict::Inconclusive(why), _) => write!(f, "INCONCLUSIVE after {runs}: {}", printable(why))?,
            _ => write!(f, "pass, {runs} from seed {}, trace {trace_hash}", self.first_seed)?,
        }
        let calls = coverage.calls.iter().map(|(name, calls)| format!("{name} {} of {}", calls.succeeded, calls.made));
        list(f, "judged", counts(&coverage.judged))?;
        list(f, "not tested", self.untested())?;
        list(f, "calls that succeeded", calls)?;
        list(f, "faults fired", counts(&coverage.faults_fired))?;
        list(f, "never fired", self.never_fired())?;
        list(f, "stale holds", counts(&coverage.stale_holds))?;
        list(f, "excused", counts(&coverage.excuses))?;
        list(f, "reached", counts(&coverage.sometimes))?;
        self.unmet().try_for_each(|name| list(f, "never reached", [name]))
    }
}

fn counts<'a>(counts: impl IntoIterator<Item = (impl Display, &'a u64)>) -> impl Iterator<Item = String> {
    counts.into_iter().filter(|(_, count)| **count > 0).map(|(name, count)| format!("{name} {count}"))
}

fn list(f: &mut fmt::Formatter<'_>, title: &str, items: impl IntoIterator<Item = impl Display>) -> fmt::Result {
    let items: Vec<_> = items.into_iter().map(printable).collect();
    if items.is_empty() { Ok(()) } else { write!(f, "\n  {title}: {}", items.join(", ")) }
}
