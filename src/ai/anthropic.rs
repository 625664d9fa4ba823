//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::message::{Draft, Ending, Request};
use super::{Delta, Effort, Message, Part, ToolCall};

pub const VERSION: &str = "2023-06-01";
/// Thinking counts towards it.
const MAX_TOKENS: u32 = 16_000;

pub fn body(model: &str, request: Request) -> Value {
    let mut messages: Vec<_> = request.messages.iter().map(message).collect();
    // A conversation with tools sends its start again with every step, so the server is asked to keep it.
    let last_block = messages.last_mut().and_then(|last| last["content"].as_array_mut()?.last_mut());
    if let Some(block) = last_block.filter(|_| !request.tools.is_empty()) {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
    let mut body = json!({
        "model": model, "max_tokens": MAX_TOKENS, "stream": true, "system": request.system, "messages": messages,
    });
    if !request.tools.is_empty() {
        let tools = request.tools.iter();
        body["tools"] = tools
            .map(|tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.schema }))
            .collect();
    }
    if let Some(effort) = request.effort {
        body["thinking"] = json!({ "type": "adaptive" });
        body["output_config"] = json!({ "effort": if effort == Effort::Low { "low" } else { "high" } });
    }
    body
}

fn message(message: &Message) -> Value {
    let (role, parts) = match message {
        Message::User(parts) => ("user", parts),
        Message::Assistant(parts) => ("assistant", parts),
    };
    // The API wants the results of tools before anything else.
    let (results, rest): (Vec<_>, Vec<_>) = parts.iter().partition(|part| matches!(part, Part::Result { .. }));
    json!({ "role": role, "content": results.into_iter().chain(rest).map(block).collect::<Value>() })
}

pub fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Image { media_type, base64 } => {
            json!({ "type": "image", "source": { "type": "base64", "media_type": media_type, "data": base64 } })
        }
        Part::Call(call) => {
            json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.parse().unwrap_or_default() })
        }
        Part::Result { call, text, is_error } => {
            json!({ "type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error })
        }
        Part::Sealed(block) => block.clone(),
    }
}

/// Takes one event of a stream, or a whole message.
pub fn absorb(draft: &mut Draft, event: &Value, show: &mut dyn FnMut(Delta)) {
    let index = event["index"].as_u64().unwrap_or_default();
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => count(draft, &event["message"]["usage"]),
        "content_block_start" => start(draft, index, &event["content_block"], show),
        "content_block_delta" => extend(draft, index, &event["delta"], show),
        "message_delta" => end(draft, &event["delta"], &event["usage"]),
        "message" => {
            for (index, block) in (0..).zip(event["content"].as_array().into_iter().flatten()) {
                start(draft, index, block, show);
            }
            end(draft, event, &event["usage"]);
        }
        _ => {}
    }
}

fn start(draft: &mut Draft, index: u64, block: &Value, show: &mut dyn FnMut(Delta)) {
    let text = |name: &str| block[name].as_str().unwrap_or_default().to_owned();
    let part = match &*text("type") {
        "text" => {
            show(Delta::Text(&text("text")));
            Part::Text(text("text"))
        }
        "tool_use" => {
            let given = block["input"].as_object().filter(|input| !input.is_empty());
            let arguments = given.map(|_| block["input"].to_string()).unwrap_or_default();
            Part::Call(ToolCall { id: text("id"), name: text("name"), arguments })
        }
        _ => {
            show(Delta::Thinking);
            Part::Sealed(block.clone())
        }
    };
    draft.parts.insert(index, part);
}

fn extend(draft: &mut Draft, index: u64, delta: &Value, show: &mut dyn FnMut(Delta)) {
    let piece = |name: &str| delta[name].as_str().unwrap_or_default();
    match draft.parts.entry(index).or_insert(Part::Text(String::new())) {
        Part::Text(text) => {
            show(Delta::Text(piece("text")));
            text.push_str(piece("text"));
        }
        Part::Call(call) => call.arguments.push_str(piece("partial_json")),
        Part::Sealed(Value::Object(block)) => {
            for name in ["thinking", "signature"] {
                if let Value::String(so_far) = block.entry(name).or_insert("".into()) {
                    so_far.push_str(piece(name));
                }
            }
        }
        _ => {}
    }
}

fn end(draft: &mut Draft, ending: &Value, usage: &Value) {
    count(draft, usage);
    draft.ending = Some(match ending["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Ending::TooLong,
        Some("refusal") => Ending::Declined,
        _ => Ending::Whole,
    });
}

/// Each count is the total so far.
fn count(draft: &mut Draft, usage: &Value) {
    let [input, stored, cached, output] =
        ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"]
            .map(|name| usage[name].as_u64().unwrap_or_default());
    let so_far = &mut draft.usage;
    (so_far.input, so_far.cached) = (so_far.input.max(input + stored), so_far.cached.max(cached));
    so_far.output = so_far.output.max(output);
}
