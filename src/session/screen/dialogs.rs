//! An `alert`, `confirm` or `prompt` is part of the screen: a flow can read it, type in it and tap its buttons.

use regex::RegexBuilder;

use super::{Outcome, Screen};
use crate::flow::{Command, Key, PressKey, Selector};
use crate::page::{Dialog, Query};
use crate::session::expect::quoted;
use crate::session::{Call, StepError};

impl Screen {
    /// Says whether the step was meant for an open dialog. Any other step dismisses it.
    pub(super) async fn pass_dialog(&mut self, command: &Command, call: &mut Call) -> Outcome<bool> {
        let Some((dialog, page)) = self.page.as_mut().and_then(|page| Some((page.dialog()?, page))) else {
            return Ok(false);
        };
        let names = |target: &Selector, text: &str| reads(&Query::new(target, call.form), text);
        let accept = match command {
            Command::AcceptDialog(_) | Command::DismissDialog(_) => return Ok(false),
            Command::AssertVisible(target) if shows(&dialog, &Query::new(target, call.form)) => return Ok(true),
            Command::AssertNotVisible(target) if names(target, &dialog.message) => {
                return Err(StepError::failed(format!("{dialog} is open")).into());
            }
            Command::InputText(input) if dialog.kind == "prompt" => {
                page.type_in_dialog(&input.text);
                return Ok(true);
            }
            Command::TapOn(tap) if names(&tap.target, "OK") => Some(true),
            Command::TapOn(tap) if dialog.kind != "alert" && names(&tap.target, "Cancel") => Some(false),
            Command::PressKey(PressKey { key: Key::Chord(chord) }) if matches!(&*chord.key, "Enter" | "Escape") => {
                Some(chord.key == "Enter")
            }
            _ => None,
        };
        page.answer_dialog(accept == Some(true), None).await?;
        call.log.push(format!("{} the {dialog}", if accept == Some(true) { "accepted" } else { "dismissed" }));
        Ok(accept.is_some())
    }

    /// `Some(input)` accepts it, with `input` as the answer to a prompt.
    pub(super) async fn answer_dialog(
        &mut self,
        message: Option<&String>,
        accept: Option<Option<&str>>,
        call: &mut Call,
    ) -> Outcome {
        let wait = self.wait(call);
        let page = self.page().await?;
        let Some(dialog) = page.await_dialog(wait).await? else {
            return Err(page.doubt_or(format!("no dialog opened in {:.1} s", wait.as_secs_f64())).await.into());
        };
        if let Some(part) = message.filter(|part| !plain(&dialog.message).contains(&plain(part))) {
            return Err(StepError::mismatch(
                "the dialog says something else",
                format!("text with {}", quoted(part)),
                quoted(&dialog.message),
            )
            .into());
        }
        if accept.flatten().is_some() && dialog.kind != "prompt" {
            return Err(StepError::failed(format!("the {dialog} takes no `input`")).into());
        }
        page.answer_dialog(accept.is_some(), accept.flatten()).await?;
        call.log.push(format!("{} the {dialog}", if accept.is_some() { "accepted" } else { "dismissed" }));
        Ok(())
    }
}

pub(super) fn shows(dialog: &Dialog, query: &Query) -> bool {
    reads(query, &dialog.message) || reads(query, "OK") || (dialog.kind != "alert" && reads(query, "Cancel"))
}

fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A dialog is outside the page, where the resolver cannot go, so only `text` and `contains` apply to it.
fn reads(Query { selector, maestro, .. }: &Query, shown: &str) -> bool {
    let as_pattern = |text| RegexBuilder::new(&format!("^(?s:{text})$")).case_insensitive(true).build();
    let Selector { text, contains, .. } = selector.clone();
    text.as_ref().is_none_or(|text| {
        plain(text) == plain(shown) || (*maestro && as_pattern(text).is_ok_and(|regex| regex.is_match(shown)))
    }) && contains.as_ref().is_none_or(|part| plain(shown).contains(&plain(part)))
        && *selector == Selector { text, contains, ..Selector::default() }
}
