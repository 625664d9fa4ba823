//! What each step command does in the background browser.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::wire::{Failure, Request, Response};
use super::{Command, State};
use crate::config::EngineChoice;
use crate::config::files::relative;
use crate::flow::{self, Step};
use crate::mcp::{Reply, ToolError, Workspace};
use crate::page::{ReadMode, RefStyle, Shortfall};
use crate::repair::{self, Subject};
use crate::session::StepError;
use crate::session::live::{Action, Check, Detail, Live, LiveError, Manner, Receipt, Target, flow_text};

const FAILED: u8 = 1;
const UNDECIDED: u8 = 3;

pub struct Steps {
    pub workspace: Arc<Workspace>,
    session: String,
    has_screen: AtomicBool,
    /// The lines of a flow that does what the commands so far have done.
    recorded: Mutex<Vec<String>>,
    saved: Mutex<Vec<PathBuf>>,
}

impl Steps {
    pub async fn start(workspace: Arc<Workspace>) -> Result<Self, ToolError> {
        let session = workspace.screen_session(Some(workspace.choice().default_driver()), false).await?;
        Ok(Self { workspace, session, has_screen: false.into(), recorded: Mutex::default(), saved: Mutex::default() })
    }

    pub fn has_ended(&self) -> bool {
        !self.workspace.sessions.has(&self.session)
    }

    pub fn has_screen(&self) -> bool {
        self.has_screen.load(Ordering::Relaxed)
    }

    pub async fn answer(
        &self,
        Request { command, engine, driver, device, folder }: Request,
        cancel: &CancellationToken,
    ) -> Response {
        let mut live = self.workspace.sessions.enter(&self.session, cancel).await.map_err(Failure::not_run)?;
        let other_engine = match (engine.map(|name| name.parse()), live.engine()) {
            (Some(Ok(EngineChoice::Named(wanted))), Some(running)) if wanted != running => Some(running.to_string()),
            _ => None,
        };
        let running = live.driver().to_string();
        let is_elsewhere =
            driver.is_some_and(|wanted| wanted != running) || device.is_some_and(|id| id != self.session);
        let screen = if live.driver().is_phone() { self.session.clone() } else { running };
        if let Some(running) = other_engine.or(is_elsewhere.then_some(screen)) {
            return Err(Failure::not_run(format!(
                "this session runs on {running}; run `close` first, or name another with --session"
            )));
        }
        // Commands run one at a time, so the folder stays theirs until they end.
        std::env::set_current_dir(&folder)
            .map_err(|error| Failure::not_run(format!("cannot work in {}: {error}", folder.display())))?;
        let outcome = self.perform(&command, &mut live).await;
        self.has_screen.store(live.has_screen(), Ordering::Relaxed);
        let secrets = self.workspace.secrets();
        match outcome.map(|reply| reply.redacted(secrets)) {
            Ok(Reply::Text(text)) => Ok(text.into()),
            Ok(Reply::Json(value)) => Ok(value),
            Ok(Reply::Png(_)) => Ok(Value::Null),
            Err(error) => {
                Err(Failure { code: exit_code(&error), message: secrets.redact(&wording(&error, &command)).into() })
            }
        }
    }

    async fn perform(&self, command: &Command, live: &mut Live) -> Result<Reply, ToolError> {
        let action = match command {
            Command::Navigate { url } => Action::Open(self.workspace.address(url.trim(), live.has_site().await).await?),
            Command::Back => Action::Back,
            Command::Forward => Action::Forward,
            Command::Reload => Action::Reload,
            Command::Click { sel } => Action::Click(Target::parse(sel)),
            Command::Hover { sel } => Action::Hover(Target::parse(sel)),
            Command::Check { sel } => Action::Check(Target::parse(sel), true),
            Command::Uncheck { sel } => Action::Check(Target::parse(sel), false),
            Command::Type { sel, text } => Action::Type(Some(Target::parse(sel)), text.clone()),
            Command::Fill { sel, text } => Action::Fill(Target::parse(sel), text.clone()),
            Command::Select { sel, label } => Action::Select(Target::parse(sel), label.clone()),
            Command::Upload { sel, file } => Action::Upload(
                Target::parse(sel),
                file.iter().map(|path| std::path::absolute(path).unwrap_or_else(|_| path.clone())).collect(),
            ),
            Command::Keys { key } => {
                let key = key.parse().map_err(|error| ToolError::Argument(format!("{error}")))?;
                // As a flow's step, a key can also answer a dialog.
                Action::Step(Step::from(flow::Command::PressKey(flow::PressKey { key })).into(), None)
            }
            Command::Scroll { to } => to
                .parse()
                .map_or_else(|_| Action::Reveal(Target::parse(to)), |direction| Action::Scroll(None, direction)),
            other => return self.observe(other, live).await,
        };
        let receipt = self.record(live.act(&action, Manner::RECORDING).await?);
        Ok(receipt.events.iter().fold("success".to_owned(), |text, event| format!("{text}\n{event}")).into())
    }

