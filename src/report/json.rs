//! The JSON report, written and read back.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Report, ReportError, Tally};
use crate::session::event::StepResult;

/// Raised when a field changes its meaning or goes. New fields do not raise it.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Document<'a> {
    version: u32,
    airstep: &'static str,
    passed: bool,
    summary: Tally,
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    only_flow: Option<OnlyFlow<'a>>,
}

#[derive(Serialize)]
struct OnlyFlow<'a> {
    platform: &'a str,
    steps: &'a [StepResult],
}

impl<'a> Document<'a> {
    pub fn of(report: &'a Report) -> Self {
        let only_flow = match report.flows.as_slice() {
            [flow] => Some(OnlyFlow { platform: flow.result.platform(), steps: &flow.result.steps }),
            _ => None,
        };
        let (passed, summary) = (report.passed(), report.tally());
        Self { version: VERSION, airstep: env!("CARGO_PKG_VERSION"), passed, summary, report, only_flow }
    }
}

pub fn write(report: &Report, output: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, &Document::of(report))?;
    writeln!(output)
}

pub fn read(path: &Path) -> Result<Report, ReportError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let bytes = std::fs::read(path).map_err(|source| ReportError::Read { path: path.into(), source })?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let not_a_report = |source| ReportError::NotAReport { path: path.into(), source };
    match serde_json::from_str(&text).map_err(not_a_report)? {
        Versioned { version } if version > VERSION => Err(ReportError::TooNew { path: path.into(), version }),
        _ => serde_json::from_str(&text).map_err(not_a_report),
    }
}
