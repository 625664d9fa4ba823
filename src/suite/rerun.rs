//! `--rerun-failed`: which cases did not pass last time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SuiteError;
use super::schedule::Job;
use crate::config::files;
use crate::report::{Report, Shard};

/// The part of a JSON report that matters here, so that either can be read.
#[derive(Serialize, Deserialize)]
pub struct LastRun {
    version: u32,
    pub seed: Option<u64>,
    flows: Vec<Case>,
}

#[derive(Serialize, Deserialize)]
struct Case {
    path: PathBuf,
    row: Option<usize>,
    passed: bool,
}

/// Shards may share an output folder.
pub fn record_in(output: &Path, shard: Option<Shard>) -> PathBuf {
    output.join(shard.map_or(".failed".into(), |shard| format!(".failed-{}", shard.index)))
}

/// A run in which all pass leaves no file. One that cannot be written shows when it is asked for.
pub fn remember(report: &Report, record: &Path) {
    let failed = report.flows.iter().filter(|flow| !flow.passed);
    let flows: Vec<_> =
        failed.map(|flow| Case { path: flow.info.path.clone(), row: flow.info.row, passed: false }).collect();
    _ = std::fs::remove_file(record);
    if !flows.is_empty()
        && let Ok(bytes) = serde_json::to_vec(&LastRun { version: 1, seed: report.seed, flows })
    {
        _ = files::replace(record, &bytes);
    }
}

impl LastRun {
    pub fn read(path: &Path) -> Result<Self, SuiteError> {
        let nothing = |cause: String| SuiteError::NothingToRerun(cause);
        let bytes = files::read_if_there(path).map_err(|error| nothing(error.to_string()))?;
        let bytes = bytes
            .ok_or_else(|| nothing(format!("there is no {}, so no flow is known to have failed", path.display())))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        serde_json::from_str(&text)
            .map_err(|error| nothing(format!("{} is not a JSON report of airstep ({error})", path.display())))
    }

    /// Ordered flows may depend on each other, so they run again together.
    pub fn narrow(&self, jobs: &mut Vec<Job>) -> Result<(), SuiteError> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let failed: HashSet<_> =
            self.flows.iter().filter(|case| !case.passed).map(|case| (real(&case.path), case.row)).collect();
        let has_failed = |job: &Job| failed.contains(&(real(job.flow.path()), job.row.as_ref().map(|row| row.number)));
        let in_order = jobs.iter().any(|job| job.ordered && has_failed(job));
        jobs.retain(|job| has_failed(job) || job.ordered && in_order);
        if jobs.is_empty() {
            return Err(SuiteError::NothingToRerun("none of the selected flows failed in that run".into()));
        }
        Ok(())
    }
}
