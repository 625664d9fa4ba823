//! The calls that read the page.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::receipt::{SETTLE_LIMIT, tabs_line};
use super::{Live, LiveError, Target, read_selector};
use crate::ai::Veil;
use crate::flow::Form;
use crate::page::{Listed, Need, PageError, Query, Quoted, ReadMode, RefStyle, Settle, Shortfall, Snapshot};
use crate::secrets::Secrets;
use crate::session::screen::Framing;

/// About 8,000 tokens of a table, which is well below what clients accept in one reply.
const PAGE_BYTES: usize = 24_000;
const MAX_MATCHES: usize = 20;
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    Regions,
}

/// One page of a long text, counted from 1, with a last line that says what is left. Redact the text first.
pub fn page_of(text: &str, number: usize, narrowing: &str) -> Result<String, LiveError> {
    let (mut pages, mut rest) = (Vec::new(), text);
    while rest.len() > PAGE_BYTES {
        let limit = rest.floor_char_boundary(PAGE_BYTES);
        let (page, after) = rest.split_at(rest[..limit].rfind('\n').filter(|end| *end > limit / 2).unwrap_or(limit));
        pages.push(page);
        rest = after.strip_prefix('\n').unwrap_or(after);
    }
    pages.push(rest);
    let count = pages.len();
    let page = pages
        .get(number.wrapping_sub(1))
        .ok_or_else(|| LiveError::failed(format!("there is no page {number}; the last is {count}")))?;
    let lines_left: usize = pages[number..].iter().map(|page| page.lines().count()).sum();
    Ok(match number {
        _ if count == 1 => text.into(),
        _ if number == count => format!("{page}\n[page {number} of {count}, the last]"),
        _ => format!(
            "{page}\n[page {number} of {count}: {lines_left} more lines left out; ask for page {}, or {narrowing}]",
            number + 1
        ),
    })
}

impl Live {
    pub async fn snapshot(
        &mut self,
        detail: Detail,
        scope: Option<&Target>,
        number: usize,
        style: RefStyle,
    ) -> Result<String, LiveError> {
        if let Some(dialog) = self.view().await?.dialog() {
            return Ok(format!("page unsettled: {}", LiveError::Dialog(dialog)));
        }
        let (snapshot, heading) = self.capture(scope).await?;
        let lines = if detail == Detail::Full { snapshot.lines(style) } else { snapshot.regions(style) };
        if scope.is_none() {
            self.seen = Some(snapshot);
        }
        let body = page_of(&self.session.options.secrets.redact(&lines.join("\n")), number, "give a container's ref")?;
        Ok(format!("{heading}\n{}", if body.is_empty() { "(nothing is shown)" } else { &body }))
    }

    /// A device's screen with the platform's own classes, and the centre of each element.
    pub async fn source(&mut self, number: usize) -> Result<String, LiveError> {
        let (snapshot, heading) = self.capture(None).await?;
        self.seen = Some(snapshot);
        let lines = self.session.screen.device().await?.source().await?.lines(RefStyle::Named);
        let body = page_of(&self.session.options.secrets.redact(&lines.join("\n")), number, "use `resolve`")?;
        Ok(format!("{heading}\n{body}"))
    }

    /// The snapshot of the settled page, and its header.
    async fn capture(&mut self, scope: Option<&Target>) -> Result<(Snapshot, String), LiveError> {
        loop {
            let pending = self.view().await?.settle(Settle::Receipt, SETTLE_LIMIT).await?;
            let scope = match scope {
                Some(Target::Ref(reference)) => Some(self.locate(*reference).await?),
                Some(target) => Some(self.view().await?.find(&target.query(), Need::One, Duration::ZERO).await?),
                None => None,
            };
            let mut page = self.view().await?;
            let snapshot = match page.snapshot(scope.as_ref()).await {
                Err(PageError::Navigated) if pending.is_none() => continue,
                snapshot => snapshot?,
            };
            let state = pending.map_or("settled".into(), |work| format!("unsettled: waiting for {work}"));
            let tabs = page.page().filter(|page| page.tabs().len() > 1).map(|page| format!("\n{}", tabs_line(page)));
            let tabs = tabs.unwrap_or_default();
            let heading = format!("{} {state}{tabs}", snapshot.heading());
            return Ok((snapshot, heading));
        }
    }

