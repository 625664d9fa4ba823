//! Looks at the page on which a step missed: which element it meant, and which selector finds that now.

use std::sync::LazyLock;

use regex::Regex;

use super::judge::{self, Certainty, Purpose, Sought, Weighed};
use super::refusal::Refusal;
use super::words::{Likeness, is_made_up};
use crate::flow::{Command, Form, Selector};
use crate::page::snapshot::{Naming, Print, Ranked, Surveyed};
use crate::page::{Page, PageError, Query};
use crate::secrets::Secrets;
use crate::session::live::selector_of;

const MAX_CANDIDATES: usize = 5;
/// How many elements of one name are tried against the selector's anchors.
const MAX_NAMESAKES: usize = 200;

static HAS_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#":has-text\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\)"#).unwrap());
/// The id, class or attribute value that a CSS selector ends in.
static LAST_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?:[#.]|=["']?)([\w-]+)["']?\]?$"#).unwrap());

/// An element, and the selectors that find it alone.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub reference: u64,
    /// Such as `button "Save" $save`.
    pub line: String,
    /// What speaks for it, and against it.
    pub notes: Vec<String>,
    /// The most durable first.
    pub selectors: Vec<Ranked>,
}

#[derive(Clone)]
pub struct Choice {
    pub old: Selector,
    pub new: Selector,
    pub line: String,
    pub reasons: Vec<&'static str>,
    pub is_sure: bool,
    /// The old label, if it has given way to other words.
    pub lost_label: Option<String>,
}

#[derive(Clone)]
pub struct Finding {
    pub candidates: Vec<Candidate>,
    pub choice: Result<Choice, Refusal>,
}

/// The keys that say what an element is, without those that say where or in which state.
pub fn naming_keys(selector: &Selector) -> Selector {
    with_names(&Selector::default(), selector)
}

pub fn with_names(selector: &Selector, names: &Selector) -> Selector {
    let Selector { text, contains, id, test_id, css, role, name, .. } = names.clone();
    Selector { text, contains, id, test_id, css, role, name, ..selector.clone() }
}

/// The other elements by which a selector finds its own.
pub fn anchors_of(selector: &Selector) -> impl Iterator<Item = &Selector> {
    let Selector { above, below, left_of, right_of, child_of, contains_child, contains_descendants, .. } = selector;
    let related = [above, below, left_of, right_of, child_of, contains_child].into_iter().flatten();
    related.map(|anchor| &**anchor).chain(contains_descendants.iter().flatten())
}

impl<'a> Sought<'a> {
    pub fn new(selector: &'a Selector, purpose: Purpose, was: Option<&'a Print>) -> Self {
        let css = selector.css.as_deref().unwrap_or_default().trim();
        let own_text = HAS_TEXT.captures_iter(css).find(|found| css.ends_with(&found[0]));
        let own_text = own_text.and_then(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()));
        let label =
            [&selector.text, &selector.name, &selector.contains, &own_text].into_iter().flatten().next().cloned();
        let in_css = LAST_NAME.captures(css).map(|found| found[1].to_owned());
        let handle = selector.test_id.clone().or(selector.id.clone()).or(in_css);
        Self { selector, purpose, label, handle, was }
    }
}

/// The selector that a command needs a match for, and what for.
pub fn target_of(command: &Command, was: Option<&Print>) -> Option<(Selector, Purpose)> {
    let purpose = match command {
        Command::AssertNotVisible(_) => return None,
        Command::ExtendedWaitUntil(until) => return Some((until.visible.clone()?, Purpose::Read)),
        Command::TapOn(_)
        | Command::DoubleTapOn(_)
        | Command::LongPressOn(_)
        | Command::Hover(_)
        | Command::Fill(_)
        | Command::Focus(_)
        | Command::Swipe(_) => Purpose::Point,
        Command::ScrollUntilVisible(_) if was.is_some_and(|was| was.control) => Purpose::Point,
        Command::Check(_) | Command::Uncheck(_) => Purpose::Toggle,
        Command::SelectOption(_) => Purpose::Choose,
        Command::UploadFile(_) => Purpose::Upload,
        _ => Purpose::Read,
    };
    Some((selector_of(&mut command.clone())?.clone(), purpose))
}

pub struct Examination<'a> {
    pub page: &'a mut Page,
    pub sought: Sought<'a>,
    pub form: Form,
    pub secrets: &'a Secrets,
}

