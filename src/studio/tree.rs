//! The workspace's YAML files, kept current as they change on disk.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use serde::Serialize;
use tokio::sync::{Notify, watch};
use walkdir::WalkDir;

use super::{Studio, files};

const MAX_FILES: usize = 50_000;
/// Editors and checkouts write in bursts.
const QUIET: Duration = Duration::from_millis(100);
/// For a folder that could not be watched.
const RECHECK: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Tree {
    /// `None` until the first look.
    pub listing: watch::Sender<Option<Listing>>,
    stale: Arc<Notify>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// With a stamp that differs after each change.
    pub files: BTreeMap<String, String>,
    is_cut: bool,
}

impl Tree {
    pub fn refresh(&self) {
        self.stale.notify_one();
    }
}

/// The listing, and the folders that it covers.
pub fn survey() -> (Listing, Vec<PathBuf>) {
    let is_foreign = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('.') || ["node_modules", "airstep-output"].contains(&&*name)
    };
    let (mut listing, mut folders) = (Listing::default(), Vec::new());
    let walk = WalkDir::new(".").into_iter().filter_entry(|entry| {
        let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(is_foreign(entry.path()) || is_cache)
    });
    for entry in walk.flatten() {
        let name = entry.path().to_str().and_then(|path| path.strip_prefix("./"));
        if entry.file_type().is_dir() {
            folders.push(entry.into_path());
        } else if let Some(name) = name.filter(|name| files::is_yaml(Path::new(name)))
            && let Ok(file) = entry.path().metadata()
        {
            listing.is_cut = listing.files.len() == MAX_FILES;
            if listing.is_cut {
                break;
            }
            listing
                .files
                .insert(name.into(), format!("{:x}", file.ctime() ^ file.ctime_nsec() ^ file.size().cast_signed()));
        }
    }
    (listing, folders)
}

pub async fn keep_current(studio: Arc<Studio>) {
    let stale = studio.tree.stale.clone();
    // Logs and builds that the workspace also holds start no walk.
    let on_event = move |event: notify::Result<notify::Event>| {
        if event.iter().flat_map(|event| &event.paths).any(|path| files::is_yaml(path) || !path.is_file()) {
            stale.notify_one();
        }
    };
    let edits = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_DATA | EventKindMask::MODIFY_NAME;
    let mut watcher = RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(edits)).ok();
    let mut watched = Vec::new();
    while let Ok((listing, folders)) = tokio::task::spawn_blocking(survey).await {
        let listing = Some(listing);
        studio.tree.listing.send_if_modified(|old| std::mem::replace(old, listing.clone()) != listing);
        let is_watched = watcher.as_mut().is_some_and(|watcher| {
            let failures = folders.iter().filter(|folder| watcher.watch(folder, RecursiveMode::NonRecursive).is_err());
            failures.count() == 0
        });
        // Files may have arrived in a new folder before it was watched.
        if std::mem::replace(&mut watched, folders) == watched {
            let patience = if is_watched { Duration::MAX } else { RECHECK };
            _ = tokio::time::timeout(patience, studio.tree.stale.notified()).await;
        }
        tokio::time::sleep(QUIET).await;
    }
}
