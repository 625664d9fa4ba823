//! Taking and comparing screenshots.

use std::io::Cursor;
use std::time::{Duration, Instant};

use image::{ImageFormat, Rgb, RgbImage};

use super::{Outcome, Screen, output};
use crate::flow::{AssertScreenshot, Selector, TakeScreenshot};
use crate::page::{Query, Rect, Settle};
use crate::session::event::{ImageDiff, Problem};
use crate::session::{Call, StepError};

/// Two pixels are alike when no channel differs by more than this, which lets anti-aliasing pass.
const CHANNEL_TOLERANCE: u8 = 16;
const SETTLE_PATIENCE: Duration = Duration::from_secs(2);

impl Screen {
    /// A PNG of the settled viewport, or of one element.
    pub async fn picture(&mut self, crop_on: Option<&Query>, wait: Duration) -> Result<Vec<u8>, StepError> {
        let mut page = self.view().await?;
        page.settle(Settle::Receipt, SETTLE_PATIENCE).await?;
        let Some(query) = crop_on else { return Ok(page.screenshot().await?) };
        let rect = page.frame(query, wait).await?;
        encode(&crop(&decode(&page.screenshot().await?)?, rect))
    }

    async fn picture_for(&mut self, crop_on: Option<&Selector>, call: &Call) -> Result<Vec<u8>, StepError> {
        self.picture(crop_on.map(|target| self.query(target, call)).as_ref(), self.wait(call)).await
    }

    pub(super) async fn take_screenshot(&mut self, shot: &TakeScreenshot, call: &mut Call) -> Outcome {
        let path = output::path_for(&self.options, &shot.path, "png")?;
        output::write(&path, &self.picture_for(shot.crop_on.as_ref(), call).await?)?;
        call.files.push(path);
        Ok(())
    }

    pub(super) async fn assert_screenshot(&mut self, shot: &AssertScreenshot, call: &mut Call) -> Outcome {
        let name = output::with_extension(&shot.path, "png");
        let places = [call.folder.join(&name), output::path_for(&self.options, &name, "png")?];
        let stem = std::path::Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
        let [actual_path, diff_path] =
            ["actual", "diff"].map(|role| self.options.output.join(format!("{stem}_{role}.png")));
        let Some(expected_path) = places.iter().find(|path| path.is_file()) else {
            output::write(&actual_path, &self.picture_for(shot.crop_on.as_ref(), call).await?)?;
            let [wanted, taken] = [&places[0], &actual_path].map(|path| path.display());
            return Err(StepError::failed(format!(
                "there is no image {wanted}; if {taken} looks right, copy it there"
            ))
            .into());
        };
        self.options.fence.check(expected_path).map_err(StepError::from)?;
        let unreadable =
            |error| StepError::failed(format!("cannot read the image {}: {error}", expected_path.display()));
        let expected = image::open(expected_path).map_err(unreadable)?.into_rgb8();

        let deadline = Instant::now() + self.wait(call).min(SETTLE_PATIENCE);
        let (actual, alike, diff) = loop {
            let png = self.picture_for(shot.crop_on.as_ref(), call).await?;
            let actual = decode(&png)?;
            let (alike, diff) = compare(&expected, &actual);
            if actual.dimensions() == expected.dimensions() && alike >= shot.threshold_percentage {
                return Ok(());
            }
            if Instant::now() >= deadline {
                output::write(&actual_path, &png)?;
                break (actual.dimensions(), alike, diff);
            }
            self.view().await?.await_change().await?;
        };
        output::write(&diff_path, &encode(&diff)?)?;
        call.files.push(diff_path.clone());
        let size = |(width, height): (u32, u32)| format!("{width}x{height} pixels");
        let (wanted, found) = if actual == expected.dimensions() {
            (
                format!("at least {}% alike", shot.threshold_percentage),
                format!("{:.2}% alike", (alike * 100.0).floor() / 100.0),
            )
        } else {
            (size(expected.dimensions()), size(actual))
        };
        Err(StepError::failed(Problem {
            message: format!("the screen differs from {}: {found}, not {wanted}", expected_path.display()),
            expected: Some(wanted),
            actual: Some(found),
            images: Some(ImageDiff { expected: expected_path.clone(), actual: actual_path, diff: diff_path }),
            ..Problem::default()
        })
        .into())
    }
}

pub(super) fn crop(whole: &RgbImage, Rect { x, y, width, height }: Rect) -> RgbImage {
    let (left, top) = (x.max(0.0).round(), y.max(0.0).round());
    let (width, height) = ((x + width - left).round().max(1.0), (y + height - top).round().max(1.0));
    image::imageops::crop_imm(whole, left as u32, top as u32, width as u32, height as u32).to_image()
}

/// The percentage of pixels that are alike, and a faded copy of `actual` with the others in red.
fn compare(expected: &RgbImage, actual: &RgbImage) -> (f64, RgbImage) {
    let mut diff = actual.clone();
    let mut alike = 0u32;
    for (x, y, pixel) in diff.enumerate_pixels_mut() {
        let close = |other: &Rgb<u8>| pixel.0.iter().zip(other.0).all(|(a, b)| a.abs_diff(b) <= CHANNEL_TOLERANCE);
        let same = expected.get_pixel_checked(x, y).is_some_and(close);
        alike += u32::from(same);
        *pixel = if same { Rgb(pixel.0.map(|channel| 191 + channel / 4)) } else { Rgb([230, 0, 40]) };
    }
    (100.0 * f64::from(alike) / f64::from(actual.width() * actual.height()), diff)
}

pub(super) fn decode(png: &[u8]) -> Result<RgbImage, StepError> {
    let image = image::load_from_memory(png)
        .map_err(|error| StepError::error(format!("the engine's screenshot is damaged: {error}")))?;
    Ok(image.into_rgb8())
}

pub(super) fn encode(image: &RgbImage) -> Result<Vec<u8>, StepError> {
    let mut png = Cursor::new(Vec::new());
    image
        .write_to(&mut png, ImageFormat::Png)
        .map_err(|error| StepError::failed(format!("cannot make the image: {error}")))?;
    Ok(png.into_inner())
}
