//! `expect`, of elements, of the page and of plain values.

use super::Interpreter;
use super::events::{DIALOG_MESSAGE, DOWNLOAD_NAME};
use super::page::{Keys, timeout};
use super::value::{Arguments, Value};
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot, regex_source, yaml};

/// Makes `JSON.stringify` write keys in one order.
const SORTED: &str = "(_, v) => v && v.constructor === Object ? Object.fromEntries(Object.entries(v).sort()) : v";

fn negated(mut keys: Keys, not: bool) -> Keys {
    let was_negated = keys.iter().any(|(key, _)| *key == "not");
    keys.retain(|(key, _)| *key != "not");
    keys.extend((was_negated != not).then(|| ("not", Node::plain(true))));
    keys
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn expect(
        &mut self,
        subject: &Value<'a>,
        not: bool,
        matcher: &str,
        given: Arguments<'_, 'a>,
    ) -> Attempt<()> {
        match (subject, matcher) {
            (Value::Locator(chain), _) => {
                let keys = of_element(matcher, given)?;
                self.add_with("assertThat", negated([vec![("locator", chain.node())], keys].concat(), not))
            }
            (Value::InPopup(inner), _) => self.expect_in_popup(inner, not, matcher, given),
            (Value::Api(path), _) if path == "popup" => self.expect_in_popup(&Value::api("page"), not, matcher, given),
            (Value::Api(path), _) if !not && [DIALOG_MESSAGE, DOWNLOAD_NAME].contains(&path.as_str()) => {
                self.expect_of_event(path, matcher, &given.at(0))
            }
            (Value::Selector { node, is_first }, _) => self.expect_selector(node, *is_first, not, matcher, given),
            (Value::Api(page), "toHaveURL") if page == "page" => {
                self.expect_url(&given.at(0), not, timeout(&given.at(1).options(&["timeout"])?)?)
            }
            (Value::Api(page), "toHaveTitle") if page == "page" => {
                let keys = vec![("its", Node::plain("title")), ("equals", given.at(0).pattern()?)];
                self.add_with(
                    "assertThat",
                    negated([keys, timeout(&given.at(1).options(&["timeout"])?)?].concat(), not),
                )
            }
            (Value::Api(page), _) if page == "page" => cannot(format!("`{matcher}` has no counterpart")),
            (Value::Response(kept), "toBeOK") => self.assert_code(&format!("{kept}.ok"), not),
            (Value::Reading { claim, moment }, _) if *moment == self.moment => {
                let keys = of_reading(claim.clone(), matcher, &given.at(0))?;
                // The test looked once.
                self.add_with("assertThat", [negated(keys, not), vec![("timeout", Node::plain(0))]].concat())?;
                self.moment = *moment;
                Ok(())
            }
            (Value::Reading { .. }, _) => cannot("this checks what the page showed before an earlier step"),
            (_, "toMatchObject") => {
                self.assert_code(&of_members(&subject.code()?, &given.at(0).code().map(|_| given.at(0))?)?, not)
            }
            // Of anything but a number, these fail with `not` too.
            _ if not && (matcher.starts_with("toBeGreater") || matcher.starts_with("toBeLess")) => {
                let actual = subject.code()?;
                let holds = of_value(&actual, matcher, given)?;
                self.assert_code(&format!("typeof {actual} === 'number' && !({holds})"), false)
            }
            _ => self.assert_code(&of_value(&subject.code()?, matcher, given)?, not),
        }
    }

    fn expect_in_popup(
        &mut self,
        subject: &Value<'a>,
        not: bool,
        matcher: &str,
        given: Arguments<'_, 'a>,
    ) -> Attempt<()> {
        self.in_popup(|interpreter| interpreter.expect(subject, not, matcher, given).map(|()| Value::Undefined))
            .map(drop)
    }

    fn assert_code(&mut self, code: &str, not: bool) -> Attempt<()> {
        self.add(
            "assertTrue",
            Some(Node::quoted(&if not { format!("${{!({code})}}") } else { format!("${{{code}}}") })),
        )
    }

    pub(super) fn expect_url(&mut self, expected: &Value<'a>, not: bool, timeout: Keys) -> Attempt<()> {
        let (command, keys) = match expected {
            Value::Regex { .. } => {
                ("assertThat", negated(vec![("its", Node::plain("url")), ("equals", expected.pattern()?)], not))
            }
            _ if not => {
                let address = expected.text().ok().and_then(|address| url::Url::parse(&address).ok());
                let Some(address) = address else {
                    return cannot("`not.toHaveURL` needs a whole address, or a regular expression");
                };
                (
                    "assertThat",
                    negated(vec![("its", Node::plain("url")), ("equals", yaml::text(address.as_str()))], true),
                )
            }
            // From `urlThat` of an exported test.
            Value::Method(demands, name) if name == "urlThat" => {
                let keys = ["equals", "contains", "matches"]
                    .into_iter()
                    .map(|key| (key, demands.field(key)))
                    .filter(|(_, value)| !value.is_nullish());
                ("assertUrl", keys.map(|(key, value)| Ok((key, value.scalar()?))).collect::<Attempt<_>>()?)
            }
            Value::Function(_) => return cannot("a function that judges the address has no counterpart"),
            _ => ("assertUrl", vec![("equals", Node::quoted(&self.address(expected)?))]),
        };
        self.add_with(command, [keys, timeout].concat())
    }
}

