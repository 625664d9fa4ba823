//! Cookies and local storage, in the JSON shape that Playwright saves.

use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{Page, PageError};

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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl Origin {
    pub(super) fn replace_in(self, origins: &mut Vec<Self>) {
        origins.retain(|other| other.origin != self.origin);
        if !self.local_storage.is_empty() {
            origins.push(self);
        }
    }
}

impl Page {
    pub async fn storage_state(&mut self) -> Result<StorageState, PageError> {
        let mut answer = self.send_to_browser("Storage.getCookies", json!({})).await?;
        let mut cookies: Vec<Cookie> =
            serde_json::from_value(answer["cookies"].take()).map_err(|error| PageError::Script(error.to_string()))?;
        for cookie in &mut cookies {
            cookie.same_site.get_or_insert_with(|| "Lax".into());
        }
        let mut origins = self.shared.state().origins.clone();
        if let Some::<Origin>(current) = self.call("localStorage", json!({})).await? {
            current.replace_in(&mut origins);
        }
        Ok(StorageState { cookies, origins })
    }

    /// Each origin gets its storage when it is next loaded, before its own scripts run.
    pub async fn restore(&mut self, StorageState { cookies, origins }: StorageState) -> Result<(), PageError> {
        let param = |cookie: &Cookie| {
            let mut param = json!(cookie);
            // Engines take a missing value, but neither `null` nor a time in the past, as no value.
            param.as_object_mut().into_iter().for_each(|fields| {
                fields.retain(|key, value| !value.is_null() && (key != "expires" || cookie.expires >= 0.0))
            });
            param
        };
        if !cookies.is_empty() {
            self.send_to_browser(
                "Storage.setCookies",
                json!({ "cookies": cookies.iter().map(param).collect::<Vec<_>>() }),
            )
            .await?;
        }
        origins.iter().cloned().for_each(|origin| origin.replace_in(&mut self.shared.state().origins));
        self.configure(|settings| settings.storage = origins).await
    }

    /// Drops all cookies, and the storage of `app`'s origin or else of the current one.
    pub async fn clear_state(&mut self, app: Option<&Url>) -> Result<(), PageError> {
        if self.commits() == 0 {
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
