//! Problems in files that users wrote, shown with the line they are on.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{ReadError, Source, Span};
use crate::secrets::{MASK, Secrets, is_secret_name};

/// A longer line may hold a whole flow, and quoting it for each problem would take quadratic time.
const MAX_EXCERPT_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The next step.
    pub help: Option<String>,
    pub place: Option<(Arc<Source>, Span)>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), help: None, place: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn at(self, source: &Arc<Source>, span: Span) -> Self {
        Self { place: Some((source.clone(), span)), ..self }
    }

    pub fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into(), ..self }
    }

    fn summary(&self) -> String {
        let help = self.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        let place = self.place.as_ref().map(|(source, span)| format!("{}:{}: ", source.path.display(), span.line));
        format!("{}{}{help}", place.unwrap_or_default(), self.message)
    }

    fn render(&self, renderer: &Renderer, secrets: &Secrets) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(secrets.redact(&self.message)));
        if let Some((source, span)) = &self.place
            && source.line(span.line).len() > MAX_EXCERPT_BYTES
        {
            let origin = Origin::path(source.path.to_string_lossy());
            group = group.element(origin.line(span.line as usize).char_column(span.column as usize));
        } else if let Some((source, span)) = &self.place {
            // One line only: its neighbours may hold passwords.
            let written = source.line(span.line);
            let line = without_secret_values(&secrets.redact(written));
            let offset = |column: u32| {
                line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at)
            };
            let range = offset(span.column)..offset(span.column.saturating_add(span.width));
            let range = if line == written { range } else { line.len() - line.trim_start().len()..line.len() };
            let snippet = Snippet::source(line).line_start(span.line as usize).path(source.path.to_string_lossy());
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(range)));
        }
        renderer.render(&[group.elements(self.help.iter().map(|help| Level::HELP.message(secrets.redact(help))))])
    }
}

/// Ends a line at the first value whose key says that it is secret. An invalid file has declared none of its own.
fn without_secret_values(line: &str) -> String {
    let is_secret = |&(colon, _): &(usize, &str)| {
        let key =
            line[..colon].trim_end_matches(['"', '\'']).rsplit([' ', '{', ',', '"', '\'']).next().unwrap_or_default();
        let value = line[colon + 1..].trim_start_matches([' ', '"', '\'']);
        key != "pressKey" && is_secret_name(key) && !value.is_empty() && !value.starts_with("${")
    };
    line.match_indices(": ")
        .find(is_secret)
        .map_or_else(|| line.into(), |(colon, _)| format!("{}: {MASK}", &line[..colon]))
}

impl From<ReadError> for Diagnostic {
    fn from(error: ReadError) -> Self {
        Self::error(error.to_string())
    }
}

/// Errors and warnings. As text, each starts with its own `error:` or `warning:`.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub fn count(&self, severity: Severity) -> usize {
        self.0.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// The errors, one line each, without excerpts.
    pub fn summary(&self) -> String {
        let errors = self.0.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        errors.map(Diagnostic::summary).collect::<Vec<_>>().join("\n")
    }

    /// Writes them to stderr, in colour on a terminal.
    pub fn print(&self, secrets: &Secrets) {
        anstream::eprint!("{}", self.render(&Renderer::styled(), secrets));
    }

    fn render(&self, renderer: &Renderer, secrets: &Secrets) -> String {
        self.0.iter().map(|diagnostic| diagnostic.render(renderer, secrets) + "\n\n").collect()
    }
}

impl<D: Into<Diagnostic>> From<D> for Diagnostics {
    fn from(diagnostic: D) -> Self {
        Self(vec![diagnostic.into()])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.render(&Renderer::plain(), &Secrets::default()).trim_end())
    }
}

impl std::error::Error for Diagnostics {}

/// "did you mean …?", if one of `known` is close to `typed`.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const LONGEST_NAME: usize = 64;
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let typed = typed.to_lowercase().replace(['_', '-', ' '], "");
    let distance = |name: &str| {
        let name = name.to_lowercase().replace(['_', '-', ' '], "");
        let edits = strsim::damerau_levenshtein(&typed, &name);
        let is_start = typed.len() >= 3 && name.starts_with(&typed);
        (edits <= typed.len().max(name.len()) / 3 || is_start).then_some(edits)
    };
    let (_, name) = known.into_iter().filter_map(|name| Some((distance(name)?, name))).min()?;
    Some(format!("did you mean `{name}`?"))
}
