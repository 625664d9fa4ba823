//! Saved cookies and storage on their way to a client and back.

use std::path::Path;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::arguments::bad;
use super::reply::Answer;
use super::server::Call;
use super::{Reply, ToolError};
use crate::page::StorageState;
use crate::session::live::each_string;

const STAND_IN: &str = "airstep-hidden-";

/// Strings that hold a secret. The client gets a stand-in for each, since a masked cookie would restore nothing.
pub(super) struct Logins {
    hidden: Mutex<Vec<String>>,
    /// Tells this server's stand-ins from another's.
    nonce: u32,
}

impl Default for Logins {
    fn default() -> Self {
        Self { hidden: Mutex::default(), nonce: rand::random() }
    }
}

impl Logins {
    fn hide(&self, text: &mut String) {
        let mut hidden = self.hidden.lock().unwrap();
        let stand_in = format!("{STAND_IN}{:x}-{}", self.nonce, hidden.len());
        hidden.push(std::mem::replace(text, stand_in));
    }

    fn reveal(&self, stand_in: &str) -> Option<String> {
        let index: usize = stand_in.strip_prefix(&format!("{STAND_IN}{:x}-", self.nonce))?.parse().ok()?;
        self.hidden.lock().unwrap().get(index).cloned()
    }
}

impl Call<'_> {
    pub async fn storage_state(&self) -> Answer {
        let path = self.path_ending("json")?;
        let mut state = json!(self.session().await?.page().await?.storage_state().await?);
        if let Some(path) = path {
            self.workspace.write(&path, format!("{state:#}\n").as_bytes())?;
            return Ok(format!("wrote {}", path.display()).into());
        }
        each_string(&mut state, &mut |text| {
            if self.workspace.secrets().redact(text) != *text {
                self.logins.hide(text);
            }
        });
        Ok(Reply::Json(state))
    }

    /// The call's `storageState`: JSON, or a file of it.
    pub fn saved_state(&self) -> Result<Option<StorageState>, ToolError> {
        let Some(mut text) = self.arguments.yaml("storageState")? else { return Ok(None) };
        if !text.trim_start().starts_with(['{', '[']) {
            let path = Path::new(text.trim());
            self.workspace.options.fence.check(path)?;
            text = std::fs::read_to_string(path).map_err(|source| ToolError::File {
                verb: "read",
                path: path.into(),
                source,
            })?;
        }
        let malformed = |cause: &dyn ToString| {
            bad(format!("`storageState` is not what browser_storage_state gives: {}", cause.to_string()))
        };
        let mut state: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| malformed(&error))?;
        if state.get("cookies").or(state.get("origins")).is_none() {
            return Err(malformed(&"it has neither `cookies` nor `origins`"));
        }
        let mut is_whole = true;
        each_string(&mut state, &mut |text| match self.logins.reveal(text) {
            Some(hidden) => *text = hidden,
            None => is_whole &= !text.starts_with(STAND_IN),
        });
        if !is_whole {
            return Err(bad(
                "`storageState` had secrets in it, which only the server that gave it can restore; to keep a state across servers, call browser_storage_state with `path`",
            ));
        }
        serde_json::from_value(state).map(Some).map_err(|error| malformed(&error))
    }
}
