//! What a run prints: a line per flow, each failure in full, and live progress where there is a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::text::{DOM_ONLY, duration, mark, one_line, summary, verdict};
use super::{Destination, FlowInfo, FlowReport, Report, Tally, explain};
use crate::session::event::{Event, Status, StepStatus};

const GREEN: Style = AnsiColor::Green.on_default();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// How many flows the summary lists again.
const RECAP: usize = 20;

pub struct Console {
    /// A line for each step.
    verbose: bool,
    /// Stdout is left to a report.
    to_stderr: bool,
    flows: usize,
    live: Option<Live>,
}

struct Live {
    lines: MultiProgress,
    overall: ProgressBar,
    tally: Mutex<Tally>,
}

/// Shows one flow while it runs.
pub struct Running<'a> {
    console: &'a Console,
    name: String,
    line: Option<ProgressBar>,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("━╸─")
}

impl Console {
    pub fn new(flows: usize, verbose: bool, destinations: &[Destination]) -> Self {
        let live = (flows > 0 && io::stderr().is_terminal() && std::env::var_os("CI").is_none()).then(|| {
            let lines = MultiProgress::new();
            let template = "{spinner:.cyan} {bar:24.cyan} {pos}/{len} {elapsed:.dim} {wide_msg}";
            let overall = lines.add(ProgressBar::new(flows as u64).with_style(style(template)));
            overall.enable_steady_tick(Duration::from_millis(100));
            Live { lines, overall, tally: Mutex::default() }
        });
        Self { verbose, to_stderr: destinations.iter().any(Destination::is_stdout), flows, live }
    }

    pub fn print(&self, text: &str) {
        // A closed pipe must not stop the run or its reports.
        let write = || {
            let _ = match self.to_stderr {
                true => writeln!(anstream::stderr().lock(), "{text}"),
                false => writeln!(anstream::stdout().lock(), "{text}"),
            };
        };
        match &self.live {
            Some(live) => live.lines.suspend(write),
            None => write(),
        }
    }

    pub fn flow_started(&self, flow: &FlowInfo) -> Running<'_> {
        let name = one_line(&flow.name);
        let line = self.live.as_ref().map(|live| {
            let line =
                ProgressBar::no_length().with_style(style("  {prefix} {wide_msg:.dim}")).with_prefix(name.clone());
            live.lines.insert_before(&live.overall, line)
        });
        Running { console: self, name, line }
    }

    pub fn flow_finished(&self, flow: &FlowReport) {
        let runner = flow.result.runner.as_ref().map(|name| format!(" on {}", one_line(name))).unwrap_or_default();
        let mut lines = vec![format!("{} {DIM}{}{runner}{DIM:#}", heading(flow), duration(flow.result.duration_ms))];
        let attempts = flow.earlier_attempts.iter().zip(1..).filter_map(|(attempt, number)| {
            Some(format!("attempt {number}: {}", explain::failures(attempt).first()?.headline()))
        });
        let details =
            attempts.chain(explain::account(&flow.result)).chain(flow.warnings().into_iter().map(explain::warning));
        // The gutter also keeps a page's text from starting a line, where CI systems look for commands.
        lines.extend(details.map(|line| format!("  {DIM}│{DIM:#} {line}")));
        self.print(&lines.join("\n"));
        if let Some(live) = &self.live {
            let mut tally = live.tally.lock().unwrap_or_else(PoisonError::into_inner);
            tally.count(flow);
            live.overall.set_message(tally.to_string());
            live.overall.inc(1);
        }
    }

    pub fn show_analysis(&self, flow: &FlowReport) {
        let lines = flow.analysis.iter().flat_map(|text| text.lines());
        let text: String = lines.map(|line| format!("\n  {DIM}│{DIM:#} {}", one_line(line))).collect();
        self.print(&format!("\nThe model's analysis of {BOLD}{}{BOLD:#}{text}", one_line(&flow.info.name)));
    }

    pub(super) fn summarise(&self, report: &Report) {
        if let Some(live) = &self.live {
            live.overall.finish_and_clear();
        }
        let mut lines = vec![String::new()];
        let troubled: Vec<_> = report.flows.iter().filter(|flow| !flow.passed || flow.flaky).collect();
        if report.flows.len() > 1 {
            lines.extend(troubled.iter().take(RECAP).map(|flow| heading(flow)));
        }
        if troubled.len() > RECAP {
            lines.push(format!("  and {} more", troubled.len() - RECAP));
        }
        let colour = match report.tally().exit_code() {
            0 => GREEN,
            3 => YELLOW,
            _ => RED,
        };
        lines.push(format!("{BOLD}{colour}{}{BOLD:#}", summary(report)));
        let blocked: Vec<_> =
            report.blocked().iter().map(|(host, flows)| format!("{} ({flows})", one_line(host))).collect();
        lines.extend((!blocked.is_empty()).then(|| format!("Blocked by allowedHosts (flows): {}", blocked.join(", "))));
        let again = report.flows.iter().filter(|flow| flow.was_delivered_again()).count();
        lines.extend((again > 0).then(|| format!("Delivered again after a runner was lost (flows): {again}")));
        lines.extend(report.seed.map(|seed| format!("{DIM}Seed: {seed}{DIM:#}")));
        if report.flows.iter().any(|flow| flow.dom_only) {
            lines.push(format!("{DIM}{DOM_ONLY}{DIM:#}"));
        }
        self.print(&lines.join("\n"));
    }
}

fn heading(flow: &FlowReport) -> String {
    let (colour, status) = match flow.result.status {
        _ if flow.skipped => (DIM, StepStatus::Skipped),
        _ if flow.flaky => (YELLOW, StepStatus::Passed),
        Status::Passed => (GREEN, StepStatus::Passed),
        Status::Undecided => (YELLOW, StepStatus::Undecided),
        Status::Failed | Status::Error => (RED, StepStatus::Failed),
    };
    let (name, path) = (one_line(&flow.info.name), one_line(&flow.info.path.to_string_lossy()));
    format!("{colour}{} {}{colour:#} {BOLD}{name}{BOLD:#} {DIM}{path}{DIM:#}", mark(status), verdict(flow))
}

impl Running<'_> {
    pub fn show(&self, event: Event<'_>) {
        match (event, &self.line) {
            (Event::StepStarted { title, .. }, Some(line)) => line.set_message(one_line(title)),
            (Event::StepFinished { step, depth }, _) if self.console.verbose => {
                // Lines of parallel flows interleave, so each names its own.
                let owner =
                    if self.console.flows > 1 { format!("{DIM}[{}]{DIM:#} ", self.name) } else { String::new() };
                let indent = format!("  {owner}{}", "  ".repeat(depth));
                let (title, time) = (one_line(&step.title), duration(step.duration_ms));
                let mut lines = vec![format!("{indent}{} {title} {DIM}{time}{DIM:#}", mark(step.status))];
                lines.extend(step.log.iter().map(|entry| format!("{indent}{DIM}│{DIM:#} {}", one_line(entry))));
                self.console.print(&lines.join("\n"));
            }
            _ => {}
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if let (Some(live), Some(line)) = (&self.console.live, &self.line) {
            live.lines.remove(line);
        }
    }
}
