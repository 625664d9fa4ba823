//! What a step command and its browser say to each other: a line of JSON at a time, the browser first.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Command;

/// The browser's greeting. Its shape must stay as it is, so that any later airstep can read it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub bytes: u64,
    pub modified: (i64, i64),
}

/// Ends the browser, whichever airstep started it. This too must stay as it is.
pub const QUIT: &str = "quit";

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub command: Command,
    pub engine: Option<String>,
    pub driver: Option<String>,
    pub device: Option<String>,
    /// Where the command's relative paths start.
    pub folder: PathBuf,
}

pub type Response = Result<Value, Failure>;

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The exit code, as `test` has them.
    pub code: u8,
}

impl Failure {
    pub fn not_run(message: impl ToString) -> Self {
        Self { message: message.to_string(), code: crate::suite::NOT_RUN }
    }
}

impl Build {
    pub fn of(program: &Path) -> io::Result<Self> {
        let file = std::fs::metadata(program)?;
        Ok(Self { bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) })
    }

    /// An older copy of the same file replaces nothing.
    pub fn replaces(self, running: Self) -> bool {
        self.bytes != running.bytes || self.modified > running.modified
    }
}
