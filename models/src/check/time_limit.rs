use super::{Checker, Coverage, Property, Violation};
use crate::history::{Disturbances, History, Remark, TimedCall};
use std::time::Duration;

/// What a call may be off by, besides a few round trips: a recipe that polls looks at its clock only now and then.
const TOLERANCE: Duration = Duration::from_secs(1);

/// A call with a time limit returns by then, and does not say long before then that the time has run out.
///
/// A disturbance of the caller starts its time again, since a recipe may have to finish a request before it returns.
/// A limit of zero is a try, which must not wait for another client. It does wait for servers, so it is judged only
/// until the run's first fault.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimit;

impl Checker for TimeLimit {
    fn property(&self) -> Property {
        Property::TimeLimit
    }

    fn why_no_evidence(&self, _: bool) -> &'static str {
        "no call with a time limit returned undisturbed"
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        if !history.notes().any(|(.., note)| matches!(note, Remark::Timed(_))) {
            return Ok(());
        }
        let (mut disturbances, slack, mut judged) = (Disturbances::default(), TOLERANCE + history.grace(), 0);
        let first_fault = history.before_any_fault().count();
        for (id, event) in history.iter() {
            disturbances.apply(event);
            let Some((client, Remark::Timed(call))) = event.note() else { continue };
            let (TimedCall { name, began, limit, timed_out }, since) = (*call, disturbances.undisturbed_since(client));
            let took = event.at - began;
            if limit.is_zero() && (id.0 > first_fault || took <= slack + history.grace()) {
                continue;
            }
            let wrong = match () {
                _ if event.at - since.max(began) > limit + slack => "returned only",
                _ if timed_out && since <= began && took + slack < limit => "timed out already",
                _ => {
                    judged += usize::from(since <= event.at);
                    if took > limit + slack {
                        coverage.count_excuse("a disturbed call overran its limit");
                    }
                    continue;
                }
            };
            let terms = if limit.is_zero() { String::new() } else { format!(" with a limit of {limit:.1?}") };
            let summary = format!("{} called {name}{terms}, and it {wrong} after {took:.1?}", history.name(client));
            let asked = history.told_notes().rfind(|(at, by, _)| *at < id && *by == client);
            let violation = Violation::new(self.property(), id, summary).of_kind(&format!("{name} {wrong}"));
            return Err(violation.because(asked.map(|(at, ..)| at)));
        }
        coverage.count_judged(self.property(), judged);
        Ok(())
    }
}
