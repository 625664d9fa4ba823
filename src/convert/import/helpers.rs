//! The support file of exported tests, whose helpers stand for the steps and selectors of flows.

use std::rc::Rc;

use super::Interpreter;
use super::page::{Keys, timeout};
use super::value::{Arguments, Value};
use crate::config::yaml::Node;
use crate::config::yaml::record::Record;
use crate::convert::{Attempt, cannot, is_identifier, yaml};
use crate::flow::Selector;

fn keys_of(selector: &Node) -> Attempt<Keys> {
    let known: Vec<_> = Selector::fields().into_iter().map(|field| field.keys[0]).collect();
    let key = |(key, value): &(Node, Node)| match known.iter().find(|known| **known == key.key()) {
        Some(key) => Ok((*key, value.clone())),
        None => cannot(format!("a selector has no key `{}`", key.key())),
    };
    selector.entries().map_or(Ok(vec![("text", selector.clone())]), |entries| entries.iter().map(key).collect())
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn exported_by_helpers(&self, name: &str) -> Value<'a> {
        let fixtures = Rc::new(vec![("find".into(), Value::api("helper.find"))]);
        if name == "test" { Value::Test { fixtures, path: String::new() } } else { Value::api(name) }
    }

    pub(super) fn call_helper(&mut self, root: &str, name: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        let (first, second) = (given.at(0), given.at(1));
        let selector = |node: Node| Ok(Value::Selector { node, is_first: false });
        match (root, name) {
            // Until `.visible()`, these match hidden elements too, which no selector of a flow does.
            ("ui", "getByTestId" | "locator" | "getByRole") => {
                let mut keys = vec![(
                    if name == "locator" {
                        "css"
                    } else if name == "getByRole" {
                        "role"
                    } else {
                        "testId"
                    },
                    first.scalar()?,
                )];
                if name == "getByRole" && second.options(&["name", "exact"])?.field("exact").truth()? {
                    keys.push(("name", second.field("name").scalar()?));
                } else if !second.is_nullish() {
                    return cannot("these options have no counterpart on `ui`; use `page`");
                }
                return Ok(Value::Selector { node: yaml::map([("unshown", yaml::map(keys))]), is_first: false });
            }
            ("helper", "find") => return second.options(&["best", "hidden"]).and(first.data()).and_then(selector),
            ("helper", "env") if is_identifier(&first.text()?) => return Ok(Value::late(first.text()?)),
            ("helper", "text") => return Ok(first),
            ("helper", "urlThat") => return Ok(Value::Method(Rc::new(first), name.into())),
            ("helper", "joinUrl") if second.is_late() || second.text().is_ok() => {
                return Value::late(format!("{}.split('/', 3).join('/')", second.code()?)).joined(&first);
            }
            ("helper", "settled") => {}
            ("helper", "typeText") => self.add("inputText", Some(second.scalar()?))?,
            ("helper", "erase") => {
                self.add("eraseText", (!second.is_nullish()).then(|| second.scalar()).transpose()?)?
            }
            ("helper", "goBack" | "goForward") => self.add(&name[2..].to_lowercase(), None)?,
            ("helper", "scroll" | "clearState") => self.add(name, Some(second.scalar()?))?,
            ("helper", "untranslated") => return cannot("this test lacks steps of the flow that it was exported from"),
            _ => return cannot(format!("`{name}` of an exported test is not imported; take the step from its flow")),
        }
        Ok(Value::Undefined)
    }

    pub(super) fn selector_method(
        &mut self,
        node: &Node,
        is_first: bool,
        method: &str,
        given: Arguments<'_, 'a>,
    ) -> Attempt<Value<'a>> {
        match method {
            "visible" => Ok(Value::Selector { node: node.get("unshown").unwrap_or(node).clone(), is_first }),
            "first" => Ok(Value::Selector { node: node.clone(), is_first: true }),
            _ if is_first => cannot("a flow orders matches by their place, and `first` by the document"),
            _ => self.act(shown_keys(node)?, method, given).map(|()| Value::Undefined),
        }
    }

    pub(super) fn expect_selector(
        &mut self,
        node: &Node,
        is_first: bool,
        not: bool,
        matcher: &str,
        given: Arguments<'_, 'a>,
    ) -> Attempt<()> {
        let (command, options) = match (matcher, given.at(0)) {
            ("toBeVisible", options) if is_first && !not => ("assertVisible", options),
            ("toHaveCount", Value::Number(0.0)) if !not => ("assertNotVisible", given.at(1)),
            _ => return cannot(format!("`{matcher}` has no counterpart on a selector of a flow")),
        };
        self.add_with(command, [shown_keys(node)?, timeout(&options.options(&["timeout"])?)?].concat())
    }
}

pub fn shown_keys(selector: &Node) -> Attempt<Keys> {
    if selector.get("unshown").is_some() { cannot("a locator on `ui` needs `.visible()`") } else { keys_of(selector) }
}
