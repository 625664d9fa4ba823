//! What the screen needs to know about a step, beside its command, and what it hands back.

use std::path::PathBuf;
use std::time::Duration;

use crate::flow::Form;

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The form of the step's own file.
    pub form: Form,
    /// The header's web address, or else the caller's. It may lack a scheme.
    pub app_url: Option<String>,
    /// On a phone: the header's package, or else the caller's.
    pub app_id: Option<String>,
    /// The step's own `timeout`.
    pub timeout: Option<Duration>,
    pub optional: bool,
    /// The folder of the step's file. Empty for the working folder.
    pub folder: PathBuf,

    /// Out: notes on what the step did.
    pub log: Vec<String>,
    /// Out: the files that it wrote.
    pub files: Vec<PathBuf>,
    /// Out: the text that `copyText` or `assertDownload` found.
    pub copied: Option<String>,
}
