//! The steps that ask a model about the screen.

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::expect::quoted;
use super::run::Run;
use super::screen::Framing;
use super::{Call, StepError};
use crate::ai::{AiError, Conversation, Model, PAGE_IS_DATA, Part, quote_page};
use crate::flow::{ExtractTextWithAi, Form};

const ROLE: &str = "You examine one screen of an app for a test. You get a snapshot of it, one line for each element, \
    and sometimes a screenshot. Judge only by what they show.";
const VERDICT: &str =
    r#"Answer with one JSON object: {"reason": "one sentence on what you saw", "passed": true or false}."#;
const ASSERT: &str =
    "Decide whether the statement is true of the screen. If the screen does not show that it is, it has not passed.";
const DEFECTS: &str = "Look for visual defects: text that is cut off, overlapping or unreadable; elements that cover each other \
    or lie out of place; broken images; raw markup, template names or error dumps. Matters of taste are no defects. \
    The screen has passed if it has none.";
const EXTRACT: &str = r#"Find the text that is asked for, and copy it exactly as the screen shows it, with no words of your own.
Answer with one JSON object: {"value": "the text"}, or {"value": null} if the screen does not show it."#;

#[derive(Deserialize)]
struct Verdict {
    #[serde(default)]
    reason: String,
    passed: bool,
}

#[derive(Deserialize)]
struct Extracted {
    /// Models give a number as a number, whatever they are told.
    value: Value,
}

/// A conversation that has been shown the screen.
struct Viewing {
    model: Model,
    conversation: Conversation,
    /// Why the model has no screenshot.
    blindness: Option<&'static str>,
    is_cut_short: bool,
}

fn schema(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

impl Run<'_> {
    pub async fn assert_with_ai(&mut self, assertion: &str, call: &mut Call) -> Result<(), StepError> {
        let mut viewing = self.show_screen(&format!("{ASSERT}\n{VERDICT}")).await?;
        let Verdict { reason, passed } = viewing.verdict(&format!("Statement: {assertion}"), call).await?;
        match passed {
            // The part that it did not see could say otherwise.
            true if viewing.is_cut_short => Err(StepError::undecided(
                "the page is too long for the model to see whole, so its pass proves nothing; use `assertVisible`",
            )),
            true => {
                call.log.push(format!("the model: {reason}"));
                Ok(())
            }
            false => Err(StepError::mismatch("the model finds the statement false", assertion, reason)),
        }
    }

    pub async fn assert_no_defects(&mut self, call: &mut Call) -> Result<(), StepError> {
        let mut viewing = self.show_screen(&format!("{DEFECTS}\n{VERDICT}")).await?;
        let refuse_if_blind = |viewing: &Viewing| {
            let refusal =
                |why| Err(StepError::failed(format!("visual defects cannot be judged with no screenshot: {why}")));
            viewing.blindness.map_or(Ok(()), refusal)
        };
        refuse_if_blind(&viewing)?;
        let Verdict { reason, passed } = viewing.verdict("Is this screen free of visual defects?", call).await?;
        refuse_if_blind(&viewing)?;
        if !passed {
            return Err(StepError::mismatch("the model sees a defect", "no defects", reason));
        }
        call.log.push(format!("the model: {reason}"));
        Ok(())
    }

    pub async fn extract_with_ai(&mut self, extract: &ExtractTextWithAi, call: &mut Call) -> Result<(), StepError> {
        let pattern = extract.pattern.as_deref().map(Regex::new).transpose();
        let pattern = pattern.map_err(|error| StepError::failed(format!("`pattern` does not compile: {error}")))?;
        let mut viewing = self.show_screen(EXTRACT).await?;
        let mut text = viewing.extract(&format!("Asked for: {}", extract.query), call).await?;
        if let Some(pattern) = pattern.filter(|pattern| !pattern.is_match(&text)) {
            let again = format!(
                "That does not match the regular expression {pattern}. Look again, and answer in the same form."
            );
            text = viewing.extract(&again, call).await?;
            if !pattern.is_match(&text) {
                let message = "the model's answer twice missed `pattern`";
                return Err(StepError::mismatch(message, format!("text that matches {pattern}"), quoted(&text)));
            }
        }
        let name = extract.into.as_deref().unwrap_or(if call.form == Form::Maestro { "aiOutput" } else { "aiText" });
        call.log.push(format!("{name} = {}", quoted(&text)));
        self.state.scope.store(name, text);
        Ok(())
    }

    async fn show_screen(&mut self, task: &str) -> Result<Viewing, StepError> {
        let model = self.options.model.clone().map_err(|error| StepError::error(error.to_string()))?;
        let mut conversation = Conversation::new(&model, &format!("{ROLE} {PAGE_IS_DATA}\n\n{task}"));
        let (snapshot, is_cut_short) = self.screen.describe().await?;
        // The text goes first, so that a value found in it is known when the screenshot is blacked out.
        conversation.say(quote_page(&snapshot)).await?;
        let picture = match model.sees_images() {
            true => self.screen.veiled_picture(conversation.veil(), Framing::Viewport).await?,
            false => Err(TEXT_ONLY),
        };
        if let Ok(png) = &picture {
            conversation.add(Part::png(png)).await?;
        }
        Ok(Viewing { model, conversation, blindness: picture.err(), is_cut_short })
    }
}

const TEXT_ONLY: &str = "the model reads only text";

impl Viewing {
    async fn verdict(&mut self, question: &str, call: &mut Call) -> Result<Verdict, StepError> {
        self.ask(question, json!({ "reason": { "type": "string" }, "passed": { "type": "boolean" } }), call).await
    }

    async fn extract(&mut self, question: &str, call: &mut Call) -> Result<String, StepError> {
        let Extracted { value } = self.ask(question, json!({ "value": { "type": ["string", "null"] } }), call).await?;
        match value {
            Value::String(text) if !text.trim().is_empty() => Ok(text.trim().into()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(StepError::failed("the model found no such text on the screen")),
        }
    }

    async fn ask<T: serde::de::DeserializeOwned>(
        &mut self,
        question: &str,
        properties: Value,
        call: &mut Call,
    ) -> Result<T, StepError> {
        self.conversation.say(question).await?;
        let answer = self.conversation.answer(&schema(properties)).await?;
        self.blindness = self.blindness.or((!self.model.sees_images()).then_some(TEXT_ONLY));
        let note = self.blindness.map(|why| format!("the model got no screenshot: {why}"));
        call.log.extend(note.filter(|note| !call.log.contains(note)));
        Ok(answer)
    }
}

impl From<AiError> for StepError {
    fn from(error: AiError) -> Self {
        // `optional` softens what a model gets wrong, but not masking that does not work.
        if matches!(error, AiError::Privacy(_)) {
            Self::error(error.to_string())
        } else {
            Self::failed(error.to_string())
        }
    }
}
