//! A conversation as data, whichever API carries it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", content = "parts", rename_all = "camelCase")]
pub enum Message {
    User(Vec<Part>),
    Assistant(Vec<Part>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Part {
    Text(String),
    Image {
        media_type: String,
        base64: String,
    },
    Call(ToolCall),
    Result {
        call: String,
        text: String,
        is_error: bool,
    },
    /// A block of Anthropic's that must go back as it came, such as signed thinking.
    Sealed(Value),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON as the model wrote it, so it may be broken, and it holds pseudonyms.
    pub arguments: String,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

/// How long the model thinks. Only Anthropic's API takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Low,
    High,
}

/// A piece of a reply, as it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delta<'a> {
    Text(&'a str),
    Thinking,
}

/// Tokens. `input` leaves out those read from the server's cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [Tool],
    /// The JSON Schema of the answer, for servers that can hold a model to one.
    pub schema: Option<&'a Value>,
    pub effort: Option<Effort>,
}

/// A reply that is being put together from a server's events.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// By the server's own numbers.
    pub parts: std::collections::BTreeMap<u64, Part>,
    pub usage: Usage,
    /// `None` until the server has said why the reply ended.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    TooLong,
    Declined,
}

impl Part {
    pub fn png(bytes: &[u8]) -> Self {
        use base64::prelude::*;
        Self::Image { media_type: "image/png".into(), base64: BASE64_STANDARD.encode(bytes) }
    }
}

impl ToolCall {
    /// The arguments, which are none when the model wrote nothing.
    pub fn parse(&self) -> Result<serde_json::Map<String, Value>, serde_json::Error> {
        serde_json::from_str(if self.arguments.trim().is_empty() { "{}" } else { &self.arguments })
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.cached += more.cached;
        self.output += more.output;
    }
}
