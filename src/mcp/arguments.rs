//! Reads a call's arguments, as leniently as clients write them: `"5"` is a number, and `null` is nothing.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use serde_json::{Map, Value};

use super::ToolError;
use crate::config::Viewport;
use crate::config::yaml::suggest;
use crate::session::live::Target;

const MAX_WAIT: Duration = Duration::from_secs(600);

/// Names that agents bring from other tools, and ours. One applies only where the first is not ours too.
const OTHER_NAMES: [(&str, &str); 26] = [
    ("session", "sessionId"),
    ("session_id", "sessionId"),
    ("action", "kind"),
    ("kind", "action"),
    ("text", "value"),
    ("key", "value"),
    ("value", "key"),
    ("value", "values"),
    ("value", "expected"),
    ("text", "expected"),
    ("count", "expected"),
    ("checked", "expected"),
    ("name", "attribute"),
    ("attr", "attribute"),
    ("expression", "script"),
    ("function", "script"),
    ("file", "path"),
    ("timeout", "ms"),
    ("step", "selector"),
    ("flow", "path"),
    ("yaml", "step"),
    ("steps", "step"),
    ("action", "op"),
    ("operation", "op"),
    ("dry_run", "dryRun"),
    ("apply", "write"),
];

pub struct Arguments(Map<String, Value>);

pub fn bad(message: impl Into<String>) -> ToolError {
    ToolError::Argument(message.into())
}

impl Arguments {
    /// Refuses a name that is not `known`, since to ignore a misspelt `selector` would act on something else.
    pub fn new(given: Map<String, Value>, known: &[&str]) -> Result<Self, ToolError> {
        let mut arguments = Map::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let others = OTHER_NAMES.iter().filter(|(other, _)| *other == name).map(|(_, ours)| *ours);
            let Some(ours) = [name.as_str()].into_iter().chain(others).find(|one| known.contains(one)) else {
                let takes = if known.is_empty() { "it takes none".into() } else { format!("use {}", known.join(", ")) };
                return Err(bad(format!(
                    "`{name}` is not a parameter; {}",
                    suggest(&name, known.iter().copied()).unwrap_or(takes)
                )));
            };
            if arguments.insert(ours.into(), value).is_some() {
                return Err(bad(format!("`{ours}` is given twice, under two names; leave one out")));
            }
        }
        Ok(Self(arguments))
    }

    /// It may be empty.
    pub fn raw_text(&self, name: &str) -> Result<Option<String>, ToolError> {
        self.0.get(name).map(|value| scalar(name, value)).transpose()
    }

    /// Empty text counts as none, since some clients fill in every parameter.
    pub fn text(&self, name: &str) -> Result<Option<String>, ToolError> {
        Ok(self.raw_text(name)?.filter(|text| !text.trim().is_empty()))
    }

    pub fn required(&self, name: &str) -> Result<String, ToolError> {
        self.text(name)?.ok_or_else(|| missing(name))
    }

    /// Text, or else a mapping or list as JSON, which is YAML too.
    pub fn yaml(&self, name: &str) -> Result<Option<String>, ToolError> {
        match self.0.get(name) {
            Some(value @ (Value::Object(_) | Value::Array(_))) => Ok(Some(value.to_string())),
            _ => self.text(name),
        }
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, ToolError> {
        self.text(name)?.map(|text| text.trim().parse().map_err(|error| bad(format!("`{name}`: {error}")))).transpose()
    }

    pub fn number(&self, name: &str) -> Result<Option<u32>, ToolError> {
        let whole = |text: String| {
            let number = text
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|number| number.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(number));
            number
                .map(|number| number as u32)
                .ok_or_else(|| bad(format!("`{name}` must be a whole number from 0 up, not {text}")))
        };
        self.text(name)?.map(whole).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>, ToolError> {
        self.choice(name, &[("true", true), ("false", false), ("1", true), ("0", false)])
    }

    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, ToolError> {
        let choose = |text: String| {
            let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
            let words = || choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
            chosen
                .map(|(_, value)| *value)
                .ok_or_else(|| bad(format!("`{name}` cannot be {text:?}; use one of: {}", words())))
        };
        self.text(name)?.map(choose).transpose()
    }

    /// A list or mapping, which may come as JSON text.
    pub fn json(&self, name: &str) -> Result<Option<Value>, ToolError> {
        let parse = |text: String| {
            serde_json::from_str(&text).map_err(|error| bad(format!("`{name}` is not valid JSON: {error}")))
        };
        self.yaml(name)?.map(parse).transpose()
    }

    /// A list, a list as JSON text, or one item.
    pub fn texts(&self, name: &str) -> Result<Vec<String>, ToolError> {
        match self.json(name) {
            Ok(Some(Value::Array(items))) => items.iter().map(|item| scalar(name, item)).collect(),
            _ => Ok(self.raw_text(name)?.into_iter().collect()),
        }
    }

    pub fn page(&self) -> Result<usize, ToolError> {
        Ok(self.number("page")?.map_or(1, |number| number.max(1) as usize))
    }

    pub fn wait(&self) -> Result<Option<Duration>, ToolError> {
        match self.number("ms")?.map(|ms| Duration::from_millis(ms.into())) {
            Some(wait) if wait > MAX_WAIT => Err(bad(format!("`ms` may be at most {}", MAX_WAIT.as_millis()))),
            wait => Ok(wait),
        }
    }

    /// A side that is left out keeps that of `now`.
    pub fn viewport(&self, now: Viewport) -> Result<Option<Viewport>, ToolError> {
        match (self.number("width")?, self.number("height")?) {
            (None, None) => Ok(None),
            (width, height) => {
                Viewport::new(width.unwrap_or(now.width), height.unwrap_or(now.height)).map(Some).map_err(bad)
            }
        }
    }

    /// No element has the ref 0, which some clients send for none.
    pub fn reference(&self, name: &str) -> Result<Option<u64>, ToolError> {
        let read = |text: String| {
            Target::reference(&text).ok_or_else(|| {
                bad(format!("`{name}` must be a ref from a snapshot, such as 7 or \"e7\", not {text:?}"))
            })
        };
        Ok(self.text(name)?.map(read).transpose()?.filter(|reference| *reference > 0))
    }

    pub fn target_in(&self, reference: &str, selector: &str) -> Result<Option<Target>, ToolError> {
        Ok(self.reference(reference)?.map(Target::Ref).or(self.text(selector)?.as_deref().map(Target::parse)))
    }

    pub fn target(&self) -> Result<Option<Target>, ToolError> {
        self.target_in("ref", "selector")
    }

    pub fn required_target(&self) -> Result<Target, ToolError> {
        self.target()?.ok_or_else(|| bad("name the element with `ref`, from a snapshot, or with `selector`"))
    }
}

pub fn missing(name: &str) -> ToolError {
    bad(format!("`{name}` is missing; add it to the call"))
}

pub fn scalar(name: &str, value: &Value) -> Result<String, ToolError> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(bad(format!("`{name}` must be a single value, not a list or an object"))),
    }
}
