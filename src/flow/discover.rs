//! Which flows a run takes, and in what order.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};
use walkdir::{DirEntry, WalkDir};

use super::load::{has_second_extension, identity, is_helper, similar_file};
use super::{Diagnostic, Diagnostics, Flow, Loader};
use crate::config::yaml::{Node, suggest};
use crate::config::{Config, Settings};

/// A flow stays if it has an included tag, when any are given, and no excluded one.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

/// Run it only if `diagnostics` has no errors.
#[derive(Debug)]
pub struct Plan {
    /// The valid flows: those of `executionOrder`, then the rest in path order.
    pub flows: Vec<Arc<Flow>>,
    /// The config's `setup`, if it is valid.
    pub setup: Option<Arc<Flow>>,
    /// How many at the start of `flows` must run one after another.
    pub ordered: usize,
    /// How many selected flows are invalid.
    pub invalid: usize,
    /// The config's warnings, and every problem in the selected flows and the files they use.
    pub diagnostics: Diagnostics,
}

/// Finds and checks the flows of `paths`, or of the config when there are none. It is an error if none is selected.
pub fn select(paths: &[PathBuf], config: &Config, flags: &Tags) -> Result<Plan, Diagnostics> {
    let settings = &config.settings;
    let folder_tags = Tags {
        include: [&flags.include[..], &settings.include_tags].concat(),
        exclude: [&flags.exclude[..], &settings.exclude_tags].concat(),
    };
    if paths.is_empty() && config.path.is_none() {
        let help = "name a flow file or a folder, or make a project with `airstep init`";
        return Err(nothing_selected("no path was given, and there is no config.yaml here", help).into());
    }
    let default = [config.folder().to_owned()];
    let paths = if paths.is_empty() { &default } else { paths };

    let mut loader = Loader::default();
    loader.diagnostics = config.warnings.clone();
    let mut seen: HashSet<_> = config.path.iter().map(|path| identity(path)).collect();
    let (mut flows, mut invalid, mut filtered_by) = (Vec::new(), 0, None);
    let setup = settings.setup.as_deref().and_then(|path| load_setup(path, &mut loader));
    // Named by itself, it runs like any other flow.
    seen.extend(
        settings
            .setup
            .iter()
            .map(|path| identity(path))
            .filter(|own| !matches!(paths, [only] if identity(only) == *own)),
    );
    for path in paths {
        let is_folder = searchable(path).is_dir();
        let (files, tags) = if is_folder {
            (files_in(path, config, paths.len() > 1)?, &folder_tags)
        } else {
            (vec![existing(path)?], flags)
        };
        let unread =
            Config::file_in(path).filter(|own| config.path.is_some() && paths.len() > 1 && seen.insert(identity(own)));
        loader.diagnostics.0.extend(unread.map(|own| {
            Diagnostic::warning(format!("{} is not used, since a run has one config", own.display()))
                .help("run that folder by itself".to_owned())
        }));
        for file in files.iter().filter(|file| seen.insert(identity(file))) {
            let flow = match loader.open(file) {
                Some((_, documents)) if is_folder && Settings::describes(&documents) => continue,
                Some((_, documents)) if !tags.admit(&documents) => {
                    filtered_by = Some(tags);
                    continue;
                }
                opened => opened.and_then(|(source, documents)| loader.load_opened(&source, &documents)),
            };
            invalid += usize::from(flow.is_none());
            flows.extend(flow);
        }
    }
    if flows.is_empty() && invalid == 0 {
        return Err(filtered_by.map_or_else(|| no_files(paths), Tags::left_nothing).into());
    }

    let order = &settings.execution_order.flows_order;
    let rank = |flow: &Flow| order.iter().position(|name| name == flow.name()).unwrap_or(order.len());
    flows.sort_by_cached_key(|flow| rank(flow));
    let ordered = flows.partition_point(|flow| rank(flow) < order.len());
    // A name may be that of a flow which was not selected, so only a whole project tells of a misspelling.
    if filtered_by.is_none() && invalid == 0 && !paths.iter().any(|path| path.is_file()) {
        loader.diagnostics.0.extend(order.iter().filter_map(|name| misspelt(name, flows.split_at(ordered))));
    }
    Ok(Plan { flows, setup, ordered, invalid, diagnostics: loader.diagnostics })
}

/// The flow that was meant would run beside the others, and not in its turn.
fn misspelt(name: &str, (ordered, others): (&[Arc<Flow>], &[Arc<Flow>])) -> Option<Diagnostic> {
    if ordered.iter().any(|flow| flow.name() == name) {
        return None;
    }
    let by_file = others.iter().find(|flow| flow.file_stem() == name || flow.path().ends_with(name));
    let help = by_file.map(|flow| format!("write the flow's name, `{}`", flow.name()));
    let help = help.or_else(|| suggest(name, others.iter().map(|flow| flow.name())))?;
    Some(Diagnostic::warning(format!("`flowsOrder` has `{name}`, but no flow has that name")).help(help))
}

/// A load that gives `None` has left its errors in the loader.
pub fn load_setup(path: &Path, loader: &mut Loader) -> Option<Arc<Flow>> {
    let error = match existing(path).map(|path| loader.load(&path)) {
        Ok(flow) if flow.as_ref().is_none_or(|flow| flow.table.is_none()) => return flow,
        Ok(_) => Diagnostic::error(format!("the setup flow {} has `data`, but it runs once", path.display()))
            .help("sign several people in with `switchBrowser`".to_owned()),
        Err(missing) => Diagnostic { message: format!("the config's `setup`: {}", missing.message), ..missing },
    };
    loader.diagnostics.0.push(error);
    None
}

