//! A recording is an animated GIF with a frame for each step that changed the screen.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use image::buffer::ConvertBuffer;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame};

use super::{Outcome, Screen, output};
use crate::page::blackout::decode;
use crate::session::{Call, StepError};

/// Steps run faster than anyone can watch.
const SHORTEST_FRAME: Duration = Duration::from_millis(500);
const MAX_FRAMES: usize = 2000;

pub(super) struct Recording {
    path: PathBuf,
    frames: Vec<(Instant, Vec<u8>)>,
}

impl Screen {
    pub(super) async fn start_recording(&mut self, name: &str) -> Outcome {
        if self.recording.is_some() {
            return Err(StepError::failed("a recording is already running; add `stopRecording` first").into());
        }
        let path = output::path_for(&self.options, name, "gif")?;
        let first = self.page().await?.screenshot().await?;
        self.recording = Some(Recording { path, frames: vec![(Instant::now(), first)] });
        Ok(())
    }

    pub(super) async fn record_frame(&mut self) -> Outcome {
        let (Some(recording), Some(page)) = (&mut self.recording, &mut self.page) else { return Ok(()) };
        if recording.frames.len() == MAX_FRAMES {
            return Err(StepError::failed(format!("a recording holds at most {MAX_FRAMES} frames; split it")).into());
        }
        if page.is_showing_a_page() {
            let png = page.screenshot().await?;
            if recording.frames.last().is_none_or(|(_, last)| *last != png) {
                recording.frames.push((Instant::now(), png));
            }
        }
        Ok(())
    }

    pub(super) async fn stop_recording(&mut self, call: &mut Call) -> Outcome {
        let stopped = || StepError::failed("no recording is running; add `startRecording` first");
        let Recording { path, frames } = self.recording.take().ok_or_else(stopped)?;
        let gif = tokio::task::spawn_blocking(move || animate(&frames)).await;
        output::write(&path, &gif.map_err(|error| StepError::error(error.to_string()))??)?;
        call.files.push(path);
        Ok(())
    }
}

fn animate(frames: &[(Instant, Vec<u8>)]) -> Result<Vec<u8>, StepError> {
    let failed = |error| StepError::error(format!("cannot make the recording: {error}"));
    let ends = frames.iter().skip(1).map(|(time, _)| *time).chain([Instant::now()]);
    let mut gif = Vec::new();
    let mut encoder = GifEncoder::new_with_speed(&mut gif, 30);
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
    for ((start, png), end) in frames.iter().zip(ends) {
        let delay = Delay::from_saturating_duration((end - *start).max(SHORTEST_FRAME));
        encoder.encode_frame(Frame::from_parts(decode(png)?.convert(), 0, 0, delay)).map_err(failed)?;
    }
    drop(encoder);
    Ok(gif)
}
