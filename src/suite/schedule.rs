//! Which flows this process runs, where each writes its files, and how many run at once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::setup::Setup;
use crate::config::yaml::Source;
use crate::config::yaml::template::{self, Part};
use crate::config::{EngineKind, Variables};
use crate::engine::host::Capacity;
use crate::flow::{Flow, Plan, Row};
use crate::report::{Checksum, FlowInfo, Shard, ShardOf};
use crate::secrets::MASK;

/// Well below what a file system allows for one name.
const LONGEST_FOLDER_NAME: usize = 100;

/// Of a cell, in the name of a case.
const LONGEST_LABEL: usize = 40;

/// One case to run: a flow, and one row if it has `data`.
#[derive(Clone)]
pub struct Job {
    pub flow: Arc<Flow>,
    pub row: Option<Arc<Row>>,
    /// It is one of `flowsOrder`, which run first and one at a time.
    pub ordered: bool,
    /// Relative to the output folder.
    pub folder: PathBuf,
    /// The flow's path from the config's folder, which is the same in every run and on every machine.
    pub key: PathBuf,
}

impl Job {
    /// `variables` say which columns must not show, beside those whose names say so.
    pub fn info(&self, variables: &Variables) -> FlowInfo {
        let (flow, header) = (&self.flow, &self.flow.header);
        let checksum = |source: &Source| {
            Some(Checksum { name: source.path.display().to_string(), sha256: hex::encode(source.sha256?) })
        };
        let called = flow.with_called().into_iter().skip(1).map(|flow| &*flow.source);
        let mut uses: Vec<_> =
            called.chain(flow.table.as_ref().map(|table| &table.source)).filter_map(checksum).collect();
        uses.sort_by(|left, right| left.name.cmp(&right.name));
        FlowInfo {
            name: self.row.as_ref().map_or(flow.name().into(), |row| case_name(flow.name(), row, variables)),
            path: flow.path().into(),
            row: self.row.as_ref().map(|row| row.number),
            setup: false,
            sha256: flow.source.sha256.map(hex::encode),
            uses,
            tags: header.tags.clone(),
            properties: header.properties.iter().cloned().collect(),
        }
    }

    pub fn has_locks(&self) -> bool {
        self.flow.with_called().iter().any(|flow| !flow.header.locks.is_empty())
    }

    /// The same whichever other jobs run, and in whatever order. A retry gets new values, as the first may be taken.
    pub fn seed(&self, of_run: u64, retry: u32) -> u64 {
        let row = self.row.as_ref().map_or(0, |row| row.number);
        let digest = Sha256::digest(format!("{of_run} {row} {retry} {}", self.key.display()));
        digest[..8].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte))
    }
}

/// `${column}` in the flow's name gives way to the cell. A name without any gets the row's first cell.
fn case_name(name: &str, row: &Row, variables: &Variables) -> String {
    let short = |cell: &str| cell.chars().take(LONGEST_LABEL).collect::<String>();
    if !template::is_template(name) {
        let label = row.cells.iter().find(|(column, cell)| !variables.is_secret(column) && !cell.is_empty());
        return format!(
            "{name} [{}{}]",
            row.number,
            label.map(|(_, cell)| format!(": {}", short(cell))).unwrap_or_default()
        );
    }
    let parts = template::split(name).into_iter().map(|part| match part {
        Part::Text(text) | Part::Unclosed(text) => text.into(),
        Part::Code(column) if variables.is_secret(column.trim()) => MASK.into(),
        Part::Code(column) => row.get(column.trim()).map_or(format!("${{{column}}}"), short),
    });
    format!("{} [{}]", parts.collect::<String>(), row.number)
}

fn job(flow: &Arc<Flow>, root: &Path, folder: PathBuf, ordered: bool) -> Job {
    let [path, root] =
        [flow.path(), root].map(|path| std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()));
    Job { flow: flow.clone(), row: None, ordered, folder, key: path.strip_prefix(root).unwrap_or(&path).into() }
}

/// `None` unless one of `jobs` starts from it.
pub fn setup_job(plan: &Plan, root: &Path, jobs: &[Job]) -> Option<Job> {
    let setup = plan.setup.as_ref().filter(|setup| jobs.iter().any(|job| Setup::serves(setup, &job.flow)))?;
    // No flow's folder has a dot in its name.
    Some(job(setup, root, "setup.flow".into(), false))
}

