//! The results of a run. This is also the stored JSON format, so later releases must go on reading it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Checksum;
use crate::config::EngineKind;
use crate::session::event::{FlowResult, Status, StepResult, StepStatus};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub started_at: Timestamp,
    pub duration_ms: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardOf>,
    /// Of all random input. `None` in a merged report whose parts had different ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Of airstep and of the engines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checksums: Vec<Checksum>,
    pub flows: Vec<FlowReport>,
}

/// Part `index` of `total`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardOf {
    #[serde(flatten)]
    pub shard: Shard,
    /// A digest of the flows of all shards, by which `report merge` knows that they belong together.
    pub selection: String,
}

/// What is known of a flow before it runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlowInfo {
    pub name: String,
    pub path: PathBuf,
    /// Which row of the flow's `data`, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    /// It is the config's `setup`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub setup: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// The flows that it names, and its `data`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<Checksum>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub properties: IndexMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FlowReport {
    #[serde(flatten)]
    pub info: FlowInfo,
    pub passed: bool,
    /// It passed, but only on a retry.
    #[serde(default)]
    pub flaky: bool,
    /// It was never started, since the setup or a flow before it in `flowsOrder` failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// An explicit `--engine light` judged it by the DOM and simple CSS alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dom_only: bool,
    /// In a merged report whose parts had different seeds, that of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The last attempt.
    #[serde(flatten)]
    pub result: FlowResult,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<FlowResult>,
    /// The model's explanation of the failure, under `--analyze`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub analysis: Option<String>,
}

impl FlowReport {
    pub fn new(info: FlowInfo, result: FlowResult, earlier_attempts: Vec<FlowResult>) -> Self {
        let passed = result.status == Status::Passed;
        let flaky = passed && !earlier_attempts.is_empty();
        Self {
            info,
            passed,
            flaky,
            skipped: false,
            dom_only: false,
            seed: None,
            result,
            earlier_attempts,
            analysis: None,
        }
    }

    pub fn was_delivered_again(&self) -> bool {
        self.earlier_attempts.iter().chain([&self.result]).any(|attempt| !attempt.lost_runners.is_empty())
    }

    /// The optional steps that failed.
    pub fn warnings(&self) -> Vec<&StepResult> {
        fn collect<'a>(steps: &'a [StepResult], found: &mut Vec<&'a StepResult>) {
            for step in steps {
                if step.status == StepStatus::Warned { found.push(step) } else { collect(&step.steps, found) }
            }
        }
        let mut found = Vec::new();
        collect(&self.result.steps, &mut found);
        found
    }
}

impl Report {
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.flows.iter().for_each(|flow| tally.count(flow));
        tally
    }

    pub fn passed(&self) -> bool {
        self.flows.iter().all(|flow| flow.passed)
    }

    /// Each host that `allowedHosts` blocked, with the number of flows that asked for it.
    pub fn blocked(&self) -> IndexMap<&str, usize> {
        let mut hosts = IndexMap::new();
        self.flows
            .iter()
            .flat_map(|flow| &flow.result.blocked)
            .for_each(|host| *hosts.entry(host.as_str()).or_default() += 1);
        hosts
    }

    /// Each engine that ran a flow, once.
    pub fn engines(&self) -> Vec<EngineKind> {
        let mut engines = Vec::new();
        for engine in self.flows.iter().filter_map(|flow| flow.result.engine) {
            if !engines.contains(&engine) {
                engines.push(engine);
            }
        }
        engines
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    /// Flaky flows are among these.
    pub passed: usize,
    pub flaky: usize,
    pub failed: usize,
    pub undecided: usize,
    pub errors: usize,
    pub skipped: usize,
    pub warnings: usize,
}

impl Tally {
    pub fn count(&mut self, flow: &FlowReport) {
        *match flow.result.status {
            _ if flow.skipped => &mut self.skipped,
            Status::Passed => &mut self.passed,
            Status::Failed => &mut self.failed,
            Status::Undecided => &mut self.undecided,
            Status::Error => &mut self.errors,
        } += 1;
        self.flaky += usize::from(flow.flaky);
        self.warnings += flow.warnings().len();
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self { errors: 1.., .. } => 2,
            Self { failed: 1.., .. } => 1,
            Self { undecided: 1.., .. } => 3,
            _ => 0,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} passed", self.passed)?;
        if self.flaky > 0 {
            write!(formatter, " ({} flaky)", self.flaky)?;
        }
        let rest = [
            (self.failed, "failed"),
            (self.undecided, "undecided"),
            (self.errors, if self.errors == 1 { "error" } else { "errors" }),
            (self.skipped, "skipped"),
            (self.warnings, if self.warnings == 1 { "warning" } else { "warnings" }),
        ];
        rest.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, word)| write!(formatter, ", {count} {word}"))
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(index, total)| (index.trim().parse(), total.trim().parse())) {
            Some((Ok(index), Ok(total))) if (1..=total).contains(&index) => Ok(Self { index, total }),
            _ => Err("write I/N with I from 1 to N, such as 2/4".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.total)
    }
}
