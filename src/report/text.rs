//! Wording that the reports share.

use std::fmt::Write;

use super::{FlowReport, Report};
use crate::session::event::{Status, StepStatus};

pub const DOM_ONLY: &str = "The light engine judged by the DOM and simple CSS alone: \
    it did not check layout, covering or clipping. The servo and chromium engines do.";

/// Spells out the characters that would steer a terminal, reorder a line or break XML 1.0. Tabs and line feeds stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let control = character.is_control() && !matches!(character, '\n' | '\t');
        if control || reorders || matches!(character, '\u{fffe}' | '\u{ffff}') {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

pub fn duration(ms: f64) -> String {
    match ms {
        ..999.5 => format!("{ms:.0} ms"),
        ..59_950.0 => format!("{:.1} s", ms / 1000.0),
        _ => {
            let seconds = (ms / 1000.0).round() as u64;
            format!("{} min {} s", seconds / 60, seconds % 60)
        }
    }
}

pub fn verdict(flow: &FlowReport) -> &'static str {
    match flow.result.status {
        _ if flow.skipped => "skipped",
        _ if flow.flaky => "flaky",
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Undecided => "undecided",
        Status::Error => "error",
    }
}

pub fn mark(status: StepStatus) -> char {
    match status {
        StepStatus::Passed => '✓',
        StepStatus::Warned => '!',
        StepStatus::Skipped => '-',
        StepStatus::Undecided => '?',
        StepStatus::Failed | StepStatus::Error => '✗',
    }
}

/// `3 passed, 1 failed in 1.2 s on servo`.
pub fn summary(report: &Report) -> String {
    let mut line = format!("{} in {}", report.tally(), duration(report.duration_ms));
    let devices = report.flows.iter().filter_map(|flow| Some(flow.result.device.as_ref()?.id.clone()));
    let screens: indexmap::IndexSet<_> = report.engines().iter().map(ToString::to_string).chain(devices).collect();
    for (index, screen) in screens.iter().enumerate() {
        let _ = write!(line, " {} {screen}", if index == 0 { "on" } else { "and" });
    }
    if let Some(part) = &report.shard {
        let _ = write!(line, ", shard {}", part.shard);
    }
    line
}