/// Folders are named before sharding, so that the outputs of all shards can be copied into one.
/// `root` is the config's folder.
pub fn jobs(plan: &Plan, root: &Path, shard: Option<Shard>) -> Vec<Job> {
    let folders = folder_names(&plan.flows.iter().map(|flow| (flow.path(), flow.file_stem())).collect::<Vec<_>>());
    let cases = plan.flows.iter().zip(folders).enumerate().flat_map(|(index, (flow, folder))| {
        let whole = job(flow, root, folder, index < plan.ordered);
        let of_row = |row: &Arc<Row>| Job {
            row: Some(row.clone()),
            folder: whole.folder.join(format!("row-{}", row.number)),
            ..whole.clone()
        };
        flow.table.as_ref().map_or_else(|| vec![whole.clone()], |table| table.rows.iter().map(of_row).collect())
    });
    let is_own = |(index, job): &(usize, Job)| {
        // Ordered flows may depend on each other, and a lock holds only within one process, so those stay together.
        shard.is_none_or(|shard| {
            (if job.ordered || job.has_locks() { 0 } else { index % shard.total }) == shard.index - 1
        })
    };
    cases.enumerate().filter(is_own).map(|(_, job)| job).collect()
}

/// Leaves out paths, which may differ between the machines that run the shards.
pub fn identify(plan: &Plan, shard: Shard) -> ShardOf {
    let names = plan.flows.iter().fold(Sha256::new(), |digest, flow| {
        let rows = flow.table.as_ref().map(|table| table.rows.len().to_string());
        digest.chain_update(flow.name()).chain_update(rows.unwrap_or_default()).chain_update([0])
    });
    ShardOf { shard, selection: hex::encode(&names.finalize()[..8]) }
}

/// A name for each path and file stem: the part below the folder that all share. A lone flow needs none.
fn folder_names(files: &[(&Path, &str)]) -> Vec<PathBuf> {
    let [(first, _), _, ..] = files else { return vec![PathBuf::new(); files.len()] };
    let shared = first.ancestors().skip(1).find(|folder| files.iter().all(|(path, _)| path.starts_with(folder)));
    let (mut taken, mut last_number) = (HashSet::new(), HashMap::new());
    let name = |(path, stem): &(&Path, &str)| {
        let below = shared.and_then(|shared| path.strip_prefix(shared).ok()).unwrap_or(path).with_file_name(stem);
        let below = below.to_string_lossy().to_lowercase();
        let words: Vec<_> =
            below.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
        let mut base = if words.is_empty() { "flow".to_owned() } else { words.join("-") };
        base.truncate(base.floor_char_boundary(LONGEST_FOLDER_NAME));
        let number = last_number.entry(base.clone()).or_insert(1);
        let mut name = base.clone();
        while !taken.insert(name.clone()) {
            *number += 1;
            name = format!("{base}-{number}");
        }
        PathBuf::from(name)
    };
    files.iter().map(name).collect()
}

/// Flows spend much of their time waiting, so more run than there are cores, within half of the memory.
pub fn default_workers(engine: Option<EngineKind>, capacity: Capacity) -> usize {
    let (per_core, megabytes_each) = match engine {
        None => (4, 16),
        Some(EngineKind::Light) => (4, 48),
        Some(EngineKind::Servo) => (2, 256),
        Some(EngineKind::Chromium) => (1, 384),
    };
    let fit = usize::try_from(capacity.memory / 2 / (megabytes_each << 20)).unwrap_or(usize::MAX);
    (capacity.cpus * per_core).min(fit).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folder_names_stay_apart_and_inside_the_output_folder() {
        let files = [("t/a/in.yaml", "in"), ("t/a-in.yaml", "a-in"), ("t/A in.yml", "A in"), ("t/../..yaml", ".")];
        let names = folder_names(&files.map(|(path, stem)| (Path::new(path), stem)));
        assert_eq!(names, ["a-in", "a-in-2", "a-in-3", "flow"].map(PathBuf::from));
    }

    #[test]
    fn a_small_container_gets_fewer_workers_but_never_none() {
        let workers = |memory| default_workers(Some(EngineKind::Servo), Capacity { cpus: 8, memory });
        assert_eq!([workers(64 << 30), workers(1 << 30), workers(1 << 20)], [16, 2, 1]);
    }
}
