//! With masking on, an agent gets pseudonyms, and the page gets real values.

use serde_json::{Map, Value};

use super::tools::Name;
use super::{Reply, ToolError};
use crate::ai::Veil;

/// Puts real values into a call's arguments, each in the way that its language needs.
pub fn restore(arguments: &mut Map<String, Value>, tool: Name, veil: &Veil) {
    if veil.masker().is_some() {
        arguments.iter_mut().for_each(|(name, value)| restore_one(name, value, tool, veil));
    }
}

fn restore_one(name: &str, value: &mut Value, tool: Name, veil: &Veil) {
    let is_yaml = matches!(name, "step" | "expect" | "yaml" | "flow" | "was")
        || matches!((name, tool), ("selector", Name::Resolve | Name::Suggest) | ("steps", Name::PatchFlow));
    match value {
        Value::Object(_) | Value::Array(_) if is_yaml => *value = veil.restore_yaml(&value.to_string()).into(),
        Value::Object(fields) => restore(fields, tool, veil),
        Value::Array(items) => items.iter_mut().for_each(|item| restore_one(name, item, tool, veil)),
        Value::String(text) if is_yaml => *text = veil.restore_yaml(text),
        Value::String(text) => match (name, serde_json::from_str(text)) {
            ("steps" | "env" | "storageState" | "files", Ok(json @ (Value::Object(_) | Value::Array(_)))) => {
                *value = json;
                restore_one(name, value, tool, veil);
            }
            ("script" | "expression" | "function" | "selector", _) => *text = veil.restore_quoted(text),
            _ => *text = veil.restore(text),
        },
        _ => {}
    }
}

/// Screenshots were blacked out when they were taken.
pub async fn hide(reply: Reply, veil: &Veil) -> Result<Reply, ToolError> {
    Ok(match (reply.redacted(veil.secrets()), veil.masker()) {
        (Reply::Text(text), Some(masker)) => Reply::Text(masker.mask(&text).await?),
        (Reply::Json(mut value), Some(masker)) => {
            masker.mask_json(&mut value).await?;
            Reply::Json(value)
        }
        (reply, _) => reply,
    })
}