    /// The lines that have come and gone since the last snapshot or diff.
    pub async fn diff(&mut self) -> Result<String, LiveError> {
        let Some(before) = self.seen.as_ref().map(|seen| seen.lines(RefStyle::Short)) else {
            return Err(LiveError::failed("there is no snapshot to compare with; call `snapshot` first"));
        };
        let (snapshot, heading) = self.capture(None).await?;
        let after = self.seen.insert(snapshot).lines(RefStyle::Short);
        let [before, after] = [&before, &after].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
        let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&before, &after);
        let changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
        let lines: Vec<_> = changes.map(|change| format!("{} {}", change.tag(), change.value())).collect();
        let text = if lines.is_empty() { "no change".into() } else { lines.join("\n") };
        let text = self.session.options.secrets.redact(&text);
        let end = if text.len() > PAGE_BYTES {
            text[..text.floor_char_boundary(PAGE_BYTES)].rfind('\n').unwrap_or(0)
        } else {
            text.len()
        };
        let rest = if end < text.len() { "\n[more has changed than fits here; take a snapshot]" } else { "" };
        Ok(format!("{heading}\n{}{rest}", &text[..end]))
    }

    /// What a selector matches. `written` is a selector as a flow writes it, or a whole step.
    pub async fn resolve(&mut self, written: &str) -> Result<String, LiveError> {
        let query = Query::new(&read_selector(written)?, Form::Tapstep);
        let mut page = self.view().await?;
        page.settle(Settle::Receipt, SETTLE_LIMIT).await?;
        let matches = page.matches(&query, MAX_MATCHES).await?;
        let verdict = match matches.count {
            0 => match page.miss(&query, Shortfall::None, Duration::ZERO).await {
                PageError::Missed(miss) => return Ok(LiveError::Missed(miss).to_string()),
                error => return Err(error.into()),
            },
            1 => format!("one {query}: 1"),
            count => format!("ambiguous {query}: {count}"),
        };
        Ok(matches.lines.iter().fold(verdict, |text, line| format!("{text}\n  {line}")))
    }

    /// The content of each match, or of the whole page. It waits a little for a match, and none is an error.
    pub async fn read(&mut self, target: Option<&Target>, mode: ReadMode) -> Result<Vec<String>, LiveError> {
        let query = match target {
            Some(target) if mode == ReadMode::Html => Some(self.current(target).await?.query_all()),
            Some(target) => Some(self.current(target).await?.query()),
            None => None,
        };
        let mut page = self.view().await?;
        if mode != ReadMode::Text && page.page().is_none() {
            return Err(LiveError::failed("a device has no markup; read its text, or take a snapshot"));
        }
        page.settle(Settle::Receipt, SETTLE_LIMIT).await?;
        let mut contents = page.read(query.as_ref(), mode).await?;
        if let Some(query) = query.filter(|query| contents.is_empty() && query.selector.css.as_deref() != Some("body"))
        {
            page.expect(&query, true, Duration::from_secs(1)).await?;
            contents = page.read(Some(&query), mode).await?;
        }
        if mode == ReadMode::Html {
            let passwords = self.passwords().await;
            contents.iter_mut().for_each(|html| passwords.redact_in_place(html));
        }
        Ok(contents)
    }

    /// Every match, shown or not.
    pub async fn find_all(&mut self, target: &Target) -> Result<Vec<Listed>, LiveError> {
        let page = self.page().await?;
        page.settle(Settle::Receipt, SETTLE_LIMIT).await?;
        Ok(page.find_all(&target.query_all()).await?)
    }

    pub async fn evaluate(&mut self, script: &str) -> Result<Value, LiveError> {
        let page = self.page().await?;
        page.settle(Settle::Act, SETTLE_LIMIT).await?;
        let mut value = match page.run_script(script).await {
            Err(PageError::Navigated) => return Ok("the page navigated away before the script gave a value".into()),
            Err(PageError::Dialog(dialog)) => {
                return Ok(format!("dialog opened {} {}", dialog.kind, Quoted(&dialog.message)).into());
            }
            value => value?,
        };
        if matches!(value, Value::String(_) | Value::Array(_) | Value::Object(_)) {
            let passwords = self.passwords().await;
            each_string(&mut value, &mut |text| passwords.redact_in_place(text));
        }
        Ok(value)
    }

    /// A field may hold a password that nobody declared or typed.
    async fn passwords(&mut self) -> Secrets {
        let secrets = Secrets::default();
        if let Ok(page) = self.page().await {
            page.passwords().await.iter().flatten().for_each(|password| secrets.add(password));
        }
        secrets
    }

    /// A PNG of the viewport, the whole page or one element.
    pub async fn screenshot(&mut self, target: Option<&Target>, whole: bool) -> Result<Vec<u8>, LiveError> {
        let mut view = self.view().await?;
        if let Some(dialog) = view.dialog() {
            return Err(LiveError::Dialog(dialog));
        }
        let query = match target {
            Some(target) => Some(self.current(target).await?.query()),
            None if whole && let Some(page) = view.page() => {
                page.settle(Settle::Receipt, SETTLE_LIMIT).await?;
                return Ok(page.screenshot_whole().await?);
            }
            None => None,
        };
        Ok(self.session.screen.picture(query.as_ref(), SETTLE_LIMIT).await?)
    }

    /// Like [`Self::screenshot`], without what `veil` hides.
    pub async fn veiled_screenshot(
        &mut self,
        veil: &Veil,
        target: Option<&Target>,
        whole: bool,
    ) -> Result<Vec<u8>, LiveError> {
        let framing = match target {
            Some(target) => Framing::Element(self.current(target).await?.query().into(), SETTLE_LIMIT),
            None if whole => Framing::Whole,
            None => Framing::Viewport,
        };
        self.view().await?;
        let picture = self.session.screen.veiled_picture(veil, framing).await?;
        picture.map_err(|why| LiveError::failed(format!("masking is on, and {why}; take a snapshot instead")))
    }

    /// Forgets the requests and console lines so far.
    pub async fn start_capture(&mut self) -> Result<(), LiveError> {
        self.captured_from = self.page().await?.mark();
        Ok(())
    }

    pub async fn console(&mut self) -> Result<Vec<String>, LiveError> {
        let lines = self.page().await?.console();
        Ok(lines.iter().filter(|line| line.serial > self.captured_from).map(ToString::to_string).collect())
    }

    pub async fn network(&mut self) -> Result<Vec<String>, LiveError> {
        let requests = self.page().await?.requests();
        Ok(requests.iter().filter(|request| request.serial > self.captured_from).map(ToString::to_string).collect())
    }
}

/// Secrets are hidden in JSON string by string, since in its text one could match a key or the syntax.
pub fn each_string(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, change)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_of_a_long_text_lose_nothing() {
        for text in ["строка\n".repeat(9000) + "end", "ё".repeat(40_000)] {
            let pages: Vec<_> = (1..).map_while(|number| page_of(&text, number, "narrow it").ok()).collect();
            assert!(pages.len() > 2 && pages.iter().all(|page| page.len() < PAGE_BYTES + 200));
            let joined: String = pages.iter().map(|page| page.rsplit_once("\n[page ").unwrap().0).collect();
            assert_eq!(joined.replace('\n', ""), text.replace('\n', ""));
        }
    }
}
