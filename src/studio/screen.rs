//! The live screen: pictures of the newest open page, taken only while someone is watching.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::*;
use serde::Serialize;
use tokio::sync::{Notify, watch};

use super::Studio;
use crate::config::{EngineKind, Viewport};
use crate::page::Camera;

const BUSY_PAUSE: Duration = Duration::from_millis(120);
const IDLE_PAUSE: Duration = Duration::from_secs(1);
/// How long after a step the page is expected to go on changing.
const AFTERMATH: Duration = Duration::from_secs(1);
const SHOT_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Screen {
    pub frame: watch::Sender<Option<Frame>>,
    cameras: Mutex<Vec<Camera>>,
    stirred: Notify,
}

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    png: Option<String>,
    /// Or a phone's id.
    url: String,
    viewport: Viewport,
    /// The message of an `alert`, `confirm` or `prompt`.
    dialog: Option<String>,
    /// Otherwise it is the last picture of a page that has closed.
    is_open: bool,
}

impl Screen {
    pub fn add(&self, camera: Camera) {
        let mut cameras = self.cameras.lock().unwrap();
        cameras.retain(|camera| camera.view().is_some());
        cameras.push(camera);
        self.stir();
    }

    /// Says that the page may have changed.
    pub fn stir(&self) {
        self.stirred.notify_one();
    }

    fn newest(&self) -> Option<Camera> {
        self.cameras.lock().unwrap().iter().rfind(|camera| camera.view().is_some()).cloned()
    }
}

pub async fn film(studio: Arc<Studio>) {
    let (screen, mut busy_until, mut is_painted) = (&studio.screen, Instant::now(), true);
    loop {
        let pause = if Instant::now() < busy_until { Duration::ZERO } else { IDLE_PAUSE };
        if tokio::time::timeout(pause, screen.stirred.notified()).await.is_ok() {
            (busy_until, is_painted) = (Instant::now() + AFTERMATH, false);
        }
        if screen.frame.receiver_count() > 0 {
            let old = screen.frame.borrow().clone();
            let phone =
                studio.bench.desk_if_any().and_then(|desk| desk.session()).filter(|(_, driver)| driver.is_phone());
            let camera = screen.newest();
            let is_light = camera.as_ref().and_then(Camera::view).is_some_and(|view| view.engine == EngineKind::Light);
            let is_unfilmed = phone.is_some() || is_light;
            let mut new = match (phone, camera) {
                (Some((id, _)), _) => Some(Frame { url: id, is_open: true, ..old.clone().unwrap_or_default() }),
                (None, Some(camera)) => shoot(&studio, &camera)
                    .await
                    .map(|frame| Frame { png: frame.png.or(old.as_ref().and_then(|old| old.png.clone())), ..frame }),
                (None, None) => old.clone().map(|old| Frame { is_open: false, dialog: None, ..old }),
            };
            if let Some(frame) = new.as_mut().filter(|frame| frame.is_open && is_unfilmed && !is_painted)
                && let Some((png, viewport)) = paint(&studio).await
            {
                (frame.png, frame.viewport, is_painted) = (Some(png), viewport, true);
            }
            if new.is_some() && new != old {
                screen.frame.send_replace(new);
            }
        }
        tokio::time::sleep(BUSY_PAUSE).await;
    }
}

async fn shoot(studio: &Studio, camera: &Camera) -> Option<Frame> {
    let png = tokio::time::timeout(SHOT_PATIENCE, camera.shoot()).await.ok().flatten();
    let (view, redact) = (camera.view()?, |text: &str| studio.bench.redact(text));
    let dialog = view.dialog.map(|dialog| redact(&dialog.message));
    Some(Frame { png, url: redact(&view.url), viewport: view.viewport, dialog, is_open: true })
}

/// A phone and the light engine have no camera, so their session takes the picture between its calls.
async fn paint(studio: &Studio) -> Option<(String, Viewport)> {
    let (workspace, (id, _)) =
        studio.bench.desk_if_any().and_then(|desk| Some((desk.workspace.clone(), desk.session()?)))?;
    let mut turn = workspace.sessions.enter(&id, &studio.stop.child_token()).await.ok()?;
    let png = turn.screenshot(None, false).await.ok()?;
    Some((BASE64_STANDARD.encode(png), turn.view().await.ok()?.size().await.ok()?))
}
