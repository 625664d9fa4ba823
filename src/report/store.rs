//! The past runs of a project, which the studio lists: one JSON report for each, in `.airstep/runs`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Report, ReportError, destinations, json};
use crate::config::ReportFormat;

/// Older runs are removed.
const KEPT: usize = 200;

pub fn folder(project: &Path) -> PathBuf {
    project.join(".airstep/runs")
}

/// Newest first. Each is the time of the start, a hyphen, and a word for who started the run.
pub fn ids(project: &Path) -> Vec<String> {
    let names = folder(project).read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut ids: Vec<String> = names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.into())).collect();
    ids.sort_unstable_by(|left, right| right.cmp(left));
    ids
}

pub fn path(project: &Path, id: &str) -> PathBuf {
    folder(project).join(format!("{id}.json"))
}

/// Makes room for a run, and gives its id.
pub fn reserve(project: &Path, started_at: Timestamp, origin: &str) -> Result<String, ReportError> {
    let folder = folder(project);
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(folder.join(".gitignore"), "*\n"))
        .map_err(|source| ReportError::Write { path: folder, source })?;
    ids(project).iter().skip(KEPT - 1).for_each(|old| _ = std::fs::remove_file(path(project, old)));
    Ok(format!("{}-{origin}", started_at.strftime("%Y%m%dT%H%M%S%.6fZ")))
}

/// `project` is the config's folder. Gives the run's id.
pub fn save(report: &Report, project: &Path, origin: &str) -> Result<String, ReportError> {
    let id = reserve(project, report.started_at, origin)?;
    let places = destinations(&[ReportFormat::Json], Some(&path(project, &id)), &Default::default())?;
    places.iter().try_for_each(|place| place.write(report)).map(|()| id)
}

pub fn read(project: &Path, id: &str) -> Result<Report, ReportError> {
    json::read(&path(project, id))
}
