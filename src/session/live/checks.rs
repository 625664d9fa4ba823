//! Waiting for the page to be some way. Whatever a flow has a command for runs as that command.

use std::time::{Duration, Instant};

use regex::Regex;

use super::{Live, LiveError, Target};
use crate::flow::{AssertUrl, Command, Late, Selector, Step};
use crate::page::{Need, PageError, Quoted, ReadMode, Settle};
use crate::session::StepError;

/// How much of the page's text a failed check quotes.
const MAX_QUOTED_BYTES: usize = 300;

/// `None` for a target means the whole page.
#[derive(Clone, Debug)]
pub enum Check {
    Visible(Target),
    Hidden(Target),
    /// Neither text like this is shown nor, if it reads as CSS, an element that it matches.
    Gone(String),
    /// In the page, shown or not.
    Attached(Target),
    Count(Target, usize),
    TextContains(Option<Target>, String),
    TextMatches(Option<Target>, Regex),
    TextAbsent(Option<Target>, String),
    UrlContains(String),
    TitleContains(String),
    Value(Target, String),
    /// With no value, the attribute has only to be there.
    Attribute(Target, String, Option<String>),
    Checked(Target, bool),
    Enabled(Target, bool),
}

/// What one look found.
struct Finding {
    holds: bool,
    expected: String,
    actual: String,
}

impl Live {
    /// Waits as long as a flow would, unless there is a `timeout`.
    pub async fn check(&mut self, check: &Check, timeout: Option<Duration>) -> Result<(), LiveError> {
        let wait = timeout.unwrap_or(self.flow_wait());
        if let Some(dialog) = self.view().await?.dialog() {
            return Err(LiveError::Dialog(dialog));
        }
        let (command, target): (fn(Selector) -> Command, _) = match check {
            Check::Visible(target) => (Command::AssertVisible, self.current(target).await?),
            Check::Hidden(target) => match self.current(target).await {
                Err(LiveError::StaleRef(_)) if self.has_shown(target) => return Ok(()),
                current => (Command::AssertNotVisible, current?),
            },
            Check::Gone(written) => {
                let target = Target::parse(written);
                let is_selector = self.view().await?.matches(&target.query(), 0).await.is_ok();
                if is_selector {
                    Box::pin(self.check(&Check::Hidden(target), timeout)).await?;
                }
                (Command::AssertNotVisible, Target::containing(written))
            }
            Check::UrlContains(part) => {
                let url = AssertUrl { equals: None, contains: Some(part.clone()), matches: None };
                return self.run_check(Command::AssertUrl(url), None, wait).await;
            }
            Check::Attached(target) => return Ok(self.view().await?.expect(&target.query_all(), true, wait).await?),
            _ => return self.poll(check, wait).await,
        };
        let query = target.query();
        self.run_check(command(query.selector), query.reference, wait).await
    }

    /// A mistyped ref must not pass for an element that has gone.
    fn has_shown(&self, target: &Target) -> bool {
        matches!((target, &self.seen), (Target::Ref(reference), Some(seen)) if seen.has(*reference))
    }

    async fn run_check(&mut self, command: Command, reference: Option<u64>, wait: Duration) -> Result<(), LiveError> {
        let mut step = Step::from(command);
        step.timeout = Some(Late::Ready(wait));
        self.run_step(&step, reference).await.map(drop)
    }