fn of_element(matcher: &str, given: Arguments) -> Attempt<Keys> {
    let word = |key: &'static str, word: &str| (key, Node::plain(word));
    let (state, is_negated) = match matcher {
        "toBeHidden" => ("visible".into(), true),
        "toBeDisabled" => ("enabled".into(), true),
        "toBeInViewport" => ("inViewport".into(), false),
        "toBeVisible" | "toBeAttached" | "toBeEnabled" | "toBeEditable" | "toBeChecked" | "toBeFocused"
        | "toBeEmpty" => (matcher[4..].to_lowercase(), false),
        _ => (String::new(), false),
    };
    if !state.is_empty() {
        let options = given.at(0).options(&["timeout", &state])?;
        let is_reversed = !options.field(&state).is_nullish() && !options.field(&state).truth()?;
        return Ok(negated([vec![word("is", &state)], timeout(&options)?].concat(), is_negated != is_reversed));
    }
    let (property, named, rest) = match matcher {
        "toHaveText" | "toContainText" => ("text", None, given),
        "toHaveValue" => ("value", None, given),
        "toHaveClass" | "toContainClass" => ("class", None, given),
        "toHaveCount" => ("count", None, given),
        "toHaveAccessibleName" => ("name", None, given),
        "toHaveId" => ("attribute", Some(Node::plain("id")), given),
        "toHaveAttribute" => ("attribute", Some(given.at(0).scalar()?), given.after(1)),
        "toHaveCSS" => ("style", Some(given.at(0).scalar()?), given.after(1)),
        _ => return cannot(format!("`{matcher}` has no counterpart")),
    };
    let (expected, options) = match rest.at(0) {
        options @ (Value::Undefined | Value::Object(_)) => (None, options),
        list @ Value::List(_) => {
            (Some(yaml::list(list.items()?.iter().map(Value::pattern).collect::<Attempt<Vec<_>>>()?)), rest.at(1))
        }
        one => (Some(one.pattern()?), rest.at(1)),
    };
    let options = options.options(&["timeout", "ignoreCase", "useInnerText"])?;
    if matches!(options.field("ignoreCase"), Value::Bool(false))
        && matches!(rest.at(0), Value::Regex { .. } | Value::List(_))
    {
        return cannot("`ignoreCase: false` has no counterpart beside a regular expression");
    }
    let mut keys = vec![word("its", if options.field("useInnerText").truth()? { "innerText" } else { property })];
    keys.extend(named.map(|named| ("named", named)));
    keys.extend(
        expected.map(|expected| (if matcher.starts_with("toContain") { "contains" } else { "equals" }, expected)),
    );
    keys.extend(options.field("ignoreCase").truth()?.then(|| word("ignoreCase", "true")));
    Ok([keys, timeout(&options)?].concat())
}

