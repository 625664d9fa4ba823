//! What a user can do on a page. Each action waits for its element, and gives it back.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use base64::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::input::Input;
use super::state::Frame;
use super::{Found, Lookout, Need, Page, PageError, Point, Query, Settle, Shortfall, keyboard};
use crate::config::EngineKind;
use crate::flow::Chord;

const MAX_UPLOAD: u64 = 100 << 20;
const DRAG_STEPS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tap {
    Single,
    Double,
    Hold(Duration),
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "by", content = "text", rename_all = "lowercase")]
pub enum Choice {
    Label(String),
    Value(String),
    Either(String),
}

/// Where typed keys would go.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Focus {
    pub none: bool,
    pub editable: bool,
    pub password: bool,
    empty: bool,
    pub length: usize,
    doubt: Option<String>,
    /// The position of the frame of another origin that holds the focus.
    frame: Option<i64>,
    #[serde(skip)]
    holder: Option<Frame>,
}

#[derive(Deserialize)]
struct InView {
    #[serde(rename = "ref")]
    reference: u64,
    share: f64,
}

impl Found {
    pub(crate) fn aim(&self) -> Result<Point, PageError> {
        self.point.ok_or_else(|| PageError::Failed(format!("{} cannot be pointed at", self.line)))
    }

    pub(crate) fn is_checked(&self) -> Result<bool, PageError> {
        self.checked
            .ok_or_else(|| PageError::Failed(format!("{} is not a checkbox, radio button or switch", self.line)))
    }

    /// For a tap that left it as it was.
    pub(crate) fn still_not(&self, checked: bool) -> PageError {
        let state = if checked { "unchecked" } else { "checked" };
        PageError::Failed(format!("{} is still {state} after the tap", self.line))
    }
}

impl Page {
    pub async fn tap(&mut self, query: &Query, tap: Tap, timeout: Duration) -> Result<Found, PageError> {
        self.tap_for(query, Need::Tap, tap, timeout).await
    }

    async fn tap_for(&mut self, query: &Query, need: Need, tap: Tap, timeout: Duration) -> Result<Found, PageError> {
        let started = Instant::now();
        loop {
            let found = self.find(query, need, timeout.saturating_sub(started.elapsed())).await?;
            if found.tag == "option" && found.point.is_none() {
                if tap != Tap::Single && self.engine() == EngineKind::Light {
                    return Err(self.undecided("it can only choose an option, not press it"));
                }
                return self.choose_in(found, &[], timeout).await;
            }
            self.click(found.aim()?, tap).await?;
            // The page script held back a tap that landed elsewhere, so trying again repeats no effect.
            match self.finish_action_in(found.frame.as_ref()).await? {
                None => return Ok(found),
                Some(thief) if started.elapsed() >= timeout => {
                    return Err(self.miss(query, Shortfall::Blocked(format!("{thief} takes the tap")), timeout).await);
                }
                Some(_) => {}
            }
        }
    }

    pub async fn tap_at(&mut self, point: Point, tap: Tap, timeout: Duration) -> Result<(), PageError> {
        self.prepare_point(point, timeout).await?;
        self.click(point, tap).await?;
        self.finish_action().await
    }

    pub async fn hover_at(&mut self, point: Point, timeout: Duration) -> Result<(), PageError> {
        self.prepare_point(point, timeout).await?;
        self.input([Input::moved(point, false)]).await?;
        self.finish_action().await
    }

    async fn prepare_point(&mut self, point: Point, timeout: Duration) -> Result<(), PageError> {
        self.settle(Settle::Act, timeout).await?;
        self.call("checkPoint", json!(point)).await
    }

    async fn click(&mut self, point: Point, tap: Tap) -> Result<(), PageError> {
        let mut events = vec![Input::moved(point, false), Input::button(point, true, 1)];
        if let Tap::Hold(duration) = tap {
            self.input(events.drain(..)).await?;
            tokio::time::sleep(duration).await;
        }
        events.push(Input::button(point, false, 1));
        if tap == Tap::Double {
            events.extend([Input::button(point, true, 2), Input::button(point, false, 2)]);
        }
        self.input(events).await
    }

