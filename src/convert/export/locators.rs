//! Selectors as Playwright's locators: its own where they mean the same, and otherwise `find`.

use serde_json::{Value as Json, json};

use super::Writer;
use super::literal::{arguments, string};
use crate::config::yaml::template::is_template;
use crate::convert::{Attempt, cannot, is_identifier, syntax};
use crate::flow::{AssertThat, ElementState, Expected, Form, LocatorPart, Pattern, Property, Selector};

impl Writer<'_> {
    /// The selector as data, for the resolver in the page.
    pub(super) fn selector(&mut self, selector: &Selector) -> Attempt<String> {
        match &selector.text {
            Some(text) if *selector == Selector::text(text) => self.variables.text(text),
            _ => self.variables.json(&json!(selector)),
        }
    }

    /// All the matches, exactly as a flow finds them.
    pub(super) fn found(&mut self, selector: &Selector, form: Form) -> Attempt<String> {
        let selector = Selector { point: None, ..selector.clone() };
        let only = |kept: Selector| kept == selector;
        let own = match &selector {
            Selector { test_id: Some(id), .. }
                if only(Selector { test_id: Some(id.clone()), ..Selector::default() }) =>
            {
                Some(format!("getByTestId({})", self.variables.text(id)?))
            }
            Selector { id: Some(id), .. }
                if only(Selector { id: Some(id.clone()), ..Selector::default() })
                    && is_identifier(&id.replace('-', "_")) =>
            {
                Some(format!("locator({})", string(&format!("#{id}"))))
            }
            // Playwright's combinators cross shadow roots, and it has pseudo-classes of its own.
            Selector { css: Some(css), .. }
                if only(Selector { css: Some(css.clone()), ..Selector::default() }) && is_compound(css) =>
            {
                Some(format!("locator({})", string(css)))
            }
            _ => None,
        };
        Ok(match (form, own) {
            (Form::Maestro, _) => {
                format!("{}({}, {{ maestro: true }})", self.fixture("find"), self.selector(&selector)?)
            }
            (_, Some(own)) => format!("{}.{own}.visible()", self.fixture("ui")),
            _ => format!("{}({})", self.fixture("find"), self.selector(&selector)?),
        })
    }

    /// The one element to act on.
    pub(super) fn element(&mut self, selector: &Selector, form: Form) -> Attempt<String> {
        let whole = Selector { point: None, ..selector.clone() };
        let is_nearest =
            [&whole.above, &whole.below, &whole.left_of, &whole.right_of].iter().any(|anchor| anchor.is_some());
        match (&whole, form) {
            (_, Form::Maestro) => {
                Ok(format!("{}({}, {{ maestro: true, best: true }})", self.fixture("find"), self.selector(&whole)?))
            }
            _ if is_nearest => Ok(format!("{}({}, {{ best: true }})", self.fixture("find"), self.selector(&whole)?)),
            (Selector { locator: Some(parts), .. }, _)
                if whole == Selector { locator: Some(parts.clone()), ..Selector::default() } =>
            {
                self.chain(parts)
            }
            (Selector { role: Some(role), name: Some(name), .. }, _)
                if whole == Selector { role: Some(role.clone()), name: Some(name.clone()), ..Selector::default() }
                    && matches!(&**role, "link" | "checkbox" | "radio" | "tab" | "menuitem" | "heading" | "button") =>
            {
                let name = self.variables.text(name)?;
                Ok(format!(
                    "{}.getByRole({}, {{ name: {name}, exact: true }}).visible()",
                    self.fixture("ui"),
                    string(role)
                ))
            }
            _ => self.found(&whole, form),
        }
    }

    pub(super) fn pattern(&mut self, Pattern { text, regex, flags }: &Pattern) -> Attempt<String> {
        let Some(source) = regex else { return self.variables.text(text.as_deref().unwrap_or_default()) };
        let flags = flags.as_deref().unwrap_or_default();
        let literal = format!("/{source}/{flags}");
        let is_literal = !is_template(&literal)
            && !literal.contains(|c: char| c.is_control() || c == '\u{2028}' || c == '\u{2029}')
            && !source.starts_with('*')
            && !source.is_empty()
            && !source.replace("\\\\", "").replace("\\/", "").contains('/')
            && flags.chars().all(|flag| "gimsuy".contains(flag))
            && syntax::parse(&Default::default(), "pattern.mjs".as_ref(), &literal).is_ok();
        Ok(if is_literal {
            literal
        } else {
            format!("new RegExp({}, {})", self.variables.text(source)?, self.variables.text(flags)?)
        })
    }

    fn chain(&mut self, parts: &[LocatorPart]) -> Attempt<String> {
        let mut chain = self.fixture("page").to_owned();
        for part in parts {
            let exact = ("exact", part.exact.then(|| "true".to_owned()));
            let flag = |state: Option<bool>| state.map(|state| state.to_string());
            if let Some(css) = &part.css {
                let is_plain = !is_template(css)
                    && !css.contains(">>")
                    && !css.split('[').next().unwrap_or_default().contains('=');
                chain += &format!(
                    ".locator({})",
                    self.variables.text(&format!("{}{css}", if is_plain { "" } else { "css=" }))?
                );
            } else if let Some(xpath) = &part.xpath {
                chain += &format!(".locator({})", self.variables.text(&format!("xpath={xpath}"))?);
            } else if let Some(text) = &part.own_text {
                chain += &format!(".locator('text=' + JSON.stringify({}))", self.variables.text(text)?);
            } else if let Some(id) = &part.test_id {
                chain += &format!(".getByTestId({})", self.pattern(id)?);
            } else if let Some(role) = &part.role {
                let options = [
                    ("name", part.name.as_ref().map(|name| self.pattern(name)).transpose()?),
                    exact.clone(),
                    ("level", part.level.map(|level| level.to_string())),
                    ("checked", flag(part.checked)),
                    ("disabled", flag(part.disabled)),
                    ("expanded", flag(part.expanded)),
                    ("pressed", flag(part.pressed)),
                    ("selected", flag(part.selected)),
                    ("includeHidden", flag(part.include_hidden.then_some(true))),
                ];
                chain += &format!(".getByRole({})", arguments(&[&self.variables.text(role)?], options));
            }
            let by_text = [
                ("Text", &part.text),
                ("Label", &part.label),
                ("Placeholder", &part.placeholder),
                ("AltText", &part.alt),
                ("Title", &part.title),
            ];
            for (kind, pattern) in by_text.into_iter().filter_map(|(kind, pattern)| Some((kind, pattern.as_ref()?))) {
                chain += &format!(".getBy{kind}({})", arguments(&[&self.pattern(pattern)?], [exact.clone()]));
            }
            if chain == "page" {
                return cannot("the locator starts with no search");
            }
            let filters = [
                ("hasText", part.has_text.as_ref().map(|text| self.pattern(text)).transpose()?),
                ("hasNotText", part.has_not_text.as_ref().map(|text| self.pattern(text)).transpose()?),
                ("has", part.has.as_ref().map(|inner| self.chain(inner)).transpose()?),
                ("hasNot", part.has_not.as_ref().map(|inner| self.chain(inner)).transpose()?),
                ("visible", flag(part.visible)),
            ];
            chain.extend(
                Some(arguments(&[], filters))
                    .filter(|filters| !filters.is_empty())
                    .map(|filters| format!(".filter({filters})")),
            );
            for (method, other) in [("and", &part.and), ("or", &part.or)] {
                chain.extend(
                    other
                        .as_ref()
                        .map(|other| self.chain(other))
                        .transpose()?
                        .map(|other| format!(".{method}({other})")),
                );
            }
            chain.extend(part.nth.map(|nth| match nth {
                0 => ".first()".into(),
                -1 => ".last()".into(),
                _ => format!(".nth({nth})"),
            }));
            chain += if part.frame { ".contentFrame()" } else { "" };
        }
        Ok(chain)
    }

    pub(super) fn assert_that(&mut self, claim: &AssertThat, timeout: Option<String>) -> Attempt<String> {
        if let Some(script) = &claim.script {
            let script = self.variables.text(&if claim.not { format!("!({script})") } else { script.clone() })?;
            return Ok(format!("page.waitForFunction({})", arguments(&[&script, "undefined"], [("timeout", timeout)])));
        }
        let subject = match &claim.locator {
            Some(parts) => self.chain(parts)?,
            None => self.fixture("page").into(),
        };
        let mut given = Vec::from_iter(claim.named.as_deref().map(|named| self.variables.text(named)).transpose()?);
        let expected = claim.equals.as_ref().or(claim.contains.as_ref());
        given.extend(match expected {
            Some(Expected::One(count)) if claim.its == Some(Property::Count) => {
                let number = count.text.as_deref().and_then(|text| text.parse::<Json>().ok()).filter(Json::is_u64);
                Some(number.map_or_else(|| cannot("the count is not a number"), |number| Ok(number.to_string()))?)
            }
            Some(Expected::One(pattern)) => Some(self.pattern(pattern)?),
            Some(Expected::Each(all)) => {
                Some(format!("[{}]", all.iter().map(|one| self.pattern(one)).collect::<Attempt<Vec<_>>>()?.join(", ")))
            }
            None => None,
        });
        let (is_list, is_part) = (matches!(expected, Some(Expected::Each(_))), claim.contains.is_some());
        let matcher = match (claim.is, claim.its) {
            (Some(ElementState::InViewport), _) => "toBeInViewport".into(),
            (Some(state), _) => format!("toBe{state:?}"),
            (_, Some(Property::Text | Property::InnerText)) => {
                if is_part { "toContainText" } else { "toHaveText" }.into()
            }
            (_, Some(Property::Class)) if !claim.ignore_case => {
                if is_part { "toContainClass" } else { "toHaveClass" }.into()
            }
            (_, Some(Property::Name)) if !is_list && !is_part => "toHaveAccessibleName".into(),
            (_, Some(Property::Attribute)) if !is_list && !is_part => "toHaveAttribute".into(),
            (_, Some(Property::Url)) if !is_list && !is_part => "toHaveURL".into(),
            _ if is_list || is_part || claim.ignore_case => return cannot("Playwright has no such check"),
            (_, Some(Property::Style)) => "toHaveCSS".into(),
            (_, Some(property)) => format!("toHave{property:?}"),
            (None, None) => return cannot("it claims nothing"),
        };
        let options = [
            ("ignoreCase", claim.ignore_case.then(|| "true".into())),
            ("useInnerText", (claim.its == Some(Property::InnerText)).then(|| "true".into())),
            ("timeout", timeout),
        ];
        let given = arguments(&given.iter().map(String::as_str).collect::<Vec<_>>(), options);
        Ok(format!("{}({subject}).{}{matcher}({given})", self.helper("expect"), if claim.not { "not." } else { "" }))
    }
}

/// A tag, classes, an id and simple attributes.
fn is_compound(css: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.#[]=\"'".contains(c);
    css.chars().all(is_plain)
        && !css.starts_with(['"', '\''])
        && !css.starts_with("..")
        && !css.split('[').next().unwrap_or_default().contains('=')
}
