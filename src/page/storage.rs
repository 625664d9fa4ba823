//! Cookies, web storage and IndexedDB, in the JSON shape that Playwright saves.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::scripts::files;
use super::{Page, PageError};
use crate::secrets::Secrets;

/// Of a saved file. Playwright's files have none.
const VERSION: u64 = 1;
/// Milliseconds for reading the databases of one origin.
const READING_BUDGET: u64 = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    #[serde(default = "root_path")]
    pub path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    #[serde(default = "session")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default)]
    pub same_site: Option<String>,
}

fn root_path() -> String {
    "/".into()
}

fn session() -> f64 {
    -1.0
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_storage: Vec<Item>,
    /// Only the page script knows their shape.
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    databases: Vec<Value>,
    /// Each database that could not be saved, and why.
    #[serde(default, skip_serializing)]
    left_out: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl Origin {
    pub(super) fn replace_in(self, origins: &mut Vec<Self>) {
        origins.retain(|other| other.origin != self.origin);
        if self.local_storage.len() + self.session_storage.len() + self.databases.len() + self.left_out.len() > 0 {
            origins.push(self);
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("cannot {verb} the saved state {}: {source}", path.display())]
    File { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("{0}")]
    Malformed(&'static str),
    #[error("it has format version {0}, which is newer than this airstep reads; update airstep")]
    TooNew(u64),
}

impl StorageState {
    /// Only the user may read the file, from its first byte on.
    pub fn save(&self, path: &Path) -> Result<(), StateError> {
        let saving = || {
            let folder = Path::new(".").join(path.parent().unwrap_or(path));
            if !folder.exists() {
                std::fs::create_dir_all(&folder)?;
                // The folder is made for credentials.
                std::fs::write(folder.join(".gitignore"), "*\n")?;
            }
            let mut staged = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(staged, "{:#}", json!({ "version": VERSION, "cookies": self.cookies, "origins": self.origins }))?;
            Ok(staged.into_temp_path().persist(path)?)
        };
        saving().map_err(|source| StateError::File { verb: "write", path: path.into(), source })
    }

    pub fn read_file(path: &Path) -> Result<String, StateError> {
        let bytes =
            std::fs::read(path).map_err(|source| StateError::File { verb: "read", path: path.into(), source })?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
    }

    /// Its errors quote nothing, since the text holds credentials.
    pub fn parse(text: &str) -> Result<Self, StateError> {
        let saved: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| StateError::Malformed("it is not JSON"))?;
        match saved["version"].as_u64() {
            Some(version) if version > VERSION => Err(StateError::TooNew(version)),
            _ if saved.get("cookies").or(saved.get("origins")).is_none() => {
                Err(StateError::Malformed("it has neither `cookies` nor `origins`"))
            }
            _ => {
                serde_json::from_value(saved).map_err(|_| StateError::Malformed("a cookie or an origin lacks a field"))
            }
        }
    }

    pub fn hide(&self, secrets: &Secrets) {
        self.cookies.iter().for_each(|cookie| secrets.add_kept(&cookie.name, &cookie.value));
        let items = self.origins.iter().flat_map(|origin| origin.local_storage.iter().chain(&origin.session_storage));
        items.for_each(|item| secrets.add_kept(&item.name, &item.value));
        let databases = self.origins.iter().flat_map(|origin| &origin.databases);
        for record in databases.flat_map(|database| list(&database["stores"])).flat_map(|store| list(&store["records"]))
        {
            match record["key"].as_str().zip(record["value"].as_str()) {
                Some((name, value)) => secrets.add_kept(name, value),
                // In an encoded value a comma, and not a colon, follows each name.
                None if let Some(encoded) = record.get("valueEncoded") => {
                    secrets.learn(&encoded.to_string().replace(',', ":"))
                }
                None => secrets.learn(&record.to_string()),
            }
        }
    }

    /// A line for each database that is not in it.
    pub fn omissions(&self) -> impl Iterator<Item = String> {
        self.origins.iter().flat_map(|Origin { origin, left_out, .. }| {
            left_out.iter().map(move |database| format!("the saved state of {origin} lacks the IndexedDB {database}"))
        })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Page {
    pub async fn cookies(&self) -> Result<Vec<Cookie>, PageError> {
        let mut answer = self.send_to_browser("Storage.getCookies", json!({})).await?;
        let mut cookies: Vec<Cookie> =
            serde_json::from_value(answer["cookies"].take()).map_err(|error| PageError::Script(error.to_string()))?;
        for cookie in &mut cookies {
            cookie.same_site.get_or_insert_with(|| "Lax".into());
        }
        Ok(cookies)
    }

    /// IndexedDB is read only from the open page, since a page that is leaving has no time for it.
    pub async fn storage_state(&mut self) -> Result<StorageState, PageError> {
        self.state_by(files!["databases"], "storage").await
    }

    /// Quicker, since it reads no database.
    pub async fn cookies_and_web_storage(&mut self) -> Result<StorageState, PageError> {
        self.state_by("", "localStorage").await
    }

    async fn state_by(&mut self, source: &str, command: &str) -> Result<StorageState, PageError> {
        let cookies = self.cookies().await?;
        let mut origins = self.shared.state().origins.clone();
        if self.commits() > 0
            && let Some::<Origin>(current) =
                self.call_late_in(None, source, command, json!({ "budget": READING_BUDGET })).await?
        {
            current.replace_in(&mut origins);
        }
        Ok(StorageState { cookies, origins })
    }

    /// One that has expired removes its namesake.
    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Result<(), PageError> {
        let param = |cookie: &Cookie| {
            let mut param = json!(cookie);
            // Engines take a missing value, but neither `null` nor a time in the past, as no value.
            param.as_object_mut().into_iter().for_each(|fields| {
                fields.retain(|key, value| !value.is_null() && (key != "expires" || cookie.expires >= 0.0))
            });
            param
        };
        self.shared.state().is_restored = true;
        if !cookies.is_empty() {
            self.send_to_browser(
                "Storage.setCookies",
                json!({ "cookies": cookies.iter().map(param).collect::<Vec<_>>() }),
            )
            .await?;
        }
        Ok(())
    }

    /// Each origin gets its storage when it is next loaded, before its own scripts run.
    pub async fn restore(&mut self, StorageState { cookies, origins }: StorageState) -> Result<(), PageError> {
        self.set_cookies(&cookies).await?;
        origins.iter().cloned().for_each(|origin| origin.replace_in(&mut self.shared.state().origins));
        self.configure(|settings| settings.storage = origins).await
    }

    /// Leaves no other cookie, and no other storage in any origin that has been seen to have some.
    pub async fn replace_state(&mut self, state: StorageState) -> Result<(), PageError> {
        self.clear_state(None).await?;
        let left = std::mem::take(&mut self.shared.state().origins);
        self.configure(|settings| settings.erase.extend(left.into_iter().map(|left| left.origin))).await?;
        self.restore(state).await
    }

    /// Drops all cookies, and the storage of `app`'s origin or else of the current one.
    pub async fn clear_state(&mut self, app: Option<&Url>) -> Result<(), PageError> {
        if self.commits() == 0 && !self.shared.state().is_restored {
            return Ok(());
        }
        let current = self.shared.state().tab().and_then(|tab| Url::parse(&tab.url).ok());
        // The open page goes first, since it may write again as it unloads.
        self.open_blank().await?;
        self.send_to_browser("Storage.clearCookies", json!({})).await?;
        let origins: Vec<_> = app.into_iter().chain(&current).map(|url| url.origin().ascii_serialization()).collect();
        self.shared.state().origins.retain(|left| !origins.contains(&left.origin));
        self.configure(|settings| {
            settings.storage.retain(|saved| !origins.contains(&saved.origin));
            settings.erase.extend(origins.into_iter().filter(|origin| origin != "null"));
        })
        .await
    }
}
