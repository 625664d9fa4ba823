//! The one way to a model. All that goes in is masked, and the text that comes out is restored.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::json::answer_in;
use super::message::Request;
use super::{AiError, Delta, Effort, Message, Model, Part, Tool, ToolCall, Usage, Veil};
use crate::privacy::NOTE;

const BOXES: &str = "Black boxes in screenshots hide private values, and grey ones hide pictures; neither is a defect.";
const ANSWER_AGAIN: &str =
    "That was not the JSON object that was asked for. Answer with that one object and nothing else.";
const MAX_QUOTED_BYTES: usize = 200;

pub struct Conversation {
    model: Model,
    veil: Veil,
    system: String,
    /// As the server sees them.
    messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub effort: Option<Effort>,
    pub usage: Usage,
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    /// Their arguments still hold pseudonyms, since each kind of value is restored in its own way; see [`Veil`].
    pub calls: Vec<ToolCall>,
}

impl Conversation {
    /// `system` is airstep's own text, and is not masked.
    pub fn new(model: &Model, system: &str) -> Self {
        Self::resume(model, model.veil(), system, Vec::new())
    }

    /// Goes on from the [`Self::messages`] of an earlier conversation, which `veil` has masked.
    pub fn resume(model: &Model, veil: Veil, system: &str, messages: Vec<Message>) -> Self {
        let system = if veil.masker().is_some() { format!("{system}\n\n{NOTE} {BOXES}") } else { system.into() };
        let (model, usage) = (model.clone(), Usage::default());
        Self { model, veil, system, messages, tools: Vec::new(), effort: None, usage }
    }

    pub fn veil(&self) -> &Veil {
        &self.veil
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Adds to the user's turn. An image goes as it is, so black it out first.
    pub async fn add(&mut self, mut part: Part) -> Result<(), AiError> {
        if let Part::Text(text) | Part::Result { text, .. } = &mut part {
            *text = self.veil.hide(text).await?;
        }
        match self.messages.last_mut() {
            Some(Message::User(parts)) => parts.push(part),
            _ => self.messages.push(Message::User(vec![part])),
        }
        Ok(())
    }

    pub async fn say(&mut self, text: impl Into<String>) -> Result<(), AiError> {
        self.add(Part::Text(text.into())).await
    }

    /// Lets the model answer, and shows its words as they arrive.
    pub async fn reply(&mut self, show: &mut (dyn FnMut(Delta) + Send)) -> Result<Reply, AiError> {
        let mut restorer = self.veil.masker().map(|masker| masker.restorer());
        let mut text = String::new();
        let mut pass_on = |delta: Delta| match delta {
            Delta::Text("") => {}
            Delta::Text(piece) => {
                text.push_str(piece);
                show(delta);
            }
            Delta::Thinking => show(delta),
        };
        let mut restore = |delta: Delta| match (delta, &mut restorer) {
            (Delta::Text(piece), Some(restorer)) => pass_on(Delta::Text(&restorer.push(piece))),
            _ => pass_on(delta),
        };
        let outcome = self.complete(None, &mut restore).await;
        pass_on(Delta::Text(&restorer.map(|restorer| restorer.finish()).unwrap_or_default()));
        Ok(Reply { text, calls: outcome?.calls })
    }

    /// Asks for one JSON object, whose last property is the answer itself. A reply without one gets a second chance.
    pub async fn answer<T: DeserializeOwned>(&mut self, schema: &Value) -> Result<T, AiError> {
        let key = schema["properties"].as_object().and_then(|properties| properties.keys().next_back());
        let mut is_last_chance = false;
        loop {
            let Reply { text, .. } = self.complete(Some(schema), &mut |_| {}).await?;
            let answer = key.and_then(|key| answer_in(&text, key)).and_then(|mut answer| {
                self.veil.restore_json(&mut answer);
                serde_json::from_value(answer).ok()
            });
            match answer {
                Some(answer) => return Ok(answer),
                None if std::mem::replace(&mut is_last_chance, true) => {
                    return Err(AiError::Unusable(text[..text.floor_char_boundary(MAX_QUOTED_BYTES)].into()));
                }
                None => self.say(ANSWER_AGAIN).await?,
            }
        }
    }

    /// The reply as the model wrote it.
    async fn complete(
        &mut self,
        schema: Option<&Value>,
        show: &mut (dyn FnMut(Delta) + Send),
    ) -> Result<Reply, AiError> {
        let request =
            Request { system: &self.system, messages: &self.messages, tools: &self.tools, schema, effort: self.effort };
        let draft = self.model.complete(request, show).await?;
        self.usage += draft.usage;
        let mut reply = Reply { text: String::new(), calls: Vec::new() };
        // Anthropic's API refuses a history with an empty text or message.
        let is_blank = |part: &Part| matches!(part, Part::Text(text) if text.trim().is_empty());
        let parts: Vec<_> = draft.parts.into_values().filter(|part| !is_blank(part)).collect();
        for part in &parts {
            match part {
                Part::Text(text) => reply.text.push_str(text),
                Part::Call(call) => reply.calls.push(call.clone()),
                _ => {}
            }
        }
        self.messages.extend((!parts.is_empty()).then_some(Message::Assistant(parts)));
        Ok(reply)
    }
}
