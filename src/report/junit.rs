//! JUnit XML: one test case for each flow.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::text::{DOM_ONLY, duration, mark, one_line};
use super::{Checksum, FlowReport, Report, explain, first_failure};
use crate::session::event::{FlowResult, Status, StepResult};

pub fn write(report: &Report, output: &mut dyn Write) -> io::Result<()> {
    let mut suite = TestSuite::new("airstep");
    suite.set_time(elapsed(report.duration_ms)).add_test_cases(report.flows.iter().map(case));
    suite.extra.insert("timestamp".into(), format!("{:.0}", report.started_at).into());
    suite.add_properties(report.seed.map(|seed| Property::new("seed", seed.to_string())));
    suite.add_properties(report.checksums.iter().map(checksum));
    let mut document = quick_junit::Report::new("airstep");
    document.set_time(elapsed(report.duration_ms)).add_test_suite(suite);
    document.serialize(output).map_err(io::Error::other)
}

fn elapsed(ms: f64) -> Duration {
    Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default()
}

fn checksum(Checksum { name, sha256 }: &Checksum) -> Property {
    Property::new(one_line(&format!("sha256.{name}")), sha256.as_str())
}

fn case(flow: &FlowReport) -> TestCase {
    let FlowReport { info, result, .. } = flow;
    let path = one_line(&info.path.to_string_lossy());
    let property = |name| info.properties.get(name).map(|value| one_line(value));

    let mut case = TestCase::new(one_line(&info.name), status(flow));
    case.set_classname(property("junitClassname").unwrap_or(path.clone())).set_time(elapsed(result.duration_ms));
    case.extra.extend(property("junitId").map(|id| ("id".into(), id.into())));
    case.extra.insert("file".into(), path.into());

    case.add_properties(result.device.iter().map(|device| Property::new("device", device.id.as_str())));
    case.add_properties(result.engine.map(|engine| Property::new("engine", engine.to_string())));
    case.add_properties((!info.tags.is_empty()).then(|| Property::new("tags", one_line(&info.tags.join(", ")))));
    let blocked = (!result.blocked.is_empty()).then(|| one_line(&result.blocked.join(", ")));
    let lost = (!result.lost_runners.is_empty()).then(|| one_line(&result.lost_runners.join(", ")));
    let facts = [
        ("sha256", info.sha256.clone()),
        ("seed", flow.seed.map(|seed| seed.to_string())),
        ("blocked", blocked),
        ("runner", result.runner.as_deref().map(one_line)),
        ("lostRunners", lost),
    ];
    case.add_properties(facts.into_iter().filter_map(|(name, value)| Some(Property::new(name, value?))));
    case.add_properties(info.uses.iter().map(checksum));
    let own = info.properties.iter().filter(|(name, _)| !matches!(name.as_str(), "junitId" | "junitClassname"));
    case.add_properties(own.map(|(name, value)| Property::new(one_line(name), one_line(value))));

    let mut lines = Vec::from_iter(flow.dom_only.then(|| DOM_ONLY.to_owned()));
    list_steps(&result.steps, 0, &mut lines);
    lines.extend(flow.warnings().into_iter().map(explain::warning));
    lines.extend(flow.analysis.iter().map(|text| format!("the model's analysis: {}", one_line(text))));
    // GitLab and Jenkins show files that are named in this way.
    let screenshots = explain::failures(result).into_iter().filter_map(|failure| failure.problem.screenshot.as_ref());
    lines.extend(screenshots.chain(&result.har).map(|path| one_line(&format!("[[ATTACHMENT|{}]]", path.display()))));
    case.set_system_out(lines.join("\n"));
    case
}

fn list_steps(steps: &[StepResult], depth: usize, lines: &mut Vec<String>) {
    for step in steps {
        let indent = "  ".repeat(depth);
        lines.push(format!("{indent}{} {} ({})", mark(step.status), one_line(&step.title), duration(step.duration_ms)));
        lines.extend(step.log.iter().map(|entry| format!("{indent}  {}", one_line(entry))));
        list_steps(&step.steps, depth + 1, lines);
    }
}

/// JUnit has no word for undecided. It counts as an error, which no CI system takes for a pass.
fn kind(result: &FlowResult) -> (NonSuccessKind, &'static str) {
    match result.status {
        Status::Failed => (NonSuccessKind::Failure, "failed"),
        Status::Undecided => (NonSuccessKind::Error, "undecided"),
        Status::Passed | Status::Error => (NonSuccessKind::Error, "error"),
    }
}

fn status(flow: &FlowReport) -> TestCaseStatus {
    let (last_kind, name) = kind(&flow.result);
    let mut status = match flow {
        FlowReport { passed: true, .. } => TestCaseStatus::success(),
        FlowReport { skipped: true, .. } => TestCaseStatus::skipped(),
        _ => TestCaseStatus::non_success(last_kind),
    };
    if !flow.skipped {
        status.set_type(name).set_description(explain::account(&flow.result).join("\n"));
    }
    status.set_message(first_failure(&flow.result)).add_reruns(flow.earlier_attempts.iter().map(|attempt| {
        let (kind, name) = kind(attempt);
        let mut rerun = TestRerun::new(kind);
        rerun.set_type(name).set_time(elapsed(attempt.duration_ms)).set_message(first_failure(attempt));
        rerun.set_stack_trace(explain::account(attempt).join("\n"));
        rerun
    }));
    status
}
