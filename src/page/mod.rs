//! One browser session: finding elements, acting on them and waiting.
//!
//! The scripts in `js/` judge the page from inside. Rust owns the deadlines, the input and the tabs.

mod actions;
pub mod blackout;
mod call;
mod camera;
mod capture;
mod error;
mod events;
mod find;
mod input;
mod keyboard;
mod lacks;
mod light;
mod likeness;
mod navigate;
mod read;
mod requests;
mod scripts;
pub mod snapshot;
mod state;
mod storage;
mod tabs;
mod window;

use std::sync::Arc;
use std::time::Duration;

pub use actions::{Choice, Focus, Tap};
pub use blackout::Ink;
pub use camera::{Camera, Pointed, View};
pub use capture::Rect;
pub use error::{Candidate, Miss, PageError, Shortfall};
pub use find::{Found, Need, Query, Settle};
pub(crate) use find::{Lookout, Sight, await_sight};
pub use input::Point;
pub use likeness::Likeness;
pub use navigate::Place;
pub use read::{Facts, Listed, Matches, ReadMode};
pub use requests::Request;
pub(crate) use scripts::files;
pub use scripts::{Clock, Settings};
use serde_json::json;
pub use snapshot::{Quoted, RefStyle, Snapshot, Watch};
pub use state::{ConsoleLine, Dialog, Download, Happening};
pub use storage::{Cookie, StateError, StorageState};

use crate::config::{EngineChoice, EngineKind, Viewport};
use crate::engine::{Browsers, Context, Listener, Profile};
use crate::guard::Routes;
use crate::secrets::Secrets;
use state::Shared;

/// A fresh profile with its tabs. Steps go to the current tab.
pub struct Page {
    context: Context,
    profile: Profile,
    shared: Arc<Shared>,
    /// The next free element ref. Refs are never reused, so a stale one cannot mean another element.
    next_ref: u64,
    /// How long the engine may be silent before it counts as hung.
    patience: Duration,
    /// The one element that the last wait found.
    pub sighted: Option<snapshot::Print>,
    /// What its screenshots must not show.
    pub secrets: Secrets,
}

impl Page {
    /// `timeout` is the element wait, from which the longer waits derive.
    pub async fn open(
        browsers: &Arc<Browsers>,
        choice: EngineChoice,
        profile: &Profile,
        routes: &Routes,
        viewport: Viewport,
        timeout: Duration,
    ) -> Result<Self, PageError> {
        let page = Self::over(browsers.open(choice, profile, routes).await?, profile, viewport, timeout);
        if page.engine() == EngineKind::Chromium {
            // A desktop Chromium lets a page write to the clipboard after a tap.
            let permission = json!({ "permission": { "name": "clipboard-write" }, "setting": "granted" });
            page.context.call("Browser.setPermission", permission);
        }
        page.create_tab().await?;
        Ok(page)
    }

    /// It has no tab yet.
    fn over(context: Context, profile: &Profile, viewport: Viewport, timeout: Duration) -> Self {
        let shared = Arc::new(Shared::new(&context, profile.region.locale.clone(), viewport));
        let listener: Arc<dyn Listener> = shared.clone();
        context.connection.listen(Arc::downgrade(&listener));
        let downloads = json!({ "behavior": "allowAndName", "downloadPath": context.folder(), "eventsEnabled": true });
        context.call("Browser.setDownloadBehavior", downloads);
        let patience = (timeout * 3 / 2).max(Duration::from_secs(5));
        Self {
            context,
            profile: profile.clone(),
            shared,
            next_ref: 1,
            patience,
            sighted: None,
            secrets: Secrets::default(),
        }
    }

    pub fn engine(&self) -> EngineKind {
        self.context.kind()
    }

    /// Lets the last action's requests reach the server, and its downloads arrive.
    pub async fn wind_down(&mut self) {
        if std::mem::take(&mut self.shared.state().acted) && self.is_showing_a_page() {
            let _ = self.settle(Settle::Act, Duration::from_millis(500)).await;
            let _ = self.await_arrivals(Duration::from_secs(1)).await;
        }
    }

    /// Erases the profile.
    pub async fn close(mut self) {
        self.wind_down().await;
        if self.shared.state().broken.is_none() {
            self.context.close().await;
        }
    }

    /// What has happened since the last call, such as new tabs and downloads.
    pub fn take_happenings(&self) -> Vec<Happening> {
        std::mem::take(&mut self.shared.state().happenings).into()
    }

    /// Returns once there is a happening to take, or when time has run out.
    pub async fn await_happening(&self, timeout: Duration) -> Result<(), PageError> {
        self.until(timeout, |state| state.happenings.front().map(drop)).await.map(drop)
    }

    /// `None` if time runs out.
    pub async fn await_dialog(&self, timeout: Duration) -> Result<Option<Dialog>, PageError> {
        match self.until(timeout, |_| None).await {
            Err(PageError::Dialog(dialog)) => Ok(Some(dialog)),
            other => other,
        }
    }

    /// The latest console messages and uncaught errors, oldest first.
    pub fn console(&self) -> Vec<ConsoleLine> {
        self.shared.state().console.iter().cloned().collect()
    }

    /// Every request and console line from now on has a higher `serial` than this.
    pub fn mark(&self) -> u64 {
        self.shared.state().serial
    }

    /// The `alert`, `confirm` or `prompt` that holds up the page.
    pub fn dialog(&self) -> Option<Dialog> {
        self.shared.state().dialog.clone()
    }

    /// Types into an open `prompt`. The first text replaces its default, which is selected.
    pub fn type_in_dialog(&mut self, text: &str) {
        if let Some(dialog) = &mut self.shared.state().dialog {
            dialog.typed.get_or_insert_default().push_str(text);
        }
    }

    pub async fn answer_dialog(&mut self, accept: bool, text: Option<&str>) -> Result<(), PageError> {
        let dialog = self.shared.state().dialog.take().ok_or_else(|| PageError::Failed("no dialog is open".into()))?;
        if self.engine() == EngineKind::Light {
            self.light_answer(&dialog, accept.then(|| text.or(dialog.typed.as_deref()).unwrap_or(&dialog.default)));
            return Ok(());
        }
        let params =
            json!({ "accept": accept, "promptText": text.or(dialog.typed.as_deref()).unwrap_or(&dialog.default) });
        let answering = self.context.connection.call(&dialog.session, "Page.handleJavaScriptDialog", params);
        self.shared.state().acted = true;
        self.await_reply(answering, Duration::ZERO).await.map(drop).or_else(PageError::unless_interrupted)
    }
}
