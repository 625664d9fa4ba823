//! A copy of what the page shows, for a trace. It takes a small part of the time of a screenshot, and its text can be redacted.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::scripts::files;
use super::{Page, PageError};

const SCRIPT: &str = files!["likeness"];

#[derive(Serialize, Deserialize)]
pub struct Likeness {
    /// The document, in the form that `js/likeness.js` describes.
    pub tree: Value,
    /// The names of the style sheets and images that the tree refers to.
    #[serde(skip_serializing)]
    pub assets: Vec<String>,
    /// Whether something in view could not be copied, such as a canvas or a frame of another origin.
    #[serde(skip_serializing)]
    pub lacks: bool,
}

impl Page {
    /// With `if_changed`, `None` if the page is as it was at the last call.
    pub async fn likeness(&mut self, if_changed: bool) -> Result<Option<Likeness>, PageError> {
        self.call_late_in(None, SCRIPT, "likeness", json!({ "ifChanged": if_changed })).await
    }

    /// By name: the text of a style sheet, or an image as a data URL.
    pub async fn assets(&mut self, names: &[&String]) -> Result<Map<String, Value>, PageError> {
        self.call_late_in(None, SCRIPT, "assets", json!({ "names": names })).await
    }
}
