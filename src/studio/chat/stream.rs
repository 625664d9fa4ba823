//! What each agent program's stream of JSON lines means.

use serde_json::Value;

use super::Program;
use crate::ai::Usage;

pub enum Heard {
    Session(String),
    Text(String),
    /// The text so far is complete.
    Pause,
    Usage(Usage),
    /// Of the whole session.
    TotalUsage(Usage),
    /// It may yet recover.
    Fault(String),
    End {
        is_whole: bool,
    },
}

impl Program {
    pub fn hear(self, event: &Value) -> Vec<Heard> {
        let text = |pointer| event.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        let count = |pointer| event.pointer(pointer).and_then(Value::as_u64).unwrap_or_default();
        // `input` counts the cached tokens too.
        let usage = |input, cached, output| Usage {
            input: count(input).saturating_sub(count(cached)),
            cached: count(cached),
            output: count(output),
        };
        match (self, &*text("/type")) {
            (Self::ClaudeCode, "system") if event["subtype"] == "init" => vec![Heard::Session(text("/session_id"))],
            (Self::ClaudeCode, "stream_event") => match (&*text("/event/type"), &*text("/event/delta/type")) {
                (_, "text_delta") => vec![Heard::Text(text("/event/delta/text"))],
                ("content_block_stop", _) => vec![Heard::Pause],
                _ => Vec::new(),
            },
            (Self::ClaudeCode, "result") => {
                let input = count("/usage/input_tokens") + count("/usage/cache_creation_input_tokens");
                let (cached, output) = (count("/usage/cache_read_input_tokens"), count("/usage/output_tokens"));
                let is_whole = event["is_error"] != true;
                let cause =
                    [text("/result"), text("/errors/0"), text("/subtype")].into_iter().find(|one| !one.is_empty());
                vec![
                    Heard::Usage(Usage { input, cached, output }),
                    Heard::Fault(cause.unwrap_or_default()),
                    Heard::End { is_whole },
                ]
            }

            (Self::Codex, "thread.started") => vec![Heard::Session(text("/thread_id"))],
            (Self::Codex, "item.completed") if event["item"]["type"] == "agent_message" => {
                vec![Heard::Text(text("/item/text")), Heard::Pause]
            }
            (Self::Codex, "turn.completed") => {
                let total = usage("/usage/input_tokens", "/usage/cached_input_tokens", "/usage/output_tokens");
                vec![Heard::TotalUsage(total), Heard::End { is_whole: true }]
            }
            (Self::Codex, "turn.failed") => vec![Heard::Fault(text("/error/message"))],
            (Self::Codex | Self::Gemini, "error") => vec![Heard::Fault(text("/message"))],

            (Self::Gemini, "init") => vec![Heard::Session(text("/session_id"))],
            (Self::Gemini, "message") if event["role"] == "assistant" => vec![Heard::Text(text("/content"))],
            (Self::Gemini, "tool_use") => vec![Heard::Pause],
            (Self::Gemini, "result") => {
                let usage = Heard::Usage(usage("/stats/input_tokens", "/stats/cached", "/stats/output_tokens"));
                let fault = event["error"].is_object().then(|| Heard::Fault(text("/error/message")));
                [usage, Heard::End { is_whole: event["status"] == "success" }].into_iter().chain(fault).collect()
            }

            (Self::OpenCode, "step_start") => vec![Heard::Session(text("/sessionID")), Heard::End { is_whole: false }],
            (Self::OpenCode, "text") => vec![Heard::Text(text("/part/text")), Heard::Pause],
            (Self::OpenCode, "step_finish") => {
                let input = count("/part/tokens/input") + count("/part/tokens/cache/write");
                let output = count("/part/tokens/output") + count("/part/tokens/reasoning");
                let usage = Usage { input, cached: count("/part/tokens/cache/read"), output };
                vec![Heard::Usage(usage), Heard::End { is_whole: true }]
            }
            (Self::OpenCode, "error") => {
                vec![Heard::Fault(
                    Some(text("/error/data/message")).filter(|one| !one.is_empty()).unwrap_or(text("/error/name")),
                )]
            }
            _ => Vec::new(),
        }
    }
}
