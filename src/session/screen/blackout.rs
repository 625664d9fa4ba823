//! The screen as a model may see it.

use std::time::Duration;

use image::Rgb;

use super::images::crop;
use super::{Screen, View};
use crate::ai::{AiError, Veil};
use crate::config::EngineKind;
use crate::page::blackout::{BLACK, Canvas, decode, encode, paint};
use crate::page::{Ink, PageError, Query, RefStyle, Settle};
use crate::session::StepError;

/// About 30,000 tokens.
const MAX_SNAPSHOT_BYTES: usize = 100_000;
const SETTLE_PATIENCE: Duration = Duration::from_secs(5);
const ATTEMPTS: usize = 3;
const GREY: Rgb<u8> = Rgb([160; 3]);

/// Which part of the page a picture shows.
pub enum Framing {
    Viewport,
    Whole,
    Element(Box<Query>, Duration),
}

/// A PNG, or why none may be sent.
pub type Picture = Result<Vec<u8>, &'static str>;

impl Screen {
    /// The snapshot of the settled page, and whether it was cut short.
    pub async fn describe(&mut self) -> Result<(String, bool), StepError> {
        let secrets = self.options.secrets.clone();
        let mut page = self.view().await?;
        if let Some(dialog) = page.dialog() {
            return Ok((format!("{dialog} is open over the page"), false));
        }
        let snapshot = loop {
            let pending = page.settle(Settle::Receipt, SETTLE_PATIENCE).await?;
            match page.snapshot(None).await {
                Err(PageError::Navigated) if pending.is_none() => {}
                snapshot => break snapshot?,
            }
        };
        let text = format!("{}\n{}", snapshot.heading(), snapshot.lines(RefStyle::Short).join("\n"));
        let text = secrets.redact(&text);
        if text.len() <= MAX_SNAPSHOT_BYTES {
            return Ok((text.into(), false));
        }
        let start = &text[..text.floor_char_boundary(MAX_SNAPSHOT_BYTES)];
        let start = start.rsplit_once('\n').map_or(start, |(whole_lines, _)| whole_lines);
        Ok((format!("{start}\n… the rest of this long page is left out"), true))
    }

    /// A screenshot without what `veil` hides. Masking also covers pictures and foreign frames, which it cannot read.
    pub async fn veiled_picture(&mut self, veil: &Veil, framing: Framing) -> Result<Picture, StepError> {
        let mut page = self.view().await?;
        if page.page().is_some_and(|page| page.engine() == EngineKind::Light) {
            return Ok(Err("the light engine does not know where text lies, so nothing can be blacked out"));
        }
        if page.dialog().is_some() {
            return Ok(Err("a dialog is open"));
        }
        page.settle(Settle::Receipt, SETTLE_PATIENCE).await?;
        let (mut spread, mut cropping) = (None, None);
        match framing {
            Framing::Whole if let Some(page) = page.page() => spread = page.spread().await?,
            Framing::Viewport | Framing::Whole => {}
            Framing::Element(query, wait) => cropping = Some(page.frame(&query, wait).await?),
        }
        if let Some(page) = page.page().filter(|_| veil.masker().is_some()) {
            page.cover_backgrounds(true).await?;
        }
        let still = still_picture(&mut page).await;
        if let Some(page) = page.page() {
            page.cover_backgrounds(false).await?;
            page.unspread(spread).await?;
        }
        let Some((png, ink)) = still? else {
            return Ok(Err("the page's text keeps moving, so it cannot be blacked out"));
        };

        let hidden =
            veil.hidden_spans(&ink.text()).await.map_err(|error| StepError::error(AiError::from(error).to_string()))?;
        let mut image = decode(&png)?;
        ink.unreadable.iter().filter(|_| veil.masker().is_some()).for_each(|patch| paint(&mut image, patch, GREY));
        ink.patches_of(&hidden).iter().for_each(|patch| paint(&mut image, patch, BLACK));
        Ok(Ok(encode(&cropping.map_or(image.clone(), |rect| crop(&image, rect)))?))
    }
}

/// A screenshot and the ink in it, known by being the same before and after.
async fn still_picture(page: &mut View<'_>) -> Result<Option<(Vec<u8>, Ink)>, PageError> {
    let mut before = page.ink(&[]).await?;
    for _ in 0..ATTEMPTS {
        let (png, after) = (page.pixels().await?, page.ink(&[]).await?);
        if after == before {
            return Ok(Some((png, after)));
        }
        before = after;
    }
    Ok(None)
}

impl Canvas for View<'_> {
    async fn ink(&mut self, apart: &[&str]) -> Result<Ink, PageError> {
        match self {
            Self::Page(page) => page.ink(apart).await,
            Self::Device(device) => Box::pin(device.ink()).await,
        }
    }

    async fn pixels(&mut self) -> Result<Vec<u8>, PageError> {
        match self {
            Self::Page(page) => page.pixels().await,
            Self::Device(device) => Box::pin(device.screenshot()).await,
        }
    }
}
