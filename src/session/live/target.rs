//! The element that a call names, by a ref or by a selector.

use std::fmt;
use std::time::Duration;

use super::receipt::SETTLE_LIMIT;
use super::{Live, LiveError};
use crate::flow::{Command, Form, Selector, Step};
use crate::page::{Found, Need, PageError, Query, Settle, Shortfall};

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Ref(u64),
    Selector(Box<Selector>),
}

impl Target {
    /// A ref such as `e7`, `text=Save` for a part of the text, or else CSS.
    pub fn parse(text: &str) -> Self {
        match (Self::reference(text), text.strip_prefix("text=")) {
            (Some(reference), _) => Self::Ref(reference),
            (None, Some(words)) => Self::containing(words.trim_matches(['"', '\''])),
            (None, None) => Self::Selector(Selector { css: Some(text.into()), ..Selector::default() }.into()),
        }
    }

    /// `7`, `e7` and `ref=7` are the same.
    pub fn reference(text: &str) -> Option<u64> {
        let text = text.trim().trim_start_matches("ref=").trim_start_matches('@');
        text.strip_prefix('e').unwrap_or(text).parse().ok()
    }

    pub fn containing(text: &str) -> Self {
        Self::Selector(Selector { contains: Some(text.into()), ..Selector::default() }.into())
    }

    pub(super) fn query(&self) -> Query {
        match self {
            Self::Ref(reference) => Query::by_ref(*reference),
            Self::Selector(selector) => Query::new(selector, Form::Tapstep),
        }
    }

    /// Elements that are not shown match too.
    pub(super) fn query_all(&self) -> Query {
        Query { hidden: true, ..self.query() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.query().fmt(formatter)
    }
}

/// The selector of the element that a command works on.
pub fn selector_of(command: &mut Command) -> Option<&mut Selector> {
    use Command::*;
    match command {
        TapOn(tap) | DoubleTapOn(tap) | LongPressOn(tap) => Some(&mut tap.target),
        Hover(target) | Check(target) | Uncheck(target) | AssertVisible(target) | AssertNotVisible(target) => {
            Some(target)
        }
        Focus(target) => Some(target),
        Fill(fill) => Some(&mut fill.target),
        SelectOption(select) => Some(&mut select.target),
        UploadFile(upload) => Some(&mut upload.target),
        CopyText(copy) => Some(&mut copy.target),
        ScrollUntilVisible(scroll) => Some(&mut scroll.target),
        Swipe(swipe) => swipe.from.as_mut(),
        TakeScreenshot(shot) => shot.crop_on.as_mut(),
        AssertScreenshot(shot) => shot.crop_on.as_mut(),
        _ => None,
    }
}

/// `written` is a selector as a flow writes it, or a whole step.
pub fn read_selector(written: &str) -> Result<Selector, LiveError> {
    let own_selector = |step: Step| selector_of(&mut step.command.ready()?.clone()).cloned();
    match Step::parse(written).ok().and_then(own_selector) {
        Some(selector) => Ok(selector),
        None => own_selector(Step::parse(&format!("assertVisible:\n  {}", written.replace('\n', "\n  ")))?)
            .ok_or_else(|| LiveError::failed("write the selector out, with no `${…}`")),
    }
}

impl Live {
    /// The element of a ref, or the one match on the settled page.
    pub async fn only_match(&mut self, target: &Target) -> Result<Found, LiveError> {
        self.view().await?.settle(Settle::Receipt, SETTLE_LIMIT).await?;
        match target {
            Target::Ref(reference) => self.locate(*reference).await,
            Target::Selector(_) => Ok(self.view().await?.find(&target.query(), Need::One, Duration::ZERO).await?),
        }
    }

    /// How a flow would name the target.
    pub async fn selector_for(&mut self, target: &Target) -> Option<Selector> {
        match target {
            Target::Selector(selector) => Some(Selector::clone(selector)),
            Target::Ref(reference) => {
                let found = self.locate(*reference).await.ok()?;
                self.view().await.ok()?.selector_for(&found).await.ok()?
            }
        }
    }

    /// The element of a ref, shown or not. If the page has drawn it anew, that is the one which took its place.
    pub(super) async fn locate(&mut self, reference: u64) -> Result<Found, LiveError> {
        if let Some(found) = self.look_up(reference).await? {
            return Ok(found);
        }
        if self.seen.is_some() {
            let now = self.view().await?.snapshot(None).await?;
            if let Some(successor) = self.seen.as_ref().and_then(|seen| seen.successor(reference, &now)) {
                return self.look_up(successor).await?.ok_or(LiveError::StaleRef(reference));
            }
        }
        Err(LiveError::StaleRef(reference))
    }

    async fn look_up(&mut self, reference: u64) -> Result<Option<Found>, LiveError> {
        let query = Target::Ref(reference).query_all();
        match self.view().await?.find(&query, Need::One, Duration::ZERO).await {
            Err(PageError::Missed(miss)) if miss.shortfall == Shortfall::None => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    /// Refuses a stale ref, which would otherwise only match nothing.
    pub(super) async fn current(&mut self, target: &Target) -> Result<Target, LiveError> {
        match target {
            Target::Ref(reference) => Ok(Target::Ref(self.locate(*reference).await?.reference)),
            Target::Selector(_) => Ok(target.clone()),
        }
    }
}