    async fn observe(&self, command: &Command, live: &mut Live) -> Result<Reply, ToolError> {
        let target = |sel: &Option<String>| sel.as_deref().map(Target::parse);
        let text = match command {
            Command::Text { sel } | Command::Html { sel } => {
                let mode = if matches!(command, Command::Text { .. }) { ReadMode::Text } else { ReadMode::Html };
                let mut contents = live.read(target(sel).as_ref(), mode).await?;
                contents.truncate(if sel.is_some() || mode == ReadMode::Html { 1 } else { usize::MAX });
                contents.join("\n")
            }
            Command::Url => live.page().await?.place().await?.url,
            Command::Title => live.page().await?.place().await?.title,
            Command::FindAll { sel } => return Ok(Reply::Json(json!(live.find_all(&Target::parse(sel)).await?))),
            Command::Suggest { subject } => {
                let is_yaml = subject.contains(": ") && !subject.contains(":has-text(") || Step::parse(subject).is_ok();
                let subject = if is_yaml { Subject::parse(subject)? } else { Target::parse(subject).into() };
                match repair::suggest_on_screen(live, &subject).await? {
                    none if none.is_empty() => return Err(LiveError::failed(none.to_string()).into()),
                    suggestions => suggestions.to_string(),
                }
            }
            Command::Eval { js } => return Ok(Reply::value(live.evaluate(js).await?)),
            Command::Screenshot { output, full_page } => {
                self.workspace.write(output, &live.screenshot(None, *full_page).await?)?;
                output.display().to_string()
            }
            Command::Snapshot { sel, regions, page } => {
                let detail = if *regions { Detail::Regions } else { Detail::Full };
                live.snapshot(detail, target(sel).as_ref(), *page, RefStyle::Short).await?
            }
            Command::Console => live.console().await?.join("\n"),
            Command::Network => live.network().await?.join("\n"),
            Command::Wait { sel, state, timeout } => self.wait(Target::parse(sel), *state, *timeout, live).await?,
            Command::Try { step, expect, reference } => {
                let (step, expect) = (Step::parse(step)?, expect.as_deref().map(Step::parse).transpose()?);
                let unreadable = || ToolError::Argument("--ref takes a ref from a snapshot, such as e7".into());
                let reference =
                    reference.as_deref().map(|text| Target::reference(text).ok_or_else(unreadable)).transpose()?;
                self.workspace.serve_for(&step).await?;
                let receipt = self.record(live.try_step(step, reference, expect).await?);
                // A script reads the exit code, where an agent reads the receipt.
                match (receipt.to_string(), receipt.unmet) {
                    (text, None) => text,
                    (text, Some(LiveError::Step(mut error))) => {
                        *error.problem_mut() = text.into();
                        return Err(LiveError::Step(error).into());
                    }
                    (text, Some(_)) => return Err(LiveError::failed(text).into()),
                }
            }
            Command::Save { flow, force } => self.save(flow, *force)?,
            _ => unreachable!("the actions are done above, and `close` is no request"),
        };
        Ok(text.into())
    }

