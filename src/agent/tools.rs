//! What the model may call.

use std::fmt;

use serde_json::{Value, json};

use super::Verdict;
use crate::ai::{Tool, ToolCall, Veil};
use crate::flow::Step;
use crate::session::live::Target;

pub enum Order {
    Try { step: Box<Step>, reference: Option<u64> },
    Snapshot { page: usize },
    Finish(Finish),
}

pub struct Finish {
    pub verdict: Verdict,
    pub reason: String,
}

pub fn listed() -> Vec<Tool> {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| Tool {
        name: name.into(),
        description: description.into(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    };
    let text = |description: &str| json!({ "type": "string", "description": description });
    vec![
        tool(
            "try",
            "Run one step. The result says what happened and how the page changed.",
            json!({ "step": text("Such as `tapOn: Save`"), "ref": text("Act on this element, such as e7") }),
            &["step"],
        ),
        tool("snapshot", "Read the page again, or more of a long one.", json!({ "page": { "type": "integer" } }), &[]),
        tool(
            "finish",
            "End the test.",
            json!({ "verdict": { "type": "string", "enum": ["pass", "fail"] }, "reason": text("What you saw") }),
            &["verdict", "reason"],
        ),
    ]
}

impl Order {
    /// The error is for the model to read.
    pub fn read(call: &ToolCall, veil: &Veil) -> Result<Self, String> {
        let arguments = call.parse().map_err(|error| format!("the arguments are not a JSON object: {error}"))?;
        // A mapping in place of text is YAML too.
        let text = |name: &str| match arguments.get(name)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()).filter(|text| !text.trim().is_empty()),
            other => Some(other.to_string()),
        };
        match &*call.name {
            "try" => {
                let step = Step::parse(&veil.restore_yaml(&text("step").ok_or("`step` is missing")?));
                let reference = text("ref").map(|text| Target::reference(&text).ok_or("`ref` must be such as e7"));
                Ok(Self::Try {
                    step: step.map_err(|faults| faults.summary())?.into(),
                    reference: reference.transpose()?,
                })
            }
            "snapshot" => Ok(Self::Snapshot { page: text("page").and_then(|page| page.parse().ok()).unwrap_or(1) }),
            "finish" => {
                let verdict = match &*text("verdict").unwrap_or_default().to_lowercase() {
                    "pass" => Verdict::Pass,
                    "fail" => Verdict::Fail,
                    _ => return Err("`verdict` must be pass or fail".into()),
                };
                Ok(Self::Finish(Finish { verdict, reason: veil.restore(&text("reason").unwrap_or_default()) }))
            }
            other => Err(format!("there is no tool `{other}`; use try, snapshot or finish")),
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Try { step, reference: None } => write!(formatter, "{step}"),
            Self::Try { step, reference: Some(reference) } => write!(formatter, "{step} on e{reference}"),
            Self::Snapshot { .. } => formatter.write_str("snapshot"),
            Self::Finish(_) => formatter.write_str("finish"),
        }
    }
}
