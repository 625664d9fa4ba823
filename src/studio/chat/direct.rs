//! A model that is reached through its API, with the studio making its tool calls.

use serde_json::Value;

use super::journal::Record;
use super::turn::{Turn, instructions};
use crate::ai::{Conversation, Delta, Message, Model, Part, Tool, ToolCall};
use crate::mcp::{Reply, ToolError};
use crate::studio::Result;
use crate::studio::error::refuse;

const MAX_REPLIES: usize = 100;
const CUT_SHORT: &str = "the turn was cut short here, so this call may or may not have happened";

/// Until the model has no more calls to make and no message waits.
pub async fn talk(turn: &Turn<'_>, model: &Model) -> Result<()> {
    let messages = turn.chat.state().journal.messages.clone();
    let unanswered = unanswered(&messages);
    let mut conversation = Conversation::resume(model, turn.toolbox.veil.clone(), &instructions(), messages);
    conversation.effort = Some(turn.effort);
    for tool in turn.toolbox.listed().await {
        let (description, schema) = (tool.description.unwrap_or_default().into(), (*tool.input_schema).clone().into());
        conversation.tools.push(Tool { name: tool.name.into(), description, schema });
    }
    for call in unanswered {
        conversation.add(Part::Result { call, text: CUT_SHORT.into(), is_error: true }).await?;
    }

    for _ in 0..MAX_REPLIES {
        let mail = turn.mail(conversation.messages().is_empty());
        for part in &mail.parts {
            conversation.add(part.clone()).await?;
        }
        store(turn, &conversation);
        turn.delivered(mail);

        turn.chat.state().open_text = None;
        let mut show = |delta: Delta| {
            if let Delta::Text(text) = delta {
                turn.chat.state().write(text);
            }
        };
        let reply = conversation.reply(&mut show).await;
        turn.chat.state().count(std::mem::take(&mut conversation.usage));
        let calls = reply?.calls;
        store(turn, &conversation);
        if calls.is_empty() && turn.chat.state().queued().is_empty() {
            return Ok(());
        }
        for call in calls {
            for part in perform(turn, call).await {
                conversation.add(part).await?;
            }
            store(turn, &conversation);
        }
    }
    refuse(format!("the model has made {MAX_REPLIES} rounds of calls without finishing; write to let it go on"))
}

async fn perform(turn: &Turn<'_>, call: ToolCall) -> Vec<Part> {
    let answer = match call.parse() {
        Ok(given) => turn.toolbox.call(&call.name, given, turn.cancel).await,
        Err(error) => Err(ToolError::Argument(format!("the arguments are not a JSON object: {error}"))),
    };
    let is_error = answer.is_err();
    let (text, image) = match answer.map(|reply| reply.redacted(turn.toolbox.veil.secrets())) {
        Ok(Reply::Text(text)) => (text, None),
        Ok(Reply::Json(value)) => (Value::to_string(&value), None),
        Ok(Reply::Png(png)) => ("the screenshot follows".into(), Some(Part::png(&png))),
        Err(error) => (error.to_string(), None),
    };
    [Part::Result { call: call.id, text, is_error }].into_iter().chain(image).collect()
}

/// Only the last stored message can have grown.
fn store(turn: &Turn<'_>, conversation: &Conversation) {
    turn.keep_pseudonyms();
    let (mut state, all) = (turn.chat.state(), conversation.messages());
    let stored = &state.journal.messages;
    let from = stored.len() - usize::from(stored.last().is_some_and(|last| all.get(stored.len() - 1) != Some(last)));
    if from < all.len() {
        state.note(Record::Messages { from, messages: all[from..].into() });
    }
}

/// The calls that a stop or a kill left without a result, which both APIs refuse.
fn unanswered(messages: &[Message]) -> Vec<String> {
    let mut open = Vec::new();
    for Message::User(parts) | Message::Assistant(parts) in messages.iter().rev().take(2).rev() {
        for part in parts {
            match part {
                Part::Call(call) => open.push(call.id.clone()),
                Part::Result { call, .. } => open.retain(|id| id != call),
                _ => {}
            }
        }
    }
    open
}
