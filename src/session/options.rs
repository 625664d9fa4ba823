//! What a session is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Case;
use crate::ai::{Model, SetupError};
use crate::config::{EngineChoice, Fence, Variables, Viewport};
use crate::device::Choice;
use crate::engine::Browsers;
use crate::guard::Network;
use crate::secrets::Secrets;

#[derive(Clone)]
pub struct Options {
    pub browsers: Arc<Browsers>,
    pub engine: EngineChoice,
    pub device: Choice,
    pub viewport: Viewport,
    /// The element wait of `--timeout` or the config. `None` leaves each form its own.
    pub timeout: Option<Duration>,
    /// The folder for this session's screenshots, recordings and downloads. It may not exist yet.
    pub output: PathBuf,
    pub variables: Arc<Variables>,
    pub secrets: Secrets,
    pub network: Network,
    /// For the AI steps, or why they cannot run.
    pub model: Result<Model, SetupError>,
    /// No step reads or writes a file outside it.
    pub fence: Fence,
    pub case: Case,
    pub observer: Option<Arc<dyn super::observer::Observer>>,
    /// Which shard this is, from 0.
    pub shard_index: usize,
    /// Ends the running flow or step as an error.
    pub cancel: CancellationToken,
}
