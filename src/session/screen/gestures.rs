//! Taps, scrolls and swipes.

use std::time::{Duration, Instant};

use super::{Outcome, Screen};
use crate::flow::{self, Direction, Form, ScrollUntilVisible, Selector, Swipe};
use crate::page::{Lookout, Need, PageError, Point, Query, Settle, Shortfall, Tap};
use crate::session::{Call, StepError};

impl Screen {
    pub(super) async fn tap(&mut self, tap: &flow::Tap, kind: Tap, call: &Call) -> Outcome {
        let (query, wait) = (self.query(&tap.target, call), self.wait(call));
        let point = tap.target.screen_point().filter(|_| query.reference.is_none());
        let mut page = self.view().await?;
        let mut found = None;
        let mut retries = u32::from(tap.retry_tap_if_no_change);
        let mut left = tap.repeat;
        while left > 0 {
            let before = if retries > 0 { Some(page.fingerprint().await?) } else { None };
            match point {
                Some(point) => {
                    let size = page.size().await?;
                    page.tap_at(Point::on(size, point), kind, wait).await?
                }
                None => found = Some(page.tap(&query, kind, wait).await?),
            }
            if let Some(limit) = tap.settle_timeout.or(before.as_ref().map(|_| wait)) {
                page.settle(Settle::Full, limit).await.or_else(PageError::unless_interrupted)?;
            }
            if before.is_some() && before == page.fingerprint().await.ok() {
                retries -= 1;
                continue;
            }
            left -= 1;
            if left > 0 {
                tokio::time::sleep(tap.delay).await;
            }
        }
        self.acted_on = found;
        Ok(())
    }

    pub(super) async fn hover(&mut self, target: &Selector, call: &Call) -> Outcome {
        let (query, wait) = (self.query(target, call), self.wait(call));
        let page = self.page().await?;
        match target.screen_point().filter(|_| query.reference.is_none()) {
            Some(point) => page.hover_at(Point::on(page.viewport(), point), wait).await?,
            None => self.acted_on = Some(page.hover(&query, wait).await?),
        }
        Ok(())
    }

    pub(super) async fn scroll(&mut self, direction: Direction, call: &mut Call) -> Outcome {
        let wait = self.wait(call);
        if !self.page().await?.scroll(None, half_a_view(direction, 1.0), wait).await? {
            call.log.push("already at the end".into());
        }
        Ok(())
    }

    pub(super) async fn swipe(&mut self, swipe: &Swipe, call: &Call) -> Outcome {
        let wait = self.wait(call);
        let from = swipe.from.as_ref().filter(|from| from.screen_point().is_none()).map(|from| self.query(from, call));
        match (swipe.direction, swipe.start.zip(swipe.end)) {
            (_, Some((start, end))) => {
                let mut view = self.view().await?;
                let size = view.size().await?;
                view.drag_between(Point::on(size, start), Point::on(size, end), swipe.duration, wait).await?
            }
            (Some(direction), None) => {
                let page = self.page().await?;
                let over = match from {
                    Some(query) => Some(page.find(&query, Need::One, wait).await?),
                    None => None,
                };
                // A finger that moves up scrolls the page down.
                page.scroll(over.as_ref(), half_a_view(direction, -1.0), wait).await?;
            }
            (None, None) => return Err(StepError::failed("`swipe` needs a direction, or a start and an end").into()),
        }
        Ok(())
    }

    pub(super) async fn scroll_until_visible(&mut self, scroll: &ScrollUntilVisible, call: &Call) -> Outcome {
        let query = self.query(&scroll.target, call);
        let wanted = (f64::from(scroll.visibility_percentage) / 100.0 - 0.01).max(f64::MIN_POSITIVE);
        let started = Instant::now();
        let left = || scroll.timeout.saturating_sub(started.elapsed());
        let page = self.page().await?;
        let mut revealed = None;
        loop {
            page.settle(Settle::Act, left()).await?;
            let best = page.most_in_view(&query).await?;
            if let Some((reference, share)) = best {
                let in_view = share >= wanted;
                // Maestro's flows scroll in the one direction, so an element that is behind them stays unseen.
                let may_jump = share > 0.0 || call.form == Form::Tapstep;
                if revealed != Some(reference) && may_jump && (!in_view || scroll.center_element) {
                    revealed = Some(reference);
                    page.reveal(&Query::by_ref(reference), true, left()).await?;
                    continue;
                }
                if in_view {
                    return Ok(page.expect(&query, true, Duration::ZERO).await?);
                }
            }
            if left().is_zero() {
                let shortfall =
                    best.map_or(Shortfall::None, |_| Shortfall::Blocked("it does not come into view".into()));
                return Err(page.miss(&query, shortfall, scroll.timeout).await.into());
            }
            if !page.scroll(None, half_a_view(scroll.direction, 1.0), left()).await? {
                page.await_change().await?;
            }
        }
    }
}

fn half_a_view(direction: Direction, sign: f64) -> Point {
    let (x, y) = match direction {
        Direction::Up => (0.0, -0.5),
        Direction::Down => (0.0, 0.5),
        Direction::Left => (-0.5, 0.0),
        Direction::Right => (0.5, 0.0),
    };
    Point { x: x * sign, y: y * sign }
}
