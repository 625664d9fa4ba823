//! Screenshots.

use std::time::Duration;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::{Page, PageError, Point, Settle};
use crate::config::{EngineKind, Viewport};

/// In the viewport of the current tab.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn centre(self) -> Point {
        Point { x: self.x + self.width / 2.0, y: self.y + self.height / 2.0 }
    }
}

impl Page {
    /// A PNG of the viewport as it is now.
    pub async fn screenshot(&mut self) -> Result<Vec<u8>, PageError> {
        if self.engine() == EngineKind::Light {
            return self.light_screenshot(false).await;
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
            return self.light_screenshot(true).await;
        }
        let (viewport, place) = (self.viewport(), self.place().await?);
        let whole =
            Viewport { width: place.width.min(Viewport::MAX_SIDE), height: place.height.min(Viewport::MAX_SIDE) };
        if whole == viewport {
            return self.screenshot().await;
        }
        let scrolled = self.evaluate("JSON.stringify([scrollX, scrollY])", Duration::ZERO).await?.unwrap_or_default();
        self.resize(whole).await?;
        self.settle(Settle::Act, Duration::from_secs(1)).await?;
        let png = self.screenshot().await;
        self.resize(viewport).await?;
        self.call::<()>("scrollTo", json!({ "position": scrolled })).await?;
        png
    }
}
