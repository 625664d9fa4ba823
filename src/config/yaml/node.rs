//! The YAML tree. Cloning a node is cheap.

use std::fmt;
use std::sync::Arc;

use super::Span;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The text as typed: `007`, `1.10` and `no` mean nothing more until a reader wants a number or a flag.
    Scalar(Arc<str>, Style),
    List(Arc<[Node]>),
    /// Keys are scalars, and none is repeated.
    Map(Arc<[(Node, Node)]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    /// The result of `${…}`.
    Computed,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, span: Span::default() }
    }
}

impl Node {
    pub fn plain(text: impl fmt::Display) -> Self {
        Value::Scalar(text.to_string().into(), Style::Plain).into()
    }

    pub fn quoted(text: &str) -> Self {
        Value::Scalar(text.into(), Style::Quoted).into()
    }

    /// A mapping that stands where this node does.
    pub fn with_entries(&self, entries: impl IntoIterator<Item = (Node, Node)>) -> Self {
        Self { value: Value::Map(entries.into_iter().collect()), span: self.span }
    }

    /// This mapping, less some keys. Any other node is returned as it is.
    pub fn without(&self, keys: &[&str]) -> Self {
        match self.entries() {
            Some(entries) => self.with_entries(entries.iter().filter(|(key, _)| !keys.contains(&key.key())).cloned()),
            None => self.clone(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    /// The text of a mapping's key.
    pub fn key(&self) -> &str {
        self.text().unwrap_or_default()
    }

    pub fn items(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn entries(&self) -> Option<&[(Node, Node)]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()?.iter().find(|(name, _)| name.key() == key).map(|(_, value)| value)
    }

    /// Nothing was written here.
    pub fn is_blank(&self) -> bool {
        matches!(&self.value, Value::Scalar(text, Style::Plain) if text.is_empty())
    }

    pub fn is_null(&self) -> bool {
        self.literal() == Some("null")
    }

    /// The JSON spelling of an unquoted null, flag or number. `007` and `no` are text.
    pub fn literal(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, Style::Plain) => json_literal(text),
            _ => None,
        }
    }

    /// What this is, for a message.
    pub fn kind(&self) -> &'static str {
        match &self.value {
            _ if self.is_blank() => "nothing",
            Value::Scalar(..) => "a single value",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }

    /// Every scalar, keys included, in the order written.
    pub fn scalars(&self) -> Vec<&Node> {
        match &self.value {
            Value::Scalar(..) => vec![self],
            Value::List(items) => items.iter().flat_map(Self::scalars).collect(),
            Value::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).flat_map(Self::scalars).collect()
            }
        }
    }

    /// A copy in which `compute` may replace the text of each scalar, in the order of [`Self::scalars`].
    pub fn fill(&self, compute: &mut impl FnMut(&str) -> Option<String>) -> Self {
        let value = match &self.value {
            Value::Scalar(text, _) => match compute(text) {
                Some(text) => Value::Scalar(text.into(), Style::Computed),
                None => self.value.clone(),
            },
            Value::List(items) => Value::List(items.iter().map(|item| item.fill(compute)).collect()),
            Value::Map(entries) => {
                Value::Map(entries.iter().map(|(key, value)| (key.fill(compute), value.fill(compute))).collect())
            }
        };
        Self { value, span: self.span }
    }

    /// JSON text in which numbers keep every digit.
    pub fn to_json(&self) -> String {
        let string = |text: &str| serde_json::Value::from(text).to_string();
        match &self.value {
            Value::Scalar(text, _) => self.literal().map_or_else(|| string(text), str::to_owned),
            Value::List(items) => format!("[{}]", items.iter().map(Self::to_json).collect::<Vec<_>>().join(",")),
            Value::Map(entries) => {
                let members = entries.iter().map(|(key, value)| format!("{}:{}", string(key.key()), value.to_json()));
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            }
        }
    }

    fn inline(&self, nested: bool) -> String {
        match &self.value {
            Value::Scalar(..) if self.is_blank() => "null".into(),
            Value::Scalar(text, style) => {
                let changes_type = *style != Style::Plain && json_literal(text).is_some();
                if self.literal().is_some() || !changes_type && is_safe_unquoted(text, nested) {
                    text.to_string()
                } else {
                    serde_json::Value::from(&**text).to_string().replace(BYTE_ORDER_MARK, "\\uFEFF")
                }
            }
            Value::List(items) => {
                format!("[{}]", items.iter().map(|item| item.inline(true)).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) if entries.is_empty() => "{}".into(),
            Value::Map(entries) => {
                let members =
                    entries.iter().map(|(key, value)| format!("{}: {}", key.inline(true), value.inline(true)));
                format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// YAML on one line.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.inline(false))
    }
}

fn json_literal(text: &str) -> Option<&str> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some("null"),
        "true" | "True" | "TRUE" => Some("true"),
        "false" | "False" | "FALSE" => Some("false"),
        _ => text.parse::<serde_json::Number>().is_ok().then_some(text),
    }
}

fn is_safe_unquoted(text: &str, nested: bool) -> bool {
    let is_safe = |c: char| {
        !(c.is_control() || c == BYTE_ORDER_MARK || c.is_whitespace() && c != ' ' || nested && ",[]{}".contains(c))
    };
    text.starts_with(|c: char| c.is_alphanumeric() || "$/(_".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && text.chars().all(is_safe)
}
