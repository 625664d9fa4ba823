//! Reads flows and the files they name. Each file is read and reported once, however many flows call it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Flow, Needs, Table, lint};
use crate::config::Fence;
use crate::config::yaml::{self, Diagnostic, Diagnostics, FileKind, Form, Node, Reader, Reference, Source, suggest};

/// How many files deep `runFlow` may go.
const MAX_CALL_DEPTH: usize = 32;

/// A load that gives `None` has left its errors in `diagnostics`.
#[derive(Default)]
pub struct Loader {
    pub diagnostics: Diagnostics,
    fence: Fence,
    /// Read in place of the files, by their identity.
    drafts: HashMap<PathBuf, String>,
    loaded: HashMap<PathBuf, Option<Arc<Flow>>>,
    /// The identity and given path of each file being read, callers first.
    callers: Vec<(PathBuf, PathBuf)>,
}

impl Loader {
    pub fn new(fence: Fence) -> Self {
        Self { fence, ..Self::default() }
    }

    /// Makes `text` stand for the file at `path`, whichever flow names it.
    pub fn draft(&mut self, path: &Path, text: &str) {
        self.drafts.insert(identity(path), text.into());
    }

    /// A flow to run by itself.
    pub fn load(&mut self, path: &Path) -> Option<Arc<Flow>> {
        let (source, documents) = self.open(path)?;
        self.load_opened(&source, &documents)
    }

    /// A flow to run by itself, from text that stands for the file at `path`.
    pub fn load_text(&mut self, path: &Path, text: &str) -> Option<Arc<Flow>> {
        let (source, documents) = self.parse(Source::new(path, text).map_err(Diagnostic::from))?;
        let flow = self.read(&source, &documents, PathBuf::new())?;
        self.standalone(flow)
    }

    /// A flow that another calls.
    pub fn load_called(&mut self, path: &Path) -> Option<Arc<Flow>> {
        let identity = identity(path);
        if let Some(flow) = self.loaded.get(&identity) {
            return flow.clone();
        }
        let (source, documents) = self.open(path)?;
        self.read(&source, &documents, identity)
    }

    /// `flow`, or else all that was found wrong.
    pub fn finish(self, flow: Option<Arc<Flow>>) -> Result<Arc<Flow>, Diagnostics> {
        flow.ok_or(self.diagnostics)
    }

    pub(super) fn open(&mut self, path: &Path) -> Option<(Arc<Source>, Vec<Node>)> {
        let allowed = self.fence.check(path).map_err(|error| Diagnostic::error(error.to_string()));
        let draft = if self.drafts.is_empty() { None } else { self.drafts.get(&identity(path)) };
        let read = || draft.map_or_else(|| Source::read(path), |text| Source::new(path, text));
        let source = allowed.and_then(|()| Ok(read()?));
        let opened = self.parse(source);
        let is_reported_already = opened.is_none() && self.loaded.insert(identity(path), None).is_some();
        if is_reported_already {
            self.diagnostics.0.pop();
        }
        opened
    }

    pub(super) fn load_opened(&mut self, source: &Arc<Source>, documents: &[Node]) -> Option<Arc<Flow>> {
        let identity = identity(&source.path);
        let flow = match self.loaded.get(&identity) {
            Some(flow) => flow.clone(),
            None => self.read(source, documents, identity),
        }?;
        if is_helper(&source.path) { Some(flow) } else { self.standalone(flow) }
    }

    fn parse(&mut self, source: Result<Source, Diagnostic>) -> Option<(Arc<Source>, Vec<Node>)> {
        let parsed = source.map(Arc::new).and_then(|source| yaml::parse(&source).map(|documents| (source, documents)));
        parsed.map_err(|error| self.diagnostics.0.push(error)).ok()
    }

    fn standalone(&mut self, flow: Arc<Flow>) -> Option<Arc<Flow>> {
        let errors = lint::missing_defaults(&flow);
        let flow = errors.is_empty().then_some(flow);
        self.diagnostics.0.extend(errors);
        flow
    }

