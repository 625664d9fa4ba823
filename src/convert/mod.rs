//! Moves tests in from other tools, and out to them.
//!
//! What has no counterpart is a [`Gap`]. It is listed with its line, and what is produced fails there.

pub mod curl;
mod export;
mod files;
mod import;
mod syntax;
mod yaml;

use std::fmt;
use std::path::{Path, PathBuf};

pub use export::{Target, export, exports_folder};
pub use import::{Specs, import_playwright};

use crate::config::files::FileError;
use crate::config::yaml::ReadError;
use crate::config::{Fence, OutsideFence};
use crate::flow::Diagnostics;

#[derive(Debug, thiserror::Error)]
pub enum ConvertError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Fence(#[from] OutsideFence),
    #[error("{}", .0.summary())]
    Invalid(#[from] Diagnostics),
    #[error("{}:{line}: {problem}", path.display())]
    Syntax { path: PathBuf, line: u32, problem: String },
    #[error("nothing was exported; mend the errors above")]
    InvalidFlows,
    #[error("found no {0}")]
    Nothing(&'static str),
    #[error(
        "nothing was written, since these exist with other content; name another folder, or ask to overwrite:\n{0}"
    )]
    Exists(String),
    #[error(transparent)]
    Write(#[from] FileError),
    #[error("cannot start a thread for the parser: {0}")]
    Thread(std::io::Error),
}

/// Something that was not translated.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub path: PathBuf,
    pub line: u32,
    pub reason: String,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.path.display(), self.line, self.reason)
    }
}

/// Why one step or statement cannot be translated.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
struct Untranslatable(String);

type Attempt<T> = Result<T, Untranslatable>;

fn cannot<T>(reason: impl Into<String>) -> Attempt<T> {
    Err(Untranslatable(reason.into()))
}

#[derive(Debug)]
pub struct File {
    /// Inside the output folder.
    pub path: PathBuf,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Conversion {
    pub files: Vec<File>,
    pub gaps: Vec<Gap>,
    /// What the user should know, though nothing is missing.
    pub notes: Vec<String>,
}

impl Conversion {
    fn of_text(text: String, gaps: Vec<Gap>, notes: Vec<String>) -> Self {
        Self { files: vec![File { path: PathBuf::new(), text }], gaps, notes }
    }

    /// The files one after another, each under its name if there are several.
    pub fn text(&self) -> String {
        match &self.files[..] {
            [only] => only.text.clone(),
            all => all.iter().map(|file| format!("# {}\n{}\n", file.path.display(), file.text)).collect(),
        }
    }

    /// The notes and the gaps, a line each.
    pub fn account(&self) -> String {
        let gaps = self.gaps.iter().map(|gap| format!("not translated: {gap}\n"));
        gaps.chain(self.notes.iter().map(|note| format!("note: {note}\n"))).collect()
    }

    /// Writes the files, or none if one would replace other content without leave. Gives a line for each.
    pub fn write(&self, folder: &Path, overwrite: bool, fence: &Fence) -> Result<String, ConvertError> {
        files::write(&self.files, folder, overwrite, fence)
    }
}

/// Text that cannot end a line comment, in any of the languages written here.
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Whether a header says who the user is, though its name may not be that of a secret.
fn is_credential(header: &str) -> bool {
    header.to_ascii_lowercase().contains("auth") || header.eq_ignore_ascii_case("cookie")
}

fn is_identifier(text: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
    text.starts_with(is_letter) && text.chars().all(|c| is_letter(c) || c.is_ascii_digit())
}

/// A JavaScript pattern that matches exactly `text`, and may stand between slashes.
fn regex_source(text: &str) -> String {
    let spell = |c: char| match c {
        _ if r"\^$.*+?()[]{}|/".contains(c) => format!("\\{c}"),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}
