//! What a finger can do on a device. Each action waits for its element, and gives it back.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::Device;
use crate::flow::{Direction, ScrollUntilVisible};
use crate::page::{Focus, Found, Lookout, Need, PageError, Point, Query, Rect, Settle, Shortfall, Tap};

/// Some devices do not tell how long a password is.
const PASSWORD_LENGTH: usize = 64;
const SWIPE_DURATION: Duration = Duration::from_millis(400);
/// A swipe stays this share of the screen away from each edge, where the system has gestures of its own.
const EDGE: f64 = 0.1;

/// The match that is most in view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InView {
    share: f64,
    /// It touches the edge that more comes from. Android then gives only the size of the part that shows.
    may_be_cut: bool,
    /// How far it has yet to travel to the middle, as a share of what scrolls.
    to_middle: f64,
}

impl Device {
    pub async fn tap(&mut self, query: &Query, tap: Tap, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::Tap, timeout).await?;
        self.act().tap(found.aim()?, tap).await?;
        Ok(found)
    }

    pub async fn tap_at(&mut self, point: Point, tap: Tap, _: Duration) -> Result<(), PageError> {
        self.check_points(&[point])?;
        Ok(self.act().tap(point, tap).await?)
    }

    pub async fn drag_between(
        &mut self,
        start: Point,
        end: Point,
        duration: Duration,
        _: Duration,
    ) -> Result<(), PageError> {
        self.check_points(&[start, end])?;
        Ok(self.act().swipe(start, end, duration).await?)
    }

    fn check_points(&self, points: &[Point]) -> Result<(), PageError> {
        let size = self.size;
        match points.iter().find(|point| point.x >= size.width.into() || point.y >= size.height.into()) {
            Some(Point { x, y }) => {
                Err(PageError::Failed(format!("the point {x},{y} lies outside the screen of {size}")))
            }
            None => Ok(()),
        }
    }

    /// Taps only if the state differs, then checks that it changed.
    pub async fn set_checked(&mut self, query: &Query, checked: bool, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::One, timeout).await?;
        if found.is_checked()? == checked {
            return Ok(found);
        }
        let found = self.find(query, Need::Toggle, timeout).await?;
        self.act().tap(found.aim()?, Tap::Single).await?;
        let deadline = Instant::now() + timeout;
        loop {
            self.settle(Settle::Act, timeout).await?;
            // A box that left the screen, as a done item may, has answered the tap.
            if self.call::<Option<bool>>("checked", json!({ "ref": found.reference })).await? != Some(!checked) {
                return Ok(found);
            }
            if Instant::now() >= deadline {
                return Err(found.still_not(checked));
            }
            self.await_change().await?;
        }
    }

    /// Waits for a field to have the focus.
    async fn focus(&mut self, timeout: Duration) -> Result<Focus, PageError> {
        let deadline = Instant::now() + timeout;
        loop {
            self.settle(Settle::Act, timeout).await?;
            let focus: Focus = self.call("focus", json!({})).await?;
            if !focus.none {
                return Ok(focus);
            }
            if Instant::now() >= deadline {
                return Err(PageError::Failed("nothing has the focus; tap a field first".into()));
            }
            self.await_change().await?;
        }
    }

    pub async fn type_text(&mut self, text: &str, timeout: Duration) -> Result<Focus, PageError> {
        let focus = self.focus(timeout).await?;
        self.act().type_text(text).await?;
        Ok(focus)
    }

    /// Presses Backspace `count` times, or empties the focused field.
    pub async fn erase(&mut self, count: Option<u32>, timeout: Duration) -> Result<(), PageError> {
        let focus = self.focus(timeout).await?;
        let length = if focus.password || !focus.editable { focus.length.max(PASSWORD_LENGTH) } else { focus.length };
        match count {
            Some(count) => Ok(self.act().erase((count as usize).min(length + 1)).await?),
            None => Ok(self.act().empty_field(length).await?),
        }
    }

    /// A finger has only the tap to give the focus with.
    pub async fn focus_on(&mut self, query: &Query, timeout: Duration) -> Result<Found, PageError> {
        let found = self.find(query, Need::Usable, timeout).await?;
        // A second tap would move the cursor.
        if self.call("hasFocus", json!({ "ref": found.reference })).await? {
            return Ok(found);
        }
        let beside = json!({ "ref": found.reference });
        let earlier: Option<u64> = self.call("focusBeside", beside.clone()).await?;
        let found = self.tap(query, Tap::Single, timeout).await?;
        // Or else what is typed next would replace the text of that other field.
        let deadline = Instant::now() + timeout;
        while earlier.is_some() {
            self.settle(Settle::Act, timeout).await?;
            if self.call::<Option<u64>>("focusBeside", beside.clone()).await? != earlier {
                break;
            }
            if Instant::now() >= deadline {
                return Err(PageError::Failed(format!("{} does not take the focus from another field", found.line)));
            }
            self.await_change().await?;
        }
        Ok(found)
    }

    /// Replaces a field's value.
    pub async fn fill(&mut self, query: &Query, text: &str, timeout: Duration) -> Result<Found, PageError> {
        self.handset.check_typable(text)?;
        let found = self.focus_on(query, timeout).await?;
        self.erase(None, timeout).await?;
        self.type_text(text, timeout).await.map(|_| found)
    }

    /// Moves a finger from an element, or else from the far side or the middle, to near the edge of the screen.
    pub async fn swipe(
        &mut self,
        from: Option<&Query>,
        direction: Direction,
        duration: Duration,
        timeout: Duration,
    ) -> Result<(), PageError> {
        let start = match from {
            Some(query)
                if query.reference.is_none()
                    && let Some(point) = query.selector.screen_point() =>
            {
                Some(Point::on(self.size().await?, point))
            }
            Some(query) => Some(self.find(query, Need::Hover, timeout).await?.aim()?),
            None => None,
        };
        let area = self.area("freeArea").await?;
        let (x, y) = unit(direction);
        let behind = if direction == Direction::Up {
            0.0
        } else if x == 0.0 {
            0.3
        } else {
            0.5 - EDGE
        };
        let (start, edge) = (start.unwrap_or(along(area, direction, -behind)), along(area, direction, 0.5 - EDGE));
        let end = if x == 0.0 { Point { y: edge.y, ..start } } else { Point { x: edge.x, ..start } };
        if (end.x - start.x) * x + (end.y - start.y) * y <= 0.0 {
            return Err(PageError::Failed(format!(
                "there is no room to swipe {direction} from there; give `start` and `end`"
            )));
        }
        Ok(self.act().swipe(start, end, duration).await?)
    }

    /// By half of the largest thing that scrolls.
    pub async fn scroll(&mut self, direction: Direction) -> Result<(), PageError> {
        self.scroll_by(direction, 0.5, SWIPE_DURATION).await
    }

    async fn scroll_by(&mut self, direction: Direction, share: f64, duration: Duration) -> Result<(), PageError> {
        let area = self.area("scrollArea").await?;
        Ok(self
            .act()
            .swipe(along(area, direction, share / 2.0), along(area, direction, -share / 2.0), duration)
            .await?)
    }

    /// The whole screen, if its hierarchy cannot be read.
    async fn area(&mut self, command: &str) -> Result<Rect, PageError> {
        let size = self.size().await?;
        if self.pending.is_none() {
            return self.call(command, json!({})).await;
        }
        Ok(Rect { x: 0.0, y: 0.0, width: size.width.into(), height: size.height.into() })
    }

    pub async fn scroll_until_visible(&mut self, query: &Query, scroll: &ScrollUntilVisible) -> Result<(), PageError> {
        let wanted = (f64::from(scroll.visibility_percentage) / 100.0 - 0.01).max(f64::MIN_POSITIVE);
        // A slow finger leaves a list where it lets go, and a fast one flings it.
        let duration = Duration::from_millis(1000 - 9 * u64::from(scroll.speed));
        let (started, (x, y)) = (Instant::now(), unit(scroll.direction));
        let mut before = String::new();
        loop {
            let left = scroll.timeout.saturating_sub(started.elapsed());
            if let Some(work) = self.settle(Settle::Act, left).await?.filter(|_| self.pending.is_some()) {
                return Err(self.miss(query, Shortfall::Busy(work), scroll.timeout).await);
            }
            let best: Option<InView> = self.call("inView", json!({ "query": query, "x": x, "y": y })).await?;
            let can_gain = std::mem::replace(&mut before, self.shown.clone()) != before && !left.is_zero();
            let share = match &best {
                Some(best) if best.share >= wanted => {
                    let falls_short =
                        (best.may_be_cut && wanted > 0.5) || (scroll.center_element && best.to_middle > 0.15);
                    if !(falls_short && can_gain) {
                        return Ok(());
                    }
                    best.to_middle.clamp(0.15, 0.5)
                }
                _ if left.is_zero() => {
                    let shortfall =
                        best.map_or(Shortfall::None, |_| Shortfall::Blocked("it does not come into view".into()));
                    return Err(self.miss(query, shortfall, scroll.timeout).await);
                }
                _ => 0.5,
            };
            self.scroll_by(scroll.direction, share, duration).await?;
        }
    }
}

fn unit(direction: Direction) -> (f64, f64) {
    match direction {
        Direction::Up => (0.0, -1.0),
        Direction::Down => (0.0, 1.0),
        Direction::Left => (-1.0, 0.0),
        Direction::Right => (1.0, 0.0),
    }
}

/// The point that lies a share of the area's size away from its centre.
fn along(area: Rect, direction: Direction, share: f64) -> Point {
    let (centre, (x, y)) = (area.centre(), unit(direction));
    Point { x: centre.x + x * share * area.width, y: centre.y + y * share * area.height }
}
