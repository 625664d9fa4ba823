//! Changes keys of the config's `ai` block, and leaves every other line as it is.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::error::refuse;
use super::{Result, bench, files};
use crate::config::yaml::{self, Node, Source};

/// `Null` removes a key.
pub fn set(changes: &[(&str, Value)]) -> Result<()> {
    let path = bench::config_path().unwrap_or("config.yaml".into());
    let (text, seen) = files::read_or_empty(&path)?;
    let new = changes.iter().try_fold(text.clone(), |text, (key, value)| changed(&path, &text, key, value))?;
    if new != text {
        files::write(&path, &new, seen.as_deref())?;
    }
    Ok(())
}

fn read(path: &Path, text: &str) -> Result<(Option<Node>, Value)> {
    let root = yaml::parse(&Arc::new(Source::new(path, text)?))?.into_iter().next().filter(|root| !root.is_null());
    let meaning = root.as_ref().and_then(|root| serde_json::from_str(&root.to_json()).ok());
    let mut meaning: Value = meaning.filter(Value::is_object).unwrap_or(json!({}));
    if !meaning["ai"].is_object() {
        meaning["ai"] = json!({});
    }
    Ok((root, meaning))
}

fn changed(path: &Path, text: &str, key: &str, value: &Value) -> Result<String> {
    let (root, mut wanted) = read(path, text)?;
    let block = wanted["ai"].as_object_mut().expect("`read` made it one");
    if block.get(key).unwrap_or(&Value::Null) == value {
        return Ok(text.into());
    }
    _ = if value.is_null() { block.shift_remove(key) } else { block.insert(key.into(), value.clone()) };

    let spell = |value: &Value| value.as_str().map_or(value.to_string(), |text| Node::quoted(text).to_string());
    let mut lines: Vec<String> = text.lines().map(Into::into).collect();
    let line_of = |node: &Node| node.span.line as usize - 1;
    let found = root.as_ref().and_then(Node::entries).and_then(|all| all.iter().find(|(name, _)| name.key() == "ai"));
    let entries = found.and_then(|(_, block)| block.entries()).unwrap_or_default();
    match (found, entries.first().zip(entries.last())) {
        (Some((name, _)), Some(((first, _), (_, last)))) if line_of(first) > line_of(name) => {
            let margin = " ".repeat(first.span.column as usize - 1);
            let line = (!value.is_null()).then(|| format!("{margin}{key}: {}", spell(value)));
            let own = entries.iter().find(|(name, _)| name.key() == key).map(|(name, _)| line_of(name));
            let end = (line_of(last) + 1).min(lines.len());
            lines.splice(own.map_or(end..end, |own| own..own + 1), line);
            if block.is_empty() {
                lines.remove(line_of(name));
            }
        }
        // There is no block yet, or it stands on one line.
        _ => {
            let place = found.map_or(lines.len()..lines.len(), |(name, _)| line_of(name)..line_of(name) + 1);
            let inner = block.iter().map(|(key, value)| format!("  {key}: {}", spell(value)));
            lines.splice(place, (!block.is_empty()).then(|| "ai:".into()).into_iter().chain(inner));
        }
    }
    let new: String = lines.iter().map(|line| format!("{line}\n")).collect();
    if read(path, &new).is_ok_and(|(_, meaning)| meaning == wanted) {
        return Ok(new);
    }
    refuse(format!("the `ai` block of {} is laid out unusually; set `{key}` there by hand", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str, key: &str, value: Value) -> String {
        changed(Path::new("config.yaml"), text, key, &value).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn other_lines_stay_as_they_are() {
        let text = "# top\nai:\n    # why\n    model: a\n    key: ${K} # mine\nenv: {A: 1}\n";
        assert_eq!(set(text, "model", json!("b: c")), text.replace("model: a", "model: \"b: c\""));
        assert_eq!(set(text, "model", json!(null)), text.replace("    model: a\n", ""));
        assert_eq!(set(text, "privacy", json!(true)), text.replace("env:", "    privacy: true\nenv:"));
        assert_eq!(set("# top", "model", json!("4")), "# top\nai:\n  model: \"4\"\n");
        assert_eq!(set("ai: {model: a}\nx: 1\n", "privacy", json!(false)), "ai:\n  model: a\n  privacy: false\nx: 1\n");
        assert_eq!(set("x: 1\nai:\n  model: a\n", "model", json!(null)), "x: 1\n");
    }

    #[test]
    fn an_edit_that_would_change_more_is_refused() {
        assert!(set("{ai: {model: a}, x: 1}", "model", json!("b")).contains("by hand"));
    }
}
