//! The files of a run. A runner lays them out as they lie on the submitter's host, below a folder of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::GridError;
use super::archive;
use crate::config::Config;
use crate::config::files::{cannot, plain};
use crate::config::yaml::{self, Node, Source};
use crate::flow::Flow;

/// The keys that name a file which need not exist until the step runs, each with the ending that it may leave out.
const OPTIONAL_FILES: [(&str, &str); 5] =
    [("assertScreenshot", ".png"), ("loadState", ""), ("clientCertificate", ""), ("cert", ""), ("key", "")];

/// Where `path` lies below the root of a bundle.
pub fn place(working_folder: &Path, path: &Path) -> PathBuf {
    plain(&working_folder.join(path)).components().skip(1).collect()
}

pub struct Bundle {
    paths: BTreeSet<PathBuf>,
}

impl Bundle {
    /// `extra` are files and folders that only a computed path names.
    pub fn gather(config: &Config, flows: &[&Flow], extra: &[PathBuf]) -> Result<Self, GridError> {
        let mut bundle = Self { paths: BTreeSet::new() };
        if let Some(source) = config.path.as_deref().and_then(|path| Source::read(path).ok()) {
            bundle.add_source(&source.into());
        }
        let mut previous = std::ptr::null();
        for flow in flows.iter().filter(|flow| !std::ptr::eq(std::mem::replace(&mut previous, **flow), **flow)) {
            let called = flow.with_called();
            refuse_what_stays_behind(flow, &called)?;
            for flow in called {
                bundle.add_source(&flow.source);
                bundle.paths.extend(flow.files.iter().cloned());
            }
        }
        // The served folder shows no hidden files, and `.env` or `.git` should not travel unasked.
        let served = config.settings.web_server.as_ref().and_then(|server| server.dir.as_ref());
        for root in extra.iter().chain(served).map(|root| Path::new(".").join(root)) {
            let is_shown = |entry: &walkdir::DirEntry| {
                entry.depth() == 0
                    || entry.file_name() == ".well-known"
                    || !entry.file_name().as_encoded_bytes().starts_with(b".")
            };
            for entry in WalkDir::new(&root).follow_links(true).into_iter().filter_entry(is_shown) {
                let entry = entry.map_err(|error| cannot("send", &root)(error.into()))?;
                bundle.paths.extend((entry.file_type().is_file() || entry.depth() == 0).then(|| entry.into_path()));
            }
        }
        Ok(bundle)
    }

    fn add_source(&mut self, source: &std::sync::Arc<Source>) {
        if self.paths.insert(source.path.clone()) && OPTIONAL_FILES.iter().any(|(key, _)| source.text().contains(key)) {
            for document in yaml::parse(source).unwrap_or_default() {
                self.add_optional_files(&document, source.folder());
            }
        }
    }

    fn add_optional_files(&mut self, node: &Node, folder: &Path) {
        node.items().into_iter().flatten().for_each(|item| self.add_optional_files(item, folder));
        for (key, value) in node.entries().into_iter().flatten() {
            let ending = OPTIONAL_FILES.iter().find(|(own, _)| *own == key.key()).map(|(_, ending)| *ending);
            let ending = ending.filter(|_| key.key() != "key" || node.get("cert").is_some());
            if let Some((name, ending)) = value.get("path").unwrap_or(value).text().zip(ending) {
                let paths = [name.to_owned(), format!("{name}{ending}")].map(|name| folder.join(name));
                self.paths.extend(paths.into_iter().filter(|path| Path::new(name).is_relative() && path.is_file()));
            }
            self.add_optional_files(value, folder);
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    pub fn pack(&self, working_folder: &Path) -> Result<Vec<u8>, GridError> {
        // `a/../b` leads nowhere unless `a` exists.
        let passed =
            self.paths().flat_map(Path::ancestors).filter(|path| path.ends_with("..")).filter_map(Path::parent);
        let all = self.paths().chain(passed).chain([working_folder]);
        let entries: BTreeMap<_, _> =
            all.map(|path| (place(working_folder, path), working_folder.join(path))).collect();
        Ok(archive::pack(entries.into_iter().filter(|(name, _)| !name.as_os_str().is_empty()))?)
    }
}

/// Refuses a flow that would mean something else on a runner.
fn refuse_what_stays_behind(flow: &Flow, called: &[&Flow]) -> Result<(), GridError> {
    let refuse = |flow: &Flow, reason| Err(GridError::Unfit(flow.path().display().to_string(), reason));
    let uses = |name: &str| called.iter().flat_map(|flow| flow.all_steps()).any(|step| step.name == name);
    if uses("saveState") && !uses("loadState") {
        return refuse(
            flow,
            "what `saveState` writes would stay on one runner; share a login with the config's `setup`",
        );
    }
    for flow in called {
        let folder = flow.source.folder();
        let is_absolute = |path: &PathBuf| path.is_absolute() && !(folder.is_absolute() && path.starts_with(folder));
        if flow.files.iter().chain(flow.called.keys()).any(is_absolute) {
            return refuse(flow, "a runner cannot read a file by its absolute path; write it relative to the flow");
        }
        if flow.header.db.as_ref().and_then(|db| db.ready()).is_some_and(|db| db.trim().starts_with("sqlite:")) {
            return refuse(flow, "a runner cannot reach this host's SQLite file; run this flow without --grid");
        }
    }
    Ok(())
}
