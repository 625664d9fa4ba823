//! OpenAI's chat completions, which most local servers speak too.

use serde_json::{Value, json};

use super::message::{Draft, Ending, Request};
use super::{Delta, Message, Part, ToolCall, Usage};

pub fn body(model: &str, request: Request) -> Value {
    let system = json!({ "role": "system", "content": request.system });
    let messages: Value = [system].into_iter().chain(request.messages.iter().flat_map(messages)).collect();
    let mut body =
        json!({ "model": model, "stream": true, "stream_options": { "include_usage": true }, "messages": messages });
    if !request.tools.is_empty() {
        let functions = request.tools.iter().map(|tool| {
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
            json!({ "type": "function", "function": function })
        });
        body["tools"] = functions.collect();
    }
    if let Some(schema) = request.schema {
        let format = json!({ "name": "answer", "strict": true, "schema": schema });
        body["response_format"] = json!({ "type": "json_schema", "json_schema": format });
    }
    body
}

/// Each result of a tool is a message of its own here.
fn messages(message: &Message) -> Vec<Value> {
    let (Message::User(parts) | Message::Assistant(parts)) = message;
    let (mut messages, mut texts, mut images, mut calls) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => texts.push(text.as_str()),
            Part::Image { media_type, base64 } => images.push(
                json!({ "type": "image_url", "image_url": { "url": format!("data:{media_type};base64,{base64}") } }),
            ),
            Part::Call(call) => {
                // Some servers refuse a history that holds broken JSON.
                let arguments = Value::from(call.parse().unwrap_or_default()).to_string();
                let function = json!({ "name": call.name, "arguments": arguments });
                calls.push(json!({ "id": call.id, "type": "function", "function": function }));
            }
            Part::Result { call, text, .. } => {
                messages.push(json!({ "role": "tool", "tool_call_id": call, "content": text }));
            }
            Part::Sealed(_) => {}
        }
    }
    let text = texts.join("\n\n");
    match message {
        Message::Assistant(_) if calls.is_empty() => messages.push(json!({ "role": "assistant", "content": text })),
        Message::Assistant(_) => messages.push(json!({ "role": "assistant", "content": text, "tool_calls": calls })),
        Message::User(_) if !images.is_empty() => {
            let words = (!text.is_empty()).then(|| json!({ "type": "text", "text": text }));
            messages.push(json!({ "role": "user", "content": words.into_iter().chain(images).collect::<Value>() }));
        }
        Message::User(_) if !text.is_empty() => messages.push(json!({ "role": "user", "content": text })),
        Message::User(_) => {}
    }
    messages
}

/// Takes one chunk of a stream, or a whole completion.
pub fn absorb(draft: &mut Draft, event: &Value, show: &mut dyn FnMut(Delta)) {
    if let Some(input) = event["usage"]["prompt_tokens"].as_u64() {
        let cached = event["usage"]["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or_default();
        let output = event["usage"]["completion_tokens"].as_u64().unwrap_or_default();
        draft.usage = Usage { input: input.saturating_sub(cached), cached, output };
    }
    let choice = &event["choices"][0];
    let delta = choice.get("message").unwrap_or(&choice["delta"]);
    let piece = |name: &str| delta[name].as_str().filter(|piece| !piece.is_empty());
    if piece("reasoning_content").or(piece("reasoning")).is_some() {
        show(Delta::Thinking);
    }
    if let Some(piece) = piece("content")
        && let Part::Text(text) = draft.parts.entry(0).or_insert(Part::Text(String::new()))
    {
        show(Delta::Text(piece));
        text.push_str(piece);
    }
    delta["tool_calls"].as_array().into_iter().flatten().for_each(|call| extend_call(draft, call));
    draft.ending = match choice["finish_reason"].as_str() {
        _ if piece("refusal").is_some() => Some(Ending::Declined),
        Some("length") => Some(Ending::TooLong),
        Some("content_filter") => Some(Ending::Declined),
        Some(_) => draft.ending.or(Some(Ending::Whole)),
        None => draft.ending,
    };
}

fn extend_call(draft: &mut Draft, piece: &Value) {
    let (id, function) = (piece["id"].as_str().unwrap_or_default(), &piece["function"]);
    let last = draft.parts.keys().next_back().copied().unwrap_or_default();
    let mut place = piece["index"].as_u64().map_or(last.max(1), |index| index.saturating_add(1));
    // Some servers give every call the same index, or none, so a new id starts a new call.
    if matches!(draft.parts.get(&place), Some(Part::Call(call)) if !id.is_empty() && call.id != id) {
        place = last.saturating_add(1);
    }
    let id = if id.is_empty() { format!("call_{:016x}", rand::random::<u64>()) } else { id.into() };
    if let Part::Call(call) = draft.parts.entry(place).or_insert(Part::Call(ToolCall { id, ..ToolCall::default() })) {
        if call.name.is_empty() {
            call.name = function["name"].as_str().unwrap_or_default().into();
        }
        match &function["arguments"] {
            Value::String(more) => call.arguments.push_str(more),
            Value::Null => {}
            whole => call.arguments = whole.to_string(),
        }
    }
}
