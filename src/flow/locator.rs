//! Playwright's way to name and check elements, so that an imported test keeps its meaning.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::Selector;
use crate::config::yaml::record::{Check, record};
use crate::config::yaml::shape::{Count, OneOrList, Range, Several, Shape};
use crate::config::yaml::word::choice;
use crate::config::yaml::{Node, Reader};

/// Each part searches inside, or narrows, what the one before it found.
pub type Locator = Vec<LocatorPart>;
/// The shape of [`Locator`].
pub type LocatorShape = Several<OneOrList<LocatorPart>>;

choice! {
    pub enum ElementState {
        "visible" => Visible,
        "attached" => Attached,
        "enabled" => Enabled,
        "editable" => Editable,
        "checked" => Checked,
        "focused" => Focused,
        "empty" => Empty,
        "inViewport" => InViewport,
    }
}

choice! {
    pub enum Property {
        "text" => Text,
        "innerText" => InnerText,
        "value" => Value,
        "class" => Class,
        "name" => Name,
        "attribute" => Attribute,
        "style" => Style,
        "count" => Count,
        "title" => Title,
        "url" => Url,
    }
}

record! {
    /// Has exactly one of `text` and `regex`.
    #[derive(Serialize)]
    pub struct Pattern("text") as "pattern" where Self::check {
        "text" text: Option<String>,
        /// A regular expression of JavaScript, searched for.
        "regex" regex: Option<String>,
        /// Those of `regex`, such as `i`.
        "flags" flags: Option<String>,
    }

    /// At most one search, and then the keys that narrow, in this order.
    #[derive(Default, Serialize)]
    #[serde(rename_all = "camelCase")]
    pub struct LocatorPart("css") as "locatorPart" where Self::check {
        "css" css: Option<String>,
        "xpath" xpath: Option<String>,
        "testId" test_id: Option<Pattern>,
        "role" role: Option<String>,
        /// A part of the text, in any case.
        "text" text: Option<Pattern>,
        /// The whole of one of the element's own text nodes.
        "ownText" own_text: Option<String>,
        "label" label: Option<Pattern>,
        "placeholder" placeholder: Option<Pattern>,
        "alt" alt: Option<Pattern>,
        "title" title: Option<Pattern>,
        /// With `role`: a part of the accessible name, in any case.
        "name" name: Option<Pattern>,
        /// The search's text or name must be whole, and case matters.
        "exact" exact: bool,
        "level" level: Option<u32> as Option<Count>,
        "checked" checked: Option<bool>,
        "disabled" disabled: Option<bool>,
        "expanded" expanded: Option<bool>,
        "pressed" pressed: Option<bool>,
        "selected" selected: Option<bool>,
        /// With `role`: also what is hidden from assistive technology.
        "includeHidden" include_hidden: bool,
        "hasText" has_text: Option<Pattern>,
        "hasNotText" has_not_text: Option<Pattern>,
        "has" has: Option<Locator> as Option<LocatorShape>,
        "hasNot" has_not: Option<Locator> as Option<LocatorShape>,
        "visible" visible: Option<bool>,
        "and" and: Option<Locator> as Option<LocatorShape>,
        "or" or: Option<Locator> as Option<LocatorShape>,
        /// Which match in the document's order, from 0. -1 is the last.
        "nth" nth: Option<i32> as Option<Range<-1, 1_000_000>>,
        /// The match is a frame, and the next part searches inside it.
        "frame" frame: bool,
    }

    /// Has `is`, or `its` with what is expected of it, or `script`.
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    pub struct AssertThat where Self::check {
        "locator" locator: Option<Locator> as Option<LocatorShape>,
        "is" is: Option<ElementState>,
        "its" its: Option<Property>,
        /// Which attribute or style.
        "named" named: Option<String>,
        /// A list has an item for each match.
        "equals" equals: Option<Expected>,
        /// A list names matches in order, and may leave some out.
        "contains" contains: Option<Expected>,
        "ignoreCase" ignore_case: bool,
        /// An expression that must come true in the page.
        "script" script: Option<String>,
        "not" not: bool,
    }

    pub struct Fill {
        ..target: Selector,
        /// The field's new value.
        "with" with: String,
    }

    pub struct Wait("ms") {
        "ms" ms: Duration,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Expected {
    One(Pattern),
    Each(Vec<Pattern>),
}

impl Shape for Expected {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        match node.items() {
            Some(_) => Vec::<Pattern>::read(node, reader).map(Self::Each),
            None => Pattern::read(node, reader).map(Self::One),
        }
    }

    fn write(value: &Self) -> Node {
        match value {
            Self::One(pattern) => Pattern::write(pattern),
            Self::Each(patterns) => Vec::<Pattern>::write(patterns),
        }
    }

    fn schema() -> Json {
        json!({ "anyOf": [Pattern::schema(), Vec::<Pattern>::schema()] })
    }
}

impl Pattern {
    fn check(&mut self, _: &mut Reader) -> Check {
        match (&self.text, &self.regex, &self.flags) {
            (Some(_), None, None) | (None, Some(_), _) => Ok(()),
            _ => Err("needs either text, or `regex` with optional `flags`"),
        }
    }
}

impl LocatorPart {
    fn check(&mut self, _: &mut Reader) -> Check {
        let by_string = [&self.css, &self.xpath, &self.role, &self.own_text].into_iter().flatten();
        let by_pattern = [&self.test_id, &self.text, &self.label, &self.placeholder, &self.alt, &self.title];
        let states = [self.checked, self.disabled, self.expanded, self.pressed, self.selected];
        let needs_role =
            self.name.is_some() || self.level.is_some() || self.include_hidden || states.iter().any(Option::is_some);
        if *self == Self::default() {
            Err("has an empty part")
        } else if by_string.count() + by_pattern.into_iter().flatten().count() > 1 {
            Err("has two searches in one part; make it a list, or join them with `and`")
        } else if needs_role && self.role.is_none() {
            Err("has a name, level or state, which needs `role`")
        } else {
            Ok(())
        }
    }
}

impl AssertThat {
    fn check(&mut self, _: &mut Reader) -> Check {
        let expected = [&self.equals, &self.contains].into_iter().flatten().count();
        let is_of_page = self.script.is_some() || matches!(self.its, Some(Property::Title | Property::Url));
        if [self.is.is_some(), self.its.is_some(), self.script.is_some()].into_iter().filter(|has| *has).count() != 1 {
            Err("needs one of `is`, `its` and `script`")
        } else if self.locator.is_some() == is_of_page {
            Err("needs a `locator`, except for `script` and the page's `title` and `url`, which take none")
        } else if self.named.is_some() != matches!(self.its, Some(Property::Attribute | Property::Style)) {
            Err("takes `named` with an attribute or a style, and needs it there")
        } else if expected != usize::from(self.its.is_some()) && (expected, self.its) != (0, Some(Property::Attribute))
        {
            Err("takes either `equals` or `contains` with `its`, and needs one there")
        } else {
            Ok(())
        }
    }
}
