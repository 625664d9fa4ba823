use std::io;
use std::path::PathBuf;

use crate::ai::{AiError, SetupError};
use crate::config::OutsideFence;
use crate::config::files::FileError;
use crate::config::yaml::ReadError;
use crate::flow::{Diagnostic, Diagnostics};
use crate::mcp::skill::SkillError;
use crate::mcp::{HttpError, ToolError, WorkspaceError};
use crate::page::PageError;
use crate::privacy::PrivacyError;
use crate::report::ReportError;
use crate::session::live::LiveError;
use crate::suite::SuiteError;

#[derive(Debug, thiserror::Error)]
pub enum StudioError {
    #[error("cannot read the working folder: {0}")]
    Folder(io::Error),
    #[error("cannot listen on port {port}: {source}; choose another with --port")]
    Listen { port: u16, source: io::Error },
    #[error("HOME is not set, so there is nowhere to keep chats and settings")]
    NoHome,
    #[error("a studio is already open on this folder; use that one, or quit it first")]
    AlreadyOpen,
    #[error("{} was written by a newer airstep; update airstep to open it", .0.display())]
    TooNew(PathBuf),
    #[error("{} is damaged ({source}); move it away", path.display())]
    Damaged { path: PathBuf, source: serde_json::Error },
    /// Nothing was written. The user may choose to write all the same.
    #[error("{} changed elsewhere in the meantime", .0.join(", "))]
    Changed(Vec<String>),
    /// What is wrong with a request, and what to do instead.
    #[error("{0}")]
    Refused(String),
    #[error("{program} {problem}")]
    Program { program: &'static str, problem: String },
    #[error("{}", .0.summary())]
    Invalid(#[from] Diagnostics),
    #[error(transparent)]
    Ai(#[from] AiError),
    #[error(transparent)]
    AiSetup(#[from] SetupError),
    #[error(transparent)]
    Fence(#[from] OutsideFence),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("nothing was sent to the model, since masking is on and failed: {0}")]
    Privacy(#[from] PrivacyError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Report(#[from] ReportError),
    #[error(transparent)]
    Skill(#[from] SkillError),
    #[error(transparent)]
    Suite(#[from] SuiteError),
    #[error(transparent)]
    Tool(Box<ToolError>),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
}

pub fn refuse<T>(message: impl Into<String>) -> Result<T, StudioError> {
    Err(StudioError::Refused(message.into()))
}

impl From<ToolError> for StudioError {
    fn from(error: ToolError) -> Self {
        Self::Tool(error.into())
    }
}

impl From<LiveError> for StudioError {
    fn from(error: LiveError) -> Self {
        ToolError::from(error).into()
    }
}

impl From<PageError> for StudioError {
    fn from(error: PageError) -> Self {
        ToolError::from(error).into()
    }
}

impl From<Diagnostic> for StudioError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic.into())
    }
}

impl From<StudioError> for ToolError {
    fn from(error: StudioError) -> Self {
        if let StudioError::Tool(error) = error { *error } else { Self::Argument(error.to_string()) }
    }
}
