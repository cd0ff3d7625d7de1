//! Results for a CI service.

use crate::{Summary, Verdict, printable};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// JUnit XML with a test case for each campaign, given with the real time that it took if that is known.
///
/// A broken property is a `failure`, and an inconclusive campaign is an `error`.
pub fn junit<'a>(campaigns: impl IntoIterator<Item = (&'a Summary, Option<Duration>)>) -> String {
    let mut suite = TestSuite::new("zksim");
    suite.add_test_cases(campaigns.into_iter().map(|(summary, time)| test_case(summary, time)));
    let mut report = Report::new("zksim");
    report.add_test_suite(suite);
    report.to_string().expect("writing to memory cannot fail")
}

fn test_case(summary: &Summary, time: Option<Duration>) -> TestCase {
    let unsuccessful = |kind, label: String, message: &str| {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_type(printable(label)).set_message(printable(message)).set_description(summary.to_string());
        status
    };
    let status = match (&summary.failure, summary.verdict()) {
        (Some(failure), _) => unsuccessful(NonSuccessKind::Failure, failure.property.to_string(), &failure.summary),
        (None, Verdict::Inconclusive(why)) => unsuccessful(NonSuccessKind::Error, "inconclusive".into(), &why),
        (None, _) => TestCaseStatus::success(),
    };
    let mut case = TestCase::new(printable(&summary.scenario), status);
    case.set_classname("zksim").set_system_out(summary.to_string());
    case.time = time;
    case
}
