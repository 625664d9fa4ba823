//! Builds flows as YAML trees, and prints them as a person would write them.

use super::Gap;
use crate::config::yaml::{Node, Value, template};

const WIDTH: usize = 120;

pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Node)>) -> Node {
    Value::Map(entries.into_iter().map(|(key, value)| (Node::quoted(key), value)).collect()).into()
}

pub fn list(items: impl IntoIterator<Item = Node>) -> Node {
    Value::List(items.into_iter().collect()).into()
}

/// Text in which nothing is evaluated.
pub fn text(text: &str) -> Node {
    Node::quoted(&template::escape(text))
}

/// What stands in a flow in place of something that was not translated.
pub fn failing_step(gap: &Gap) -> Node {
    let label = text(&format!("not translated: {gap}"));
    map([("assertTrue", map([("condition", Node::plain(false)), ("label", label)]))])
}

/// Joins two templates. A backslash at the seam would escape the `${` after it, and a `$` would open one.
pub fn join_templates(left: &str, right: &str) -> String {
    match (left.strip_suffix('\\'), left.strip_suffix('$')) {
        (Some(start), _) if right.starts_with("${") => join_templates(start, &format!("${{\"\\\\\"}}{right}")),
        (_, Some(start)) if right.starts_with('{') => join_templates(start, &format!("${{\"$\"}}{right}")),
        _ => format!("{left}{right}"),
    }
}

/// A list or mapping in block style. What fits on its line stays there, except for lists of steps.
pub fn print(node: &Node) -> String {
    let mut text = String::new();
    print_block(node, 0, &mut text);
    text
}

fn print_block(node: &Node, indent: usize, text: &mut String) {
    let margin = " ".repeat(indent);
    for item in node.items().unwrap_or_default() {
        let is_step = item.entries().is_some_and(|entries| entries.len() == 1);
        if !is_step && fits(item, indent + 2) {
            *text += &format!("{margin}- {item}\n");
        } else {
            let start = text.len();
            print_block(item, indent + 2, text);
            text.replace_range(start + indent..=start + indent, "-");
        }
    }
    for (key, value) in node.entries().unwrap_or_default() {
        let holds_steps = |node: &Node| node.items().is_some_and(|items| !items.is_empty());
        let is_block = matches!(key.key(), "commands" | "after") && holds_steps(value)
            || matches!(key.key(), "request" | "headers") && value.entries().is_some_and(|entries| entries.len() > 1)
            || value.get("commands").is_some_and(holds_steps);
        if !is_block && fits(value, indent + key.key().len() + 2) {
            *text += &format!("{margin}{key}: {value}\n");
        } else {
            *text += &format!("{margin}{key}:\n");
            print_block(value, indent + 2, text);
        }
    }
}

fn fits(node: &Node, column: usize) -> bool {
    let size = node.items().map(<[_]>::len).or(node.entries().map(<[_]>::len));
    size.is_none_or(|size| size == 0 || column + node.to_string().chars().count() <= WIDTH)
}