    async fn wait(
        &self,
        target: Target,
        state: State,
        timeout: Option<u32>,
        live: &mut Live,
    ) -> Result<String, LiveError> {
        let (check, command): (_, Option<fn(_) -> flow::Command>) = match state {
            State::Visible => (Check::Visible(target.clone()), Some(flow::Command::AssertVisible)),
            State::Hidden => (Check::Hidden(target.clone()), Some(flow::Command::AssertNotVisible)),
            State::Attached => (Check::Attached(target.clone()), None),
        };
        // An element that is about to go can be named only now.
        let step = live.selector_for(&target).await.zip(command).map(|(selector, command)| command(selector));
        live.check(&check, timeout.map(|ms| Duration::from_millis(ms.into()))).await?;
        let line = step.map_or_else(|| format!("# wait for {target}: no step does the same"), |step| step.to_string());
        self.record(Receipt { flow: vec![line], ..Receipt::default() });
        Ok("success".into())
    }

    fn record(&self, receipt: Receipt) -> Receipt {
        self.recorded.lock().unwrap().extend(receipt.flow_lines());
        receipt
    }

    fn save(&self, path: &Path, force: bool) -> Result<String, ToolError> {
        let (recorded, mut saved) = (self.recorded.lock().unwrap(), self.saved.lock().unwrap());
        let steps = recorded.iter().filter(|line| !line.starts_with('#')).count();
        if steps == 0 {
            return Err(ToolError::Argument("there is no step to save yet; start with `navigate URL`".into()));
        }
        let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
        if path.exists() && !force && !saved.contains(&whole) {
            return Err(ToolError::Argument(format!("{} exists; name another file, or add --force", path.display())));
        }
        let lines: Vec<_> =
            recorded.iter().map(|line| portable(line, &whole).unwrap_or_else(|| line.clone())).collect();
        let (flow, note) = flow_text(&lines, self.workspace.secrets());
        self.workspace.write(path, flow.as_bytes())?;
        saved.push(whole);
        Ok(format!("wrote {steps} steps to {}{note}", path.display()))
    }
}

/// An upload's line with its files named from the flow's folder, so that it runs in another checkout.
fn portable(line: &str, flow_file: &Path) -> Option<String> {
    let step = Step::parse(line).ok()?;
    // One that was written out for `try` may have more to it, such as `optional`.
    let is_bare = |command: &&flow::Command| command.to_string() == step.to_string();
    let flow::Command::UploadFile(mut upload) = step.command.ready().filter(is_bare)?.clone() else { return None };
    for file in &mut upload.files {
        *file = relative(flow_file.parent()?, file);
    }
    Some(format!("- {}", flow::Command::UploadFile(upload)))
}

fn exit_code(error: &ToolError) -> u8 {
    match error {
        ToolError::Live(LiveError::Step(StepError::Undecided(_))) => UNDECIDED,
        ToolError::Live(LiveError::Step(StepError::Error(_)) | LiveError::Lost) => crate::suite::NOT_RUN,
        ToolError::Live(_) => FAILED,
        _ => crate::suite::NOT_RUN,
    }
}

/// A miss is told in terms of the selector as it was typed.
fn wording(error: &ToolError, command: &Command) -> String {
    use Command::*;
    let (Click { sel }
    | Hover { sel }
    | Check { sel }
    | Uncheck { sel }
    | Type { sel, .. }
    | Fill { sel, .. }
    | Select { sel, .. }
    | Upload { sel, .. }
    | Wait { sel, .. }
    | Scroll { to: sel }
    | Text { sel: Some(sel) }
    | Html { sel: Some(sel) }
    | Snapshot { sel: Some(sel), .. }) = command
    else {
        return error.to_string();
    };
    let ToolError::Live(LiveError::Missed(miss)) = error else { return error.to_string() };
    let headline = match &miss.shortfall {
        Shortfall::None if sel.starts_with(char::is_uppercase) => {
            format!("No element found for selector '{sel}', which is read as CSS; for a text, write 'text={sel}'")
        }
        Shortfall::None if miss.candidates.is_empty() => format!("No element found for selector '{sel}'"),
        Shortfall::None => format!("No element found for selector '{sel}' among those that are shown"),
        Shortfall::Ambiguous(count) => format!(
            "The selector '{sel}' is ambiguous: it matches {count} elements; use a ref, or a selector from `find-all`"
        ),
        _ => return error.to_string(),
    };
    miss.candidates.iter().fold(headline, |text, candidate| format!("{text}\n  e{} {candidate}", candidate.reference))
}
