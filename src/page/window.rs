//! The windows of an Electron or other Chromium-based app that is already running.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{Page, PageError};
use crate::config::Viewport;
use crate::engine::{Browsers, EngineError, Profile};

impl Page {
    /// Each window is a tab, with the app's own size and profile. Closing the page leaves them all as they are.
    pub async fn attach(browsers: &Arc<Browsers>, port: u16, timeout: Duration) -> Result<Self, PageError> {
        let mut page = Self::over(browsers.borrow_app(port).await?, &Profile::default(), Viewport::default(), timeout);
        page.context.attach_to_windows().await?;
        let opened = page.until(timeout, |state| state.tabs.first().map(drop)).await?;
        opened.ok_or(EngineError::NoWindow(port))?;
        let ready = {
            let state = &mut *page.shared.state();
            // The app lists its windows in no fixed order.
            state.tabs.sort_by_key(|tab| (tab.url == "about:blank", tab.url.clone()));
            state.used = state.tabs.iter().rev().map(|tab| tab.id.clone()).collect();
            state.tabs[0].ready.take()
        };
        if let Some(ready) = ready {
            page.await_reply(ready, Duration::ZERO).await?;
        }
        let size = page
            .evaluate("JSON.stringify({ width: innerWidth || 1, height: innerHeight || 1 })", Duration::ZERO)
            .await?;
        page.shared.state().viewport = size.and_then(|size| serde_json::from_str(&size).ok()).unwrap_or_default();
        Ok(page)
    }

    /// Drops the cookies and storage of the window's origin, and no other's, and loads it anew.
    pub async fn clear_window(&mut self) -> Result<(), PageError> {
        let clearing = "localStorage.clear(), sessionStorage.clear(), location.origin";
        let origin = self.evaluate(clearing, Duration::ZERO).await?;
        self.send("Storage.clearDataForOrigin", json!({ "origin": origin, "storageTypes": "all" })).await?;
        self.traverse(0).await
    }
}
