//! Members and calls of what JavaScript and Node.js provide.

use std::path::Path;
use std::rc::Rc;

use super::events::DOWNLOAD_NAME;
use super::functions::bound;
use super::value::{Arguments, MAX_LENGTH, Value};
use super::{Interpreter, ScopeId};
use crate::config::files::plain;
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot, is_identifier, yaml};

/// A flow's scripts have these too, so a call that is not worked out here is left to the flow.
const IN_FLOWS: [&str; 10] = [
    "Math",
    "Date",
    "JSON",
    "Number",
    "String",
    "Boolean",
    "parseInt",
    "parseFloat",
    "encodeURIComponent",
    "decodeURIComponent",
];
const OTHER_GLOBALS: [&str; 7] = ["process", "console", "require", "Object", "Array", "Promise", "RegExp"];

impl<'a> Interpreter<'a, '_> {
    pub(super) fn look_up(&self, name: &str, scope: ScopeId) -> Value<'a> {
        match self.holder(scope, name) {
            Some(holder) => self.scopes[holder].names[name].clone(),
            None if name == "undefined" => Value::Undefined,
            None if IN_FLOWS.contains(&name) || OTHER_GLOBALS.contains(&name) => Value::api(name),
            None => Value::Unknown(format!("`{name}` has no counterpart")),
        }
    }

    pub(super) fn member(&mut self, object: Value<'a>, name: &str) -> Attempt<Value<'a>> {
        Ok(match &object {
            Value::Undefined | Value::Null => {
                return cannot(format!("`.{name}` is used on something that gives no value here"));
            }
            Value::Unknown(_) => object,
            Value::Object(instance) => {
                let own = instance.fields.borrow().get(name).cloned();
                own.map_or_else(
                    || self.class_member(instance.class.as_ref(), &object, name),
                    |own| Ok(bound(own, &object)),
                )?
            }
            Value::Class(class) => self.class_member(Some(class), &object, name)?,
            Value::List(items) if name == "length" => Value::Number(items.borrow().len() as f64),
            Value::List(items) if name.parse::<usize>().is_ok() => {
                name.parse().ok().and_then(|at: usize| items.borrow().get(at).cloned()).unwrap_or_default()
            }
            Value::Text(text) if name == "length" => Value::Number(text.encode_utf16().count() as f64),
            Value::Api(path) if path == "process.env" && is_identifier(name) => Value::late(name.into()),
            Value::Api(path) if path == "devices" => match name.starts_with("Desktop") && !name.contains("HiDPI") {
                true => Value::object([]),
                false => Value::object([("isMobile".into(), Value::Bool(true))]),
            },
            Value::Api(path) if path == "helper" && matches!(name, "test" | "expect") => self.exported_by_helpers(name),
            Value::Api(path) => Value::api(format!("{path}.{name}")),
            Value::Late { code, .. } if is_identifier(name) => Value::late(format!("{code}.{name}")),
            Value::Late { code, .. } => Value::late(format!("{code}[{}]", Value::Text(name.into()).code()?)),
            Value::Test { path, .. } if path.is_empty() && name == "expect" => Value::api("expect"),
            Value::Test { fixtures, path } => {
                Value::Test { fixtures: fixtures.clone(), path: format!("{path}.{name}") }
            }
            Value::Expectation { subject, not } if name == "not" => {
                Value::Expectation { subject: subject.clone(), not: !not }
            }
            _ => Value::Method(Rc::new(object), name.into()),
        })
    }

    pub(super) fn call(&mut self, callee: &Value<'a>, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        match callee {
            Value::Function(closure) => self.invoke(closure, given),
            Value::Api(path) => self.call_api(path, given),
            Value::Test { fixtures, path } => self.call_test(fixtures, path, given),
            Value::Use(kept) => {
                kept.replace(Some((given.at(0), self.steps.len())));
                Ok(Value::Undefined)
            }
            Value::Late { code, .. }
                if [".push", ".pop", ".shift", ".unshift", ".splice", ".sort", ".reverse"]
                    .iter()
                    .any(|end| code.ends_with(end))
                    || code.contains(".set") =>
            {
                callee.not("")
            }
            Value::Late { code, .. } => left_to_flow(code, given),
            Value::Method(object, name) => match &**object {
                Value::List(_) => self.list_method(object, name, given),
                Value::Text(text) => text_method(text, name, given),
                Value::Number(_) if name == "toString" && given.0.is_empty() => object.text().map(Value::Text),
                Value::Number(_) => left_to_flow(&format!("({}).{name}", object.code()?), given),
                Value::Locator(chain) => self.locator_method(chain, name, given),
                Value::InPopup(inner) => {
                    self.in_popup(|interpreter| interpreter.call(&Value::Method(inner.clone(), name.clone()), given))
                }
                Value::Selector { node, is_first } => self.selector_method(node, *is_first, name, given),
                Value::Expectation { subject, not } => {
                    self.expect(subject, *not, name, given).map(|()| Value::Undefined)
                }
                Value::Response(kept) => Self::response_method(kept, name),
                _ => object.not(&format!("something with `{name}`")),
            },
            other => other.not("a function"),
        }
    }

    pub(super) fn call_api(&mut self, path: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        let (root, rest) = path.split_once('.').unwrap_or((path, ""));
        let first = given.at(0);
        let texts = || given.0.iter().map(Value::text).collect::<Attempt<Vec<_>>>();
        Ok(match (root, rest) {
            ("page", _) => return self.page_method(rest, given),
            ("popup", _) => return self.popup_method(rest, given),
            ("route", _) => return self.route_method(rest, given).map(|()| Value::Undefined),
            ("dialog", _) => return self.dialog_method(rest, given),
            ("download", "suggestedFilename") => Value::api(DOWNLOAD_NAME),
            ("Promise", "all") => match &first.items()?[..] {
                [event, other] => Value::list(vec![self.awaited(event.clone())?, other.clone()]),
                _ => return cannot("`Promise.all` runs things side by side, and a flow runs one after another"),
            },
            ("request", _) => return self.send(rest, given),
            ("helper" | "ui", _) => return self.call_helper(root, rest, given),
            ("expect", "" | "soft") => Value::Expectation { subject: Rc::new(first), not: false },
            ("console", _)
            | ("dotenv", "config")
            | ("testInfo", "setTimeout" | "slow" | "attach" | "annotations.push") => Value::Undefined,
            ("context", "newPage") => return self.first_page(),
            ("context", _) => {
                return self
                    .event_method(rest, given)?
                    .map_or_else(|| cannot(format!("`{path}` has no counterpart")), Ok);
            }
            ("mergeTests", "") => {
                let of = |test: &Value<'a>| {
                    if let Value::Test { fixtures, .. } = test { Ok(fixtures.to_vec()) } else { test.not("`test`") }
                };
                Value::Test {
                    fixtures: Rc::new(given.0.iter().map(of).collect::<Attempt<Vec<_>>>()?.concat()),
                    path: String::new(),
                }
            }
            ("require", "") => self.require(&first.text()?, self.place.0),
            ("defineConfig", "") => {
                Value::object(given.0.iter().map(Value::fields).collect::<Attempt<Vec<_>>>()?.concat())
            }
            ("Promise", "resolve") | ("Object", "freeze") => first,
            ("Object", "keys") => Value::list(first.fields()?.into_iter().map(|(key, _)| Value::Text(key)).collect()),
            ("Object", "values") => Value::list(first.fields()?.into_iter().map(|(_, value)| value).collect()),
            ("Object", "entries") => Value::list(
                first.fields()?.into_iter().map(|(key, value)| Value::list(vec![Value::Text(key), value])).collect(),
            ),
            ("Array", "isArray") if first.is_late() => return left_to_flow(path, given),
            ("Array", "isArray") => first.truth().map(|_| Value::Bool(matches!(first, Value::List(_))))?,
            ("RegExp" | "new RegExp", "") => Value::Regex {
                source: first.text()?,
                flags: given.0.get(1).map(Value::text).transpose()?.unwrap_or_default(),
            },
            ("String", "") if !first.is_late() => Value::Text(first.text()?),
            ("path", "join") => Value::Text(texts()?.join("/")),
            ("path", "resolve") => Value::Text(
                plain(&texts()?.iter().fold(self.suite.root.clone(), |path, more| path.join(Path::new(more))))
                    .display()
                    .to_string(),
            ),
            ("Math", "random") | ("Date", "now") | ("new Date", "") => self.keep(&left_to_flow(path, given)?.code()?),
            _ if IN_FLOWS.contains(&root) => return left_to_flow(path, given),
            _ => return cannot(format!("`{path}` has no counterpart")),
        })
    }

    /// A value that the flow works out once, here.
    pub(super) fn keep(&mut self, code: &str) -> Value<'a> {
        self.kept += 1;
        let name = format!("output.value{}", self.kept);
        self.steps.push(yaml::map([("evalScript", Node::quoted(&format!("${{{name} = {code}}}")))]));
        Value::late(name)
    }

    fn list_method(&mut self, list: &Value<'a>, name: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        let (items, first) = (list.items()?, given.at(0));
        let position = |value: Value, otherwise: usize| -> Attempt<usize> {
            let at = if value.is_nullish() { otherwise as f64 } else { value.number()? };
            Ok((if at < 0.0 { items.len() as f64 + at } else { at } as usize).min(items.len()))
        };
        Ok(match (name, list) {
            ("slice", _) => Value::list(
                items.get(position(first, 0)?..position(given.at(1), items.len())?).unwrap_or_default().to_vec(),
            ),
            ("at", _) if first.number()? < -(items.len() as f64) => Value::Undefined,
            ("at", _) => items.get(position(first, 0)?).cloned().unwrap_or_default(),
            ("entries", _) => Value::list(
                items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| Value::list(vec![Value::Number(at as f64), item.clone()]))
                    .collect(),
            ),
            ("includes", _) => {
                Value::Bool(items.iter().map(|item| item.is_same(&first)).collect::<Attempt<Vec<_>>>()?.contains(&true))
            }
            ("join", _) => {
                let separator = if first.is_nullish() { Value::Text(",".into()) } else { first };
                let mut pieces = items.iter().flat_map(|item| [&separator, item]).skip(1);
                pieces.try_fold(Value::Text(String::new()), |whole, piece| whole.joined(piece))?
            }
            ("push", Value::List(own)) if items.len() + given.0.len() <= MAX_LENGTH => {
                own.borrow_mut().extend_from_slice(given.0);
                Value::Number(own.borrow().len() as f64)
            }
            ("reverse", Value::List(own)) => {
                own.borrow_mut().reverse();
                list.clone()
            }
            ("forEach" | "map" | "filter" | "find" | "findIndex", _) => {
                let mut results = Vec::new();
                for (at, item) in items.iter().enumerate() {
                    let result =
                        self.call(&first, Arguments(&[item.clone(), Value::Number(at as f64), list.clone()]))?;
                    match name {
                        "find" if result.truth()? => return Ok(item.clone()),
                        "findIndex" if result.truth()? => return Ok(Value::Number(at as f64)),
                        "filter" if result.truth()? => results.push(item.clone()),
                        "map" => results.push(result),
                        _ => {}
                    }
                }
                match name {
                    "map" | "filter" => Value::list(results),
                    "findIndex" => Value::Number(-1.0),
                    _ => Value::Undefined,
                }
            }
            _ => return cannot(format!("`{name}` of a list has no counterpart")),
        })
    }
}

fn text_method<'a>(text: &str, name: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
    Ok(match (name, given.0) {
        ("toString", []) => Value::Text(text.into()),
        ("trim", []) => Value::Text(text.trim().into()),
        ("toLowerCase", []) => Value::Text(text.to_lowercase()),
        ("toUpperCase", []) => Value::Text(text.to_uppercase()),
        ("includes", [Value::Text(part)]) => Value::Bool(text.contains(part)),
        ("startsWith", [Value::Text(part)]) => Value::Bool(text.starts_with(part)),
        ("endsWith", [Value::Text(part)]) => Value::Bool(text.ends_with(part)),
        ("split", [Value::Text(at)]) if !at.is_empty() => {
            Value::list(text.split(at).map(|piece| Value::Text(piece.into())).collect())
        }
        _ => return left_to_flow(&format!("{}.{name}", Value::Text(text.into()).code()?), given),
    })
}

fn left_to_flow<'a>(callee: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
    let given = given.0.iter().map(Value::code).collect::<Attempt<Vec<_>>>()?;
    Ok(Value::late(format!("{callee}({})", given.join(", "))))
}
