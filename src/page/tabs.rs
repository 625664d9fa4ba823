//! Opening tabs, and looking into those that are not current.

use std::time::Duration;

use serde_json::json;
use url::Url;

use super::state::State;
use super::{Page, PageError, Place};
use crate::config::EngineKind;

impl Page {
    /// The new tab becomes current.
    pub async fn open_tab(&mut self, url: &Url) -> Result<(), PageError> {
        if self.engine() == EngineKind::Light {
            return Err(self.refuse("`openTab`"));
        }
        if self.commits() > 0 {
            self.create_tab().await?;
        }
        self.goto(url).await
    }

    /// Returns once the tab reports its events and has the page script.
    pub(super) async fn create_tab(&self) -> Result<(), PageError> {
        let before = self.tabs().len();
        self.send_to_browser("Target.createTarget", json!({ "url": "about:blank" })).await?;
        let attached = self.until(self.patience, |state: &mut State| state.tabs.get_mut(before)?.ready.take()).await?;
        self.await_reply(attached.ok_or_else(|| self.hung())?, Duration::ZERO).await.map(drop)
    }

    /// Where each tab is now, in the order of opening.
    pub async fn places(&mut self) -> Result<Vec<Place>, PageError> {
        let used = self.shared.state().used.clone();
        let reading = async {
            let mut places = Vec::new();
            while places.len() < self.tabs().len() {
                self.switch_tab(places.len())?;
                places.push(self.place().await?);
            }
            Ok(places)
        };
        let places = reading.await;
        // A tab that has opened meanwhile stays current.
        self.shared.state().used.sort_by_key(|id| used.iter().position(|own| own == id).unwrap_or(usize::MAX));
        places
    }
}
