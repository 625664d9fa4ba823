//! Every command that the helper understands.

use std::path::PathBuf;

use serde::Deserialize;

use crate::cookies::CookieParam;
use crate::input::{KeyParams, MouseParams};

pub struct Request {
    pub id: u64,
    pub session: String,
    pub command: Command,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Command {
    #[serde(rename = "Browser.getVersion")]
    Version {},
    #[serde(rename = "Browser.setDownloadBehavior")]
    SetDownloadFolder { download_path: PathBuf },
    #[serde(rename = "Target.createBrowserContext")]
    CreateContext {},
    /// Answers `reusable: false` when a page left data behind that cannot be cleared.
    #[serde(rename = "Target.disposeBrowserContext")]
    DisposeContext {},
    #[serde(rename = "Target.createTarget")]
    CreateTarget {},
    #[serde(rename = "Target.closeTarget")]
    CloseTarget { target_id: String },
    #[serde(rename = "Storage.getCookies")]
    GetCookies {},
    #[serde(rename = "Storage.setCookies")]
    SetCookies { cookies: Vec<CookieParam> },
    #[serde(rename = "Storage.clearCookies")]
    ClearCookies {},
    #[serde(rename = "Network.clearBrowserCache")]
    ClearCache {},
    /// Scripts belong to the context, so new tabs get them too.
    #[serde(rename = "Page.addScriptToEvaluateOnNewDocument")]
    AddInitScript { source: String },
    #[serde(rename = "Page.removeScriptToEvaluateOnNewDocument")]
    RemoveInitScript { identifier: String },
    #[serde(rename = "Page.navigate")]
    Navigate { url: url::Url },
    #[serde(rename = "Page.captureScreenshot")]
    Screenshot {},
    #[serde(rename = "Page.handleJavaScriptDialog")]
    AnswerDialog { accept: bool, prompt_text: Option<String> },
    #[serde(rename = "Emulation.setDeviceMetricsOverride")]
    Resize { width: u32, height: u32 },
    #[serde(rename = "Emulation.setEmulatedMedia")]
    SetMedia { features: Vec<MediaFeature> },
    /// Always awaits a promise, and returns only strings.
    #[serde(rename = "Runtime.evaluate")]
    Evaluate { expression: String, context_id: Option<u64> },
    #[serde(rename = "Input.dispatchMouseEvent")]
    Mouse(MouseParams),
    #[serde(rename = "Input.dispatchKeyEvent")]
    Key(KeyParams),
    /// These domains are always on, and targets are always attached.
    #[serde(rename = "Page.enable", alias = "Runtime.enable", alias = "Network.enable")]
    #[serde(alias = "Target.setAutoAttach", alias = "Runtime.runIfWaitingForDebugger")]
    Enable {},
}

#[derive(Deserialize)]
pub struct MediaFeature {
    pub name: String,
    pub value: String,
}
