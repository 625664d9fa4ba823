//! Looks at a page from outside, whatever its session is doing.

use std::sync::{Arc, Weak};

use serde_json::{Value, json};

use super::snapshot::SCRIPT;
use super::state::Shared;
use super::{Dialog, Page, PageError, Point};
use crate::config::{EngineKind, Viewport};

#[derive(Clone)]
pub struct Camera(Weak<Shared>);

/// The current tab.
pub struct View {
    pub engine: EngineKind,
    pub url: String,
    pub viewport: Viewport,
    pub dialog: Option<Dialog>,
}

/// The element at a point.
#[derive(serde::Deserialize)]
pub struct Pointed {
    pub reference: u64,
    /// The labels of a `select`, whose list no screenshot shows.
    pub options: Vec<String>,
}

impl Camera {
    /// `None` once the page has closed.
    pub fn view(&self) -> Option<View> {
        let shared = self.0.upgrade()?;
        let mut state = shared.state();
        let url = state.tab().map(|tab| tab.url.clone()).unwrap_or_default();
        Some(View { engine: shared.kind, url, viewport: state.viewport, dialog: state.dialog.clone() })
    }

    /// A PNG in base64. There is none while a page loads or a dialog is open, nor from an engine that does not paint.
    pub async fn shoot(&self) -> Option<String> {
        let reply = {
            let shared = self.0.upgrade().filter(|shared| shared.kind != EngineKind::Light)?;
            let mut state = shared.state();
            let is_held = state.dialog.is_some();
            let session =
                state.tab().filter(|tab| !is_held && tab.commits > 0 && !tab.is_navigating())?.session.clone();
            let params = json!({ "format": "png", "optimizeForSpeed": true });
            shared.connection.call(&session, "Page.captureScreenshot", params)
        };
        if let Value::String(png) = reply.await.ok()?["data"].take() { Some(png) } else { None }
    }
}

impl Page {
    pub fn camera(&self) -> Camera {
        Camera(Arc::downgrade(&self.shared))
    }

    /// What a person would mean by pointing there.
    pub async fn pointed_at(&mut self, Point { x, y }: Point) -> Result<Pointed, PageError> {
        if self.engine() == EngineKind::Light {
            return Err(PageError::Failed("the light engine has no layout to point at; choose another".into()));
        }
        self.call_late_in(None, SCRIPT, "pointedAt", json!({ "x": x, "y": y })).await
    }
}
