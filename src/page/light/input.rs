//! Sends each event through Lightpanda where that reaches the right element, and through the page script elsewhere.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::page::input::Input;
use crate::page::{Page, PageError, Point};

/// How far the page script got with some mouse events.
#[derive(Deserialize)]
struct Progress {
    done: usize,
    /// Where Lightpanda's invented geometry has the element that the next event is for.
    point: Option<Point>,
    /// The position of the frame that the other events are for.
    frame: Option<i64>,
}

impl Page {
    pub(in crate::page) async fn light_input(&mut self, events: &[Input]) -> Result<(), PageError> {
        let guest = self.shared.state().tab().is_some_and(|tab| tab.guest);
        let params: Vec<_> = events.iter().map(|(Input::Mouse(params) | Input::Key(params))| params).collect();
        match events.first() {
            Some(Input::Mouse(_)) => self.point(&params, guest).await,
            _ if guest => self.call("keys", json!({ "events": params })).await,
            _ => self.send_input(events).await,
        }
    }

    async fn point(&mut self, mut events: &[&Value], guest: bool) -> Result<(), PageError> {
        let mut holder = None;
        while !events.is_empty() {
            let args = json!({ "events": events, "real": !guest && holder.is_none() });
            let Progress { done, point, frame } = self.call_in(holder.as_ref(), "pointer", args).await?;
            events = events.get(done..).unwrap_or_default();
            match (point, frame, events) {
                (Some(Point { x, y }), _, [next, rest @ ..]) => {
                    let mut event = (*next).clone();
                    (event["x"], event["y"]) = (x.into(), y.into());
                    self.send_input(&[Input::Mouse(event)]).await?;
                    events = rest;
                }
                (_, Some(index), _) => {
                    let inner = self.child_frame(holder.as_ref(), index).await?;
                    holder = Some(inner.ok_or_else(|| self.undecided("it cannot point into this frame"))?);
                }
                _ => break,
            }
        }
        Ok(())
    }
}
