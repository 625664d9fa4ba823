//! Screenshots.

use std::time::Duration;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::blackout::Canvas;
use super::{Page, PageError, Point, Settle};
use crate::config::{EngineKind, Viewport};
use crate::secrets::Secrets;

/// In the viewport of the current tab.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// The window's size and scroll position, to go back to.
pub struct Spread {
    viewport: Viewport,
    scrolled: String,
}

impl Rect {
    pub fn centre(self) -> Point {
        Point { x: self.x + self.width / 2.0, y: self.y + self.height / 2.0 }
    }
}

impl Page {
    /// A PNG of the viewport as it is now, in which the secrets are black.
    pub async fn screenshot(&mut self) -> Result<Vec<u8>, PageError> {
        let secrets = self.secrets.clone();
        match self.engine() {
            EngineKind::Light => self.light_screenshot(false, secrets).await,
            _ => Box::pin(self.pixels_without(&secrets)).await,
        }
    }

    pub(super) async fn capture(&mut self) -> Result<Vec<u8>, PageError> {
        if self.engine() == EngineKind::Light {
            return self.light_screenshot(false, Secrets::default()).await;
        }
        if !self.has_document() {
            self.open_blank().await?;
        }
        let answer = self.send("Page.captureScreenshot", json!({ "format": "png", "optimizeForSpeed": true })).await?;
        BASE64_STANDARD
            .decode(answer["data"].as_str().unwrap_or_default())
            .map_err(|error| PageError::Script(error.to_string()))
    }

    /// A PNG of the whole page, up to the largest viewport.
    pub async fn screenshot_whole(&mut self) -> Result<Vec<u8>, PageError> {
        if self.engine() == EngineKind::Light {
            return self.light_screenshot(true, self.secrets.clone()).await;
        }
        let spread = self.spread().await?;
        let png = self.screenshot().await;
        self.unspread(spread).await?;
        png
    }

    /// Makes the window as large as the page, unless it is already.
    pub async fn spread(&mut self) -> Result<Option<Spread>, PageError> {
        let (viewport, place) = (self.viewport(), self.place().await?);
        let whole =
            Viewport { width: place.width.min(Viewport::MAX_SIDE), height: place.height.min(Viewport::MAX_SIDE) };
        if whole == viewport {
            return Ok(None);
        }
        let scrolled = self.evaluate("JSON.stringify([scrollX, scrollY])", Duration::ZERO).await?.unwrap_or_default();
        self.resize(whole).await?;
        self.settle(Settle::Act, Duration::from_secs(1)).await?;
        Ok(Some(Spread { viewport, scrolled }))
    }

    pub async fn unspread(&mut self, spread: Option<Spread>) -> Result<(), PageError> {
        let Some(Spread { viewport, scrolled }) = spread else { return Ok(()) };
        self.resize(viewport).await?;
        self.call("scrollTo", json!({ "position": scrolled })).await
    }
}
