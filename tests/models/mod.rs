//! A scripted model server that speaks both APIs and records what it is sent.

// Each test crate compiles this module and uses a part of it.
#![allow(dead_code)]

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use base64::prelude::*;
use serde_json::{Value, json};

use crate::support::{Project, Server, Site};

pub enum Turn {
    Text(String),
    Calls(Vec<(&'static str, Value)>),
    Status(u16, &'static str),
    /// A text whose stream ends before the server has said why.
    CutOff(String),
    Silence,
    /// Decided by the request's body.
    With(Box<dyn FnOnce(&str) -> Turn + Send>),
}

pub fn says(text: impl ToString) -> Turn {
    Turn::Text(text.to_string())
}

pub fn calls(tool: &'static str, arguments: Value) -> Turn {
    Turn::Calls(vec![(tool, arguments)])
}

pub fn judges(passed: bool, reason: &str) -> Turn {
    says(json!({ "reason": reason, "passed": passed }))
}

pub fn with(decide: impl FnOnce(&str) -> Turn + Send + 'static) -> Turn {
    Turn::With(Box::new(decide))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    OpenAi,
    Anthropic,
}

pub struct Model {
    pub server: Server,
}

impl Model {
    pub fn scripted(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns = Arc::new(Mutex::new(VecDeque::from_iter(turns)));
        let route = |api: Api| {
            let turns = turns.clone();
            let answer = move |body: String| async move {
                let turn = turns.lock().unwrap().pop_front();
                respond(api, turn.unwrap_or(Turn::Status(400, "the script has ended")), &body).await
            };
            post(answer).layer(axum::extract::DefaultBodyLimit::disable())
        };
        let site = Site::new().route("/v1/chat/completions", route(Api::OpenAi));
        Self { server: site.route("/v1/messages", route(Api::Anthropic)).serve() }
    }

    pub fn serving(&self, project: Project, api: Api) -> Project {
        let key = if api == Api::Anthropic { "sk-ant-made-up-key" } else { "sk-made-up-key-1" };
        project
            .env("RUNNER_AI_ENDPOINT", self.server.url("/v1"))
            .env("RUNNER_AI_MODEL", "scripted")
            .env("RUNNER_AI_KEY", key)
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.server.requests().iter().map(|request| serde_json::from_slice(&request.body).unwrap()).collect()
    }

    /// Every string of each request, without the images.
    pub fn texts(&self) -> Vec<String> {
        let text =
            |body: &Value| strings(body).into_iter().filter(|text| png(text).is_none()).collect::<Vec<_>>().join("\n");
        self.bodies().iter().map(text).collect()
    }

    pub fn images(&self) -> Vec<image::RgbImage> {
        let pngs: Vec<_> = self.bodies().iter().flat_map(strings).filter_map(png).collect();
        pngs.iter().map(|bytes| image::load_from_memory(bytes).unwrap().to_rgb8()).collect()
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn png(text: &str) -> Option<Vec<u8>> {
    let data = text.trim_start_matches("data:image/png;base64,");
    data.starts_with("iVBORw0KGgo").then(|| BASE64_STANDARD.decode(data).unwrap())
}

async fn respond(api: Api, mut turn: Turn, request: &str) -> Response {
    while let Turn::With(decide) = turn {
        turn = decide(request);
    }
    let (text, calls, ends) = match turn {
        Turn::Text(text) => (text, Vec::new(), true),
        Turn::CutOff(text) => (text, Vec::new(), false),
        Turn::Calls(calls) => (String::new(), calls, true),
        Turn::Status(status, message) => {
            let body = json!({ "error": { "message": message } }).to_string();
            return (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], body).into_response();
        }
        Turn::Silence | Turn::With(_) => std::future::pending().await,
    };
    let events = if api == Api::OpenAi { openai(&text, &calls, ends) } else { anthropic(&text, &calls, ends) };
    // Chunks of three bytes split the characters, the lines and the events alike.
    let chunks: Vec<_> =
        events.concat().as_bytes().chunks(3).map(|chunk| Ok::<_, Infallible>(chunk.to_vec())).collect();
    ([("content-type", "text/event-stream")], Body::from_stream(futures_util::stream::iter(chunks))).into_response()
}

fn openai(text: &str, calls: &[(&str, Value)], ends: bool) -> Vec<String> {
    let chunk =
        |delta: Value, reason: Value| json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] });
    let mut events: Vec<_> = text.chars().map(|c| chunk(json!({ "content": c }), Value::Null)).collect();
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let first =
            json!({ "index": index, "id": format!("call_{}", rand::random::<u32>()), "function": { "name": name } });
        let rest =
            arguments.to_string().chars().map(|c| json!({ "index": index, "function": { "arguments": c } })).collect();
        events.extend(
            [vec![first], rest].concat().into_iter().map(|call| chunk(json!({ "tool_calls": [call] }), Value::Null)),
        );
    }
    let usage =
        json!({ "prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": { "cached_tokens": 60 } });
    if ends {
        events.extend([chunk(json!({}), "stop".into()), json!({ "choices": [], "usage": usage })]);
    }
    events.iter().map(|event| format!("data: {event}\n\n")).chain(ends.then(|| "data: [DONE]\n\n".into())).collect()
}

fn anthropic(text: &str, calls: &[(&str, Value)], ends: bool) -> Vec<String> {
    let usage = json!({ "input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 1 });
    let mut events = vec![json!({ "type": "message_start", "message": { "usage": usage } }), json!({ "type": "ping" })];
    let thought = [
        json!({ "type": "thinking_delta", "thinking": "Hm" }),
        json!({ "type": "signature_delta", "signature": "signed" }),
    ];
    let mut blocks = vec![
        (json!({ "type": "thinking", "thinking": "" }), thought.to_vec()),
        (
            json!({ "type": "text", "text": "" }),
            text.chars().map(|c| json!({ "type": "text_delta", "text": c })).collect(),
        ),
    ];
    blocks.extend(calls.iter().map(|(name, arguments)| {
        let start =
            json!({ "type": "tool_use", "id": format!("toolu_{}", rand::random::<u32>()), "name": name, "input": {} });
        (
            start,
            arguments.to_string().chars().map(|c| json!({ "type": "input_json_delta", "partial_json": c })).collect(),
        )
    }));
    for (index, (start, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": start }));
        events.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    if ends {
        events.push(
            json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": { "output_tokens": 7 } }),
        );
        events.push(json!({ "type": "message_stop" }));
    }
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}
