//! Taking and comparing screenshots.

use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};

use super::{Outcome, Screen, View, output};
use crate::flow::{AssertScreenshot, Selector, TakeScreenshot};
use crate::page::blackout::{Canvas, decode, encode};
use crate::page::{PageError, Query, Rect, Settle};
use crate::session::event::{ImageDiff, Problem};
use crate::session::{Call, StepError};

/// Two pixels are alike when no channel differs by more than this, which lets anti-aliasing pass.
const CHANNEL_TOLERANCE: u8 = 16;
const SETTLE_PATIENCE: Duration = Duration::from_secs(2);

impl Screen {
    /// A PNG of the viewport as it is now, in which the secrets are black.
    pub(super) async fn shoot(&mut self) -> Result<Vec<u8>, PageError> {
        let secrets = self.options.secrets.clone();
        match self.view().await? {
            View::Page(page) => page.screenshot().await,
            mut device => Box::pin(device.pixels_without(&secrets)).await,
        }
    }

    /// The same of the settled viewport, or of one element.
    pub async fn picture(&mut self, crop_on: Option<&Query>, wait: Duration) -> Result<Vec<u8>, StepError> {
        let frame = self.pose(crop_on, wait).await?;
        Ok(framed(self.shoot().await?, frame)?)
    }

    /// Lets the screen settle, and says where the element lies.
    async fn pose(&mut self, crop_on: Option<&Query>, wait: Duration) -> Result<Option<Rect>, PageError> {
        let mut view = self.view().await?;
        view.settle(Settle::Receipt, SETTLE_PATIENCE).await?;
        let Some(query) = crop_on else { return Ok(None) };
        view.frame(query, wait).await.map(Some)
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
        let crop_on = shot.crop_on.as_ref().map(|target| self.query(target, call));
        let difference_of = |png: &[u8]| {
            let actual = decode(png)?;
            let (alike, diff) = compare(&expected, &actual);
            let fits = actual.dimensions() == expected.dimensions() && alike >= shot.threshold_percentage;
            Ok::<_, PageError>((!fits).then_some((alike, diff)))
        };
        let (alike, diff) = loop {
            let frame = self.pose(crop_on.as_ref(), self.wait(call)).await?;
            let mut png = framed(self.view().await?.pixels().await?, frame)?;
            let mut difference = difference_of(&png)?;
            // The expected image may have been taken where these were no secrets, or with them blacked out.
            if difference.is_some() && !self.options.secrets.is_empty() {
                png = framed(self.shoot().await?, frame)?;
                difference = difference_of(&png)?;
            }
            let Some(difference) = difference else { return Ok(()) };
            if Instant::now() >= deadline {
                output::write(&actual_path, &png)?;
                break difference;
            }
            self.view().await?.await_change().await?;
        };
        let actual = diff.dimensions();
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

fn framed(png: Vec<u8>, frame: Option<Rect>) -> Result<Vec<u8>, PageError> {
    match frame {
        Some(rect) => encode(&crop(&decode(&png)?, rect)),
        None => Ok(png),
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
