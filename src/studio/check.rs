//! What `airstep validate` would say of a text that is not saved yet.

use std::path::Path;

use serde::Serialize;

use super::files;
use crate::config::Config;
use crate::config::yaml::Source;
use crate::flow::{Diagnostic, Diagnostics, Loader, Severity};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mark {
    is_error: bool,
    message: String,
    /// These count from 1, in characters.
    line: u32,
    column: u32,
    width: u32,
}

pub fn diagnose(path: &Path, text: &str) -> Diagnostics {
    if files::is_config(path) {
        let config = Source::new(path, text).map_err(Diagnostics::from).and_then(Config::parse);
        return config.map_or_else(|faults| faults, |config| config.warnings);
    }
    let mut loader = Loader::new(files::fence());
    loader.draft(path, text);
    loader.load(path);
    loader.diagnostics
}

pub fn marks(path: &Path, text: &str) -> Vec<Mark> {
    let mark = |Diagnostic { severity, mut message, help, place }| {
        message.extend(help.map(|help| format!("; {help}")));
        let (line, column, width) = match place {
            Some((source, span)) if source.path == path => (span.line, span.column, span.width),
            Some((source, span)) => {
                message = format!("{}:{}: {message}", source.path.display(), span.line);
                (1, 1, 0)
            }
            None => (1, 1, 0),
        };
        Mark { is_error: severity == Severity::Error, message, line, column, width }
    };
    diagnose(path, text).0.into_iter().map(mark).collect()
}
