//! Real mouse and key events.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::state::Frame;
use super::{Page, PageError, Settle};
use crate::config::{EngineKind, Viewport};
use crate::flow;

/// How many events may be on their way at once, so that a long text cannot outlast the wait for a hung engine.
const BATCH: usize = 64;

/// In the viewport of the current tab.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// A flow's point on a screen of this size.
    pub fn on(viewport: Viewport, flow::Point { x, y, percent }: flow::Point) -> Self {
        let along = |value: f64, side: u32| {
            if percent { (value * f64::from(side) / 100.0).min(f64::from(side - 1)) } else { value }
        };
        Self { x: along(x, viewport.width), y: along(y, viewport.height) }
    }
}

pub(super) enum Input {
    Mouse(Value),
    Key(Value),
}

impl Input {
    pub fn moved(point: Point, pressed: bool) -> Self {
        let button = if pressed { "left" } else { "none" };
        Self::Mouse(
            json!({ "type": "mouseMoved", "x": point.x, "y": point.y, "button": button, "buttons": u8::from(pressed) }),
        )
    }

    /// `count` is 2 for the second press of a double click.
    pub fn button(point: Point, down: bool, count: u32) -> Self {
        let kind = if down { "mousePressed" } else { "mouseReleased" };
        Self::Mouse(
            json!({ "type": kind, "x": point.x, "y": point.y, "button": "left", "buttons": u8::from(down), "clickCount": count }),
        )
    }
}

#[derive(Default, Deserialize)]
struct Acted {
    thief: Option<String>,
    /// The next step need not ask the page to settle.
    resting: bool,
}

impl Page {
    /// Events that come after a dialog has opened are not sent.
    pub(super) async fn input(&mut self, events: impl IntoIterator<Item = Input>) -> Result<(), PageError> {
        self.shared.state().acted = true;
        let events: Vec<Input> = events.into_iter().collect();
        let sent = match self.engine() {
            EngineKind::Light => self.light_input(&events).await,
            _ => self.send_input(&events).await,
        };
        sent.or_else(PageError::unless_interrupted)
    }

    pub(super) async fn send_input(&self, events: &[Input]) -> Result<(), PageError> {
        // Chromium puts input ahead of the page's own tasks, which a person's pace would let run.
        for events in events.chunks(if self.engine() == EngineKind::Chromium { 1 } else { BATCH }) {
            let session = self.session()?;
            let send = |event: &Input| {
                let (method, params) = match event {
                    Input::Mouse(params) => ("Input.dispatchMouseEvent", params),
                    Input::Key(params) => ("Input.dispatchKeyEvent", params),
                };
                self.context.connection.call(&session, method, params.clone())
            };
            for reply in events.iter().map(send).collect::<Vec<_>>().into_iter().rev() {
                self.await_reply(reply, Duration::ZERO).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn finish_action(&mut self) -> Result<(), PageError> {
        self.finish_action_in(None).await.map(drop)
    }

    /// Lets the page take the action in. Gives the element that took a tap meant for another.
    pub(super) async fn finish_action_in(&mut self, frame: Option<&Frame>) -> Result<Option<String>, PageError> {
        self.shared.state().acted = true;
        if self.shared.state().tab().is_none_or(|tab| tab.is_navigating()) {
            return Ok(None);
        }
        let acted: Acted = self.call_in(frame, "acted", json!({})).await.or_else(PageError::unless_interrupted)?;
        if acted.resting && frame.is_none() && self.pending_resource(Settle::Act).is_none() {
            self.shared.state().acted = false;
        }
        Ok(acted.thief)
    }
}
