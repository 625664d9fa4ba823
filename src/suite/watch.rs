//! `--watch`: waits for an edit and says which flows it touches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use walkdir::WalkDir;

use super::Project;
use super::schedule::Job;
use crate::flow::Flow;

/// Editors and build tools write in bursts.
const QUIET: Duration = Duration::from_millis(100);

pub struct Watch {
    watcher: RecommendedWatcher,
    events: UnboundedReceiver<PathBuf>,
    /// The folders that may hold flows or the app.
    roots: Vec<PathBuf>,
    served: Option<PathBuf>,
    /// The files that flows name.
    used: HashSet<PathBuf>,
    /// What the run itself writes.
    outputs: Vec<PathBuf>,
}

/// The form in which paths are compared. The file need not exist.
fn resolved(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolved(folder).join(name),
        None => path,
    })
}

fn files_of(flow: &Flow) -> HashSet<PathBuf> {
    let flows = flow.with_called().into_iter();
    flows.flat_map(|flow| flow.files.iter().map(PathBuf::as_path).chain([flow.path()])).map(resolved).collect()
}

impl Watch {
    pub fn new(paths: &[PathBuf]) -> notify::Result<Self> {
        let (sender, events) = unbounded_channel();
        let forward = move |event: notify::Result<notify::Event>| {
            event.into_iter().flat_map(|event| event.paths).for_each(|path| _ = sender.send(path));
        };
        let edits =
            EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_DATA | EventKindMask::MODIFY_NAME;
        let watcher = RecommendedWatcher::new(forward, notify::Config::default().with_event_kinds(edits))?;
        let mut watch =
            Self { watcher, events, roots: Vec::new(), served: None, used: HashSet::new(), outputs: Vec::new() };
        for path in if paths.is_empty() { vec![PathBuf::new()] } else { paths.to_vec() } {
            let path = resolved(&path);
            if path.is_dir() { watch.roots.push(path) } else { _ = watch.used.insert(path) }
        }
        watch.subscribe()?;
        Ok(watch)
    }

    /// Adds all that `project` reads.
    pub fn follow(&mut self, project: &Project) -> notify::Result<()> {
        let config = &project.config;
        self.served = config.settings.web_server.as_ref().and_then(|server| server.dir.as_deref()).map(resolved);
        self.outputs = project.reports.iter().map(|report| resolved(&report.path)).collect();
        self.outputs.push(resolved(project.output.path()));
        self.used.extend(project.plan.flows.iter().chain(&project.plan.setup).flat_map(|flow| files_of(flow)));
        self.used.extend(config.path.iter().chain(&[config.folder().join(".env")]).map(|path| resolved(path)));
        self.subscribe()
    }

    /// Folder by folder, since watching `node_modules` or `.git` could use up the kernel's allowance.
    fn subscribe(&mut self) -> notify::Result<()> {
        let mut folders: HashSet<_> = self.used.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        for root in self.roots.iter().chain(&self.served) {
            let walk = WalkDir::new(root).into_iter();
            let found = walk.filter_entry(|entry| {
                entry.file_type().is_dir() && (entry.depth() == 0 || !self.is_ignored(entry.path()))
            });
            folders.extend(found.flatten().map(walkdir::DirEntry::into_path));
        }
        let mut existing = folders.iter().filter(|folder| folder.is_dir());
        existing.try_for_each(|folder| self.watcher.watch(folder, RecursiveMode::NonRecursive))
    }

    fn is_ignored(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('.')
            || name.ends_with('~')
            || name == "node_modules"
            || self.outputs.iter().any(|own| own == path)
    }

    /// Logs and databases that the app writes beside the flows must not start a run.
    fn matters(&self, path: &Path) -> bool {
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let is_served = self.served.as_ref().is_some_and(|served| path.starts_with(served));
        self.used.contains(path) || (!self.is_ignored(path) && (is_yaml || is_served))
    }

    /// The files edited since the last call, once there are any.
    pub async fn edits(&mut self) -> notify::Result<HashSet<PathBuf>> {
        let mut edited = HashSet::new();
        loop {
            let patience = if edited.is_empty() { Duration::MAX } else { QUIET };
            let Ok(Some(path)) = tokio::time::timeout(patience, self.events.recv()).await else { return Ok(edited) };
            if path.is_dir() && !self.is_ignored(&path) {
                self.subscribe()?;
                // Files may have arrived in it before it was watched.
                let inside = WalkDir::new(&path).into_iter().flatten().map(walkdir::DirEntry::into_path);
                edited.extend(inside.filter(|file| self.matters(file)));
            } else if self.matters(&path) {
                edited.insert(path);
            }
        }
    }
}

/// Keeps the jobs that use an edited file. An edit that no job claims, such as to the config or the app, keeps all.
pub fn narrow(jobs: &mut Vec<Job>, edited: &HashSet<PathBuf>) {
    let mut unclaimed = edited.clone();
    let mut uses_an_edit = |job: &Job| {
        let files = files_of(&job.flow);
        unclaimed.retain(|path| !files.contains(path));
        !files.is_disjoint(edited)
    };
    let touched: Vec<bool> = jobs.iter().map(&mut uses_an_edit).collect();
    if unclaimed.is_empty() {
        let in_order = jobs.iter().zip(&touched).any(|(job, touched)| job.ordered && *touched);
        let mut touched = touched.into_iter();
        jobs.retain(|job| touched.next() == Some(true) || (job.ordered && in_order));
    }
}
