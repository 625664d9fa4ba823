//! Past runs, for the page and for agents.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use base64::prelude::*;
use indexmap::IndexSet;
use jiff::Timestamp;
use serde::Serialize;

use super::bench::project_folder;
use super::error::refuse;
use super::{Result, Studio};
use crate::config::files::cannot;
use crate::config::{Fence, ReportFormat};
use crate::report::{self, FlowReport, Report, Tally, store};

/// How many flows an account names.
const MAX_TOLD: usize = 20;

/// A stored run never changes.
static SUMMARIES: LazyLock<Mutex<HashMap<String, Summary>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    id: String,
    title: String,
    started_at: Timestamp,
    duration_ms: f64,
    /// Engines and phones.
    devices: IndexSet<String>,
    tally: Tally,
}

/// Newest first. A file that is no report is left out.
pub fn summaries() -> impl Iterator<Item = Summary> {
    let folder = project_folder();
    store::ids(&folder).into_iter().filter_map(move |id| {
        let mut known = SUMMARIES.lock().unwrap();
        if !known.contains_key(&id) {
            let report = store::read(&folder, &id).ok()?;
            let title = match &report.flows[..] {
                [flow] => flow.info.name.clone(),
                flows => format!("{} flows", flows.len()),
            };
            let (started_at, duration_ms) = (report.started_at, report.duration_ms);
            let device = |FlowReport { result, .. }: &FlowReport| {
                result
                    .device
                    .as_ref()
                    .map(|device| device.id.clone())
                    .or(result.engine.map(|engine| engine.to_string()))
            };
            let (devices, tally) = (report.flows.iter().filter_map(device).collect(), report.tally());
            known.insert(id.clone(), Summary { id: id.clone(), title, started_at, duration_ms, devices, tally });
        }
        known.get(&id).cloned()
    })
}

pub fn last_device() -> Option<String> {
    summaries().find_map(|run| run.devices.into_iter().next())
}

/// `None` is the newest.
pub fn read(id: Option<&str>) -> Result<Report> {
    let folder = project_folder();
    match store::ids(&folder).iter().find(|known| id.is_none_or(|id| id == *known)) {
        Some(id) => Ok(store::read(&folder, id)?),
        None => refuse("there is no such run; list the runs to see which are kept"),
    }
}

pub fn html(id: &str) -> Result<String> {
    let (report, folder) = (read(Some(id))?, tempfile::tempdir().map_err(cannot("use", &std::env::temp_dir()))?);
    let path = folder.path().join("report.html");
    for place in report::destinations(&[ReportFormat::Html], Some(&path), &Default::default())? {
        place.write(&report)?;
    }
    Ok(std::fs::read_to_string(&path).map_err(cannot("read", &path))?)
}

/// A picture that a report names, as a data URL.
pub fn picture(studio: &Studio, path: &Path) -> Result<String> {
    let output = studio.bench.desk_if_any().map(|desk| desk.workspace.options.output.clone());
    Fence::around([studio.root.clone()].into_iter().chain(output)).check(path)?;
    let bytes = std::fs::read(path).map_err(cannot("read", path))?;
    match image::guess_format(&bytes) {
        Ok(format) => Ok(format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(bytes))),
        Err(_) => refuse(format!("{} is not a picture", path.display())),
    }
}

/// The tally, then each flow that did not pass with its evidence, then the rest by name.
pub fn account(report: &Report) -> String {
    let (passed, others): (Vec<_>, Vec<_>) = report.flows.iter().partition(|flow| flow.passed);
    let mut lines = vec![report.tally().to_string()];
    for flow in others.iter().chain(&passed).take(MAX_TOLD) {
        lines.push(format!("{:?}: {} ({})", flow.result.status, flow.info.name, flow.info.path.display()));
        lines.extend((!flow.passed).then(|| report::evidence(flow)));
    }
    lines.extend((report.flows.len() > MAX_TOLD).then(|| format!("and {} more", report.flows.len() - MAX_TOLD)));
    lines.join("\n")
}

impl std::fmt::Display for Summary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}: {}", self.id, self.title, self.tally)?;
        self.devices.iter().try_for_each(|device| write!(formatter, " on {device}"))
    }
}