/// As in `expect(await locator.count()).toBe(2)`.
fn of_reading(mut claim: Keys, matcher: &str, expected: &Value) -> Attempt<Keys> {
    let property = claim.iter().find(|(key, _)| *key == "its").map(|(_, property)| property.key().to_owned());
    let pattern = |source: String| Value::Regex { source, flags: String::new() }.pattern();
    let is_equality = matches!(matcher, "toBe" | "toEqual" | "toStrictEqual");
    let (key, value) = match (property.as_deref(), matcher, expected) {
        (None, "toBeTruthy" | "toBeFalsy", _) => return Ok(negated(claim, matcher == "toBeFalsy")),
        (None, _, Value::Bool(holds)) if is_equality => return Ok(negated(claim, !holds)),
        (Some("count"), _, Value::Number(_)) if is_equality => ("equals", expected.scalar()?),
        (Some("count"), "toBeGreaterThan", Value::Number(0.0))
        | (Some("count"), "toBeGreaterThanOrEqual", Value::Number(1.0)) => {
            claim.push(("equals", Node::plain(0)));
            return Ok(negated(claim, true));
        }
        (None | Some("count"), ..) => {
            return cannot(format!("`{matcher}` of this answer of the page has no counterpart"));
        }
        (Some("value" | "attribute" | "url"), _, Value::Text(_) | Value::Late { .. }) if is_equality => {
            ("equals", expected.scalar()?)
        }
        (Some("value" | "attribute" | "url"), "toContain", Value::Text(_) | Value::Late { .. }) => {
            ("contains", expected.scalar()?)
        }
        // A pattern, since here white space counts as it is.
        (_, _, Value::Text(text)) if is_equality => ("equals", pattern(format!("^{}$", regex_source(text)))?),
        (_, "toContain" | "toMatch", Value::Text(text)) => ("equals", pattern(regex_source(text))?),
        (_, "toMatch", Value::Regex { .. }) => ("equals", expected.pattern()?),
        (_, "toBeTruthy", _) => ("equals", pattern("[^]".into())?),
        _ => return expected.truth().and(cannot(format!("`{matcher}` of this answer of the page has no counterpart"))),
    };
    claim.push((key, value));
    Ok(claim)
}

/// JavaScript that is true when the matcher holds.
fn of_value(actual: &str, matcher: &str, given: Arguments) -> Attempt<String> {
    let expected = given.at(0).code()?;
    let is_structured =
        !matches!(given.at(0), Value::Text(_) | Value::Number(_) | Value::Bool(_) | Value::Null | Value::Undefined);
    Ok(match matcher {
        "toEqual" | "toStrictEqual" if is_structured => {
            format!("JSON.stringify({actual}, {SORTED}) === JSON.stringify({expected}, {SORTED})")
        }
        "toBe" | "toEqual" | "toStrictEqual" => format!("{actual} === {expected}"),
        "toBeTruthy" => format!("!!{actual}"),
        "toBeFalsy" => format!("!{actual}"),
        "toBeNull" => format!("{actual} === null"),
        "toBeUndefined" => format!("{actual} === undefined"),
        "toBeDefined" => format!("{actual} !== undefined"),
        "toBeGreaterThan" => format!("typeof {actual} === 'number' && {actual} > {expected}"),
        "toBeGreaterThanOrEqual" => format!("typeof {actual} === 'number' && {actual} >= {expected}"),
        "toBeLessThan" => format!("typeof {actual} === 'number' && {actual} < {expected}"),
        "toBeLessThanOrEqual" => format!("typeof {actual} === 'number' && {actual} <= {expected}"),
        "toHaveLength" => format!("{actual}.length === {expected}"),
        "toMatch" if matches!(given.at(0), Value::Regex { .. }) => format!("{actual}.search({expected}) >= 0"),
        "toContain" | "toMatch" => format!("{actual}.includes({expected})"),
        "toHaveProperty" if !expected.contains(['.', '[']) && given.0.len() == 1 => format!("{expected} in {actual}"),
        "toHaveProperty" if !expected.contains(['.', '[']) => {
            of_value(&format!("{actual}[{expected}]"), "toEqual", given.after(1))?
        }
        _ => return cannot(format!("`{matcher}` has no counterpart")),
    })
}

/// `toMatchObject`: an object may have more keys, but a list no more items.
fn of_members(actual: &str, expected: &Value) -> Attempt<String> {
    let (whole, members) = match expected {
        Value::Object(object) => {
            (format!("{actual} instanceof Object"), object.fields.borrow().clone().into_iter().collect::<Vec<_>>())
        }
        Value::List(_) => {
            let items: Vec<_> =
                expected.items()?.into_iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect();
            (format!("Array.isArray({actual}) && {actual}.length === {}", items.len()), items)
        }
        _ => return of_value(actual, "toEqual", Arguments(std::slice::from_ref(expected))),
    };
    let members =
        members.into_iter().map(|(key, value)| of_members(&format!("{actual}[{}]", Value::Text(key).code()?), &value));
    Ok([Ok(whole)].into_iter().chain(members).collect::<Attempt<Vec<_>>>()?.join(" && "))
}
