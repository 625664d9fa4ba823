//! Which flows this process runs, where each writes its files, and how many run at once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::config::EngineKind;
use crate::engine::host::Capacity;
use crate::flow::{Flow, Plan};
use crate::report::{FlowInfo, Shard, ShardOf};

/// Well below what a file system allows for one name.
const LONGEST_FOLDER_NAME: usize = 100;

pub struct Job {
    pub flow: Arc<Flow>,
    /// It is one of `flowsOrder`, which run first and one at a time.
    pub ordered: bool,
    /// Relative to the output folder.
    pub folder: PathBuf,
}

impl Job {
    pub fn info(&self) -> FlowInfo {
        let (flow, header) = (&self.flow, &self.flow.header);
        let properties = header.properties.iter().cloned().collect();
        FlowInfo { name: flow.name().into(), path: flow.path().into(), tags: header.tags.clone(), properties }
    }
}

/// Folders are named before sharding, so that the outputs of all shards can be copied into one.
pub fn jobs(plan: &Plan, shard: Option<Shard>) -> Vec<Job> {
    let folders = folder_names(&plan.flows.iter().map(|flow| (flow.path(), flow.file_stem())).collect::<Vec<_>>());
    let jobs = plan.flows.iter().zip(folders).enumerate().filter(|(index, _)| {
        // Ordered flows may depend on each other, so they stay together.
        let turn = if *index < plan.ordered { 0 } else { *index };
        shard.is_none_or(|shard| turn % shard.total == shard.index - 1)
    });
    jobs.map(|(index, (flow, folder))| Job { flow: flow.clone(), ordered: index < plan.ordered, folder }).collect()
}

/// Leaves out paths, which may differ between the machines that run the shards.
pub fn identify(plan: &Plan, shard: Shard) -> ShardOf {
    let names =
        plan.flows.iter().fold(Sha256::new(), |digest, flow| digest.chain_update(flow.name()).chain_update([0]));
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
