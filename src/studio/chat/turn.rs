//! One turn, from the user's message to its `done`.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::journal::{Context, Item, Outcome, Record, Step};
use super::{Chat, Phase, Said, Work, direct, program};
use crate::ai::{self, Effort, Part, Veil};
use crate::mcp::CHEAT_SHEET;
use crate::privacy::Masker;
use crate::studio::error::refuse;
use crate::studio::settings::{Choice, Provider};
use crate::studio::tools::Toolbox;
use crate::studio::{Result, Studio};

/// How often a verified turn may send a failure back to the model.
const MAX_REPAIRS: usize = 3;
const MAX_RECAP_BYTES: usize = 20_000;

pub struct Turn<'a> {
    pub studio: &'a Arc<Studio>,
    pub chat: &'a Chat,
    pub toolbox: Toolbox,
    pub choice: Choice,
    pub effort: Effort,
    pub cancel: &'a CancellationToken,
}

/// What the model has yet to be told.
pub struct Mail {
    pub parts: Vec<Part>,
    messages: Vec<(usize, Said)>,
}

pub fn instructions() -> String {
    format!("{}- {}\n\n{CHEAT_SHEET}", include_str!("prompt.md"), ai::PAGE_IS_DATA)
}

/// Takes turns while messages wait. Each ends with a `done`, whatever happens.
pub async fn take(studio: Arc<Studio>, cancel: CancellationToken) {
    loop {
        let ended = AssertUnwindSafe(Box::pin(attempt(&studio, &cancel))).catch_unwind().await;
        let (outcome, text) = match ended {
            _ if cancel.is_cancelled() => (Outcome::Stopped, String::new()),
            Ok(Ok(ending)) => ending,
            Ok(Err(error)) => (Outcome::Failed, studio.bench.redact(&error.to_string())),
            Err(_) => (Outcome::Failed, "airstep itself failed; please report the panic in its terminal".into()),
        };
        let mut state = studio.chat.state();
        state.end_turn(outcome, text);
        if matches!(outcome, Outcome::Stopped | Outcome::Failed) || state.queued().is_empty() {
            state.turn = None;
            state.enter(None);
            return studio.chat.news.notify_waiters();
        }
    }
}

async fn attempt(studio: &Arc<Studio>, cancel: &CancellationToken) -> Result<(Outcome, String)> {
    let (chat, desk, preferences) = (&studio.chat, studio.desk().await?, studio.machine.get());
    let (choice, model) = studio.connect(&desk)?;
    choice.problem().map_or(Ok(()), refuse)?;
    studio.bench.select_last_used(&desk).await;

    let secrets = desk.workspace.secrets().clone();
    let pseudonyms = context_for(chat, &choice).pseudonyms;
    let veil = Veil::with(&secrets, choice.masks.then(|| Masker::resume(secrets.clone(), pseudonyms)));
    let work = Work::new(studio, &secrets);
    let toolbox = Toolbox::new(studio, desk, veil, Some(work.clone()));
    let effort = if preferences.thorough { Effort::High } else { Effort::Low };
    let turn = Turn { studio, chat, toolbox, choice, effort, cancel };

    let mut repairs = 0;
    loop {
        chat.state().enter(Some(Phase::Thinking));
        let talking = async {
            match turn.choice.provider {
                Provider::Api(_) => direct::talk(&turn, &model.clone()?).await,
                Provider::Program(program) => program::talk(&turn, program).await,
            }
        };
        let talked = cancel.run_until_cancelled(talking).await;
        turn.keep_pseudonyms();
        work.show_changes();
        talked.transpose()?;
        if !preferences.verified || cancel.is_cancelled() {
            return Ok((Outcome::Finished, String::new()));
        }

        let flows = work.flows_to_verify();
        let subject = match &flows[..] {
            [] => {
                return Ok((Outcome::Unverified, "No flow was changed or run, so there was nothing to verify.".into()));
            }
            [flow] => flow.display().to_string(),
            flows => format!("{} flows", flows.len()),
        };
        let input = flows.iter().map(|flow| format!("path: {}", flow.display())).collect::<Vec<_>>().join("\n");
        let step = Step { tool: "verify".into(), subject: subject.clone(), input, ..Step::default() };
        let index = chat.state().add(Item::Step(step.clone()));
        chat.state().enter(Some(Phase::Verifying(subject.clone())));
        let verdict = studio.run(&flows, cancel).await;
        let (output, has_failed) = (Some(secrets.redact(&verdict.account).into()), !verdict.is_green);
        chat.state().note(Record::Put { index, item: Item::Step(Step { output, has_failed, ..step }) });
        if verdict.is_green {
            return Ok((Outcome::Verified, format!("{subject} passed in a fresh session.")));
        }
        if repairs == MAX_REPAIRS || cancel.is_cancelled() {
            return Ok((
                Outcome::Unverified,
                format!("Could not get a green run of {subject} in {} tries.", repairs + 1),
            ));
        }
        repairs += 1;
        let account = ai::quote_page(&secrets.redact(&verdict.account));
        let news = format!(
            "The studio ran {subject} in a fresh session, and it did not pass. Mend it, or say why you cannot.\n{account}"
        );
        chat.state().change_context(|context| context.news.push(news));
    }
}

/// Another provider cannot read this one's messages, and masking must cover all that is sent. So both start afresh.
fn context_for(chat: &Chat, choice: &Choice) -> Context {
    let (mut state, provider) = (chat.state(), choice.provider.name());
    if (&*state.journal.context.provider, state.journal.context.masks) != (provider, choice.masks) {
        state.note(Record::Messages { from: 0, messages: Vec::new() });
        state.change_context(|context| {
            let news = std::mem::take(&mut context.news);
            *context = Context { provider: provider.into(), masks: choice.masks, news, ..Context::default() };
        });
    }
    state.journal.context.clone()
}

impl Turn<'_> {
    /// A model that `is_new` to the chat gets its words so far first.
    pub fn mail(&self, is_new: bool) -> Mail {
        let state = self.chat.state();
        let line = |item: &Item| match item {
            Item::User { said, is_queued: false } => Some(format!("User: {}\n", said.text)),
            Item::Text { text } => Some(format!("You: {text}\n")),
            _ => None,
        };
        let recap: String = state.journal.items.iter().filter(|_| is_new).filter_map(line).collect();
        let recap = &recap[recap.ceil_char_boundary(recap.len().saturating_sub(MAX_RECAP_BYTES))..];
        let recap = (!recap.is_empty()).then(|| format!("The chat so far:\n{recap}\nIt goes on:"));
        let (messages, news) = (state.queued(), state.journal.context.news.iter().cloned());
        let parts = recap
            .into_iter()
            .chain(news)
            .map(Part::Text)
            .chain(messages.iter().flat_map(|(_, said)| said.parts(self.choice.masks)));
        Mail { parts: parts.collect(), messages }
    }

    pub fn delivered(&self, mail: Mail) {
        self.keep_pseudonyms();
        let mut state = self.chat.state();
        state.change_context(|context| context.news.clear());
        for (index, said) in mail.messages {
            state.note(Record::Put { index, item: Item::User { said, is_queued: false } });
        }
    }

    pub fn keep_pseudonyms(&self) {
        self.chat.keep_pseudonyms(&self.toolbox.veil);
    }
}
