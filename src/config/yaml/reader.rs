//! The state of reading one file's tree into types.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::template::{self, Part};
use super::{Diagnostic, Diagnostics, Node, Severity, Source, Span, Style, Value};

/// More than anyone reads, and few enough to render at once.
pub const MAX_DIAGNOSTICS: usize = 500;

/// The two file forms of a flow. A step means what its own file's form says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// One mapping with `commands`, or a bare list.
    #[default]
    Tapstep,
    /// A header, `---`, and a list.
    Maestro,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Flow,
    Script,
    Upload,
    Data,
}

/// A file that must exist, and where it is named.
#[derive(Clone, Debug)]
pub struct Reference {
    pub kind: FileKind,
    pub path: PathBuf,
    pub span: Span,
}

/// A read that gives `None` has either reported an error or met a `${…}` that it needs the value of.
pub struct Reader {
    pub source: Arc<Source>,
    pub form: Form,
    /// Whether `${…}` is still to be evaluated. When false, it is ordinary text.
    pub templates: bool,
    /// Set on reading a template.
    pub pending: bool,
    /// The command being read.
    pub command: &'static str,
    /// The key whose value is being read.
    pub key: &'static str,
    pub unknown_keys: Severity,
    pub references: Vec<Reference>,
    pub diagnostics: Diagnostics,
}

impl Reader {
    pub fn new(source: &Arc<Source>, form: Form) -> Self {
        Self {
            source: source.clone(),
            form,
            templates: true,
            pending: false,
            command: "",
            key: "",
            unknown_keys: Severity::Error,
            references: Vec::new(),
            diagnostics: Diagnostics::default(),
        }
    }

    /// Always `None`, so that a failed read can return it.
    pub fn report<T>(&mut self, span: Span, diagnostic: Diagnostic) -> Option<T> {
        let is_error = diagnostic.severity == Severity::Error;
        let list = &mut self.diagnostics.0;
        if list.len() < MAX_DIAGNOSTICS {
            list.push(diagnostic.at(&self.source, span));
        } else if list.len() == MAX_DIAGNOSTICS && is_error {
            let help = format!("this file has more than {MAX_DIAGNOSTICS} problems, and the rest are not listed");
            list.push(diagnostic.at(&self.source, span).help(help));
        }
        None
    }

    /// Whether no more errors are listed. Reading can then stop, and spare the search for each "did you mean".
    pub fn is_full(&self) -> bool {
        self.diagnostics.0.len() > MAX_DIAGNOSTICS
    }

    pub fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.report(span, Diagnostic::error(message))
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>, help: impl Into<Option<String>>) {
        self.report::<()>(span, Diagnostic::warning(message).help(help));
    }

    /// Reports that `node` is not `wanted`, such as "a list".
    pub fn mismatch<T>(&mut self, node: &Node, wanted: &str) -> Option<T> {
        let found = node.text().filter(|text| !text.is_empty()).map_or(node.kind().into(), |text| format!("`{text}`"));
        let is_comment = node.is_blank() && self.source.line(node.span.line).contains(" #");
        let help = is_comment.then(|| "`#` starts a comment; put quotes around text that starts with it".to_owned());
        self.report(node.span, Diagnostic::error(format!("`{}` needs {wanted}, but has {found}", self.key)).help(help))
    }

    /// The text of a scalar as written, with its `${…}` checked but left for the caller to evaluate.
    pub fn raw<'n>(&mut self, node: &'n Node, wanted: &str) -> Option<&'n str> {
        let Some(text) = node.text().filter(|_| !node.is_blank()) else { return self.mismatch(node, wanted) };
        let is_in_curly_quotes = text.starts_with(['“', '‘']) && text.ends_with(['”', '’']);
        if is_in_curly_quotes && matches!(node.value, Value::Scalar(_, Style::Plain)) {
            let help = "use straight quotes, around the curly ones if those are meant".to_owned();
            self.warn(node.span, "these curly quotes are part of the text", help);
        }
        let is_checked = self.templates && self.form == Form::Tapstep && template::is_template(text);
        if is_checked && matches!(template::split(text).last(), Some(Part::Unclosed(_))) {
            let help = "add the `}`, or write `\\${` for the characters themselves".to_owned();
            return self.report(node.span, Diagnostic::error("this `${` is never closed").help(help));
        }
        Some(text)
    }

    /// The text of a scalar, which may still be a template.
    pub fn text<'n>(&mut self, node: &'n Node, wanted: &str) -> Option<&'n str> {
        let text = self.raw(node, wanted)?;
        self.pending |= self.is_template(text);
        Some(text)
    }

    /// The text of a scalar, once it is known.
    pub fn known<'n>(&mut self, node: &'n Node, wanted: &str) -> Option<&'n str> {
        self.text(node, wanted).filter(|text| !self.is_template(text))
    }

    /// Converts a scalar once it is known.
    pub fn convert<T>(&mut self, node: &Node, wanted: &str, convert: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.known(node, wanted)?;
        convert(text.trim()).or_else(|| self.mismatch(node, wanted))
    }

    fn is_template(&self, text: &str) -> bool {
        self.templates && template::is_template(text)
    }

    /// `value`, unless anything read so far was wrong.
    pub fn finish<T>(self, value: Option<T>) -> Result<T, Diagnostics> {
        value.filter(|_| !self.diagnostics.has_errors()).ok_or(self.diagnostics)
    }
}
