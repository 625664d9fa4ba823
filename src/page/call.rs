//! Calls to the engine and to the page script, which end on a dialog, a crash or a hang.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::state::{Frame, State};
use super::{Page, PageError, scripts};
use crate::engine::{EngineError, Reply};

/// How often a wait looks at what no event announces.
const RECHECK: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    value: Value,
    failure: Option<String>,
    undecided: Option<String>,
    fault: Option<String>,
    refs: u64,
}

impl Page {
    /// Runs a command of the page script in the current tab's main frame.
    pub(crate) async fn call<T: DeserializeOwned>(&mut self, command: &str, args: Value) -> Result<T, PageError> {
        self.call_in(None, command, args).await
    }

    /// `None` is the main frame. A `budget` among the arguments is time that the command may take.
    pub(super) async fn call_in<T: DeserializeOwned>(
        &mut self,
        frame: Option<&Frame>,
        command: &str,
        args: Value,
    ) -> Result<T, PageError> {
        self.call_late_in(frame, "", command, args).await
    }

    /// Runs a command that `source` registers, and sends `source` first if the document has yet to see it.
    pub(super) async fn call_late_in<T: DeserializeOwned>(
        &mut self,
        frame: Option<&Frame>,
        source: &str,
        command: &str,
        args: Value,
    ) -> Result<T, PageError> {
        let budget = Duration::from_millis(args["budget"].as_u64().unwrap_or_default());
        let expression = scripts::call(command, &args, self.next_ref);
        let mut text = self.evaluate_in(frame, &expression, budget).await?;
        if text.is_none() {
            // A document that the engine made itself, such as an image's, has not run the script.
            let source = scripts::source(self.engine(), self.context.named);
            text = self.evaluate_in(frame, &format!("{source}\n{expression}"), budget).await?;
        }
        if text.as_deref() == Some("late") {
            text = self.evaluate_in(frame, &(scripts::late(source) + &expression), budget).await?;
        }
        let unreadable = |error: serde_json::Error| PageError::Script(error.to_string());
        match serde_json::from_str(&text.unwrap_or_default()).map_err(unreadable)? {
            Answer { failure: Some(message), .. } => Err(PageError::Failed(message)),
            Answer { undecided: Some(cause), .. } => Err(self.undecided(cause)),
            Answer { fault: Some(message), .. } => Err(PageError::Script(message)),
            Answer { value, refs, .. } => {
                self.next_ref = self.next_ref.max(refs);
                serde_json::from_value(value).map_err(unreadable)
            }
        }
    }

    /// Awaits the expression in the current tab. Only a string comes back; an exception is `PageError::Script`.
    pub(crate) async fn evaluate(&mut self, expression: &str, budget: Duration) -> Result<Option<String>, PageError> {
        self.evaluate_in(None, expression, budget).await
    }

    async fn evaluate_in(
        &mut self,
        frame: Option<&Frame>,
        expression: &str,
        budget: Duration,
    ) -> Result<Option<String>, PageError> {
        if !self.has_document() {
            self.open_blank().await?;
        }
        if self.shared.state().settings_stale {
            self.reinstall_settings().await?;
        }
        let mut params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let guest = self.shared.state().tab().filter(|tab| tab.guest).map(|tab| tab.frames[0].clone());
        if let Some(frame) = frame.or(guest.as_ref()) {
            params["contextId"] = frame.context.ok_or(PageError::Navigated)?.into();
        }
        let reply = self.context.connection.call(&self.session()?, "Runtime.evaluate", params);
        let mut answer = match self.await_reply(reply, budget).await {
            // Each engine has its own words for a document that went away, and nothing else is refused here.
            Err(PageError::Engine(EngineError::Refused { .. })) => return Err(PageError::Navigated),
            other => other?,
        };
        if let Some(thrown) = answer.get("exceptionDetails") {
            let message = thrown["exception"]["description"].as_str().or(thrown["text"].as_str());
            return Err(PageError::Script(message.unwrap_or_default().into()));
        }
        Ok(if let Value::String(text) = answer["result"]["value"].take() { Some(text) } else { None })
    }

    /// The current tab's session. Nothing can be sent there while a dialog is open.
    pub(super) fn session(&self) -> Result<String, PageError> {
        let mut state = self.shared.state();
        interruption(&state)?;
        let closed = || PageError::Failed("the page closed its last tab".into());
        state.tab().map(|tab| tab.session.clone()).ok_or_else(closed)
    }

    pub(super) async fn send(&self, method: &'static str, params: Value) -> Result<Value, PageError> {
        self.await_reply(self.context.connection.call(&self.session()?, method, params), Duration::ZERO).await
    }

    /// For the methods that name the browser context.
    pub(super) async fn send_to_browser(&self, method: &'static str, params: Value) -> Result<Value, PageError> {
        self.await_reply(self.context.call(method, params), Duration::ZERO).await
    }

    pub(super) async fn await_reply(&self, reply: Reply, budget: Duration) -> Result<Value, PageError> {
        let current = self.shared.state().used.last().cloned();
        let closed = |state: &mut State| current.as_ref().filter(|id| !state.used.contains(id)).map(drop);
        tokio::select! {
            biased;
            answer = reply => Ok(answer?),
            ended = self.until(self.patience + budget, closed) => match ended? {
                Some(()) => Err(PageError::Navigated),
                // Chromium holds calls back while it waits for a server.
                None if self.shared.state().is_navigating() => Err(PageError::Navigated),
                None => Err(self.hung()),
            },
        }
    }

    /// Waits for the engine's events to make `check` give something. `None` means that time ran out.
    pub(super) async fn until<T>(
        &self,
        timeout: Duration,
        check: impl Fn(&mut State) -> Option<T>,
    ) -> Result<Option<T>, PageError> {
        let deadline = Instant::now() + timeout;
        loop {
            let changed = self.shared.changed.notified();
            {
                let mut state = self.shared.state();
                interruption(&state)?;
                if let Some(found) = check(&mut state) {
                    return Ok(Some(found));
                }
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
            let _ = tokio::time::timeout(left.min(RECHECK), changed).await;
        }
    }

    /// Gives up on the engine, so that no later call waits for it again.
    pub(super) fn hung(&self) -> PageError {
        // Lightpanda does nothing else while it waits for a script.
        let error = match self.unanswered(|request| request.kind == "Script") {
            causes if causes.is_empty() => EngineError::Hung(self.patience),
            causes => EngineError::Stalled(self.patience, causes),
        };
        self.shared.state().broken = Some("it stopped answering".into());
        error.into()
    }

    pub(crate) fn undecided(&self, cause: impl Into<String>) -> PageError {
        PageError::Undecided { engine: self.engine(), cause: cause.into() }
    }

    /// For what this engine, or a browser that airstep did not start, cannot do at all.
    pub(super) fn refuse(&self, what: &'static str) -> PageError {
        match self.context.proxy() {
            Some(_) => PageError::Failed(format!(
                "the {} engine cannot do {what}; run it with --engine servo or chromium",
                self.engine()
            )),
            None => EngineError::NotOwn(what).into(),
        }
    }

    /// Whether the engine has crashed or hung, so that only closing is left.
    pub fn is_broken(&self) -> bool {
        self.shared.state().broken.is_some()
    }
}

fn interruption(state: &State) -> Result<(), PageError> {
    match (&state.broken, &state.dialog) {
        (Some(reason), _) => Err(EngineError::Crashed(reason.clone()).into()),
        (None, Some(dialog)) => Err(PageError::Dialog(dialog.clone())),
        (None, None) => Ok(()),
    }
}
