//! Paints over the text that a screenshot must not show.

use std::io::Cursor;
use std::ops::Range;

use image::{ImageFormat, Rgb, RgbImage};
use serde::Deserialize;
use serde_json::json;

use super::snapshot::{READING_BUDGET, SCRIPT};
use super::{Page, PageError, Rect};
use crate::secrets::Secrets;

pub const BLACK: Rgb<u8> = Rgb([0; 3]);
/// Glyphs and their shadows reach a little past their box.
const MARGIN: f64 = 2.0;
/// How often a picture is taken again when a new document arrives under it.
const RETAKES: usize = 3;

/// What the viewport shows: its text in reading order, and the places whose content cannot be read.
#[derive(PartialEq, Deserialize)]
pub struct Ink {
    pieces: Vec<Piece>,
    pub unreadable: Vec<Rect>,
    /// Those of them that are frames of another origin.
    #[serde(default)]
    frames: Vec<Rect>,
}

#[derive(PartialEq, Deserialize)]
struct Piece {
    text: String,
    patches: Vec<Rect>,
}

impl Ink {
    pub fn text(&self) -> String {
        self.pieces.iter().map(|piece| &*piece.text).collect()
    }

    /// Where these parts of [`Self::text`] lie. They must be in order.
    pub fn patches_of(&self, spans: &[Range<usize>]) -> Vec<Rect> {
        let (mut patches, mut start) = (Vec::new(), 0);
        for piece in &self.pieces {
            let end = start + piece.text.len();
            if spans.get(spans.partition_point(|span| span.end <= start)).is_some_and(|span| span.start < end) {
                patches.extend(&piece.patches);
            }
            start = end;
        }
        patches
    }
}

/// A page or a device.
pub(crate) trait Canvas {
    /// Each of the texts in `apart` is a piece of its own, where the screen can tell its place.
    async fn ink(&mut self, apart: &[&str]) -> Result<Ink, PageError>;

    /// Text that has all of the ink's, and may have more.
    async fn rough_text(&mut self) -> Result<String, PageError> {
        Ok(self.ink(&[]).await?.text())
    }

    /// A PNG with nothing painted over.
    async fn pixels(&mut self) -> Result<Vec<u8>, PageError>;

    /// A PNG in which the secrets are black.
    async fn pixels_without(&mut self, secrets: &Secrets) -> Result<Vec<u8>, PageError> {
        if secrets.is_empty() {
            return self.pixels().await;
        }
        let mut retakes = 0..RETAKES;
        let (before, png, after) = loop {
            let taking =
                async { Ok((self.places_of(secrets).await?, self.pixels().await?, self.places_of(secrets).await?)) };
            match taking.await {
                Err(PageError::Navigated) if retakes.next().is_some() => {}
                taken => break taken?,
            }
        };
        // A secret that moved meanwhile was somewhere between its two places.
        let patches =
            if before == after { before } else { Vec::from_iter(before.into_iter().chain(after).reduce(span)) };
        if patches.is_empty() {
            return Ok(png);
        }
        let mut image = decode(&png)?;
        patches.iter().for_each(|patch| paint(&mut image, patch, BLACK));
        encode(&image)
    }

    /// Where the secrets are shown.
    async fn places_of(&mut self, secrets: &Secrets) -> Result<Vec<Rect>, PageError> {
        let text = self.rough_text().await?;
        let shown: Vec<_> = secrets.find(&text).into_iter().map(|span| &text[span]).collect();
        if shown.is_empty() {
            return Ok(Vec::new());
        }
        // The page is told only what it holds already.
        let ink = self.ink(&shown).await?;
        Ok(ink.patches_of(&secrets.find(&ink.text())))
    }
}

impl Page {
    /// Turns the background pictures grey, or back. One that resists this is among the [`Ink::unreadable`].
    pub async fn cover_backgrounds(&mut self, is_on: bool) -> Result<(), PageError> {
        let command = if is_on { "coverBackgrounds" } else { "uncoverBackgrounds" };
        self.call_late_in(None, SCRIPT, command, json!({ "budget": READING_BUDGET })).await
    }
}

impl Canvas for Page {
    async fn ink(&mut self, apart: &[&str]) -> Result<Ink, PageError> {
        let args = json!({ "apart": apart, "budget": READING_BUDGET });
        let mut ink: Ink = self.call_late_in(None, SCRIPT, "ink", args).await?;
        // Where in such a frame a text lies is not known out here, so the whole frame stands for it.
        for frame in if ink.frames.is_empty() { Vec::new() } else { self.child_frames() } {
            let args = json!({ "apart": [], "ifForeign": true, "budget": READING_BUDGET });
            match self.call_late_in::<Ink>(Some(&frame), SCRIPT, "ink", args).await {
                // It has no document yet.
                Err(PageError::Navigated) => {}
                inner => ink.pieces.push(Piece { text: format!("\n{}", inner?.text()), patches: ink.frames.clone() }),
            }
        }
        Ok(ink)
    }

    /// Most pages hold no secret, and finding where each text lies takes longer than the screenshot.
    async fn rough_text(&mut self) -> Result<String, PageError> {
        match self.call_late_in(None, SCRIPT, "roughText", json!({ "budget": READING_BUDGET })).await? {
            Some(text) => Ok(text),
            None => Ok(self.ink(&[]).await?.text()),
        }
    }

    async fn pixels(&mut self) -> Result<Vec<u8>, PageError> {
        self.capture().await
    }
}

/// The smallest that holds both.
fn span(one: Rect, other: Rect) -> Rect {
    let (x, y) = (one.x.min(other.x), one.y.min(other.y));
    let (right, bottom) =
        ((one.x + one.width).max(other.x + other.width), (one.y + one.height).max(other.y + other.height));
    Rect { x, y, width: right - x, height: bottom - y }
}

pub fn paint(image: &mut RgbImage, patch: &Rect, colour: Rgb<u8>) {
    let pixels = |start: f64, length: f64, limit: u32| {
        (start - MARGIN) as u32..((start + length + MARGIN).ceil() as u32).min(limit)
    };
    for y in pixels(patch.y, patch.height, image.height()) {
        pixels(patch.x, patch.width, image.width()).for_each(|x| image.put_pixel(x, y, colour));
    }
}

pub fn decode(png: &[u8]) -> Result<RgbImage, PageError> {
    let damaged = |error| PageError::Script(format!("the screenshot is damaged: {error}"));
    Ok(image::load_from_memory(png).map_err(damaged)?.into_rgb8())
}

pub fn encode(image: &RgbImage) -> Result<Vec<u8>, PageError> {
    let mut png = Cursor::new(Vec::new());
    let written = image.write_to(&mut png, ImageFormat::Png);
    written.map_err(|error| PageError::Failed(format!("cannot make the image: {error}")))?;
    Ok(png.into_inner())
}