    pub async fn hover(&mut self, query: &Query, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::Hover, timeout).await?;
        self.input([Input::moved(found.aim()?, false)]).await?;
        self.finish_action_in(found.frame.as_ref()).await?;
        Ok(found)
    }

    /// Taps only if the state differs, then checks that it changed.
    pub async fn set_checked(&mut self, query: &Query, checked: bool, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::One, timeout).await?;
        if found.is_checked()? == checked {
            return Ok(found);
        }
        let found = self.tap_for(query, Need::Toggle, Tap::Single, timeout).await?;
        let deadline = Instant::now() + timeout;
        // A box that left the page, as a done item may, has answered the tap.
        while self.ask::<Option<bool>>(&found, "checked", json!({})).await.or_else(PageError::unless_interrupted)?
            == Some(!checked)
        {
            if Instant::now() >= deadline {
                return Err(found.still_not(checked));
            }
            self.await_change().await?;
        }
        Ok(found)
    }

    pub async fn choose(&mut self, query: &Query, choices: &[Choice], timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::Usable, timeout).await?;
        self.choose_in(found, choices, timeout).await
    }

    async fn choose_in(&mut self, found: Found, choices: &[Choice], timeout: Duration) -> Result<Found, PageError> {
        let deadline = Instant::now() + timeout;
        let args = json!({ "choices": choices });
        while let Some::<String>(reason) =
            self.ask(&found, "choose", args.clone()).await.or_else(PageError::unless_interrupted)?
        {
            if Instant::now() >= deadline {
                return Err(PageError::Failed(format!("cannot choose in {}: {reason}", found.line)));
            }
            self.await_change().await?;
        }
        self.finish_action().await.map(|()| found)
    }

    pub async fn upload(&mut self, query: &Query, paths: &[PathBuf], timeout: Duration) -> Result<Found, PageError> {
        let mut files = Vec::new();
        for path in paths {
            let unreadable = |error| PageError::Failed(format!("cannot upload {}: {error}", path.display()));
            if std::fs::metadata(path).map_err(unreadable)?.len() > MAX_UPLOAD {
                return Err(PageError::Failed(format!(
                    "{} is over the upload limit of {} MB",
                    path.display(),
                    MAX_UPLOAD >> 20
                )));
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let base64 = BASE64_STANDARD.encode(std::fs::read(path).map_err(unreadable)?);
            files.push(json!({ "name": name, "type": mime_guess::from_path(path).first_raw().unwrap_or_default(), "base64": base64 }));
        }
        let found = self.find(&Query { hidden: true, ..query.clone() }, Need::One, timeout).await?;
        self.ask::<()>(&found, "attach", json!({ "files": files })).await.or_else(PageError::unless_interrupted)?;
        self.finish_action().await.map(|()| found)
    }

    pub async fn text_of(&mut self, query: &Query, timeout: Duration) -> Result<(Found, String), PageError> {
        let found = self.find(query, Need::One, timeout).await?;
        let text = self.ask(&found, "textOf", json!({})).await?;
        Ok((found, text))
    }

    /// Waits for something to have the focus, since pages often give it late.
    pub async fn focus(&mut self, timeout: Duration) -> Result<Focus, PageError> {
        let deadline = Instant::now() + timeout;
        loop {
            let focus = self.read_focus(timeout).await?;
            if !focus.none {
                return Ok(focus);
            }
            if Instant::now() >= deadline {
                return Err(self.doubt_or("nothing has the focus; tap a field first".into()).await);
            }
            self.await_change().await?;
        }
    }

    async fn read_focus(&mut self, timeout: Duration) -> Result<Focus, PageError> {
        let mut holder = None;
        loop {
            if self.shared.state().acted {
                self.settle(Settle::Act, timeout).await?;
            }
            let focus: Focus = match self.call_in(holder.as_ref(), "focus", json!({})).await {
                Err(PageError::Navigated) => Focus { none: true, ..Focus::default() },
                other => other?,
            };
            if let Some(cause) = focus.doubt {
                return Err(self.undecided(cause));
            }
            match focus.frame {
                Some(index) if let Some(inner) = self.child_frame(holder.as_ref(), index).await? => {
                    holder = Some(inner)
                }
                _ => return Ok(Focus { holder, ..focus }),
            }
        }
    }

    /// Types at the focus.
    pub async fn type_text(&mut self, text: &str, timeout: Duration) -> Result<Focus, PageError> {
        let focus = self.focus(timeout).await?;
        self.send_keys(keyboard::typing(text), &focus).await.map(|()| focus)
    }

    /// Presses Backspace `count` times, or empties the focused field.
    pub async fn erase(&mut self, count: Option<u32>, timeout: Duration) -> Result<(), PageError> {
        let focus = self.focus(timeout).await?;
        let presses = match count {
            Some(count) => (count as usize).min(focus.length + 1),
            None if focus.empty => return Ok(()),
            None => self.call_in::<()>(focus.holder.as_ref(), "selectAll", json!({})).await.map(|()| 1)?,
        };
        self.send_keys((0..presses).flat_map(|_| keyboard::stroke("Backspace")).collect(), &focus).await
    }

    /// Gives the element the focus without a tap.
    pub async fn focus_on(&mut self, query: &Query, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::Usable, timeout).await?;
        self.ask::<()>(&found, "focusOn", json!({})).await?;
        self.finish_action().await.map(|()| found)
    }

    /// Replaces a field's value.
    pub async fn fill(&mut self, query: &Query, text: &str, timeout: Duration) -> Result<Found, PageError> {
        let found = self.focus_on(query, timeout).await?;
        if self.ask(&found, "pick", json!({ "value": text })).await? {
            return self.finish_action().await.map(|()| found);
        }
        self.erase(None, timeout).await?;
        self.type_text(text, timeout).await.map(|_| found)
    }

    pub async fn press(&mut self, chord: &Chord, timeout: Duration) -> Result<(), PageError> {
        let focus = self.read_focus(timeout).await?;
        self.send_keys(keyboard::chord(chord), &focus).await
    }

    async fn send_keys(&mut self, keys: Vec<Input>, focus: &Focus) -> Result<(), PageError> {
        self.input(keys).await?;
        self.finish_action_in(focus.holder.as_ref()).await.map(drop)
    }

    /// Scrolls by shares of the height and width of whatever scrolls there. Says whether anything moved.
    pub async fn scroll(&mut self, over: Option<&Found>, by: Point, timeout: Duration) -> Result<bool, PageError> {
        self.settle(Settle::Act, timeout).await?;
        let moved = match over {
            Some(found) => self.ask(found, "scroll", json!(by)).await?,
            None => self.call("scroll", json!(by)).await?,
        };
        self.finish_action().await.map(|()| moved)
    }

    pub async fn reveal(&mut self, query: &Query, centre: bool, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::One, timeout).await?;
        self.ask::<()>(&found, "reveal", json!({ "centre": centre })).await?;
        self.finish_action().await.map(|()| found)
    }

    /// The match that is most in view, and how much of it is, from 0 to 1.
    pub async fn most_in_view(&mut self, query: &Query) -> Result<Option<(u64, f64)>, PageError> {
        let best: Option<InView> =
            self.call("inView", json!({ "query": query })).await.or_else(PageError::unless_interrupted)?;
        Ok(best.map(|best| (best.reference, best.share)))
    }

    pub async fn drag(&mut self, from: &Query, to: &Query, timeout: Duration) -> Result<Found, PageError> {
        // Finding the end first makes sure of it before anything is picked up.
        self.find(to, Need::One, timeout).await?;
        let found = self.find(from, Need::Hover, timeout).await?;
        let start = found.aim()?;
        let nudged = Point { x: start.x + 6.0, y: start.y + 6.0 };
        self.input([Input::moved(start, false), Input::button(start, true, 1), Input::moved(nudged, true)]).await?;
        let end = self.reveal(to, false, timeout).await?.rect.centre();
        self.glide(nudged, end, Duration::ZERO).await.map(|()| found)
    }

    pub async fn drag_between(
        &mut self,
        start: Point,
        end: Point,
        duration: Duration,
        timeout: Duration,
    ) -> Result<(), PageError> {
        self.prepare_point(start, timeout).await?;
        self.input([Input::moved(start, false), Input::button(start, true, 1)]).await?;
        self.glide(start, end, duration).await
    }

    /// Moves the held pointer, a frame at a time, and lets go.
    async fn glide(&mut self, start: Point, end: Point, duration: Duration) -> Result<(), PageError> {
        for step in (1..=DRAG_STEPS).chain([DRAG_STEPS]) {
            let part = f64::from(step) / f64::from(DRAG_STEPS);
            let point = Point { x: start.x + (end.x - start.x) * part, y: start.y + (end.y - start.y) * part };
            self.input([Input::moved(point, true)]).await?;
            self.finish_action().await?;
            tokio::time::sleep(duration / DRAG_STEPS).await;
        }
        self.input([Input::button(end, false, 1)]).await?;
        self.finish_action().await
    }

    /// Runs a command of the page script on an element, in the frame that holds it.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &mut self,
        found: &Found,
        command: &str,
        mut args: Value,
    ) -> Result<T, PageError> {
        args["ref"] = found.reference.into();
        self.call_in(found.frame.as_ref(), command, args).await
    }

    /// Returns on the page's next change, or soon.
    pub async fn await_change(&mut self) -> Result<(), PageError> {
        match self.call::<()>("change", json!({ "budget": 50 })).await {
            Err(PageError::Navigated) => self.pause().await,
            other => other?,
        }
        Ok(())
    }

    /// A failure that names no element, unless the page has met something that the engine lacks.
    pub async fn doubt_or(&mut self, message: String) -> PageError {
        let doubt: Option<String> = self.call("pageDoubt", json!({})).await.unwrap_or_default();
        doubt.or_else(|| self.lacked_api()).map_or(PageError::Failed(message), |cause| self.undecided(cause))
    }
}