    async fn poll(&mut self, check: &Check, wait: Duration) -> Result<(), LiveError> {
        let deadline = Instant::now() + wait;
        // A page that has yet to react has few elements and little text, and its old state.
        let is_positive = matches!(check, Check::TextContains(..) | Check::TextMatches(..) | Check::TitleContains(_));
        let level = if is_positive { Settle::Act } else { Settle::Full };
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let pending = self.view().await?.settle(level, left).await?;
            let finding = match self.look_for(check, left).await {
                Err(LiveError::Step(StepError::Failed(_)))
                    if !left.is_zero() && !self.view().await?.is_showing_a_page() =>
                {
                    continue;
                }
                finding => finding?,
            };
            if finding.holds && (pending.is_none() || self.view().await?.is_showing_a_page()) {
                return self.refuse_if_in_doubt(check).await;
            }
            if left.is_zero() {
                self.refuse_if_in_doubt(check).await?;
                let message = format!("expected {}, but found {}", finding.expected, finding.actual);
                return Err(self.view().await?.doubt_or(message).await.into());
            }
            self.view().await?.await_change().await?;
        }
    }

    /// Reading text asks the engine nothing of its gaps, as looking for it does.
    async fn refuse_if_in_doubt(&mut self, check: &Check) -> Result<(), LiveError> {
        let (Check::TextContains(_, text) | Check::TextAbsent(_, text)) = check else { return Ok(()) };
        match self.view().await?.expect(&Target::containing(text).query(), true, Duration::ZERO).await {
            Err(doubt @ PageError::Undecided { .. }) => Err(doubt.into()),
            _ => Ok(()),
        }
    }

    async fn look_for(&mut self, check: &Check, left: Duration) -> Result<Finding, LiveError> {
        let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (holds, expected, actual) = match check {
            Check::TextContains(within, _) | Check::TextAbsent(within, _) | Check::TextMatches(within, _) => {
                let query = match within {
                    Some(target) => Some(self.current(target).await?.query()),
                    None => None,
                };
                let texts = self.view().await?.read(query.as_ref(), ReadMode::Text).await?;
                let has = |part: &str| texts.iter().any(|text| plain(text).contains(&plain(part)));
                let (holds, expected) = match check {
                    Check::TextMatches(_, pattern) => (
                        texts.iter().any(|text| pattern.is_match(text) || pattern.is_match(&plain(text))),
                        format!("text that matches /{pattern}/"),
                    ),
                    Check::TextAbsent(_, part) => (!has(part), format!("no text {}", Quoted(part))),
                    Check::TextContains(_, part) => (has(part), format!("the text {}", Quoted(part))),
                    _ => unreachable!("the arm above names these three"),
                };
                (
                    holds,
                    expected,
                    if texts.is_empty() { "no such element".into() } else { self.quoted(&plain(&texts.join(" "))) },
                )
            }
            Check::TitleContains(part) => {
                let title = self.page().await?.place().await?.title;
                (title.contains(part), format!("a title with {}", Quoted(part)), self.quoted(&title))
            }
            Check::Count(target, count) => {
                let found = self.view().await?.matches(&target.query_all(), 0).await?.count;
                (found == *count, format!("{count} of {target}"), found.to_string())
            }
            Check::Value(target, _)
            | Check::Attribute(target, ..)
            | Check::Checked(target, _)
            | Check::Enabled(target, _) => {
                return self.look_at(target, check, left).await;
            }
            Check::Visible(_) | Check::Hidden(_) | Check::Gone(_) | Check::Attached(_) | Check::UrlContains(_) => {
                unreachable!("these are steps")
            }
        };
        Ok(Finding { holds, expected, actual })
    }

    async fn look_at(&mut self, target: &Target, check: &Check, left: Duration) -> Result<Finding, LiveError> {
        let query = self.current(target).await?.query_all();
        let mut page = self.view().await?;
        let found = page.find(&query, Need::One, left).await?;
        let attribute = if let Check::Attribute(_, name, _) = check { Some(name.as_str()) } else { None };
        let facts = page.facts(&found, attribute).await?;
        let shown = |value: Option<&String>, none: &str| match value {
            Some(_) if facts.password => "a password field with another".into(),
            Some(value) => self.quoted(value),
            None => none.to_owned(),
        };
        let state = |on: bool, words: [&str; 2]| words[usize::from(on)].to_owned();
        let (holds, expected, actual) = match check {
            Check::Value(_, value) => (
                facts.values.contains(value),
                format!("with the value {}", Quoted(value)),
                shown(facts.values.first(), "no field"),
            ),
            Check::Attribute(_, name, value) => (
                facts.attribute.as_ref().is_some_and(|own| value.as_ref().is_none_or(|value| value == own)),
                format!("with {name}{}", value.as_ref().map(|value| format!("={}", Quoted(value))).unwrap_or_default()),
                shown(facts.attribute.as_ref(), "no such attribute"),
            ),
            Check::Checked(_, wanted) => {
                let words = ["unchecked", "checked"];
                let actual =
                    found.checked.map_or("nothing that can be checked".into(), |on| format!("it {}", state(on, words)));
                (found.checked == Some(*wanted), state(*wanted, words), actual)
            }
            Check::Enabled(_, wanted) => {
                let words = ["disabled", "enabled"];
                (facts.enabled == *wanted, state(*wanted, words), format!("it {}", state(facts.enabled, words)))
            }
            _ => unreachable!("the other checks look at no one element"),
        };
        Ok(Finding { holds, expected: format!("{} {expected}", found.line), actual })
    }

    fn quoted(&self, text: &str) -> String {
        let text = self.session.options.secrets.redact(text);
        let start = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)];
        format!("{}{}", Quoted(start), if start.len() < text.len() { "…" } else { "" })
    }
}
