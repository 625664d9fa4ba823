//! What the executor tells of a flow. Console, JUnit, HTML and JSON only render these.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::EngineKind;
use crate::device::Used;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// The engine cannot tell what Chromium would do.
    Undecided,
    /// The run could not be made: a crash, a hang or an interrupt.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    Passed,
    /// An optional step failed.
    Warned,
    /// Its condition was false, or an earlier step failed.
    Skipped,
    Failed,
    Undecided,
    Error,
}

impl StepStatus {
    /// Whether it stops its list.
    pub fn went_wrong(self) -> bool {
        matches!(self, Self::Failed | Self::Undecided | Self::Error)
    }
}

/// Which list of the flow a top-level step belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Before,
    #[default]
    Commands,
    After,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Location {
    pub path: PathBuf,
    pub line: u32,
    pub column: u32,
    /// The source line, as written.
    pub source: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepResult {
    /// The command's name, such as `tapOn`.
    pub command: String,
    /// The step's `label`, or a one-line description.
    pub title: String,
    pub phase: Phase,
    pub status: StepStatus,
    pub location: Location,
    /// From the start of the flow.
    pub start_ms: f64,
    pub duration_ms: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
    /// Script output and notes on what the step did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
    /// Files that the step wrote.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// Its position among the steps of the flow's trace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<usize>,
    /// The steps run by `runFlow`, `repeat` or `retry`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepResult>,
}

/// Why a step did not pass, and what the screen looked like then.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Problem {
    /// The cause and the next step.
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// The nearest elements, one line each.
    pub candidates: Vec<String>,
    pub url: Option<String>,
    pub screenshot: Option<PathBuf>,
    pub snapshot: Option<String>,
    pub console: Vec<String>,
    /// One line each: method, URL and status or error.
    pub requests: Vec<String>,
    pub images: Option<ImageDiff>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageDiff {
    pub expected: PathBuf,
    pub actual: PathBuf,
    pub diff: PathBuf,
}

/// One run of one flow.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FlowResult {
    pub status: Status,
    /// `None` when the flow started no browser.
    pub engine: Option<EngineKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Used>,
    /// Counts the top-level steps of `commands` from 1. `None` when only a hook failed.
    pub failed_step: Option<usize>,
    /// A fault outside any step, such as a header `env` entry that throws.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
    pub duration_ms: f64,
    /// The hosts that `allowedHosts` kept it from, with their ports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<String>,
    /// The files of `--trace`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub har: Option<PathBuf>,
    /// The grid's runner that ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    /// The runners that were lost while they ran it. After each it was delivered again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_runners: Vec<String>,
    pub steps: Vec<StepResult>,
}

impl FlowResult {
    /// `web`, `android`, `ios` or `app`.
    pub fn platform(&self) -> &str {
        self.device.as_ref().map_or("web", |device| &device.platform)
    }
}

/// Progress within a flow. `depth` is 0 for top-level steps.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    StepStarted { title: &'a str, depth: usize },
    StepFinished { step: &'a StepResult, depth: usize },
}