    fn read(&mut self, source: &Arc<Source>, documents: &[Node], identity: PathBuf) -> Option<Arc<Flow>> {
        let mut reader = Reader::new(source, Form::Tapstep);
        let mut flow = Flow::read(documents, &mut reader);
        self.callers.push((identity.clone(), source.path.clone()));
        for Reference { kind, path, span } in std::mem::take(&mut reader.references) {
            if reader.is_full() {
                break;
            } else if let Err(error) = self.check_reference(kind, &path) {
                reader.report::<()>(span, error);
            } else if kind != FileKind::Flow {
                flow.iter_mut().for_each(|flow| flow.files.push(path.clone()));
            } else if let (Some(called), Some(flow)) = (self.load_called(&path), &mut flow) {
                if called.table.is_some() {
                    let help = "move `data` to the flow that runs by itself".to_owned();
                    reader.report::<()>(span, Diagnostic::error("a flow with `data` cannot be called").help(help));
                }
                flow.called.insert(path, called);
            } else {
                flow = None;
            }
        }
        self.callers.pop();

        let mut diagnostics = reader.diagnostics;
        if let Some(flow) = &mut flow {
            let (steps, called) = (flow.all_steps(), flow.called.values());
            let needs_screen =
                steps.iter().any(|step| step.needs_screen()) || called.clone().any(|flow| flow.needs_screen);
            flow.needs_model =
                steps.iter().any(|step| step.needs == Needs::Model) || called.clone().any(|flow| flow.needs_model);
            flow.needs_screen = needs_screen;
            diagnostics.0.extend(lint::misplaced_steps(flow));
            let span = documents[0].get("data").map(|node| node.span).unwrap_or_default();
            diagnostics.0.extend(self.read_table(flow).err().map(|error| error.at(source, span)));
        }
        let flow = flow.filter(|_| !diagnostics.has_errors()).map(Arc::new);
        diagnostics.0.sort_by_key(|diagnostic| diagnostic.place.as_ref().map(|(_, span)| *span));
        // An aliased step is read once for each use.
        diagnostics.0.dedup_by_key(|each| (each.place.as_ref().map(|(_, span)| *span), each.message.clone()));
        self.diagnostics.0.append(&mut diagnostics.0);
        self.loaded.insert(identity, flow.clone());
        flow
    }

    fn read_table(&self, flow: &mut Flow) -> Result<(), Diagnostic> {
        let Some(data) = &flow.header.data else { return Ok(()) };
        let path: PathBuf = flow.source.folder().join(data.file.trim()).components().collect();
        self.check_reference(FileKind::Data, &path)?;
        flow.table = Some(Table::read(path.clone(), data, &flow.names_used())?);
        flow.files.push(path);
        Ok(())
    }

    fn check_reference(&self, kind: FileKind, path: &Path) -> Result<(), Diagnostic> {
        let allowed = if kind == FileKind::Upload { self.fence.check_upload(path) } else { self.fence.check(path) };
        allowed.map_err(|error| Diagnostic::error(error.to_string()))?;
        if !path.is_file() {
            let help = similar_file(path).unwrap_or_else(|| "a path is relative to the file that names it".into());
            return Err(Diagnostic::error(format!("the file {} does not exist", path.display())).help(help));
        }
        if kind != FileKind::Flow {
            return Ok(());
        }
        let identity = identity(path);
        if let Some(start) = self.callers.iter().position(|(caller, _)| *caller == identity) {
            let cycle = self.callers[start..].iter().map(|(_, path)| path.as_path()).chain([path]);
            let cycle: Vec<_> = cycle.map(Path::to_string_lossy).collect();
            let help = "use `repeat` to run steps again".to_owned();
            return Err(
                Diagnostic::error(format!("these flows call each other in a cycle: {}", cycle.join(" → "))).help(help)
            );
        }
        if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(Diagnostic::error(format!("flows call each other more than {MAX_CALL_DEPTH} files deep")));
        }
        Ok(())
    }
}

/// Such a file is for `runFlow` only.
pub fn is_helper(path: &Path) -> bool {
    has_second_extension(path, "helper")
}

pub(super) fn has_second_extension(path: &Path, extension: &str) -> bool {
    path.file_stem().and_then(|stem| Path::new(stem).extension()).is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The same for every spelling of a path. A link to a file is a flow of its own, since its paths start from the link.
pub(super) fn identity(path: &Path) -> PathBuf {
    let folder = path.parent().map(|folder| Path::new(".").join(folder)).and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or_else(|| path.into(), |(folder, name)| folder.join(name))
}

pub(super) fn similar_file(path: &Path) -> Option<String> {
    let entries = Path::new(".").join(path.parent()?).read_dir().ok()?;
    let names: Vec<_> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).take(1000).collect();
    suggest(path.file_name()?.to_str()?, names.iter().map(String::as_str))
}