impl Tags {
    /// Looks at the tags alone, so that a fault in a flow that is left out does not stop the run.
    fn admit(&self, documents: &[Node]) -> bool {
        let written = documents.first().and_then(|header| header.get("tags")).filter(|tags| !tags.is_null());
        let Some(tags) = written.map_or(Some(&[][..]), Node::items) else { return true };
        let has_any = |wanted: &[String]| tags.iter().any(|tag| wanted.iter().any(|name| name.trim() == tag.key()));
        (self.include.is_empty() || has_any(&self.include)) && !has_any(&self.exclude)
    }

    fn left_nothing(&self) -> Diagnostic {
        let lists = [("included", &self.include), ("excluded", &self.exclude)];
        let lists = lists
            .iter()
            .filter(|(_, tags)| !tags.is_empty())
            .map(|(kind, tags)| format!("{kind}: {}", tags.join(", ")));
        let cause = format!("the tags leave out every flow ({})", lists.collect::<Vec<_>>().join("; "));
        nothing_selected(&cause, "check --include-tags, --exclude-tags and the config's tags")
    }
}

fn nothing_selected(cause: &str, help: &str) -> Diagnostic {
    Diagnostic::error(format!("no flow was selected: {cause}")).help(help.to_owned())
}

fn no_files(paths: &[PathBuf]) -> Diagnostic {
    let names: Vec<_> = paths.iter().map(|path| searchable(path).to_string_lossy()).collect();
    let help =
        "a folder gives its own .yaml files and *.flow.yaml at any depth; for others, set `flows` in config.yaml";
    nothing_selected(&format!("there are no flow files in {}", names.join(", ")), help)
}

fn existing(path: &Path) -> Result<PathBuf, Diagnostic> {
    if path.exists() {
        return Ok(path.into());
    }
    Err(Diagnostic::error(format!("the path {} does not exist", path.display())).help(similar_file(path)))
}

/// The working folder is written as an empty path, which the file system does not accept.
fn searchable(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn files_in(folder: &Path, config: &Config, is_one_of_several: bool) -> Result<Vec<PathBuf>, Diagnostic> {
    let patterns = &config.settings.flows;
    // The config's patterns would give the same files for each folder, and leave the others' flows out in silence.
    let real = |folder| searchable(folder).canonicalize().ok();
    if patterns.is_empty() || is_one_of_several && real(folder) != real(config.folder()) {
        return walk(folder, |relative| relative.components().count() == 1 || has_second_extension(relative, "flow"));
    }
    let (excluded, included): (Vec<&str>, Vec<&str>) =
        patterns.iter().map(|pattern| pattern.trim()).partition(|pattern| pattern.starts_with('!'));
    if included.is_empty() {
        return Err(nothing_selected(
            "the config's `flows` has only exclusions",
            "add a pattern such as \"*\" before them",
        ));
    }
    for root in [config.folder(), folder] {
        let files = glob(root, &included, &excluded)?;
        if !files.is_empty() {
            return Ok(files);
        }
    }
    let cause = format!("no file matches the config's `flows` ({})", patterns.join(", "));
    Err(nothing_selected(&cause, "`*` stays in one folder and `**` descends"))
}

fn glob(root: &Path, included: &[&str], excluded: &[&str]) -> Result<Vec<PathBuf>, Diagnostic> {
    let excluded = glob_set(excluded)?;
    let mut files = Vec::new();
    for pattern in included {
        // Start below the folders that the pattern spells out, which may be `..` or links.
        let pattern = pattern.trim_start_matches("./");
        let fixed = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
        let (start, rest) = pattern.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
        let (folder, wanted) = (root.join(start), glob_set(&[rest])?);
        if searchable(&folder).is_dir() {
            files.extend(walk(&folder, |path| {
                wanted.is_match(path) && !excluded.is_match(Path::new(start).join(path))
            })?);
        }
    }
    files.sort();
    Ok(files)
}

fn glob_set(patterns: &[&str]) -> Result<GlobSet, Diagnostic> {
    let glob = |pattern: &&str| {
        GlobBuilder::new(pattern.trim_start_matches('!').trim_start_matches("./")).literal_separator(true).build()
    };
    let set = patterns.iter().map(glob).collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
    set.map_err(|error| Diagnostic::error(format!("the config's `flows` has a bad pattern: {error}")))
}

/// The flow files under `folder` whose relative path is wanted, in path order.
fn walk(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, Diagnostic> {
    let is_foreign = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || name == "node_modules")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(searchable(folder)).into_iter().filter_entry(|entry| !is_foreign(entry)) {
        let entry = entry.map_err(|error| Diagnostic::error(format!("cannot look for flows: {error}")))?;
        let path = entry.path();
        let relative = path.strip_prefix(searchable(folder)).unwrap_or(path);
        let is_yaml = path
            .extension()
            .is_some_and(|extension| ["yaml", "yml"].iter().any(|own| extension.eq_ignore_ascii_case(own)));
        let is_config = path.file_stem().is_some_and(|stem| stem == "config");
        // A dangling link stays in, so that it is reported.
        let is_file = || entry.file_type().is_file() || entry.path_is_symlink() && !path.is_dir();
        if is_yaml && !is_config && !is_helper(path) && is_wanted(relative) && is_file() {
            files.push(folder.join(relative));
        }
    }
    files.sort();
    Ok(files)
}
