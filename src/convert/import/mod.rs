//! Playwright tests as flows.
//!
//! A spec file is run, but against a page that only writes down what is asked of it. So constants, loops, helpers,
//! page objects and fixtures all come out as plain steps. A statement that depends on what the page answers is a gap.

mod builtins;
mod events;
mod expect;
mod expressions;
mod functions;
mod helpers;
mod locator;
mod modules;
mod page;
mod request;
mod run;
mod statements;
mod suite;
mod value;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use oxc_allocator::Allocator;

use self::suite::Suite;
use self::value::Value;
use super::files::Names;
use super::{Conversion, ConvertError, Gap, syntax};
use crate::config::Fence;
use crate::config::files::plain;
use crate::config::yaml::{Node, Source};

const EXTENSIONS: [&str; 8] = ["ts", "js", "tsx", "jsx", "mts", "mjs", "cts", "cjs"];
/// Expressions that are evaluated for one spec file.
const FUEL: u32 = 2_000_000;

pub enum Specs<'s> {
    /// Files, and folders to search.
    Paths(&'s [PathBuf]),
    /// Text that stands for a file, which need not exist.
    Text(&'s Path, &'s str),
}

/// What the import of all files has come to.
#[derive(Default)]
struct Tally {
    conversion: Conversion,
    names: Names,
    gaps: BTreeSet<Gap>,
    /// The statements that tests reached, by file and offset, and whether each was always translated.
    statements: HashMap<(PathBuf, u32), bool>,
    whole_flows: usize,
}

/// A flow for each test. `out` is the folder where they will be.
pub fn import_playwright(specs: Specs, out: Option<&Path>, fence: &Fence) -> Result<Conversion, ConvertError> {
    syntax::on_large_stack(|| {
        let mut tally = Tally::default();
        let mut import = |source: Source, within: &Path| {
            let allocator = Allocator::default();
            Interpreter::new(&allocator, fence, &mut tally).import(source, within, out.unwrap_or("".as_ref()))
        };
        match specs {
            Specs::Text(path, text) => import(Source::new(path, text)?, "".as_ref())?,
            Specs::Paths(paths) => {
                for (path, within) in spec_files(paths, fence)? {
                    import(Source::read(&path)?, &within)?;
                }
            }
        }
        tally.finish()
    })?
}

/// Each with its folder below the path that was given.
fn spec_files(paths: &[PathBuf], fence: &Fence) -> Result<Vec<(PathBuf, PathBuf)>, ConvertError> {
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for root in paths {
        fence.check(root)?;
        let is_searched = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || entry.file_name() != "node_modules" && !entry.file_name().to_string_lossy().starts_with('.')
        };
        for entry in walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched) {
            let entry = entry.map_err(|error| crate::config::yaml::ReadError::Io {
                path: error.path().unwrap_or(root).into(),
                source: error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into()),
            })?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            let is_spec = matches!(name.rsplit('.').take(2).collect::<Vec<_>>()[..], [extension, "spec" | "test"] if EXTENSIONS.contains(&extension));
            if (is_spec || entry.depth() == 0) && !entry.path().is_dir() && seen.insert(plain(entry.path())) {
                fence.check(entry.path())?;
                let within = entry.path().strip_prefix(root).ok().and_then(Path::parent).unwrap_or("".as_ref());
                files.push((entry.path().to_owned(), within.to_owned()));
            }
        }
    }
    Ok(files)
}

impl Tally {
    fn finish(self) -> Result<Conversion, ConvertError> {
        let Self { mut conversion, gaps, statements, whole_flows, .. } = self;
        if conversion.files.is_empty() {
            return Err(ConvertError::Nothing(
                "test to import; name a Playwright spec file, or a folder that has *.spec.ts",
            ));
        }
        let translated = statements.values().filter(|is_translated| **is_translated).count();
        let (flows, all) = (conversion.files.len(), statements.len());
        let rest = if whole_flows < flows { "; the others fail where something is missing" } else { "" };
        conversion.notes.push(format!(
            "{translated} of {all} statements translated; {whole_flows} of {flows} flows are whole{rest}"
        ));
        conversion.gaps = gaps.into_iter().collect();
        Ok(conversion)
    }
}

/// A position in [`Interpreter::scopes`].
type ScopeId = usize;

struct Scope<'a> {
    parent: Option<ScopeId>,
    /// A position in [`Interpreter::files`].
    file: usize,
    names: HashMap<String, Value<'a>>,
}

struct SourceFile<'a> {
    path: PathBuf,
    text: &'a str,
    line_ends: Vec<usize>,
}

/// Runs one spec file, with the files that it imports.
struct Interpreter<'a, 't> {
    allocator: &'a Allocator,
    fence: &'t Fence,
    tally: &'t mut Tally,
    files: Vec<SourceFile<'a>>,
    modules: HashMap<PathBuf, Value<'a>>,
    scopes: Vec<Scope<'a>>,
    suite: Suite<'a>,
    /// The test that is being run. With none, tests are being declared.
    running: Option<run::Running<'a>>,
    steps: Vec<Node>,
    /// How many steps so far may have let the page change.
    moment: usize,
    /// How many values flows keep in `output`.
    kept: usize,
    /// The file and offset of the statement that is running.
    place: (usize, u32),
    calls: usize,
    /// The depth of calls at which statements declare tests, and so stand alone when they fail.
    declaring_at: usize,
    depth: usize,
    fuel: u32,
}

impl<'a, 't> Interpreter<'a, 't> {
    fn new(allocator: &'a Allocator, fence: &'t Fence, tally: &'t mut Tally) -> Self {
        Self {
            allocator,
            fence,
            tally,
            files: Vec::new(),
            modules: HashMap::new(),
            scopes: Vec::new(),
            suite: Suite::new(),
            running: None,
            steps: Vec::new(),
            moment: 0,
            kept: 0,
            place: (0, 0),
            calls: 0,
            declaring_at: 0,
            depth: 0,
            fuel: FUEL,
        }
    }

    fn scope_in(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), file: self.scopes[parent].file, names: HashMap::new() });
        self.scopes.len() - 1
    }

    fn define(&mut self, scope: ScopeId, name: &str, value: Value<'a>) {
        self.scopes[scope].names.insert(name.into(), value);
    }

    /// The nearest scope that has the name.
    fn holder(&self, scope: ScopeId, name: &str) -> Option<ScopeId> {
        std::iter::successors(Some(scope), |&at| self.scopes[at].parent)
            .find(|&at| self.scopes[at].names.contains_key(name))
    }

    fn gap_at(&self, (file, offset): (usize, u32), reason: &str) -> Gap {
        let SourceFile { path, line_ends, .. } = &self.files[file];
        let line = line_ends.partition_point(|&end| end < offset as usize) as u32 + 1;
        Gap { path: path.clone(), line, reason: super::one_line(reason) }
    }
}
