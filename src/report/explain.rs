//! Says in plain text why a flow did not pass.

use super::FlowReport;
use super::text::{mark, one_line, printable};
use crate::session::event::{FlowResult, Location, Phase, Problem, StepResult, StepStatus};

/// The console and requests at a failure are cut to their last lines. The JSON and HTML reports hold them all.
const TAIL: usize = 5;

/// One reason. A flow has more than one when its end hook fails too.
pub struct Failure<'a> {
    /// Such as `step 4`.
    place: String,
    /// From the top-level step down to the one at fault.
    trail: Vec<&'a StepResult>,
    pub problem: &'a Problem,
}

pub fn failures(result: &FlowResult) -> Vec<Failure<'_>> {
    let mut found = Vec::new();
    let mut number = 0;
    for step in &result.steps {
        number += usize::from(step.phase == Phase::Commands);
        if step.status.went_wrong()
            && let Some((trail, problem)) = trace(step)
        {
            let place = match step.phase {
                Phase::Before => "start hook".to_owned(),
                Phase::Commands => format!("step {number}"),
                Phase::After => "end hook".to_owned(),
            };
            found.push(Failure { place, trail, problem });
        }
    }
    found.extend(result.problem.iter().map(|problem| Failure { place: String::new(), trail: Vec::new(), problem }));
    found
}

/// The steps from this one down to the one at fault, and the problem.
fn trace(step: &StepResult) -> Option<(Vec<&StepResult>, &Problem)> {
    let trail: Vec<_> = std::iter::successors(Some(step), |step| culprit(step)).collect();
    let problem = trail.iter().rev().find_map(|step| step.problem.as_ref())?;
    Some((trail, problem))
}

/// A `retry` fails for its last round; any other block for its first failure.
fn culprit(block: &StepResult) -> Option<&StepResult> {
    let mut failed = block.steps.iter().filter(|step| step.status.went_wrong());
    if block.command == "retry" { failed.next_back() } else { failed.next() }
}

fn position(location: &Location) -> String {
    one_line(&format!("{}:{}:{}", location.path.display(), location.line, location.column))
}

impl Failure<'_> {
    /// The step and the first line of the message.
    pub fn headline(&self) -> String {
        let message = one_line(self.problem.message.lines().next().unwrap_or_default());
        self.trail
            .last()
            .map_or(message.clone(), |step| format!("{} ({}): {message}", self.place, one_line(&step.title)))
    }

    /// The whole account, safe to print.
    pub fn lines(&self) -> Vec<String> {
        let problem = self.problem;
        let mut lines = vec![self.headline()];
        lines.extend(problem.message.lines().skip(1).map(printable));
        if let Some((step, callers)) = self.trail.split_last() {
            let Location { line, source, .. } = &step.location;
            lines.push(format!("--> {}", position(&step.location)));
            lines.push(format!("{line:>5} | {}", one_line(source.trim_end())));
            lines.extend(
                callers.iter().rev().map(|caller| format!("in {} at {}", caller.command, position(&caller.location))),
            );
        }
        let mut field = |label: &str, values: &[String]| {
            for (index, line) in values.iter().flat_map(|value| value.split('\n')).enumerate() {
                lines.push(format!("{:<12}{}", if index == 0 { label } else { "" }, printable(line)));
            }
        };
        let tail = |all: &[String]| all[all.len().saturating_sub(TAIL)..].to_vec();
        field("expected:", problem.expected.as_slice());
        field("actual:", problem.actual.as_slice());
        field("nearest:", &problem.candidates);
        field("page:", problem.url.as_slice());
        field("console:", &tail(&problem.console));
        field("requests:", &tail(&problem.requests));
        field("log:", &self.trail.last().map(|step| tail(&step.log)).unwrap_or_default());
        field("screenshot:", problem.screenshot.as_ref().map(|path| path.display().to_string()).as_slice());
        field("difference:", problem.images.as_ref().map(|images| images.diff.display().to_string()).as_slice());
        lines
    }
}

/// Every failure of one attempt, with a blank line between them.
pub fn account(result: &FlowResult) -> Vec<String> {
    let mut lines = failures(result).iter().map(Failure::lines).collect::<Vec<_>>().join(&String::new());
    let har = result.har.as_ref().filter(|_| !lines.is_empty());
    lines.extend(har.map(|path| one_line(&format!("{:<12}{}", "HAR:", path.display()))));
    lines
}

/// All that is known of a failed flow, as text: its steps, its failures and the screen at each.
pub fn evidence(flow: &FlowReport) -> String {
    let mut lines = vec![format!("flow: {}", flow.info.name)];
    let steps = flow.result.steps.iter().filter(|step| step.status != StepStatus::Skipped);
    lines.extend(steps.map(|step| format!("{} {}", mark(step.status), step.title)));
    lines.extend(account(&flow.result));
    lines.extend(failures(&flow.result).iter().filter_map(|failure| failure.problem.snapshot.clone()));
    lines.join("\n")
}

pub fn warning(step: &StepResult) -> String {
    let message = trace(step).and_then(|(_, problem)| problem.message.lines().next()).unwrap_or_default();
    one_line(&format!("warning at {} ({}): {message}", position(&step.location), step.title))
}

/// Why a flow did not pass, on one line.
pub fn first_failure(result: &FlowResult) -> String {
    failures(result).first().map(Failure::headline).unwrap_or_default()
}
