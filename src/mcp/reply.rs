//! What a call gives back, and the one boundary at which secrets are removed from it.

use serde_json::Value;

use crate::config::OutsideFence;
use crate::flow::Diagnostics;
use crate::page::PageError;
use crate::privacy::PrivacyError;
use crate::repair::RepairError;
use crate::secrets::Secrets;
use crate::session::live::{LiveError, each_string};
use crate::suite::ServerError;

pub enum Reply {
    Text(String),
    Json(Value),
    Png(Vec<u8>),
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// Nothing was done.
    #[error("{0}")]
    Argument(String),
    #[error(transparent)]
    Live(#[from] LiveError),
    #[error(transparent)]
    Invalid(#[from] Diagnostics),
    #[error(transparent)]
    Repair(#[from] RepairError),
    #[error(transparent)]
    WebServer(#[from] ServerError),
    #[error("cannot {verb} {}: {source}", path.display())]
    File { verb: &'static str, path: std::path::PathBuf, source: std::io::Error },
    /// The account of a flow or a case that did not pass.
    #[error("{0}")]
    Verdict(String),
    #[error("masking is on and failed, so nothing is shown: {0}")]
    Privacy(#[from] PrivacyError),
    #[error("the call was cancelled, or its session closed")]
    Cancelled,
}

pub type Answer = Result<Reply, ToolError>;

impl Reply {
    pub fn redacted(mut self, secrets: &Secrets) -> Self {
        match &mut self {
            Self::Text(text) => secrets.redact_in_place(text),
            Self::Json(value) => each_string(value, &mut |text| secrets.redact_in_place(text)),
            Self::Png(_) => {}
        }
        self
    }

    /// A string goes bare.
    pub fn value(value: Value) -> Self {
        if let Value::String(text) = value { Self::Text(text) } else { Self::Json(value) }
    }
}

impl ToolError {
    pub fn redacted(&self, secrets: &Secrets) -> String {
        secrets.redact(&self.to_string()).into_owned()
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<PageError> for ToolError {
    fn from(error: PageError) -> Self {
        Self::Live(error.into())
    }
}

impl From<OutsideFence> for ToolError {
    fn from(error: OutsideFence) -> Self {
        Self::Argument(error.to_string())
    }
}