impl Examination<'_> {
    pub async fn run(mut self) -> Result<Finding, PageError> {
        let named = Query { hidden: true, ..Query::new(&naming_keys(self.sought.selector), self.form) };
        let mut elements = self.page.survey(&named, self.sought.was.map(|was| was.tag.as_str())).await?;
        // The record has them hidden too.
        elements.iter_mut().for_each(|element| self.secrets.redact_in_place(&mut element.print.name));
        let mut ranked = judge::rank(&self.sought, &elements);
        if self.sought.was.is_none() {
            self.narrow_by_anchors(&mut ranked).await?;
        }
        let mut candidates = Vec::new();
        for weighed in ranked.iter().take(MAX_CANDIDATES) {
            let Naming { line, selectors, .. } = self.page.naming(&weighed.element.spot, self.form, None).await?;
            let doubts = weighed.objection.map(|objection| format!("but it {objection}"));
            let hidden = (!weighed.element.shown).then(|| "but it is hidden".into());
            let notes = weighed.reasons.iter().map(|reason| reason.to_string()).chain(doubts).chain(hidden).collect();
            candidates.push(Candidate { reference: weighed.element.spot.reference, line, notes, selectors });
        }
        let choice = match self.first_refusal(&elements).map_or_else(|| judge::choose(&self.sought, &ranked), Err) {
            Ok(chosen) => self.name(chosen).await?,
            Err(refusal) => Err(refusal),
        };
        Ok(Finding { candidates, choice })
    }

    /// What rules out a fix before any element is weighed.
    fn first_refusal(&self, elements: &[Surveyed]) -> Option<Refusal> {
        let Sought { selector, purpose, was, .. } = &self.sought;
        if selector.locator.is_some() {
            return Some(Refusal::Locator);
        }
        if *purpose == Purpose::Read {
            let handle = self.sought.handle.as_ref();
            let is_there = |one: &Surveyed| [&one.print.id, &one.print.test_id].iter().any(|own| Some(*own) == handle);
            let is_by_id = selector.id.is_some() || selector.test_id.is_some();
            let is_in_css = was.is_some_and(|was| [&was.id, &was.test_id].iter().any(|own| Some(*own) == handle));
            return (!(is_by_id || is_in_css) || elements.iter().any(is_there)).then_some(Refusal::Expectation);
        }
        let named: Vec<_> = elements.iter().filter(|element| element.named && was.is_none()).collect();
        match named.iter().filter(|element| element.shown).count() {
            0 => (!named.is_empty()).then_some(Refusal::Hidden),
            1 => Some(Refusal::NoSelector),
            _ => Some(Refusal::Close),
        }
    }

    /// Of several with the best name, keeps those that the selector's other keys lead to.
    async fn narrow_by_anchors(&mut self, ranked: &mut Vec<Weighed<'_>>) -> Result<(), PageError> {
        let level = ranked.iter().take_while(|weighed| weighed.score == ranked[0].score).count();
        if !(2..=MAX_NAMESAKES).contains(&level) || naming_keys(self.sought.selector) == *self.sought.selector {
            return Ok(());
        }
        for index in 0..level {
            let element = ranked[index].element;
            if self.first_to_find(element, self.renamings(element, &[])).await?.is_some() {
                ranked.swap(0, index);
                ranked.drain(1..level);
                break;
            }
        }
        Ok(())
    }

    async fn name(&mut self, chosen: &Weighed<'_>) -> Result<Result<Choice, Refusal>, PageError> {
        let (old, element) = (self.sought.selector, chosen.element);
        let Naming { line, selectors, css_repairs, lost_state } =
            self.page.naming(&element.spot, self.form, old.css.as_deref()).await?;
        if let Some(lost) = lost_state.map(|state| format!("`{state}`")).or(self.lost_anchor().await?) {
            return Ok(Err(Refusal::LostAnchor(lost)));
        }
        let mut options = self.renamings(element, &css_repairs);
        // `of` checks a count, and an assertion must go on checking all that it did.
        let may_drop_anchors = self.sought.was.is_some() || naming_keys(old) == *old;
        if may_drop_anchors && old.of.is_none() && self.sought.purpose != Purpose::Read {
            let Selector { value, enabled, checked, focused, selected, point, .. } = old.clone();
            options.extend(selectors.into_iter().map(|ranked| Selector {
                value: value.clone(),
                enabled,
                checked,
                focused,
                selected,
                point,
                ..ranked.selector
            }));
        }
        let new = self.first_to_find(element, options).await?;
        Ok(new.ok_or(Refusal::NoSelector).map(|new| Choice {
            old: old.clone(),
            new,
            line,
            reasons: chosen.reasons.clone(),
            is_sure: chosen.certainty == Certainty::Sure,
            lost_label: self.sought.label.clone().filter(|_| chosen.label < Likeness::Same),
        }))
    }

    /// A text that the selector finds its element by, such as that of a row, and that has left the page.
    async fn lost_anchor(&mut self) -> Result<Option<String>, PageError> {
        let selector = self.sought.selector;
        let has_label = |anchor: &&Selector| Sought::new(anchor, Purpose::Read, None).label.is_some();
        let mut anchors: Vec<_> = anchors_of(selector).filter(has_label).cloned().collect();
        let css = selector.css.as_deref().unwrap_or_default().trim();
        let outer_texts = HAS_TEXT.find_iter(css).filter(|found| found.end() < css.len());
        anchors.extend(outer_texts.map(|found| Selector { css: Some(found.as_str().into()), ..Selector::default() }));
        for anchor in anchors {
            if self.page.matches(&Query::new(&anchor, self.form), 0).await?.count == 0 {
                return Ok(Some(format!("`{anchor}`")));
            }
        }
        Ok(None)
    }

    /// The old selector with what the element is called now, the smallest changes first.
    fn renamings(&self, element: &Surveyed, css_repairs: &[String]) -> Vec<Selector> {
        let (Sought { selector: old, purpose, label, was, .. }, now) = (&self.sought, &element.print);
        let mut texts: Vec<_> = [&now.name].into_iter().chain(&element.texts).cloned().collect();
        let label = label.as_deref().unwrap_or_default();
        let nearness = |text: &String| {
            let shared = text.split(' ').filter(|word| label.split(' ').any(|own| own == *word)).count();
            shared as f64 + strsim::sorensen_dice(label, text)
        };
        texts.sort_by(|a, b| nearness(b).total_cmp(&nearness(a)));
        let own_id = Some(now.id.clone()).filter(|id| !is_made_up(id));
        let ids = own_id.into_iter().chain((self.form == Form::Maestro).then(|| now.test_id.clone())).collect();
        let css = old.css.as_deref().unwrap_or_default();
        let handles = was.iter().flat_map(|was| [(&was.id, &now.id), (&was.test_id, &now.test_id)]);
        let rehandled = handles
            .filter(|(was, now)| Some(*was) == self.sought.handle.as_ref() && !now.is_empty() && !is_made_up(now))
            .filter_map(|(was, now)| {
                css.rsplit_once(was.as_str()).map(|(before, after)| [before, now, after].concat())
            });

        type Key = fn(&mut Selector) -> &mut Option<String>;
        let mut keys: Vec<(Key, Vec<String>)> = vec![
            (|selector| &mut selector.id, ids),
            (|selector| &mut selector.test_id, vec![now.test_id.clone()]),
            (|selector| &mut selector.css, rehandled.collect()),
        ];
        if *purpose != Purpose::Read {
            keys[2].1.extend_from_slice(css_repairs);
            keys.push((|selector| &mut selector.text, texts.clone()));
            keys.push((|selector| &mut selector.contains, texts));
            keys.push((|selector| &mut selector.name, vec![now.name.clone()]));
            keys.push((|selector| &mut selector.role, vec![now.role.clone()]));
        }
        let (mut options, mut all_new) = (Vec::new(), Selector::clone(old));
        for (key, values) in keys {
            for value in values.into_iter().filter(|value| !value.is_empty()) {
                let mut option = Selector::clone(old);
                let Some(own) = key(&mut option) else { break };
                let is_first = key(&mut all_new).as_ref() == Some(own);
                *own = value.clone();
                if is_first {
                    *key(&mut all_new) = Some(value);
                }
                options.push(option);
            }
        }
        options.push(all_new);
        options
    }

    /// The first selector that matches the element alone, and spells out no secret.
    async fn first_to_find(
        &mut self,
        element: &Surveyed,
        options: Vec<Selector>,
    ) -> Result<Option<Selector>, PageError> {
        let has_secret = |selector: &Selector| {
            let written = naming_keys(selector).to_string();
            self.secrets.redact(&written) != written
        };
        let options: Vec<_> =
            options.into_iter().filter(|one| one != self.sought.selector && !has_secret(one)).collect();
        for selector in options {
            let query = Query { hidden: !element.shown, ..Query::new(&selector, self.form) };
            if self.page.pinpoints(&query, &element.spot).await? {
                return Ok(Some(selector));
            }
        }
        Ok(None)
    }
}
