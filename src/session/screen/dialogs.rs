//! An `alert`, `confirm` or `prompt` is part of the screen: a flow can read it, type in it and tap its buttons.

use regex::RegexBuilder;

use super::{Outcome, Screen};
use crate::flow::{Command, Key, PressKey, Selector};
use crate::page::{Dialog, Query};
use crate::session::Call;

impl Screen {
    /// Says whether the step was meant for an open dialog. Any other step dismisses it.
    pub(super) async fn pass_dialog(&mut self, command: &Command, call: &mut Call) -> Outcome<bool> {
        let Some((dialog, page)) = self.page.as_mut().and_then(|page| Some((page.dialog()?, page))) else {
            return Ok(false);
        };
        let names = |target: &Selector, text: &str| reads(&Query::new(target, call.form), text);
        let accept = match command {
            Command::AssertVisible(target) if shows(&dialog, &Query::new(target, call.form)) => return Ok(true),
            Command::AssertNotVisible(target) if names(target, &dialog.message) => {
                return Err(crate::session::StepError::failed(format!("{dialog} is open")).into());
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
}

pub(super) fn shows(dialog: &Dialog, query: &Query) -> bool {
    reads(query, &dialog.message) || reads(query, "OK") || (dialog.kind != "alert" && reads(query, "Cancel"))
}

/// A dialog is outside the page, where the resolver cannot go, so only `text` and `contains` apply to it.
fn reads(Query { selector, maestro, .. }: &Query, shown: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let as_pattern = |text| RegexBuilder::new(&format!("^(?s:{text})$")).case_insensitive(true).build();
    let Selector { text, contains, .. } = selector.clone();
    text.as_ref().is_none_or(|text| {
        plain(text) == plain(shown) || (*maestro && as_pattern(text).is_ok_and(|regex| regex.is_match(shown)))
    }) && contains.as_ref().is_none_or(|part| plain(shown).contains(&plain(part)))
        && *selector == Selector { text, contains, ..Selector::default() }
}
